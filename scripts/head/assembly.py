"""Joins the skin and the modelled pieces into one mesh with UVs, colours and the ARKit keys."""

from dataclasses import dataclass

import numpy as np

from head.eyes import eyeball, lashes
from head.makehuman import MakeHuman
from head.mouth import jaw, lining_colours, tongue
from head.piece import Mesh, Piece, into_tile, join
from head.skin import MIRROR, Skin, cut_skin, skin_regions
from head.unwrap import unwrap_exterior
from lifemask.arrays import FloatArray, IntArray
from lifemask.model.morphable import Topology

PARTS = ("skin", "eyes", "teeth", "tongue", "lashes")
SKIN_COLOUR, LIP_COLOUR, SOCKET_COLOUR = (0.76, 0.58, 0.49), (0.68, 0.42, 0.4), (0.66, 0.4, 0.38)
SHELF = 0.86  # the skin lies below this height of the texture, and everything else on the shelf above


@dataclass(frozen=True)
class Assembly:
    """The head in MakeHuman's base shape and space, in millimetres. The skin's vertices come first."""

    human: MakeHuman
    skin: Skin
    pieces: list[Piece]
    mesh: Mesh
    topology: Topology
    regions: dict[str, FloatArray]
    lines: dict[str, IntArray]

    def carry(self, skin_offsets: FloatArray) -> FloatArray:
        """(skin V, 3, N) changes of identity -> the same for every vertex."""
        return np.vstack([skin_offsets, *(piece.identity(skin_offsets) for piece in self.pieces)])

    def expressions(self) -> tuple[tuple[str, ...], FloatArray]:
        units = self.human.face_units()
        offsets = np.stack(list(units.values()), axis=2)
        return tuple(units), np.vstack(
            [offsets[self.skin.source], *(piece.expression(offsets) for piece in self.pieces)]
        )


def assemble() -> Assembly:
    human = MakeHuman()
    skin = cut_skin(human)
    regions = skin_regions(skin, human)
    regions = {name: (values + values[skin.twins]) / 2 for name, values in regions.items()}
    tall = 1 - SHELF
    pieces = [
        eyeball(human, skin, "right", (0, SHELF, tall, tall)),
        eyeball(human, skin, "left", (1 - tall, SHELF, tall, tall)),
        jaw(human, skin, True, (0.14, SHELF, 0.22, tall)),
        jaw(human, skin, False, (0.36, SHELF, 0.22, tall)),
        tongue(human, skin, (0.58, SHELF, 0.08, tall)),
        *(
            lashes(skin, side, upper, (0.82, SHELF + (2 * row + upper) * tall / 4, 0.04, tall / 4))
            for row, side in enumerate(("left", "right"))
            for upper in (True, False)
        ),
    ]
    meshes = [_skin_mesh(human, skin, regions), *(piece.mesh for piece in pieces)]
    mesh = join(meshes)
    owners = [PARTS.index(part) for part in ("skin", *(piece.part for piece in pieces))]
    topology = Topology(mesh.quads, mesh.uvs, np.repeat(owners, [len(one.quads) for one in meshes]), PARTS)

    regions = {name: np.pad(values, (0, len(mesh.vertices) - len(values))) for name, values in regions.items()}
    irises = [np.zeros(len(piece.mesh.vertices)) if piece.iris is None else piece.iris for piece in pieces]
    regions["iris"] = np.concatenate([np.zeros(len(skin.vertices)), *irises])
    lines = {
        f"{side}_{name}_lid": lid
        for side in ("left", "right")
        for name, lid in zip(("upper", "lower"), skin.margins(f"{side}_socket", 1), strict=True)
    }
    return Assembly(human, skin, pieces, mesh, topology, regions, lines)


def _skin_mesh(human: MakeHuman, skin: Skin, regions: dict[str, FloatArray]) -> Mesh:
    # Parted lips and lowered lids get texture area of their own.
    units = human.face_units()
    relaxed = (0.12 * units["jawOpen"] + 0.4 * (units["eyeBlinkLeft"] + units["eyeBlinkRight"]))[skin.source]
    relaxed = (relaxed + relaxed[skin.twins] * MIRROR) / 2
    density = 1 + 3 * regions["face"] - 0.2 * regions["ears"] - 0.35 * regions["scalp"]
    uvs, tall = np.zeros_like(skin.source_uvs), 1 - SHELF
    uvs[skin.islands["exterior"]] = into_tile(unwrap_exterior(skin, skin.vertices + relaxed, density), (0, 0, 1, SHELF))
    tiles = {
        "mouth": (0.66, SHELF, 0.11, tall),
        "left_socket": (0.77, SHELF, 0.05, tall / 2),
        "right_socket": (0.77, SHELF + tall / 2, 0.05, tall / 2),
    }
    for name, tile in tiles.items():
        uvs[skin.islands[name]] = into_tile(skin.source_uvs[skin.islands[name]], tile)

    colours = SKIN_COLOUR + regions["lips"][:, None] * (np.array(LIP_COLOUR) - SKIN_COLOUR)
    colours[skin.members("left_socket") | skin.members("right_socket")] = SOCKET_COLOUR
    mouth = skin.members("mouth")
    colours[mouth] = lining_colours(skin.vertices[mouth], skin.vertices[skin.rim("mouth")])
    return Mesh(skin.vertices, skin.quads, uvs, colours)
