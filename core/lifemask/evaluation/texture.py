"""How true the baked albedo is: against known albedos under side light, and between two photos of one sitter."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lifemask.arrays import BoolArray, ByteArray, FloatArray
from lifemask.avatar.head import Head
from lifemask.avatar.texture.bake import bake_maps
from lifemask.avatar.texture.colour import to_pixels
from lifemask.avatar.texture.filters import grown, resized
from lifemask.avatar.texture.layout import COARSE
from lifemask.avatar.texture.maps import Sighting
from lifemask.avatar.texture.projection import project_photo
from lifemask.avatar.texture.zones import zones
from lifemask.errors import LifemaskError
from lifemask.evaluation.colour_difference import ciede2000, to_lab
from lifemask.evaluation.known_skin import SKIN_TONES, known_skin
from lifemask.evaluation.london import THREE_QUARTERS
from lifemask.evaluation.protocol import Reconstruct, Run, attempt, counted, table
from lifemask.evaluation.render import BEHIND_THE_FACE
from lifemask.evaluation.side_light import side_lit
from lifemask.evaluation.splits import london_sitters
from lifemask.fitting.camera import Camera
from lifemask.model.morphable import MorphableModel

HEADS, SIZE, FIELD, WIDEST_YAW = 10, 640, 0.34, 30
COLUMNS = ("plain", "baked", "ratio", "plain L*", "baked L*", "plain moles", "baked moles")


def evaluate(folder: Path | None, reconstruct: Reconstruct, model: MorphableModel, run: Run) -> str:
    """London's sitters are scored only if their folder is given."""
    sitters = run.first(london_sitters(folder, set_aside=True)) if folder else []
    if folder and not sitters:
        raise LifemaskError(f"{folder} is not a folder of London sitters.")
    return "\n\n".join([_renders(reconstruct, model, run), *([_sitters(sitters, reconstruct)] if sitters else [])])


def portrait(model: MorphableModel, tone: str, seed: int) -> tuple[ByteArray, ByteArray, FloatArray]:
    """A picture, its true albedo and the mask of its moles. A seed gives every tone the same head and light."""
    rng = np.random.default_rng(seed)
    vertices, (albedo, moles) = model.shape(0.8 * rng.standard_normal(model.identity.shape[2:])), known_skin(tone, rng)
    camera = Camera.orbiting(model.face_centre + BEHIND_THE_FACE, rng.uniform(-1, 1) * WIDEST_YAW, 0, 1.2, FIELD, SIZE)
    return side_lit(model, vertices, albedo, camera, rng), to_pixels(albedo), moles


def textures(model: MorphableModel, sighting: Sighting) -> tuple[ByteArray, BoolArray]:
    """(2, COARSE, COARSE, 3) the plain projection and the bake, and where the photo shows the face."""
    projection = project_photo(model, sighting)
    seen = resized(projection.visible * zones().face, COARSE) > 0.5
    return np.stack([projection.picture, bake_maps(model, [sighting], COARSE).albedo]), seen


def errors(both: ByteArray, seen: BoolArray, truth: ByteArray, moles: FloatArray) -> list[float]:
    """As in COLUMNS: mean CIEDE2000, the mean error in lightness, and the share of the moles' contrast."""
    ours, true = to_lab(both), to_lab(truth)
    plain, baked = ciede2000(ours[:, seen], true[seen]).mean(axis=1)
    pieces, marks = cv2.connectedComponents((grown(moles, 3) * seen).astype(np.uint8))  # the fit misses by a little

    def contrast(lab: FloatArray) -> float:
        logs = np.log(lab[..., 0] + 16)  # so that shade does not change it
        return float(np.sum([np.diff(np.percentile(logs[marks == one], [5, 50])) for one in range(1, pieces)]))

    kept = [contrast(one) / contrast(true) for one in ours]
    return [plain, baked, baked / plain, *(ours - true)[:, seen, 0].mean(axis=1), *kept]


def disagreement(model: MorphableModel, left: Sighting, right: Sighting) -> FloatArray:
    """Mean CIEDE2000 where both photos show the face, between their plain projections and between their bakes."""
    (one, seen), (other, also_seen) = textures(model, left), textures(model, right)
    return ciede2000(to_lab(one[:, seen & also_seen]), to_lab(other[:, seen & also_seen])).mean(axis=1)


def _renders(reconstruct: Reconstruct, model: MorphableModel, run: Run) -> str:
    seeds, strips = run.first(range(HEADS)), []
    scores: dict[str, list[list[float]]] = {}
    for seed, tone in counted([(seed, tone) for seed in seeds for tone in SKIN_TONES]):
        picture, truth, moles = portrait(model, tone, seed)
        if head := attempt(reconstruct, picture):
            both, seen = textures(model, first_sighting(head))
            scores.setdefault(tone, []).append(errors(both, seen, truth, moles))
            strips += [np.vstack([*both, truth])] * (seed == seeds[0])
    if not strips:
        raise LifemaskError("No face was found in the first head's renders.")
    run.add_figure("texture-plain-baked-true", np.hstack(strips))
    scores["all"] = [row for rows in scores.values() for row in rows]
    title = f"{len(scores['all'])} of {len(seeds) * len(SKIN_TONES)} renders, CIEDE2000"
    return table(title, COLUMNS, {tone: np.mean(rows, axis=0).tolist() for tone, rows in scores.items()}, 2)


def _sitters(sitters: Sequence[Path], reconstruct: Reconstruct) -> str:
    scores = []
    for sitter in counted(sitters):
        photos = [photo for name in THREE_QUARTERS for photo in sorted(sitter.glob(f"{name}.*"))[:1]]
        heads = [head for photo in photos if (head := attempt(reconstruct, photo))]
        if len(heads) == 2:
            scores.append(disagreement(heads[0].model.working, *map(first_sighting, heads)))
    if not scores:
        raise LifemaskError("No sitter shows a face from both sides.")
    pools: list[Any] = [np.mean, np.median, np.max]
    rows = {pool.__name__: pool(scores, axis=0).tolist() for pool in pools}
    return table(f"{len(scores)} of {len(sitters)} sitters, left against right", COLUMNS[:2], rows, 2)


def first_sighting(head: Head) -> Sighting:
    view = head.views[0]
    return Sighting(view.working_surface, view.camera, view.observation)
