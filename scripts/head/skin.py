"""Cuts the head and neck from MakeHuman's body, and names places on it. Lengths are millimetres."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from head.makehuman import MakeHuman
from lifemask.arrays import BoolArray, FloatArray, IntArray
from lifemask.geometry.mesh import edges, half_edges, smoothstep

MIRROR = np.array([-1.0, 1, 1])
# Vertices of the base mesh.
NOSE_TIP, THROAT, PALATE, LEFT_SOCKET, NECK_BASE, NAPE = 297, 710, 622, 8011, 815, 858
MIDLINE_LANDMARKS = {30: NOSE_TIP, 33: 317, 51: 455, 62: 474, 66: 493, 57: 496}
MARGIN_RINGS = {"mouth": 3, "left_socket": 2, "right_socket": 2}  # the wet edges of lips and lids


@dataclass(frozen=True)
class Skin:
    source: IntArray  # (V,) each vertex's index in the base mesh
    vertices: FloatArray  # (V, 3)
    quads: IntArray  # (Q, 4)
    source_uvs: FloatArray  # (Q, 4, 2)
    islands: dict[str, BoolArray]  # (Q,) exterior, mouth, and each socket
    twins: IntArray  # (V,) mirror image of each vertex

    def index(self, base_vertex: int) -> int:
        return int(np.searchsorted(self.source, base_vertex))

    def members(self, island: str) -> BoolArray:
        return np.isin(np.arange(len(self.vertices)), self.quads[self.islands[island]])

    def rim(self, island: str, rings_out: int = 0) -> IntArray:
        """The loop of vertices where an island meets the exterior, or a loop further out."""
        chosen = self.islands[island]
        for _ in range(rings_out):
            chosen = _grow(self.quads, chosen)
        return boundary_loops(self.quads[chosen])[0]

    def margins(self, island: str, rings_out: int) -> tuple[IntArray, IntArray]:
        """The upper and the lower lid or lip, each from corner to corner; lids start at the nose."""
        loop, rim = self.rim(island, rings_out), self.vertices[self.rim(island)]
        across = rim[:, 0] * (-1 if island == "right_socket" else 1)
        first, last = cKDTree(self.vertices[loop]).query(rim[[across.argmin(), across.argmax()]])[1]
        loop, last = np.roll(loop, -first), (last - first) % len(loop)
        one, other = loop[: last + 1], np.r_[loop[0], loop[: last - 1 : -1]]
        return (one, other) if self.vertices[one, 1].mean() > self.vertices[other, 1].mean() else (other, one)


def cut_skin(human: MakeHuman) -> Skin:
    body = human.quads["body"]
    pairs = half_edges(human.body_uv_quads)
    labels = connected_components(coo_matrix((np.ones(len(pairs)), pairs.T)), directed=False)[1][
        human.body_uv_quads[:, 0]
    ]
    opposite = cKDTree(human.vertices[: body.max() + 1]).query(human.vertices[: body.max() + 1] * MIRROR)[1]
    seeds = {"exterior": NOSE_TIP, "mouth": PALATE, "left_socket": LEFT_SOCKET, "right_socket": opposite[LEFT_SOCKET]}
    islands = {name: labels == labels[(body == vertex).any(axis=1).argmax()] for name, vertex in seeds.items()}
    kept = np.any(list(islands.values()), axis=0)
    # The neck is everything above the edge loop through its base.
    while NECK_BASE not in body[kept] or NAPE not in body[kept]:
        below = _grow(body, kept) & ~kept & ~np.isin(body, _below_neck(human, body)).any(axis=1)
        kept, islands["exterior"] = kept | below, islands["exterior"] | below
    source, quads = np.unique(body[kept], return_inverse=True)
    return Skin(
        source,
        human.vertices[source],
        quads.reshape(-1, 4),
        human.uvs[human.body_uv_quads[kept]],
        {name: island[kept] for name, island in islands.items()},
        np.searchsorted(source, opposite[source]),
    )


def _below_neck(human: MakeHuman, body: IntArray) -> IntArray:
    """The ring of vertices just under the edge loop that passes through NECK_BASE."""
    pairs, _ = edges(body)

    def neighbours(vertex: int) -> IntArray:
        return np.setdiff1d(pairs[(pairs == vertex).any(axis=1)], vertex)

    start = min(neighbours(NECK_BASE), key=lambda vertex: human.vertices[vertex, 1])
    loop = [start, max(neighbours(start), key=lambda vertex: human.vertices[vertex, 0])]
    while loop[-1] != start:
        beside = body[(body == loop[-1]).any(axis=1) & (body == loop[-2]).any(axis=1)]
        loop.append(np.setdiff1d(neighbours(loop[-1]), beside).item())
    return np.array(loop)


def _grow(quads: IntArray, chosen: BoolArray) -> BoolArray:
    return np.isin(quads, quads[chosen]).any(axis=1)


def boundary_loops(quads: IntArray) -> list[IntArray]:
    directed = set(map(tuple, half_edges(quads).tolist()))
    following = {start: end for start, end in sorted(directed) if (end, start) not in directed}
    loops = []
    while following:
        loop = [next(iter(following))]
        while (vertex := following.pop(loop[-1])) != loop[0]:
            loop.append(vertex)
        loops.append(np.array(loop))
    return loops


def registration_landmarks(skin: Skin) -> dict[int, int]:
    """Vertices for those iBUG points that the mesh's structure fixes."""
    marks = {point: skin.index(vertex) for point, vertex in MIDLINE_LANDMARKS.items()}
    upper, lower = skin.margins("left_socket", 1)

    def along(lid: IntArray, share: float) -> int:
        x = skin.vertices[lid, 0]
        return lid[np.abs(x - x[0] - share * (x[-1] - x[0])).argmin()]

    mouth = skin.rim("mouth", 3)
    left = {42: upper[0], 43: along(upper, 0.3), 44: along(upper, 0.68), 45: upper[-1]}
    left |= {46: along(lower, 0.7), 47: along(lower, 0.35), 54: mouth[skin.vertices[mouth, 0].argmax()]}
    right = {42: 39, 43: 38, 44: 37, 45: 36, 46: 41, 47: 40, 54: 48}
    return marks | left | {right[point]: skin.twins[vertex] for point, vertex in left.items()}


def skin_regions(skin: Skin, human: MakeHuman) -> dict[str, FloatArray]:
    _, y, z = skin.vertices.T
    exterior, ears = skin.members("exterior"), human.mask("ears")[skin.source]
    hairline = np.interp(z, [-20, 15, 35, 62, 80, 100, 125, 160], [665, 690, 738, 738, 725, 765, 790, 795])
    jawline = np.interp(z, [55, 72, 120, 150], [670, 640, 612, 606])
    scalp = smoothstep(-8, 8, y - hairline) * (1 - ears)
    rims = [skin.rim(island, ring) for island, rings in MARGIN_RINGS.items() for ring in range(rings)]
    above_jaw = smoothstep(-8, 4, y - jawline)
    return {
        "exterior": exterior * 1.0,
        "ears": ears * exterior,
        "scalp": scalp * exterior,
        "face": smoothstep(62, 85, z) * above_jaw * (1 - scalp) * (1 - ears) * exterior,
        "neck": (1 - above_jaw) * (1 - scalp) * exterior,
        "margins": np.isin(np.arange(len(y)), np.concatenate(rims)) * 1.0,
        "lips": human.mask("lips")[skin.source] * exterior,
    }
