"""Sorts vertices into groups that lie close together and yet move apart: the lips, lids and eyeballs, rows of teeth.

`ours` is the embedded head, wrapped onto the other model.
"""

from enum import IntEnum

import cv2
import numpy as np
from scipy.spatial import cKDTree

from lifemask.arrays import BoolArray, FloatArray, IntArray
from lifemask.geometry.graph import fill_in, pieces
from lifemask.geometry.mesh import dot, edges, triangles_in, vertex_areas, vertex_normals
from lifemask.model.morphable import MorphableModel
from lifemask.model.native import PARTS, NativeModel
from lifemask.model.pairing.sight import fronts, in_sight
from lifemask.perception import landmark_sets as sets


class Group(IntEnum):
    UPPER = 0  # the skin above the mouth
    LOWER = 1
    EYES = 2
    UPPER_TEETH = 3
    LOWER_TEETH = 4
    TONGUE = 5
    LASHES = 6


PART_OF_GROUP = np.array(["skin", "skin", "eyes", "teeth", "teeth", "tongue", "lashes"])
GROUP_OF_PART = {"eyes": Group.EYES, "teeth": Group.UPPER_TEETH, "gums": Group.UPPER_TEETH, "tongue": Group.TONGUE}
# Metres.
LIP_DOUBTS = (0.003, 0.0015, 0.003)  # how far off the lips' line may be: at a corner, the middle and the other corner
EYE_DEPTH, JAW_TRAVEL = 0.005, 0.003
INSET = 0.0006  # the faces that join eye and lid count as the eye's, and widen it again
CREASE = 0.05  # between normals, one less the cosine


def skin_of(native: NativeModel) -> IntArray:
    """The triangles of the largest connected piece."""
    quads = native.quads if native.quad_parts is None else native.quads[native.quad_parts == PARTS.index("skin")]
    triangles = triangles_in(quads)
    labels = pieces(edges(triangles)[0], len(native.mean))
    return triangles[labels[triangles[:, 0]] == np.bincount(labels, vertex_areas(native.mean, triangles)).argmax()]


def our_groups(ours: MorphableModel) -> IntArray:
    groups = _below_the_lips(ours, ours.mean, ours.topology.triangles_of("skin")).astype(int)
    with_jaw = np.linalg.norm(ours.expressions[:, :, ours.expression_names.index("jawOpen")], axis=1) > JAW_TRAVEL
    for group in list(Group)[Group.EYES :]:
        members = ours.topology.parts[PART_OF_GROUP[group]]
        groups[members[with_jaw[members]] if group == Group.LOWER_TEETH else members] = group
    return groups


def their_groups(ours: MorphableModel, groups: IntArray, native: NativeModel, skin: IntArray) -> IntArray:
    """A loose piece goes by its part, if the model names one, or else by what most of it lies near."""
    vertices, outer = native.mean, np.flatnonzero((groups > Group.LOWER) | (ours.regions["exterior"] > 0))
    labels = pieces(edges(native.quads)[0], len(vertices))
    found = groups[outer[cKDTree(ours.mean[outer]).query(vertices)[1]]]
    found[found == Group.LOWER_TEETH] = Group.UPPER_TEETH
    votes = np.bincount(labels * len(Group) + found, minlength=(labels.max() + 1) * len(Group)).reshape(-1, len(Group))
    found, members = votes.argmax(axis=1)[labels], np.unique(skin)
    for part, group in GROUP_OF_PART.items() if native.quad_parts is not None else ():
        found[native.quads[native.quad_parts == PARTS.index(part)]] = group
    found[members] = found[np.setdiff1d(np.arange(len(vertices)), native.quads)] = Group.UPPER
    if (teeth := np.flatnonzero(found == Group.UPPER_TEETH)).size:
        found[teeth[_in_the_lower_row(vertices[teeth], labels[teeth])]] = Group.LOWER_TEETH
    found[members] = _below_the_lips(ours, vertices, skin)[members]
    found[members[_between_the_lids(ours, vertices, skin)[members]]] = Group.EYES
    return found


def lip_line(ours: MorphableModel) -> FloatArray:
    """(P, 3) where the lips meet, from the right corner to the left."""
    loop = ours.dense[sets.among_features(sets.INNER_LIPS)].on(ours.mean)
    return (loop[:11] + np.roll(loop[::-1], 1, axis=0)[:11]) / 2


def _below_the_lips(ours: MorphableModel, vertices: FloatArray, skin: IntArray) -> BoolArray:
    """Where the lips touch, and inside them, height says nothing; there a vertex sides with those it is joined to."""
    line = lip_line(ours)
    height = vertices[:, 1] - np.interp(vertices[:, 0], line[:, 0], line[:, 1])
    doubt = np.interp(vertices[:, 0], line[[0, 5, 10], 0], LIP_DOUBTS)
    sure = np.isin(np.arange(len(vertices)), skin[in_sight(vertices, skin)]) & (np.abs(height) > doubt)
    pairs, normals = edges(skin)[0], vertex_normals(vertices, skin)
    # Lips that are one surface part along its crease.
    flatness = np.exp((dot(normals[pairs[:, 0]], normals[pairs[:, 1]]) - 1) / CREASE) + 0.01
    return fill_in(np.sign(height), sure, pairs, flatness) < 0


def _in_the_lower_row(teeth: FloatArray, labels: IntArray) -> BoolArray:
    """By the side of the curved bite on which each piece lies. Gums that join both rows are split."""
    depths = np.vander(teeth[:, 2] - teeth[:, 2].mean(), 3)
    heights = teeth[:, 1] - depths @ np.linalg.lstsq(depths, teeth[:, 1], rcond=None)[0]
    counts, below = np.bincount(labels)[labels], np.bincount(labels, heights < 0)[labels]
    spanning = (np.abs(below / counts - 0.5) < 0.2) & (counts > 0.1 * len(teeth))
    return np.where(spanning, heights, np.bincount(labels, heights)[labels]) < 0


def _between_the_lids(ours: MorphableModel, vertices: FloatArray, skin: IntArray) -> BoolArray:
    """In a model made from scans, what shows of the eyeballs is part of the skin's surface."""
    pupils = ours.dense[sets.among_features(sets.PUPILS)].on(ours.mean)
    inside = np.zeros(len(vertices), bool)
    for side, pupil, front in zip(("right", "left"), pupils, fronts(vertices, skin, pupils), strict=True):
        if front > pupil[2] - EYE_DEPTH:
            rim = ours.mean[np.r_[ours.lines[f"{side}_upper_lid"], ours.lines[f"{side}_lower_lid"][::-1]]]
            near = np.flatnonzero(np.linalg.norm(vertices - pupil, axis=1) < np.ptp(rim[:, 0]))
            outline = rim[:, :2].astype(np.float32)
            inside[near] = [cv2.pointPolygonTest(outline, place, True) > INSET for place in vertices[near, :2].tolist()]
    pairs = edges(skin)[0]
    for _ in range(2):  # a notch in a lid would stay open in a blink
        inside &= np.bincount(pairs[inside[pairs].all(axis=1)].ravel(), minlength=len(vertices)) > 2
    return inside
