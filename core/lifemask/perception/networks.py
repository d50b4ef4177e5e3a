"""Loads and runs the embedded ONNX networks."""

from functools import cache

import numpy as np
import onnxruntime

from lifemask.arrays import ByteArray, FloatArray
from lifemask.resources import ASSETS, usable_cpus

MAX_THREADS = 4  # these networks are too small to gain from more

onnxruntime.disable_telemetry_events()


class Network:
    def __init__(self, name: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(usable_cpus(), MAX_THREADS)
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.log_severity_level = 3
        model = (ASSETS / f"{name}.onnx").read_bytes()
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self.resolution: int = self._session.get_inputs()[0].shape[1]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, picture: ByteArray, black: float = 0.0) -> list[FloatArray]:
        """Runs on a picture whose values are scaled to `black`..1."""
        scaled = picture[None].astype(np.float32) * np.float32((1 - black) / 255) + np.float32(black)
        return self._session.run(None, {"image": scaled})


@cache
def network(name: str) -> Network:
    return Network(name)


def sigmoid(logits: FloatArray) -> FloatArray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
