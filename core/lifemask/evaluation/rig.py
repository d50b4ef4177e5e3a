"""Whether the keys close lids and lips, and keep eyeballs and teeth under the skin, on random heads.

It looks at the posed mesh alone, and shares none of the geometry that adapts the keys.
"""

import numpy as np
from scipy.spatial import cKDTree

from lifemask.arrays import BoolArray, FloatArray, IntArray
from lifemask.avatar.rig.light import light_mesh
from lifemask.avatar.shape_keys import adapt_keys, seat_parts
from lifemask.evaluation.protocol import Run, counted, table
from lifemask.fitting.correction import pliable
from lifemask.geometry.mesh import area_normals, dot, edges
from lifemask.geometry.raster import rasterize
from lifemask.geometry.rigid import rotation_from_vector
from lifemask.model.morphable import MorphableModel

SEEDS = range(400, 600)
# With the millimetres that each may reach.
MEASURES = {"lids": 0.3, "lids tilted": 0.3, "lips": 0.3, "lips tilted": 0.3, "eyeballs": 0, "teeth": 0, "lining": 0}
PIXEL = np.array([0.0003, 0.00005])  # metres, across and down
EYE_WINDOWS, MOUTH_WINDOW = (np.arange(36, 42), np.arange(42, 48)), np.arange(60, 68)  # among the 68 landmarks
TILT = 15  # degrees above and below
BUNDLE = 128  # edges that follow each other lie together, and are first tested as one
STEP = 0.00002  # metres; boxes compare fastest as small integers, and those that meet still do after rounding
COVER = 0.02  # skin within this of a part on the mean head is tested against it


class Inspector:
    """Measures poses of one model's vertices, in metres, as the full or the light mesh joins them."""

    def __init__(self, model: MorphableModel, light: bool = False) -> None:
        topology, kept = light_mesh(model) if light else (model.topology, np.arange(len(model.mean)))
        triangles = {part: kept[topology.triangles_of(part)] for part in ("skin", "eyes", "teeth", "tongue")}
        self.model, self.solid = model, np.vstack(list(triangles.values()))
        self.inside = model.regions["exterior"] == 0
        self.edges = {part: edges(triangles[part])[0] for part in ("eyes", "teeth")}
        self.edges["lining"] = (skin := edges(triangles["skin"])[0])[self.inside[skin].all(axis=1)]
        # An eyeball rests against the wet edges of its lids, and teeth against those of the lips.
        dry = triangles["skin"][(~self.inside & (model.regions["margins"] == 0))[triangles["skin"]].all(axis=1)]
        self.covers = {
            part: dry[cKDTree(model.mean[np.unique(pairs)]).query(model.mean[dry])[0].min(axis=1) < COVER]
            for part, pairs in self.edges.items()
        }

    def faults(self, neutral: FloatArray, keys: FloatArray) -> list[float]:
        """One head's worst figure for each of `MEASURES`."""
        offsets = dict(zip(self.model.expression_names, keys.transpose(2, 0, 1).copy(), strict=True))
        offsets["mouthClose"] += offsets["jawOpen"]  # alone, it has no meaning
        blink, sealed = neutral + offsets["eyeBlinkLeft"] + offsets["eyeBlinkRight"], neutral + offsets["mouthClose"]
        slits = [
            max(self.slit(pose, window, pitch) for window in windows for pitch in pitches)
            for pose, windows in ((blink, EYE_WINDOWS), (sealed, [MOUTH_WINDOW]))
            for pitches in ([0], [-TILT, TILT])
        ]
        pokes = [
            max(
                self.poke(neutral, part), *(self.poke(neutral + key, part, key.any(axis=1)) for key in offsets.values())
            )
            for part in self.edges
        ]
        return slits + pokes

    def slit(self, vertices: FloatArray, window: IntArray, pitch: float = 0) -> float:
        """The tallest run of pixels in which anything shows that lies behind lids or lips."""
        turned = vertices @ rotation_from_vector(np.radians([pitch, 0, 0])).T
        marks = self.model.landmarks[window].on(turned)[:, :2]
        low, high = marks.min(axis=0) - 0.005, marks.max(axis=0) + 0.005
        width, height = ((high - low) / PIXEL).astype(int)
        near = ((turned[:, :2] > low - 0.02) & (turned[:, :2] < high + 0.02)).all(axis=1)
        triangles = self.solid[near[self.solid].any(axis=1)]
        raster = rasterize((turned[:, :2] - low) / PIXEL, triangles, (height, width), 10 - turned[:, 2])
        return float((raster.paint(self.inside) > 0).sum(axis=0).max() * PIXEL[1])

    def poke(self, vertices: FloatArray, part: str, moved: BoolArray | None = None) -> float:
        """How far an edge of this part stands out of the skin that it crosses. Can leave out what has not moved."""
        faces, pairs = self.covers[part], self.edges[part]
        if moved is not None and not moved[pairs].any():
            faces = faces[moved[faces].any(axis=1)]
        if not len(faces):
            return 0.0
        steps = (vertices.T / STEP).astype(np.int16, order="C")
        edge, face = _near_pairs(steps.take(pairs.T, axis=1), steps.take(faces.T, axis=1))
        pairs, faces = pairs.take(edge, axis=0), faces.take(face, axis=0)
        normals, ends = area_normals(vertices, faces), vertices.take(pairs, axis=0)
        heights = dot(ends - vertices.take(faces[:, :1], axis=0), normals[:, None])
        crossing = np.flatnonzero(heights[:, 0] * heights[:, 1] < 0)
        ends, corners, normals = ends[crossing], vertices[faces[crossing]], normals[crossing, None]
        heights = heights[crossing] / np.linalg.norm(normals, axis=2)
        hits = ends[:, 0] + (ends[:, 1] - ends[:, 0]) * heights[:, :1] / (heights[:, :1] - heights[:, 1:])
        turns = np.cross(np.roll(corners, -1, axis=1) - corners, hits[:, None] - corners)
        return float(heights[(dot(turns, normals) >= 0).all(axis=1)].max(initial=0))


def _near_pairs(some: IntArray, others: IntArray) -> tuple[IntArray, IntArray]:
    """Those of two sets of (3, corners, N) shapes whose bounding boxes meet."""
    # With half of the bounds negated, all six comparisons go the same way.
    lows = np.vstack([some.min(axis=1), -some.max(axis=1)])
    highs = np.vstack([others.max(axis=1), -others.min(axis=1)])
    starts, pairs = np.arange(0, lows.shape[1], BUNDLE), []
    bundles = (np.minimum.reduceat(lows, starts, axis=1)[..., None] <= highs[:, None]).all(axis=0)
    for start, near in zip(starts, map(np.flatnonzero, bundles), strict=True):
        meet = (lows[:, start : start + BUNDLE, None] <= highs.take(near, axis=1)[:, None]).all(axis=0)
        one, other = np.divmod(np.flatnonzero(meet), len(near))
        pairs.append((start + one, near[other]))
    first, second = np.hstack(pairs)
    return first, second


def evaluate(model: MorphableModel, run: Run) -> str:
    """Every other head also leaves the model by a random correction, as fitted heads do."""
    full, light, seeds = Inspector(model), Inspector(model, light=True), run.first(SEEDS)
    faults: dict[str, list[list[float]]] = {"not adapted": [], "adapted": [], "light mesh": []}
    for seed in counted(seeds):
        source = pliable(model) if seed % 2 else model
        neutral = source.shape(np.random.default_rng(seed).standard_normal(source.identity.shape[2:]))
        keys = adapt_keys(model, seated := seat_parts(model, neutral))
        faults["not adapted"].append(full.faults(neutral, model.expressions))
        faults["adapted"].append(full.faults(seated, keys))
        faults["light mesh"].append(light.faults(seated, keys))
    millimetres = {name: (1000 * np.array(rows)).round(6) for name, rows in faults.items()}
    worst = {name: rows.max(axis=0).tolist() for name, rows in millimetres.items()}
    failed = {name: (rows > list(MEASURES.values())).sum(axis=0).tolist() for name, rows in millimetres.items()}
    tables = table("worst, mm", [*MEASURES], worst, 2), table(f"heads that fail, of {len(seeds)}", [*MEASURES], failed)
    return "\n\n".join(tables)
