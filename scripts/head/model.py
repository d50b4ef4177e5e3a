"""Turns the assembled mesh and the calibration figures into the embedded morphable model."""

import json
from pathlib import Path

import numpy as np

from head.assembly import Assembly
from head.identity import collect_atoms, leading_modes, lip_closure
from head.piece import keeping_shape
from lifemask.avatar.shape_keys import close_blinks, resize_keys
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel

FIGURES = Path(__file__).parent / "figures"
LIP_SEAL = 1.1  # a little more than closes the gap, so that no tooth glints through


def read_figures(name: str) -> dict[str, list[float]]:
    return json.loads((FIGURES / f"{name}.json").read_text())


def write_figures(name: str, figures: dict[str, list[float]]) -> None:
    rows = (f"{json.dumps(key)}: {json.dumps([round(value, 4) for value in row])}" for key, row in figures.items())
    (FIGURES / f"{name}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")


def read_points(name: str) -> SurfacePoints:
    rows = np.array(list(read_figures(name).values()))
    return SurfacePoints(rows[:, :3].astype(np.int32), rows[:, 3:] / rows[:, 3:].sum(axis=1, keepdims=True))


def write_points(name: str, points: SurfacePoints) -> None:
    rows = zip(points.corners.tolist(), points.weights.tolist(), strict=True)
    write_figures(name, {str(index): corners + weights for index, (corners, weights) in enumerate(rows)})


def build_model(head: Assembly) -> MorphableModel:
    atoms, prior = collect_atoms(head), read_figures("prior")
    means, spreads = np.array([prior[name] for name in atoms.names]).T
    to_mean = (atoms.offsets @ means)[..., None] + LIP_SEAL * lip_closure(head, head.skin.vertices[..., None])
    skin_offsets = np.dstack([to_mean, leading_modes(head, atoms.offsets * spreads)])

    pivot = head.human.vertices[head.human.group("joint-neck")].mean(axis=0, keepdims=True)
    neck = np.flatnonzero(np.abs(head.skin.vertices[:, 1] - pivot[0, 1]) < 15)
    offsets = (head.carry(skin_offsets) - keeping_shape(pivot, head.skin.vertices, neck)(skin_offsets)) / 1000
    base = (head.mesh.vertices - pivot) / 1000
    mean = base + offsets[..., 0]

    names, keys = head.expressions()
    keys = resize_keys(keys / 1000, head.topology, base, mean)
    return MorphableModel(
        name="Lifemask head",
        topology=head.topology,
        mean=mean,
        identity=offsets[..., 1:].astype(np.float32),
        expressions=close_blinks(keys, names, head.lines, mean).astype(np.float32),
        expression_names=names,
        colours=head.mesh.colours,
        regions=head.regions,
        lines=head.lines,
        tracked=read_points("tracked"),
        dense=read_points("dense"),
        landmarks=read_points("landmarks"),
    )
