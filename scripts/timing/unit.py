"""R, the unit in which speed is compared across machines: one run of a plain MobileNet-V1 on one thread."""

import timeit

import numpy as np
import onnxruntime
from onnx import NodeProto, TensorProto, helper, numpy_helper

BLOCKS = ((64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), *[(512, 1)] * 5, (1024, 2), (1024, 1))
PICTURE = (1, 3, 120, 120)


def reference_network() -> bytes:
    rng = np.random.default_rng(0)
    nodes: list[NodeProto] = []
    weights: list[TensorProto] = []

    def add(operator: str, *shapes: tuple[int, ...], **attributes: object) -> None:
        names = [f"w{len(weights) + index}" for index in range(len(shapes))]
        for name, shape in zip(names, shapes, strict=True):
            weights.append(numpy_helper.from_array(rng.normal(0, 0.1, shape).astype(np.float32), name))
        step = len(nodes)
        nodes.append(
            helper.make_node(operator, [f"x{step}", *names], [f"x{step + 1}"], None, None, None, None, **attributes)
        )

    def convolve(inputs: int, outputs: int, size: int, stride: int, groups: int = 1) -> None:
        shapes = (outputs, inputs // groups, size, size), (outputs,)
        add("Conv", *shapes, strides=[stride] * 2, pads=[size // 2] * 4, group=groups)
        add("Relu")

    convolve(3, width := 32, 3, 2)
    for wider, stride in BLOCKS:
        convolve(width, width, 3, stride, width)
        convolve(width, width := wider, 1, 1)
    add("GlobalAveragePool")
    add("Flatten")
    add("Gemm", (width, 62), (62,))
    ends = (("x0", PICTURE), (f"x{len(nodes)}", (1, 62)))
    inputs, outputs = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name, shape in ends)
    graph = helper.make_graph(nodes, "reference", inputs, outputs, weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8).SerializeToString()


def time_network(network: bytes) -> float:
    """Median seconds of one run on one thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(network, options)
    feed = {
        one.name: np.ones(one.shape, np.uint8 if "uint8" in one.type else np.float32) for one in session.get_inputs()
    }
    return float(np.median(timeit.repeat(lambda: session.run(None, feed), number=1, repeat=150)))
