"""Labels real photos with our own fit."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from lifemask.avatar.head import Head, View
from lifemask.errors import NoFaceError
from lifemask.evaluation.splits import fairface_photos, london_sitters
from lifemask.fitting.depth import DepthMap
from lifemask.fitting.landmark_term import seen_features
from lifemask.geometry.raster import rasterize
from lifemask.geometry.warp import spread_shifts
from lifemask.perception.classes import Material
from lifemask.perception.crop import Crop
from lifemask.perception.face_alignment import FaceAlignment
from lifemask.perception.landmark_sets import INNER_FEATURES, among_features
from lifemask.perception.networks import load_networks
from lifemask.perception.observation import Observation
from lifemask.pipeline import reconstruct
from lifemask.training.data.annotate import Staged, annotate
from lifemask.training.data.guess_materials import guess_materials
from lifemask.training.data.sample import Sample
from lifemask.training.data.shards import Recipe
from lifemask.training.data.zones import solid_triangles

FIELD = 0.42  # metres around the head that are kept
LARGEST = 352  # pixels
MAX_DOUBT = 0.0025  # metres
INNER = among_features(INNER_FEATURES)


def labelling_recipes(data: Path, networks: Path | None, face_alignment: bool) -> dict[str, Recipe]:
    """One file for each London sitter, whose photos are fitted together, and for every hundred FairFace photos."""
    sitters = [[sorted(sitter.glob("*.*"))] for sitter in london_sitters(data / "london", set_aside=False)]
    singles = [[photo] for photo in fairface_photos(data / "fairface", set_aside=False)]
    batches = {f"london-{index:03}": people for index, people in enumerate(sitters)}
    batches |= {f"fairface-{start // 100:03}": singles[start : start + 100] for start in range(0, len(singles), 100)}
    return {name: partial(label_people, people, networks, face_alignment) for name, people in batches.items()}


def label_people(
    people: list[list[Path]], folder: Path | None = None, face_alignment: bool = False
) -> Iterator[Sample]:
    """Photos whose fit is doubtful give nothing."""
    networks, landmarker = load_networks(folder) if folder else None, FaceAlignment() if face_alignment else None
    for photos in people:
        try:
            head = reconstruct(photos, networks=networks, landmarker=landmarker)
        except NoFaceError:
            continue
        yield from (_label(head, view) for view in head.views if _trusted(view.observation))


def _trusted(seen: Observation) -> bool:
    return bool(seen.landmarks or seen.dense.doubt < MAX_DOUBT)


def _label(head: Head, view: View) -> Sample:
    model, seen = head.model, view.observation
    side = min(FIELD * view.camera.pixels_per_metre(model.face_centre), max(seen.photo.size))
    crop = Crop(
        np.clip(seen.dense.crop.centre, side / 2, np.maximum(np.array(seen.photo.size) - side / 2, side / 2)), side
    )
    size = min(round(side), LARGEST)
    corner, zoom = crop.centre - side / 2, size / side
    camera = view.camera.windowed(corner, zoom, (size, size))
    staged = Staged(model, head.identity, np.array(list(view.expression.values())), camera)

    # The labels follow the solver's own surface, and the features that the photo shows where that is too stiff to.
    anchors, pixels = model.dense[INNER].on(view.surface), camera.project(view.surface)
    targets = zoom * (seen_features(seen, view.camera, model.face_centre)[INNER] - corner)
    pixels += spread_shifts(anchors, targets - camera.project(anchors), view.surface)

    picture, depths = crop.cut(seen.photo, size), camera.depths(staged.vertices)
    raster = rasterize(pixels, solid_triangles(model), (size, size), depths)
    other = seen.dense.materials_at(corner + (np.mgrid[:size, :size][::-1].transpose(1, 2, 0) + 0.5) / zoom)[
        ..., Material.OTHER
    ]
    depth = DepthMap(raster.paint(depths, np.inf), np.zeros(2), 1)
    return annotate(picture, guess_materials(picture, 1 - other, staged, raster), staged, depth, pixels, exact=False)
