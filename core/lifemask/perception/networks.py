"""Loads and runs ONNX networks."""

import os
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import onnxruntime

from lifemask.arrays import ByteArray, FloatArray
from lifemask.errors import ModelError
from lifemask.resources import ASSETS, usable_cpus

MAX_THREADS = 4  # these networks are too small to gain from more
FORMAT_VERSION = "1"
TRAINED = ("regressor", "dense")

onnxruntime.disable_telemetry_events()


class Network:
    def __init__(self, path: Path, threads: int = MAX_THREADS) -> None:
        self._path = path
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(usable_cpus(), threads)
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])
        self.resolution: int = self._session.get_inputs()[0].shape[1]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    @cached_property
    def on_one_thread(self) -> "Network":
        """For callers that run several pictures at once."""
        return Network(self._path, 1)

    def __call__(self, picture: ByteArray, black: float | None = None) -> list[FloatArray]:
        """Runs on a picture as it is, or with its values scaled to `black`..1."""
        if black is not None:
            picture = picture.astype(np.float32) * np.float32((1 - black) / 255) + np.float32(black)
        return self._session.run(None, {"image": np.ascontiguousarray(picture[None])})


@cache
def network(name: str) -> Network:
    return Network(ASSETS / f"{name}.onnx")


@dataclass(frozen=True)
class Networks:
    """Networks from `lifemask train` that stand in for the embedded ones."""

    own: dict[str, Network]

    def __getitem__(self, name: str) -> Network:
        return self.own.get(name) or network(name)


def load_networks(folder: str | os.PathLike[str]) -> Networks:
    """Loads a folder's regressor.onnx, its dense.onnx, or both."""
    paths = [path for name in TRAINED if os.path.isfile(path := Path(folder, f"{name}.onnx"))]  # noqa: PTH113
    if not paths:
        raise ModelError(f"{folder} is not a folder with a regressor.onnx or a dense.onnx.")
    return Networks({path.stem: _checked(path) for path in paths})


def _checked(path: Path) -> Network:
    refusal = ModelError(f"{path} is not a {path.stem} network that this version of `lifemask train` writes.")
    try:
        loaded = Network(path)
    except Exception as error:  # onnxruntime's errors share no base
        raise refusal from error
    if loaded.metadata.get(f"lifemask_{path.stem}") != FORMAT_VERSION:
        raise refusal
    return loaded


def sigmoid(logits: FloatArray) -> FloatArray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
