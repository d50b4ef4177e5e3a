"""MediaPipe's three custom attention operators in standard ONNX. A region is a 2x3 affine matrix."""

from typing import Any

import numpy as np

from networks.graph import Graph


def region_around(graph: Graph, landmarks: str, options: dict[str, Any]) -> str:
    """The map from a patch's pixel indices to the padded box around some landmarks, turned level."""
    add = graph.add
    points = add("MatMul", add("Reshape", landmarks, [-1, 3]), np.eye(3, 2))
    left, right = (add("Gather", points, [options[f"{side}_rotation_idx"]]) for side in ("left", "right"))
    along = add("LpNormalization", add("Sub", right, left))
    axes = add("Transpose", add("Concat", along, add("MatMul", along, [[0.0, 1.0], [-1.0, 0.0]]), axis=0))
    level = add("MatMul", add("Gather", points, options["subset_idxs"]), axes)
    low, high = add("ReduceMin", level, axes=[0]), add("ReduceMax", level, axes=[0])
    size = np.array([options["output_width"], options["output_height"]], float)
    step = add("Mul", add("Sub", high, low), np.array([options["scale_x"], options["scale_y"]]) / size)
    corner = add("Sub", add("Mul", add("Add", low, high), 0.5), add("Mul", step, size / 2))
    return add("Concat", add("Mul", axes, step), add("MatMul", axes, add("Transpose", corner)), axis=1)


def sample_region(graph: Graph, features: str, width: int, region: str, options: dict[str, Any]) -> str:
    rows, columns = np.mgrid[: options["output_height"], : options["output_width"]].astype(float)
    positions = leave_region(graph, np.stack([columns, rows], axis=-1)[None], region)
    grid = graph.add("Sub", graph.add("Mul", positions, 2 / (width - 1)), 1.0)
    return graph.add("GridSample", features, grid, align_corners=1, padding_mode="zeros")


def leave_region(graph: Graph, points: Any, region: str) -> str:
    """(..., 2) points of the patch -> the space that the region was cut from."""
    columns = graph.add("Transpose", region)
    turned = graph.add("MatMul", points, graph.add("Gather", columns, [0, 1]))
    return graph.add("Add", turned, graph.add("Gather", columns, [2]))
