"""The view in which the user is pinning: its wireframe, and how the mesh follows a pin."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache
from itertools import pairwise

import numpy as np

from lifemask.arrays import IntArray
from lifemask.blender.parcel import Wire
from lifemask.blender.sitting import Sitting
from lifemask.fitting.contours import head_depths
from lifemask.fitting.dragging import Drag
from lifemask.fitting.pins import Pin, Pixel, pin_places, pin_under, pinnable
from lifemask.fitting.terms import PosedHead
from lifemask.geometry.mesh import dot, vertex_normals
from lifemask.model.morphable import MorphableModel, blend

HIDDEN = 0.006  # metres behind the z-buffer
# Chains of the 68 landmarks: brows, nose, eyes and lips.
CHAINS = [range(17, 22), range(22, 27), range(27, 31), range(31, 36)]
RINGS = [range(36, 42), range(42, 48), range(48, 60), range(60, 68)]
FEATURE_LINES = np.array(
    [*(pair for line in CHAINS + RINGS for pair in pairwise(line)), *((ring[-1], ring[0]) for ring in RINGS)]
)

current: "Live | None" = None


class Live:
    def __init__(self, sitting: Sitting, index: int) -> None:
        solution = sitting.tempered
        self._drag: Drag = sitting.recalled((solution, "drag", index), lambda: Drag(solution, index))
        self._working, self._fitted, self._pins = sitting.model.working, solution.model, solution.pins[index]
        self._head, self._mesh = sitting.before, sitting.mesh
        missing = self._fitted.identity.shape[2] - len(sitting.coefficients)  # a head without a correction
        self._neutral = self._fitted.shape(np.pad(sitting.coefficients, (0, missing)))

    def grip(self, at: Pixel | None) -> Wire:
        """The head as it stands, with a new pin for the place `at` a pixel."""
        view, new = self._drag.start, None
        if at is not None:
            new = pin_under(self._working, self._fitted.shape(view.identity, view.expression), view.pose.camera, at, at)
        return self._wire(view, self._pins, new)

    def follow(self, pins: Sequence[Pin]) -> Wire:
        return self._wire(self._drag.follow(pins), pins, None)

    def _wire(self, view: PosedHead, pins: Sequence[Pin], new: Pin | None) -> Wire:
        model, camera, neutral = self._working, view.pose.camera, self._fitted.shape(view.identity)
        surface = neutral + blend(self._fitted.expressions, view.expression)
        pixels, depths = camera.project(surface), camera.depths(surface)
        shown = depths < head_depths(model, surface, camera).at(pixels) + HIDDEN
        edges, marks = _edges(model), model.landmarks
        marks_shown = marks.on(shown.astype("f")) > 0.5
        shown &= dot(vertex_normals(surface, model.exterior), camera.position - surface) > 0
        return Wire(
            edges=pixels[edges[shown[edges].any(axis=1)]].astype("f"),
            features=marks.on(pixels)[FEATURE_LINES[marks_shown[FEATURE_LINES].all(axis=1)]],
            pins=[[*pin.pixel, *place] for pin, place in zip(pins, pin_places(pins).on(pixels).tolist(), strict=True)],
            moves=self._mesh.moves(self._head.from_working(neutral - self._neutral)),
            new_pin=asdict(new) if new else None,
        )


@lru_cache(maxsize=4)
def _edges(model: MorphableModel) -> IntArray:
    """Those of the skin's quads, where a pin can go."""
    quads = model.topology.quads
    quads = quads[np.isin(quads, np.intersect1d(pinnable(model), model.exterior)).all(axis=1)]
    return np.unique(np.sort(np.dstack([quads, np.roll(quads, 1, axis=1)]).reshape(-1, 2)), axis=0)
