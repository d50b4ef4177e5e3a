"""The Basel Face Model of 2017 and 2019, in Statismo's HDF5 layout."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from lifemask.arrays import FloatArray
from lifemask.model.native import NativeModel
from lifemask.model.readers.contents import Contents, no_modes, scaled
from lifemask.model.readers.faces import as_quads
from lifemask.model.readers.flaws import MAX_BYTES, Flaw, check_limit, parsing

KIND = "an HDF5 file"
UNIT = 1e-3
VARIANTS = {
    53490: " 2009",
    53149: " 2017 (bfm)",
    28588: " 2017 (face12)",
    47439: " 2019 (bfm)",
    27657: " 2019 (face12)",
    58203: " 2019 (fullHead)",
}
POINTS, CELLS = "shape/representer/points", "shape/representer/cells"
JSON, TEXT = "metadata/landmarks/json", "metadata/landmarks/text"
IN_A_GROUP = ("model/mean", "model/pcaBasis", "model/pcaVariance", "version/majorVersion", "version/minorVersion")
GROUPS = ("shape", "expression", "color")
KEYS = (POINTS, CELLS, JSON, TEXT, *(f"{group}/{key}" for group in GROUPS for key in IN_A_GROUP))
IBUG = {
    "center.chin.tip": 8,
    "center.nose.tip": 30,
    "right.nose.wing.tip": 31,
    "center.nose.attachement_to_philtrum": 33,
    "left.nose.wing.tip": 35,
    "right.eye.corner_outer": 36,
    "right.eye.corner_inner": 39,
    "left.eye.corner_inner": 42,
    "left.eye.corner_outer": 45,
    "right.lips.corner": 48,
    "right.lips.philtrum_ridge": 50,
    "center.lips.upper.outer": 51,
    "left.lips.philtrum_ridge": 52,
    "left.lips.corner": 54,
    "center.lips.lower.outer": 57,
    "center.lips.upper.inner": 62,
    "center.lips.lower.inner": 66,
}
LANDMARK_REACH = 0.005  # one further from every vertex is on a part that was cut away


def read(path: Path, progress: Callable[[float], None]) -> NativeModel:
    with parsing(KIND):
        file = h5py.File(path, "r", locking=False)  # locks fail on many network drives
    with file:
        contents = _contents(file)
        shape = contents.points("shape/model/mean") * UNIT
        count = len(shape)
        quads = as_quads(contents.faces(CELLS, count, base=0))
        identity = _basis(contents, "shape", count, UNIT)
        progress(0.4)
        mean, expressions, colours, colour_basis = shape, no_modes(count), None, None
        if any(key.startswith("expression/model") for key in contents.shapes):
            mean = shape + contents.points("expression/model/mean", count) * UNIT
            expressions = _basis(contents, "expression", count, UNIT)
        progress(0.6)
        if "color/model/mean" in contents:
            colours = contents.points("color/model/mean", count).clip(0, 1)
        if colours is not None and "color/model/pcaBasis" in contents:
            colour_basis = _basis(contents, "color", count, 1.0)
        landmarks = _landmark_vertices(contents, shape)
    return NativeModel(
        name=f"Basel Face Model{VARIANTS.get(count, '')}",
        terms="Non-commercial, no redistribution",
        mean=mean,
        quads=quads,
        identity=identity,
        expressions=expressions,
        colours=colours,
        colour_basis=colour_basis,
        landmarks={number: mean[vertex] for number, vertex in landmarks.items()},
    )


def _contents(file: h5py.File) -> Contents:
    def read(key: str) -> Any:
        with parsing(KIND):
            check_limit(datasets[key].nbytes, MAX_BYTES, f"bytes in {key}")
            return datasets[key][()]

    with parsing(KIND):
        datasets = {key: dataset for key in KEYS if (dataset := _own_dataset(file, key)) is not None}
        return Contents({key: tuple(dataset.shape) for key, dataset in datasets.items()}, read)


def _own_dataset(node: Any, key: str) -> h5py.Dataset | None:
    """Goes one step at a time, since following a link may already open another file."""
    for name in key.split("/"):
        if (link := node.get(name, getlink=True)) is None:
            return None
        if not isinstance(link, h5py.HardLink):
            raise Flaw(f"{key} is a link, which could lead to another file")
        node = node[name]
    if node.external or node.is_virtual:
        raise Flaw(f"{key} is stored in another file")
    return node


def _basis(contents: Contents, group: str, vertices: int, unit: float) -> FloatArray:
    """Before version 0.9 the columns hold their deviations already. Where no version is given, their lengths tell."""
    key, versions = f"{group}/model/pcaBasis", [f"{group}/version/{part}Version" for part in ("major", "minor")]
    basis = contents.basis(key, vertices)
    deviations = np.sqrt(contents.deviations(f"{group}/model/pcaVariance", basis.shape[2]))
    if all(version in contents for version in versions):
        has_deviations = [contents.vector(version, 1)[0] for version in versions] < [0, 9]
    else:
        lengths, wanted = np.log(np.array([np.sqrt(np.einsum("vck,vck->k", basis, basis)), deviations]) + 1e-20)
        has_deviations = np.abs(lengths - wanted).sum() < np.abs(lengths).sum()
    return scaled(basis, unit if has_deviations else unit * deviations, key)


def _landmark_vertices(contents: Contents, shape: FloatArray) -> dict[int, int]:
    """The file gives positions, on the mean or on its reference mesh."""
    positions = _landmark_positions(contents)
    if not positions:
        return {}
    meshes = [shape]
    if contents.shapes.get(POINTS) == (3, len(shape)):
        meshes.append(contents.numbers(POINTS).T * UNIT)
    gaps = [np.array([np.linalg.norm(mesh - point, axis=1) for point in positions.values()]) for mesh in meshes]
    rows = min(gaps, key=lambda rows: float(np.median(rows.min(axis=1))))
    return {
        number: int(row.argmin()) for number, row in zip(positions, rows, strict=True) if row.min() < LANDMARK_REACH
    }


def _landmark_positions(contents: Contents) -> dict[int, FloatArray]:
    key = JSON if JSON in contents else TEXT
    if key not in contents or not math.prod(contents.shape(key)):
        return {}
    stored = np.ravel(contents.read(key))
    try:
        text = b"\n".join(stored).rstrip(b"\0").decode("utf-8-sig")
        if key == JSON:
            rows = [(mark["id"], mark["coordinates"]) for mark in json.loads(text)]
        else:
            rows = [(fields[0], fields[2:5]) for fields in map(str.split, text.splitlines()) if fields]
        return {IBUG[name]: np.array(point, float).reshape(3) * UNIT for name, point in rows if name in IBUG}
    except (ValueError, KeyError, TypeError, RecursionError):
        return {}  # they are only hints
