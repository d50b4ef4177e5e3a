"""Teeth, gums and tongue. Lengths are millimetres, in the base mesh's space."""

import numpy as np

from head.makehuman import MakeHuman
from head.piece import Follower, Mesh, Piece, Tile, capsule, join, keeping_shape, rigidly, softly
from head.skin import Skin
from lifemask.arrays import FloatArray
from lifemask.geometry.mesh import unit

# From the first incisor to the second molar: width, thickness, crown height, and the biting edge's share of the two.
UPPER_TEETH = (
    (8.5, 6, 10.5, 0.95, 0.25),
    (6.6, 5.5, 9.3, 0.9, 0.25),
    (7.5, 7, 10, 0.5, 0.3),
    (6.8, 8.5, 8.3, 0.65, 0.7),
    (6.6, 8.5, 7.6, 0.7, 0.75),
    (10, 10, 7, 0.82, 0.8),
    (9, 10, 6.6, 0.82, 0.8),
)
LOWER_TEETH = ((5.3, 5.3, 9, 0.95, 0.25), (5.8, 5.5, 9, 0.95, 0.25), (6.8, 6.5, 9.5, 0.55, 0.3), *UPPER_TEETH[3:])
ENAMEL, GUM, TONGUE = np.array([0.9, 0.87, 0.79]), np.array([0.7, 0.38, 0.38]), np.array([0.7, 0.36, 0.37])
BITE_SLOPE = 0.16  # the biting plane rises towards the back


def jaw(human: MakeHuman, skin: Skin, upper: bool, tile: Tile) -> Piece:
    """One arch of 14 teeth in its gum."""
    teeth, rootward = (UPPER_TEETH, 1) if upper else (LOWER_TEETH, -1)
    # The roots lean in, which keeps the lower gum behind the crease of the chin.
    front, bite, half_width, lean = (146, 657.4, 26, 0.18) if upper else (142.6, 658.7, 24.5, 0.4)
    x = np.linspace(-1.12, 1.12, 401) * half_width
    depth = 15 * (x / half_width) ** 2 + 19 * (x / half_width) ** 6
    arch = np.column_stack([x, bite + BITE_SLOPE * depth, front - depth])
    travelled = np.r_[0, np.linalg.norm(np.diff(arch, axis=0), axis=1).cumsum()]
    travelled -= travelled[-1] / 2
    rise = np.array([0, rootward, 0])

    def frame(distance: float) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The arch's point, tangent and outward direction, this far from its middle."""
        here, ahead, behind = (
            np.array([np.interp(distance + step, travelled, axis) for axis in arch.T]) for step in (0, 1, -1)
        )
        return here, unit(ahead - behind), unit(np.cross(ahead - behind, [0, 1, 0]))

    around = np.linspace(0, 2 * np.pi, 8, endpoint=False)[:, None]
    boxy = [np.sign(wave) * np.abs(wave).round(9) ** 0.45 for wave in (np.cos(around), np.sin(around))]
    left, bottom, width, height = tile
    meshes: list[Mesh] = []
    for row, side in enumerate((1, -1)):
        reached = 0.0
        for column, (wide, thick, tall, edge_width, edge_thickness) in enumerate(teeth):
            centre, along, out = frame(side * (reached + wide / 2))
            reached += wide
            # Height, share of width and of thickness, and brightness.
            profile = [(0, 0, 0, 1), (0.03, edge_width, edge_thickness, 1), (0.3, 1.06, 0.8, 1), (0.7, 1, 1, 0.96)]
            profile += [(1.15, 0.7, 0.85, 0.85), (1.2, 0, 0, 0.85)]
            rings = np.array(
                [
                    centre
                    + level * tall * (rise - lean * out)
                    + (boxy[0] * a * wide * along + boxy[1] * b * thick * out) / 2
                    for level, a, b, _ in profile
                ]
            )
            colours = ENAMEL * np.array(profile)[:, 3, None, None] * _dimming(rings)
            cell = (left + column * width / 7, bottom + row * height / 3, width / 7, height / 3)
            meshes.append(capsule(rings, colours, cell))

    stations = np.linspace(-1, 1, 21) * (reached + 1)
    ends = np.cumsum([tooth[0] for tooth in teeth])
    sections = []
    for station in stations:
        centre, _, out = frame(station)
        _, thick, tall, *_ = (float(np.interp(abs(station), ends, column)) for column in np.array(teeth).T)
        height_up = 0.86 * tall + 3.2 + 3.2 * boxy[0]
        sections.append(centre + height_up * (rise - lean * out) + boxy[1] * (thick / 2 + 0.5) * out)
    gum = np.array(sections)
    meshes.append(capsule(gum, GUM * _dimming(gum), (left, bottom + 2 * height / 3, width, height / 3)))
    mesh = join(meshes)
    helper = human.group(f"helper-{'upper' if upper else 'lower'}-teeth")
    return Piece("teeth", mesh, _with_mouth(mesh, skin, upper), rigidly(mesh.vertices, human.vertices, helper))


def tongue(human: MakeHuman, skin: Skin, tile: Tile) -> Piece:
    # From tip to root: z, y of the middle, half width and half height.
    z, y, wide, tall = np.array(
        [
            (137.5, 656, 0, 0),
            (136.5, 656, 5, 2),
            (133, 656.4, 10, 3.6),
            (127, 657.2, 14, 5),
            (119, 658, 16.5, 6.3),
            (109, 658, 18, 8),
            (98, 656.5, 19, 10),
            (87, 652.5, 19, 12),
            (76, 646, 17, 12),
            (68, 640, 11, 8),
            (66, 638, 0, 0),
        ]
    ).T[..., None]
    around = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    groove = np.exp(-((around - np.pi / 2) ** 2) / 0.08)
    rings = np.stack(
        np.broadcast_arrays(wide * np.cos(around), y + tall * (np.sin(around) - 0.15 * groove), z), axis=-1
    )
    mesh = capsule(rings, TONGUE * (1 - 0.12 * groove[:, None]) * _dimming(rings), tile)
    moves = softly(mesh.vertices, human.vertices, human.group("helper-tongue"), 12)
    return Piece("tongue", mesh, _with_mouth(mesh, skin, upper=False), moves)


def _with_mouth(mesh: Mesh, skin: Skin, upper: bool) -> Follower:
    """The bite keeps to the lips' height, and each jaw keeps its distance behind the skin that covers it."""
    x, y, z = skin.vertices.T
    lining = np.flatnonzero(skin.members("mouth") & (z > 120))
    cover = np.flatnonzero((np.abs(y - (672 if upper else 646)) < 8) & (np.abs(x) < 26) & (z > 135))
    with_lining, with_cover = (keeping_shape(mesh.vertices, skin.vertices, guides) for guides in (lining, cover))
    return lambda offsets: np.concatenate([with_lining(offsets)[:, :2], with_cover(offsets)[:, 2:]], axis=1)


def _dimming(points: FloatArray) -> FloatArray:
    """Real-time renderers let light into the mouth, so its depth is painted darker."""
    return np.interp(points[..., 2:], [85, 120, 142], [0.3, 0.68, 1])


def lining_colours(vertices: FloatArray, lips: FloatArray) -> FloatArray:
    """The inside of the mouth, darkening away from the (P, 3) rim of the lips."""
    distance = np.linalg.norm(vertices[:, None] - lips, axis=2).min(axis=1, keepdims=True)
    return GUM * np.interp(distance, [0, 8, 25, 60], [0.95, 0.75, 0.35, 0.15])
