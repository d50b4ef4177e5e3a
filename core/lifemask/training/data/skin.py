"""A labelled photo as the skin of any head: each vertex knows where the photo shows it."""

from functools import cache, cached_property

import cv2
import numpy as np

from lifemask.arrays import ByteArray, FloatArray, IntArray
from lifemask.avatar.texture.colour import to_linear
from lifemask.avatar.texture.lamps import estimate_light
from lifemask.fitting.depth import DepthMap
from lifemask.geometry.mesh import smoothstep, unit
from lifemask.geometry.raster import rasterize
from lifemask.geometry.warp import spread_shifts
from lifemask.model.morphable import MorphableModel
from lifemask.model.symmetry import twins
from lifemask.perception.landmark_sets import INNER_FEATURES, among_features
from lifemask.training.data.annotate import Staged
from lifemask.training.data.canvas import Canvas, look_up
from lifemask.training.data.light import GAMMA
from lifemask.training.data.sample import OTHER, SCALP_HAIR, SKIN, Sample
from lifemask.training.data.zones import solid_triangles, zones

_twins = cache(twins)
LIGHT_SIZE, DEEPEST_SHADE = 96, 0.2
DARK_HAIR = np.array([40.0, 32, 28])


class Skin:
    def __init__(self, sample: Sample, model: MorphableModel) -> None:
        self.picture, self.materials = sample.picture, sample.materials
        head = self.head = Staged(model, sample.identity, sample.expression, sample.camera(self.picture))
        fitted, inner = head.camera.project(head.vertices), among_features(INNER_FEATURES)
        anchors = model.dense[inner]
        shifts = spread_shifts(anchors.on(head.vertices), sample.points[inner] - anchors.on(fitted), head.vertices)
        self.pixels = fitted + shifts
        nearest = DepthMap.render(head.vertices, model.exterior, head.camera, 192).at(fitted)
        inside = np.all((fitted > 0) & (fitted < len(self.picture)), axis=1)
        self.shown = inside * (head.camera.depths(head.vertices) < nearest + 0.008) * smoothstep(0.05, 0.3, head.facing)
        self.labels = look_up(self.materials, self.pixels, cv2.INTER_NEAREST)

        colours, hairy = look_up(self.picture, self.pixels), self.materials == SCALP_HAIR
        self.tone = np.median(colours[np.argsort(zones(model)["cheeks"] * self.shown)[-100:]], axis=0)
        self.hair = np.median(self.picture[hairy], axis=0) if hairy.sum() > 50 else DARK_HAIR
        self.clearness = float(np.average(self.labels == SKIN, weights=model.regions["face"] * self.shown + 1e-9))

    @cached_property
    def unlit(self) -> ByteArray:
        """The photo without the light that the bake's lamps explain, nor the broad shading that they leave over."""
        picture = self._without_lamps()
        small = cv2.resize(picture, (48, 48), interpolation=cv2.INTER_AREA).astype(np.float32)
        weights = cv2.resize((self.materials == SKIN).astype(np.float32), (48, 48), interpolation=cv2.INTER_AREA)
        sums = cv2.GaussianBlur(np.dstack([small * weights[..., None], weights]), (0, 0), 1.5)
        gain = (self.tone + 8) / ((sums[..., :3] + 0.02 * self.tone) / (sums[..., 3:] + 0.02) + 8)
        gain = cv2.resize(gain.clip(0.5, 2.2).astype(np.float32), self.picture.shape[:2])
        return cv2.convertScaleAbs(picture * gain)

    def _without_lamps(self) -> ByteArray:
        head, model, size = self.head, self.head.model, len(self.picture)
        bare = self.shown * (self.labels == SKIN) * (1 - zones(model)["features"]) * model.regions["exterior"]
        sights = unit(head.camera.position - head.vertices)
        light = estimate_light(head.normals, sights, to_linear(look_up(self.picture, self.pixels)), bare)
        front = model.exterior[head.facing.take(model.exterior.T).min(axis=0) > 0]
        raster = rasterize(self.pixels * LIGHT_SIZE / size, front, (LIGHT_SIZE,) * 2, head.camera.depths(head.vertices))
        # The folds of lids and lips are never quite where the model has them, so they take their neighbours' light.
        solid = 1.01 - model.regions["margins"][:, None]
        sums = raster.paint(solid * np.column_stack([*light.shading, np.ones(len(solid))])).astype(np.float32)
        sums = cv2.GaussianBlur(sums, (0, 0), 0.002 * head.scale * LIGHT_SIZE / size) + 1e-3
        gain = (sums[..., 3:] / sums[..., :3]).clip(0.5, 1 / DEEPEST_SHADE) ** (1 / GAMMA)
        return cv2.convertScaleAbs(self.picture * cv2.resize(gain, (size, size)))

    def draw(
        self,
        canvas: Canvas,
        head: Staged,
        picture: ByteArray,
        trust: FloatArray,
        fill: FloatArray,
        fill_labels: IntArray,
        light: FloatArray,
    ) -> tuple[IntArray, FloatArray]:
        """Paints a head from the photo, else from its other side, else with `fill`. `light` is (V, 4): gains and shine.

        Returns the pixels that it covers, and how much of a beard could grow at each.
        """
        model = head.model
        opposite, triangles = _twins(model), solid_triangles(model)
        mirrored = (1 - trust) * trust[opposite] * model.regions["exterior"]
        places = self.pixels, self.pixels[opposite]
        rest = (1 - trust - mirrored)[:, None] * fill
        values = *places, trust, mirrored, rest, light, fill_labels == SCALP_HAIR, zones(model)["beard"]
        pixels, rows = canvas.fragments(
            head.vertices, triangles[head.facing.take(triangles.T).max(axis=0) > -0.25], *values
        )
        depths, own, other, shares, rest, gains, shine, hairy, beard = np.split(
            rows, [1, 3, 5, 7, 10, 13, 14, 15], axis=1
        )
        colours = rest + shares[:, :1] * look_up(picture, own) + shares[:, 1:] * look_up(picture, other)
        labels = look_up(self.materials, np.where(shares[:, :1] > shares[:, 1:], own, other), cv2.INTER_NEAREST)
        labels = np.where(shares[:, 0] + shares[:, 1] > 0.5, labels, np.where(hairy[:, 0] > 0.5, SCALP_HAIR, SKIN))
        canvas.lay(pixels, depths[:, 0], colours * gains + shine, labels)
        return pixels, beard[:, 0]

    def bare(self) -> FloatArray:
        """(V,) trust in the photo where it shows the head itself, and not a collar, a hat or the background."""
        regions = self.head.model.regions
        sure = (self.labels & OTHER == 0) & ((self.labels != SCALP_HAIR) | (regions["ears"] + regions["neck"] < 0.1))
        return self.shown * np.maximum(sure, regions["face"] * smoothstep(0.3, 0.6, self.head.facing))
