"""Eyeballs and lashes. Lengths are millimetres."""

import numpy as np

from head.makehuman import MakeHuman
from head.piece import Mesh, Piece, Tile, capsule, into_tile, keeping_shape, rigidly
from head.skin import Skin
from lifemask.arrays import FloatArray
from lifemask.geometry.mesh import smoothstep, unit
from lifemask.geometry.rigid import rotation_from_vector
from lifemask.geometry.surface import SurfacePoints

RADIUS = 14.2  # larger than a real eye, to fill this mesh's socket
SIDES = 32
DIVERGENCE = 4  # degrees; pupils sit a little outside the middle of the sockets, or the head squints
PUPIL, IRIS, WHITE = (0.02, 0.02, 0.02), np.array([0.36, 0.25, 0.17]), np.array([0.9, 0.87, 0.84])
# Degrees from the line of sight, colour, and how much of it is iris.
RINGS = (
    (0, PUPIL, 0),
    (6.5, PUPIL, 0),
    (8.5, IRIS * 0.9, 1),
    (14, IRIS * 1.15, 1),
    (19.5, IRIS * 0.95, 1),
    (22, IRIS * 0.6, 1),
    (24.5, WHITE * 0.9, 0),
    (33, WHITE, 0),
    (50, (0.8, 0.7, 0.67), 0),
    (75, (0.72, 0.52, 0.5), 0),
    (105, (0.7, 0.45, 0.43), 0),
    (140, (0.7, 0.45, 0.43), 0),
    (180, (0.7, 0.45, 0.43), 0),
)
LASH_COLOUR = (0.09, 0.07, 0.06)
LASH_WIDTH = 0.26


def eyeball(human: MakeHuman, skin: Skin, side: str, tile: Tile) -> Piece:
    helper = human.group(f"helper-{side[0]}-eye")
    degrees, colours, iris = (np.array(column, float) for column in zip(*RINGS, strict=True))
    polar, around = np.radians(degrees)[:, None], np.linspace(0, 2 * np.pi, SIDES, endpoint=False)
    directions = np.broadcast_arrays(np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around), np.cos(polar))
    centre = human.vertices[helper].mean(axis=0)
    sight = np.stack(directions, axis=-1) @ rotation_from_vector(np.radians([-1, np.sign(centre[0]) * DIVERGENCE, 0])).T
    rings = centre + RADIUS * sight
    # Without the upper lid's shadow an eye stares.
    shadow = 1 - 0.45 * smoothstep(0.05, 0.4, sight[..., 1])
    fibres = 1 + 0.13 * iris[:, None] * np.sin(around * 13 + 2 * np.sin(around * 5) + degrees[:, None] / 9)
    mesh = capsule(rings, colours[:, None] * (fibres * shadow)[..., None], tile, np.arctan(degrees / 45))
    front = np.degrees(np.arccos(np.clip(unit(mesh.vertices - centre) @ sight[0, 0], -1, 1)))
    lids = np.concatenate([skin.rim(f"{side}_socket", ring) for ring in range(3)])
    return Piece(
        "eyes",
        mesh,
        keeping_shape(mesh.vertices, skin.vertices, lids),
        rigidly(mesh.vertices, human.vertices, helper),
        np.interp(front, degrees, iris).round(2),
    )


def lashes(skin: Skin, side: str, upper: bool, tile: Tile) -> Piece:
    """Tapered strands along one lid. They are solid, so they need no transparency in any engine."""
    count, length, lift = (46, 6.5, (-0.05, 0.75)) if upper else (22, 3.4, (-0.45, -0.9))
    lid = skin.margins(f"{side}_socket", 2)[0 if upper else 1]
    line = skin.vertices[lid]
    travelled = np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
    share = np.linspace(0.16, 0.98, count)
    place = np.interp(share * travelled[-1], travelled, np.arange(len(lid)))
    first = place.astype(int)
    roots = SurfacePoints(lid[np.column_stack([first, first + 1])], np.column_stack([first + 1 - place, place - first]))

    rng = np.random.default_rng(count)
    outward = 1 if side == "left" else -1
    splay = outward * (1.2 * (share - 0.4) + rng.normal(0, 0.1, count))
    lengths = length * np.sin(np.pi * (0.08 + 0.72 * share)) * rng.uniform(0.8, 1.1, count)
    spine = [roots.on(skin.vertices) - [0, 0, 0.2]]
    for rise in lift:
        heading = unit(np.column_stack([splay, rise + rng.normal(0, 0.1, count), np.ones(count)]))
        spine.append(spine[-1] + heading * lengths[:, None] / 2)
    across = unit(np.column_stack([np.ones(count), np.zeros(count), -splay])) * LASH_WIDTH / (2 if upper else 3)
    strands = np.stack(
        [
            centre + edge * taper * across
            for centre, taper in zip(spine, (1, 0.75, 0.15), strict=True)
            for edge in (-1, 1)
        ],
        axis=1,
    )
    strip = np.array([[0, 1, 3, 2], [2, 3, 5, 4]])
    quads = (6 * np.arange(count)[:, None, None] + strip).reshape(-1, 4)
    uvs = np.stack([quads // 6 + quads % 2, quads % 6 // 2], axis=-1)
    mesh = Mesh(strands.reshape(-1, 3), quads, into_tile(uvs, tile), np.tile(LASH_COLOUR, (6 * count, 1)))
    each = roots[np.repeat(np.arange(count), 6)]

    def with_lid(offsets: FloatArray) -> FloatArray:
        """A lid that drops by an arc of the eyeball tips its lashes by the same angle."""
        shifts = each.on(offsets[skin.source])
        _, up, out = (mesh.vertices - each.on(skin.vertices)).T[..., None]
        angle = np.clip(-1.3 * shifts[:, 1] / RADIUS, -0.4, 1.1)
        cosine, sine = np.cos(angle) - 1, np.sin(angle)
        return shifts + np.stack([0 * angle, cosine * up - sine * out, sine * up + cosine * out], axis=1)

    return Piece("lashes", mesh, each.on, with_lid)
