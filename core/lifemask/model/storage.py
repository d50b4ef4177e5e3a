"""Lifemask's own model file: a versioned NumPy archive that holds no pickles."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

import numpy as np

from lifemask.errors import ModelError
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel, OwnParameters, StandIn, Topology
from lifemask.resources import ASSETS

FORMAT_VERSION = 1
BASIS_STEP = 2e-6  # metres; the bases are stored as whole multiples of it, which compress well
BASES, POINTS = ("identity", "expressions"), ("tracked", "dense", "landmarks")


@cache
def embedded_model() -> MorphableModel:
    return read_own_format(ASSETS / "head.npz")


def is_own_format(path: Path) -> bool:
    try:
        with ZipFile(path) as archive:
            return "lifemask_model.npy" in archive.namelist()
    except (OSError, BadZipFile, ValueError, NotImplementedError):
        return False


def read_own_format(path: Path) -> MorphableModel:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            if archive["lifemask_model"] > FORMAT_VERSION:
                raise ModelError(f"{path.name} was written by a newer Lifemask. Update to load it.")
            arrays = dict(archive)
        return from_arrays(arrays | {name: arrays[name] * np.float32(BASIS_STEP) for name in BASES})
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}.") from error
    except (BadZipFile, ZlibError, KeyError, ValueError, TypeError, EOFError) as error:
        raise ModelError(f"{path.name} is not a whole model in Lifemask's .npz format.") from error


def save_model(model: MorphableModel, path: Path) -> None:
    arrays = to_arrays(model) | {name: np.round(getattr(model, name) / BASIS_STEP).astype(np.int16) for name in BASES}
    np.savez_compressed(path, lifemask_model=FORMAT_VERSION, **arrays)


def to_arrays(model: MorphableModel) -> dict[str, Any]:
    topology = model.topology
    arrays: dict[str, Any] = {
        "name": model.name,
        "quads": topology.quads.astype(np.int32),
        "uvs": topology.uvs.astype(np.float32),
        "quad_parts": topology.quad_parts.astype(np.int32),
        "part_names": topology.part_names,
        "mean": model.mean.astype(np.float32),
        "expression_names": model.expression_names,
        "colours": model.colours.astype(np.float32),
        **{name: getattr(model, name) for name in BASES},
    }
    groups = {name: vars(getattr(model, name)) for name in POINTS}
    groups["region"] = {name: values.astype(np.float32) for name, values in model.regions.items()}
    groups["line"] = {name: vertices.astype(np.int32) for name, vertices in model.lines.items()}
    if model.own and model.stand_in:
        groups["own"] = {name: value for name, value in vars(model.own).items() if value is not None}
        groups |= {"stand_in": to_arrays(model.stand_in.model), "anchors": vars(model.stand_in.anchors)}
    return arrays | {f"{group}/{name}": value for group, members in groups.items() for name, value in members.items()}


def from_arrays(arrays: Mapping[str, Any]) -> MorphableModel:
    def group(prefix: str) -> dict[str, Any]:
        return {key.removeprefix(f"{prefix}/"): arrays[key] for key in arrays if key.startswith(f"{prefix}/")}

    own = group("own")
    return MorphableModel(
        name=str(arrays["name"]),
        topology=Topology(arrays["quads"], arrays["uvs"], arrays["quad_parts"], tuple(arrays["part_names"].tolist())),
        mean=arrays["mean"].astype(float),
        identity=arrays["identity"],
        expressions=arrays["expressions"],
        expression_names=tuple(arrays["expression_names"].tolist()),
        colours=arrays["colours"],
        regions=group("region"),
        lines=group("line"),
        tracked=SurfacePoints(**group("tracked")),
        dense=SurfacePoints(**group("dense")),
        landmarks=SurfacePoints(**group("landmarks")),
        own=_own_parameters(own) if own else None,
        stand_in=StandIn(from_arrays(group("stand_in")), SurfacePoints(**group("anchors"))) if own else None,
    )


def _own_parameters(own: dict[str, Any]) -> OwnParameters:
    fields: dict[str, Any] = {"colour_basis": None, "uvs": None, **own, "terms": str(own["terms"])}
    fields |= {name: tuple(own[name].tolist()) for name in ("expression_names", "expression_range", "arkit_names")}
    return OwnParameters(**fields)
