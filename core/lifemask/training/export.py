"""A trained network as ONNX, checked against torch. Its weights keep their names, so training can go on from it."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from onnxscript import optimizer

from lifemask.errors import LifemaskError
from lifemask.training.task import Task

OPSET, IR_VERSION = 18, 9  # what onnxruntime 1.18 reads
LARGE = 4096  # weights; larger tables are stored in half precision
HALF = ".half"
TOLERANCE = 0.02  # of an output's range


def export(task: Task) -> bytes:
    task.cpu().eval()
    picture = task.example(np.random.default_rng(0), True)["picture"][None]
    settings: dict[str, Any] = {"input_names": ["image"], "output_names": task.outputs, "opset_version": OPSET}
    with torch.no_grad():
        expected = task(torch.from_numpy(picture))
        program = torch.onnx.export(task, (torch.from_numpy(picture),), optimize=False, verbose=False, **settings)
    assert program
    named = set(task.state_dict())
    # What is made of weights is left for onnxruntime to fold as it loads.
    optimizer.fold_constants(
        program.model,
        onnx_shape_inference=True,
        should_fold=lambda node: False if any(one and one.name in named for one in node.inputs) else None,
    )
    optimizer.remove_unused_nodes(program.model)
    model = program.model_proto
    model.ir_version = IR_VERSION
    graph = model.graph
    # The exporter notes the source file of every node.
    entries: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer]
    for entry in entries:
        entry.ClearField("metadata_props")
    helper.set_model_props(model, task.metadata)
    _halve_weights(graph)
    encoded = model.SerializeToString()
    for name, ours, theirs in zip(
        task.outputs, expected, onnxruntime.InferenceSession(encoded).run(None, {"image": picture}), strict=True
    ):
        if not np.abs(theirs - ours.numpy()).max() <= TOLERANCE * max(ours.abs().max().item(), 1):
            raise LifemaskError(f"The exported network's {name} differ from torch's, so it was not written.")
    return encoded


def exported_weights(path: Path) -> dict[str, torch.Tensor]:
    tables = onnx.load(path, load_external_data=False).graph.initializer
    return {table.name.removesuffix(HALF): torch.tensor(numpy_helper.to_array(table)) for table in tables}


def _halve_weights(graph: onnx.GraphProto) -> None:
    for weights in graph.initializer:
        if weights.data_type == onnx.TensorProto.FLOAT and np.prod(weights.dims) > LARGE:
            name = weights.name
            weights.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights).astype(np.float16), name + HALF))
            graph.node.insert(0, helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT))
