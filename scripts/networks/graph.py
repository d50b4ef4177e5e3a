"""A small builder for ONNX graphs."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

# The oldest onnxruntime that we ship is 1.18.1.
OPSET, IR_VERSION = 17, 8


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Appends a node and returns its output's name. Inputs that are not names become constants."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = output or f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"c{len(self._constants)}"
        if array.dtype != np.float16:
            array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self._constants.append(numpy_helper.from_array(array, name))
        # Half-precision weights stay so in the file; onnxruntime widens them once, on loading.
        return self.add("Cast", name, to=onnx.TensorProto.FLOAT) if array.dtype == np.float16 else name

    def finish(self, inputs: dict[str, list[int]], outputs: dict[str, list[int]]) -> onnx.ModelProto:
        ends = [
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape) for name, shape in side.items()]
            for side in (inputs, outputs)
        ]
        graph = helper.make_graph(self._nodes, "network", ends[0], ends[1], self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)
        onnx.checker.check_model(model, full_check=True)
        return model
