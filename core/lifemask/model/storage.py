"""Lifemask's own model file: a versioned NumPy archive that holds no pickles."""

import os
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np

from lifemask.errors import ModelError
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel, Topology
from lifemask.resources import ASSETS

FORMAT_VERSION = 1
BASIS_STEP = 2e-6  # metres; the bases are stored as whole multiples of it, which compress well


@cache
def embedded_model() -> MorphableModel:
    return load_model(ASSETS / "head.npz")


def load_model(path: str | os.PathLike[str]) -> MorphableModel:
    """Loads a model in Lifemask's .npz format."""
    try:
        with Path(path).open("rb") as file, np.load(file, allow_pickle=False) as archive:
            if archive["lifemask_model"] > FORMAT_VERSION:
                raise ModelError(f"{Path(path).name} was written by a newer Lifemask. Update to load it.")
            return _assemble(archive)
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}.") from error
    except (BadZipFile, ZlibError, KeyError, ValueError, TypeError, EOFError) as error:
        raise ModelError(f"{Path(path).name} is not a whole model in Lifemask's .npz format.") from error


def save_model(model: MorphableModel, path: Path) -> None:
    topology = model.topology
    arrays: dict[str, Any] = {
        "lifemask_model": FORMAT_VERSION,
        "name": model.name,
        "quads": topology.quads.astype(np.int32),
        "uvs": topology.uvs.astype(np.float32),
        "quad_parts": topology.quad_parts.astype(np.int32),
        "part_names": topology.part_names,
        "mean": model.mean.astype(np.float32),
        "expression_names": model.expression_names,
        "colours": model.colours.astype(np.float32),
        **{name: np.round(getattr(model, name) / BASIS_STEP).astype(np.int16) for name in ("identity", "expressions")},
        **{f"region/{name}": values.astype(np.float32) for name, values in model.regions.items()},
        **{f"line/{name}": vertices.astype(np.int32) for name, vertices in model.lines.items()},
    }
    for name in ("tracked", "dense", "landmarks"):
        arrays |= {f"{name}/{field}": values for field, values in vars(getattr(model, name)).items()}
    np.savez_compressed(path, **arrays)


def _assemble(archive: Any) -> MorphableModel:
    def group(prefix: str) -> dict[str, Any]:
        return {key.removeprefix(f"{prefix}/"): archive[key] for key in archive if key.startswith(f"{prefix}/")}

    def points(name: str) -> SurfacePoints:
        return SurfacePoints(archive[f"{name}/corners"], archive[f"{name}/weights"])

    part_names = tuple(archive["part_names"].tolist())
    return MorphableModel(
        name=str(archive["name"]),
        topology=Topology(archive["quads"], archive["uvs"], archive["quad_parts"], part_names),
        mean=archive["mean"].astype(float),
        identity=archive["identity"] * np.float32(BASIS_STEP),
        expressions=archive["expressions"] * np.float32(BASIS_STEP),
        expression_names=tuple(archive["expression_names"].tolist()),
        colours=archive["colours"],
        regions=group("region"),
        lines=group("line"),
        tracked=points("tracked"),
        dense=points("dense"),
        landmarks=points("landmarks"),
    )
