"""The options that every head of a batch is made with."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from lifemask.avatar.head import Head
from lifemask.model.loading import load_model
from lifemask.model.storage import embedded_model, to_arrays
from lifemask.options import Finish
from lifemask.perception.networks import load_networks
from lifemask.pipeline import check_finish, check_options, reconstruct


@dataclass(frozen=True)
class Recipe:
    suffix: str
    method: str
    face: int
    finish: Finish
    model: str | None  # these two are paths, which each worker loads for itself
    networks: str | None
    writer: Callable[[Head, Path], dict[Path, bytes]] | None = None  # for a format of Blender's

    def reconstruct(self, photos: list[Path]) -> Head:
        loaded = _load(self.model, self.networks)
        return reconstruct(photos, method=self.method, face=self.face, **vars(self.finish), **loaded)

    def checked_fingerprint(self) -> str:
        """Changes with anything but the photos that shapes a result. Refuses options that no photo could meet."""
        _load.cache_clear()  # a cluster's worker outlives a run, and the files may have changed since
        model, networks = _load(self.model, self.networks).values()
        check_options(1, self.method, model, networks, self.face, None)
        check_finish(self.finish, model or embedded_model())
        whole = hashlib.sha256(repr((version("lifemask"), self.method, self.face, self.finish)).encode())
        for values in to_arrays(model).values() if model else ():
            whole.update(np.asarray(values).tobytes())
        for name in networks.own if networks else ():
            whole.update(Path(self.networks or "", f"{name}.onnx").read_bytes())
        return whole.hexdigest()


@lru_cache(maxsize=1)
def _load(model: str | None, networks: str | None) -> dict[str, Any]:
    return {"model": model and load_model(model), "networks": networks and load_networks(networks)}
