"""Gives another model the embedded head's UV layout."""

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.mesh import triangles_in
from lifemask.geometry.nearest import CANDIDATES, nearest_in_triangles
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel, Topology
from lifemask.model.pairing.binding import Grouped

TEAR = 8.0  # UV units in a metre; no island is stretched as much
LEAST_TEAR = 0.01
SAME_ISLAND = 0.05  # metres that a step of one UV unit counts as
STRETCH = 0.01  # metres by which an open jaw draws out a face that joins the lips
SWATCH = 0.2  # of a quad's size


def transfer_uvs(stand_in: MorphableModel, head: Grouped, quads: IntArray, anchors: SurfacePoints) -> FloatArray:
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
    return corners.clip(0, 1).astype(np.float32)


def with_the_mouth_painted(
    ours: MorphableModel, topology: Topology, vertices: FloatArray, opening: FloatArray
) -> Topology:
    """Teeth and gums are too unlike ours to share a layout, so each of their faces takes one spot of the right colour.

    In a model with no slit, what joins the lips is stretched across the open mouth, and is as dark as the throat.
    """
    colours, uvs = ours.colours[ours.topology.quads].mean(axis=1), topology.uvs.copy()
    pink, our_parts, parts = colours[:, 1] < 0.75 * colours[:, 0], ours.topology.part_of_quads, topology.part_of_quads
    throat = colours.sum(axis=1) == colours[our_parts == "skin"].sum(axis=1).min()
    for theirs, like in (
        (parts == "teeth", (our_parts == "teeth") & ~pink),
        (parts == "gums", (our_parts == "teeth") & pink),
        (np.ptp(opening[topology.quads, 1], axis=1) > STRETCH, throat),
    ):
        middles = cKDTree(ours.mean[ours.topology.quads[like]].mean(axis=1))
        spots = ours.topology.uvs[like][middles.query(vertices[topology.quads[theirs]].mean(axis=1))[1]]
        uvs[theirs] = SWATCH * spots + (1 - SWATCH) * spots.mean(axis=1, keepdims=True)
    triangular = topology.quads[:, 2] == topology.quads[:, 3]
    uvs[triangular, 3] = uvs[triangular, 2]
    return replace(topology, uvs=uvs)
