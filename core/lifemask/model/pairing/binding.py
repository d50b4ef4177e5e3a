"""Ties the vertices of one head to the surface of another, each within its group."""

from dataclasses import dataclass

import numpy as np

from lifemask.arrays import BoolArray, FloatArray, IntArray
from lifemask.geometry.mesh import vertex_normals
from lifemask.geometry.nearest import Surface
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.pairing.groups import Group

MOUTH_MARGIN, MOUTH_DEPTH = 0.002, 0.07  # metres
PIECES = ((Group.EYES, -1), (Group.EYES, 1), (Group.UPPER_TEETH, 0), (Group.LOWER_TEETH, 0), (Group.TONGUE, 0))


@dataclass(frozen=True)
class Grouped:
    vertices: FloatArray  # (V, 3)
    triangles: IntArray
    groups: IntArray  # (V,)


def apart(head: Grouped, lips: FloatArray) -> IntArray:
    """Each vertex's group, or -1 for skin away from the mouth, where the skin's two groups are one."""
    x, _, z = head.vertices.T
    at_the_mouth = (x > lips[0, 0] - MOUTH_MARGIN) & (x < lips[-1, 0] + MOUTH_MARGIN) & (z > lips[0, 2] - MOUTH_DEPTH)
    return np.where((head.groups > Group.LOWER) | at_the_mouth, head.groups, -1)


def bind(head: Grouped, onto: Grouped, lips: FloatArray) -> SurfacePoints:
    """A point of `onto` for each vertex of `head`. A group that `onto` lacks is tied to its skin."""
    normals, corners = vertex_normals(head.vertices, head.triangles), onto.groups[onto.triangles]
    skin = (corners <= Group.LOWER).all(axis=1)
    wanted = apart(head, lips)
    tied = SurfacePoints(np.zeros((len(wanted), 3), np.int32), np.zeros((len(wanted), 3)))
    for group in np.unique(wanted):
        members, usable = wanted == group, (corners == group).any(axis=1) & (skin | (group > Group.LOWER))
        surface = Surface(onto.vertices, onto.triangles[usable if usable.any() else skin])
        found, _ = surface.nearest(head.vertices[members], normals[members])
        tied.corners[members], tied.weights[members] = found.corners, found.weights
    return tied


def with_pieces_aligned(head: Grouped, onto: Grouped, loose: BoolArray, pupils: FloatArray) -> Grouped:
    """`head` with its `loose` eyeballs, teeth and tongue moved onto their counterparts: iris on iris, gum on gum."""
    vertices = head.vertices.copy()
    for group, side in PIECES:
        mine, theirs = ((one.groups == group) & (side * one.vertices[:, 0] >= 0) for one in (head, onto))
        if (mine := mine & loose).any():
            (front, width), (goal, goal_width) = _front(vertices[mine]), _front(onto.vertices[theirs])
            if group == Group.EYES:  # ours do not look quite straight ahead
                goal[:2] = pupils[int(side > 0), :2]
            vertices[mine] = goal + (vertices[mine] - front) * goal_width / max(width, goal_width / 2)
    return Grouped(vertices, head.triangles, head.groups)


def _front(vertices: FloatArray) -> tuple[FloatArray, float]:
    """The middle of a piece's front, and its width."""
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    return np.append((low + high)[:2] / 2, high[2]), high[0] - low[0]
