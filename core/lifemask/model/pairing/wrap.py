"""Lays the embedded head onto another model's mean head."""

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from lifemask.arrays import FloatArray, IntArray
from lifemask.errors import ModelError
from lifemask.geometry.nearest import Surface
from lifemask.geometry.warp import along_each_axis, closeness, smooth_fields
from lifemask.model.morphable import MorphableModel
from lifemask.model.native import NativeModel
from lifemask.model.pairing.features import find_features
from lifemask.model.pairing.sight import in_sight
from lifemask.model.registration import Registration, Template, fit_to_points, scatter

# Metres.
RIGID_SPREADS = (0.02, 0.01, 0.01, 0.005, 0.005, 0.003, 0.003, 0.003)
COARSE_SPREADS, FINE_SPREADS = tuple(np.geomspace(0.01, 0.001, 6)), tuple(np.geomspace(0.003, 0.0004, 7))
FACE_RADIUS, REACH, FEATURE_WIDTH = 0.085, 0.015, 0.008
UNTRUSTED = 1.0  # a spread at which landmarks say nothing
SEEN_FROM_THE_FRONT = np.array([0.0005, 0.0005, UNTRUSTED])
SLACK_WIDTH, SLACK_SPREAD, SLACK_FIELDS = 0.03, 0.001, 16  # asymmetry, which our modes lack
WORST_GAP = 0.002
FEATURE_EMPHASIS = 8
PARTED = {"jawOpen": 0.08, "mouthLowerDownLeft": 0.1, "mouthLowerDownRight": 0.1}  # a mean's lips need not be shut
LIDS_AND_LIPS, NOSE_TIP = np.arange(36, 68), 30


def wrap(ours: MorphableModel, native: NativeModel, skin: IntArray) -> Registration:
    """By their shapes, and then also by where lids and lips are seen. `skin` is the other model's triangles."""
    vertices = native.mean
    triangles, solid = skin[in_sight(vertices, skin)], ours.topology.triangles_of("skin", "eyes")
    template = Template(ours.mean, solid[in_sight(ours.mean, solid)], ours.landmarks)
    marks, tip = ours.landmarks.on(ours.mean), _nose_tip(vertices[np.unique(skin)])
    middles = vertices[triangles].mean(axis=1)

    def deformed(start: Registration, template: Template, goals: FloatArray | None, count: int) -> Registration:
        gaps, nearest = cKDTree(start.vertices[outside := np.unique(template.triangles)]).query(middles)
        remoteness = cKDTree(ours.landmarks[LIDS_AND_LIPS].on(start.vertices)).query(middles)[0] / FEATURE_WIDTH
        emphasis = 0.3 + ours.regions["face"][outside[nearest]] + FEATURE_EMPHASIS * np.exp(-0.5 * remoteness**2)
        points, normals = scatter(vertices, triangles, count, emphasis * (gaps < REACH))  # not the shoulders
        spreads = FINE_SPREADS if len(start.coefficients) else COARSE_SPREADS
        trust = UNTRUSTED if goals is None else SEEN_FROM_THE_FRONT
        goals = template.landmarks.on(start.vertices) if goals is None else goals
        return fit_to_points(template, points, goals, normals, spreads, trust, start)

    face = np.linalg.norm(middles - tip, axis=1) < FACE_RADIUS
    _check_is_a_face(face.any())
    points, normals = scatter(vertices, triangles, 1500, face)
    placed = fit_to_points(template, points, marks + tip - marks[NOSE_TIP], normals, RIGID_SPREADS, UNTRUSTED)
    _check_is_a_face(0.6 < placed.placement.scale < 1.5 and np.trace(placed.placement.rotation) > 2.5)
    template = replace(template, basis=_pliant_basis(ours))
    placed = deformed(placed, template, None, 3000)
    features, goals = find_features(ours, placed, native, skin) or (ours.landmarks, None)
    placed = deformed(placed, replace(template, landmarks=features), goals, 7000)
    marks = ours.landmarks[np.arange(17, 68)].on(placed.vertices)
    misses = np.linalg.norm(Surface(vertices, triangles).nearest(marks)[0].on(vertices) - marks, axis=1)
    _check_is_a_face(np.percentile(misses, 75) < WORST_GAP)
    return placed


def _check_is_a_face(plausible: object) -> None:
    if not plausible:
        raise ModelError("its mean shape is not a face of real size, upright and looking along +Z.")


def _pliant_basis(ours: MorphableModel) -> FloatArray:
    centres, heights = smooth_fields(ours.dense.on(ours.mean), SLACK_WIDTH, SLACK_FIELDS)
    slack = (closeness(ours.mean, centres, SLACK_WIDTH) @ heights * SLACK_SPREAD).round(7).astype(np.float32)
    parted = [share * ours.expressions[:, :, ours.expression_names.index(name)] for name, share in PARTED.items()]
    return np.dstack([ours.identity, along_each_axis(slack), *parted])


def _nose_tip(vertices: FloatArray) -> FloatArray:
    low, high = np.percentile(vertices[:, 0], [0.5, 99.5])
    remoteness = np.abs(vertices[:, 0] - (low + high) / 2)
    return vertices[(vertices[:, 2] - 0.2 * remoteness).argmax()]
