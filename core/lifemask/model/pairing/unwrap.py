"""Gives another model the embedded head's UV layout."""

import numpy as np
from scipy.spatial import cKDTree

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.mesh import triangles_in
from lifemask.geometry.nearest import CANDIDATES, nearest_in_triangles
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel
from lifemask.model.pairing.binding import Grouped, at_the_mouth
from lifemask.model.pairing.groups import Group

TEAR = 8.0  # UV units in a metre; no island is stretched as much
LEAST_TEAR = 0.01
SAME_ISLAND = 0.05  # metres that a step of one UV unit counts as


def transfer_uvs(
    stand_in: MorphableModel, head: Grouped, quads: IntArray, anchors: SurfacePoints, lips: FloatArray
) -> FloatArray:
    """(Q, 4, 2). The corners of `anchors` are vertices of the stand-in as it is split along its seams."""
    originals, uvs, split_quads = stand_in.topology.unwelded
    corners, places = anchors.on(uvs)[quads], head.vertices[quads]
    # A face that lies across a seam goes whole to the island of one corner: the eyeball's, where it has any.
    lead = np.arange(len(quads)), head.groups[quads].argmax(axis=1)
    spans, lengths = (np.linalg.norm(one - one[lead][:, None], axis=2) for one in (corners, places))
    torn = spans > TEAR * lengths + LEAST_TEAR
    wanted = np.dstack([places, SAME_ISLAND * np.broadcast_to(corners[lead][:, None], corners.shape)])[torn]
    triangles = np.hstack([stand_in.mean[originals], SAME_ISLAND * uvs])[triangles_in(split_quads)]
    candidates = triangles[cKDTree(triangles.mean(axis=1)).query(wanted, CANDIDATES)[1]]
    weights, squared = nearest_in_triangles(wanted[:, None], candidates)
    best = np.arange(len(wanted)), squared.argmin(axis=1)
    corners[torn] = np.einsum("pc,pcd->pd", weights[best], candidates[best][..., 3:]) / SAME_ISLAND
    # What joins the lips of a model with no slit is stretched across the open mouth, so it is as dark as the throat.
    across = (head.groups[quads].min(axis=1) == Group.UPPER) & (head.groups[quads].max(axis=1) == Group.LOWER)
    across &= at_the_mouth(places.mean(axis=1), lips[1:-1])
    corners[across] = _throat(stand_in)
    triangular = quads[:, 2] == quads[:, 3]
    corners[triangular, 3] = corners[triangular, 2]
    return corners.clip(0, 1).astype(np.float32)


def _throat(ours: MorphableModel) -> FloatArray:
    """(4, 2) the UVs of the skin's darkest quad."""
    topology = ours.topology
    skin = np.flatnonzero(topology.quad_parts == topology.part_names.index("skin"))
    return topology.uvs[skin[ours.colours[topology.quads[skin]].sum(axis=(1, 2)).argmin()]]
