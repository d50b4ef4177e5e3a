"""Builds the light level of detail from the embedded head. One half is thinned, and the other mirrors it."""

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from head.decimation import Decimation
from lifemask.arrays import FloatArray, IntArray
from lifemask.avatar.rig.anatomy import STRAND, anatomy_of
from lifemask.avatar.rig.light import PATH
from lifemask.avatar.shape_keys import adapt_keys
from lifemask.geometry.mesh import distances, half_edges, smoothstep, triangulate
from lifemask.model.morphable import MorphableModel
from lifemask.model.storage import embedded_model
from lifemask.model.symmetry import twins

TRIANGLES = 5000
POSES = ((), ("eyeBlinkLeft", "browInnerUp", "mouthPucker"), ("jawOpen",), ("mouthSmileLeft", "mouthSmileRight"))


def importance(model: MorphableModel) -> FloatArray:
    """How much an error at each vertex shows."""
    regions, parts, anatomy, mean = model.regions, model.topology.parts, anatomy_of(model), model.mean
    lids, lips = np.concatenate(list(model.lines.values())), np.concatenate(anatomy.lips)
    by_lids, by_lips = (smoothstep(0.012, 0.004, distances(mean, mean[line]).min(axis=1)) for line in (lids, lips))
    shows = 0.2 + regions["exterior"] * (0.55 + 0.7 * regions["face"] + by_lids + 0.7 * by_lips)
    for part, back, front in (("eyes", 0.5, 4), ("teeth", 0.1, 1.1), ("tongue", 0.2, 0.6)):
        depth = mean[parts[part], 2]
        shows[parts[part]] = back + (front - back) * smoothstep(np.quantile(depth, 0.25), depth.max(), depth)
    shows[np.r_[lids, lips, anatomy.neck_loop]] = np.inf
    return shows


def left_half(model: MorphableModel) -> tuple[IntArray, IntArray]:
    """The quads of the subject's left, without the lashes, and for each of their corners its mirror image."""
    topology, opposite, size = model.topology, twins(model), len(model.mean)
    quads, pairs = topology.quads, half_edges(topology.quads)
    pieces = connected_components(coo_matrix((np.ones(len(pairs)), pairs.T), (size, size)), directed=False)[1]
    # The front teeth reach over the middle, so a piece goes by its own centre too.
    x = model.mean[:, 0] + (np.bincount(pieces, model.mean[:, 0]) / np.bincount(pieces))[pieces]
    half = np.flatnonzero((x[quads].mean(axis=1) > 0) & (topology.quad_parts != topology.part_names.index("lashes")))
    corners = {
        (frozenset(quad), vertex): 4 * q + k for q, quad in enumerate(quads.tolist()) for k, vertex in enumerate(quad)
    }
    return half, np.array(
        [[corners[frozenset(quad), vertex] for vertex in quad] for quad in opposite[quads[half]].tolist()]
    )


def light_corners(model: MorphableModel) -> IntArray:
    """(Q, 4) indices among the corners of the full mesh's quads."""
    topology, keys = model.topology, adapt_keys(model, model.mean)
    poses = np.stack([model.mean + keys @ np.isin(model.expression_names, pose) for pose in POSES], axis=1)
    (owners, uvs, wedges), (half, mirrored) = topology.unwelded, left_half(model)
    lashes = np.flatnonzero(topology.quad_parts == topology.part_names.index("lashes"))
    lashes = lashes.reshape(2, -1, STRAND // 2 - 1)[:, ::2].ravel()  # every other one of each eye

    whole = triangulate(wedges[half])
    mesh = Decimation(whole, owners, uvs, poses[owners], importance(model)[owners])
    mesh.thin_to(TRIANGLES // 2 - len(lashes))
    intact = (mesh.alive & (mesh.triangles == whole).all(axis=1)).reshape(-1, 2).all(axis=1)
    quads, triangles = wedges[half][intact], mesh.triangles[mesh.alive & ~intact.repeat(2)]
    left, right = np.zeros((2, len(owners)), int)
    left[wedges[half]], right[wedges[half]] = 4 * half[:, None] + np.arange(4), mirrored
    faces = [
        left[quads],
        left[triangles[:, [0, 1, 2, 2]]],
        right[quads[:, [0, 3, 2, 1]]],
        right[triangles[:, [0, 2, 1, 1]]],
    ]
    corners = np.vstack([*faces, 4 * lashes[:, None] + np.arange(4)])
    return corners[topology.quad_parts[corners[:, 0] // 4].argsort(kind="stable")]


if __name__ == "__main__":
    np.save(PATH, light_corners(embedded_model()).astype(np.uint16))
