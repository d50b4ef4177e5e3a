"""Translates the TensorFlow Lite operators that MediaPipe's face networks use into ONNX."""

from typing import Any

import numpy as np
import onnx
import tflite
from flatbuffers import flexbuffers

from networks import attention
from networks.graph import Graph

DTYPES = {0: np.float32, 1: np.float16, 2: np.int32}
ELEMENTWISE = {"ADD": "Add", "MUL": "Mul", "RELU": "Relu"}
CHANNELS_FIRST, CHANNELS_LAST = [0, 3, 1, 2], [0, 2, 3, 1]


class Translation:
    """Four-axis tensors are channels-first inside the graph, and channels-last at its ends, as in the original."""

    def __init__(self, data: bytes) -> None:
        self._model = tflite.Model.GetRootAsModel(data, 0)
        self._source = self._model.Subgraphs(0)
        self._graph = Graph()
        self._values: dict[int, Any] = {}
        self.regions: list[list[int]] = []  # the landmarks that each attention region refines

    def run(self, output_names: list[str]) -> onnx.ModelProto:
        image = self._source.Inputs(0)
        self._values[image] = self._graph.add("Transpose", "image", perm=CHANNELS_FIRST)
        for index in range(self._source.OperatorsLength()):
            operator = self._source.Operators(index)
            self._values[operator.Outputs(0)] = self._translate(operator)
        outputs = dict(zip(output_names, self._source.OutputsAsNumpy(), strict=True))
        for name, tensor in outputs.items():
            self._graph.add("Identity", self._channels_last(tensor), output=name)
        return self._graph.finish({"image": self._shape(image)}, {k: self._shape(v) for k, v in outputs.items()})

    def _translate(self, operator: tflite.Operator) -> Any:
        code = self._model.OperatorCodes(operator.OpcodeIndex())
        kind = (code.CustomCode() or b"").decode() or tflite.opcode2name(code.BuiltinCode())
        tensors = operator.InputsAsNumpy()
        inputs, shape = [self._value(tensor) for tensor in tensors], self._shape(operator.Outputs(0))
        graph, add = self._graph, self._graph.add
        match kind:
            case "DEQUANTIZE" | "DENSIFY":
                return inputs[0]
            case "STRIDED_SLICE" if shape == self._shape(tensors[0]):
                return inputs[0]
            case "CONV_2D" | "DEPTHWISE_CONV_2D":
                dense = kind == "CONV_2D"
                options = _options(operator, tflite.Conv2DOptions if dense else tflite.DepthwiseConv2DOptions)
                kernel = inputs[1].transpose(CHANNELS_FIRST if dense else [3, 0, 1, 2])
                group = 1 if dense else shape[3]
                return _activate(
                    graph, add("Conv", inputs[0], kernel, inputs[2], group=group, **_window(options)), options
                )
            case "MAX_POOL_2D":
                options = _options(operator, tflite.Pool2DOptions)
                size = [options.FilterHeight(), options.FilterWidth()]
                return add("MaxPool", inputs[0], kernel_shape=size, **_window(options))
            case "ADD":
                return _activate(graph, add("Add", *inputs), _options(operator, tflite.AddOptions))
            case "MUL" if shape == [1, 4, 4]:  # scales a region, of which we keep the planar part
                return add("Mul", inputs[0], np.broadcast_to(inputs[1], shape)[0, :2][:, [0, 1, 3]])
            case _ if kind in ELEMENTWISE:
                return add(ELEMENTWISE[kind], *inputs)
            case "PRELU":
                return add("PRelu", inputs[0], inputs[1].reshape(-1, 1, 1))
            case "PAD":
                return add("Pad", inputs[0], inputs[1][CHANNELS_FIRST].T.ravel())
            case "RESHAPE":
                reshaped = add("Reshape", self._channels_last(tensors[0]), shape)
                return add("Transpose", reshaped, perm=CHANNELS_FIRST) if len(shape) == 4 else reshaped
            case "CONCATENATION" if len(shape) == 3:
                return add("Concat", *inputs, axis=_options(operator, tflite.ConcatenationOptions).Axis())
            case "RESIZE_BILINEAR":
                options = _options(operator, tflite.ResizeBilinearOptions)
                mode = "half_pixel" if options.HalfPixelCenters() else "asymmetric"
                sizes = np.array(shape)[CHANNELS_FIRST]
                return add("Resize", inputs[0], "", "", sizes, mode="linear", coordinate_transformation_mode=mode)
            case "DEPTH_TO_SPACE":
                return add("DepthToSpace", inputs[0], blocksize=shape[1] // self._shape(tensors[0])[1])
            case "Landmarks2TransformMatrix":
                self.regions.append(_custom_options(operator)["subset_idxs"])
                return attention.region_around(graph, inputs[0], _custom_options(operator))
            case "TransformTensorBilinear":
                width = self._shape(tensors[0])[2]
                return attention.sample_region(graph, inputs[0], width, inputs[1], _custom_options(operator))
            case "TransformLandmarks":
                return attention.leave_region(graph, *inputs)
        raise NotImplementedError(kind)

    def _shape(self, tensor: int) -> list[int]:
        source = self._source.Tensors(tensor)
        return [source.Shape(axis) for axis in range(source.ShapeLength())]

    def _channels_last(self, tensor: int) -> str:
        value = self._values[tensor]
        return self._graph.add("Transpose", value, perm=CHANNELS_LAST) if len(self._shape(tensor)) == 4 else value

    def _value(self, tensor: int) -> Any:
        if tensor in self._values:
            return self._values[tensor]
        source = self._source.Tensors(tensor)
        values = self._model.Buffers(source.Buffer()).DataAsNumpy().view(DTYPES[source.Type()])
        if source.Sparsity():
            values = _densify(values, source.Sparsity(), self._shape(tensor))
        return values.reshape(self._shape(tensor))


def _densify(values: np.ndarray, sparsity: tflite.SparsityParameters, shape: list[int]) -> np.ndarray:
    """Unpacks a tensor whose last axis is stored as compressed sparse rows."""
    if sparsity.DimMetadataLength() != len(shape):
        raise NotImplementedError("block sparsity")
    last = sparsity.DimMetadata(len(shape) - 1)
    vectors = {1: tflite.Int32Vector, 2: tflite.Uint16Vector, 3: tflite.Uint8Vector}
    starts = _union(last.ArraySegments(), vectors[last.ArraySegmentsType()]).ValuesAsNumpy().astype(int)
    columns = _union(last.ArrayIndices(), vectors[last.ArrayIndicesType()]).ValuesAsNumpy()
    dense = np.zeros((len(starts) - 1, shape[-1]), values.dtype)
    dense[np.repeat(np.arange(len(dense)), np.diff(starts)), columns] = values
    return dense


def _union(table: Any, kind: type) -> Any:
    value = kind()
    value.Init(table.Bytes, table.Pos)
    return value


def _options(operator: tflite.Operator, kind: type) -> Any:
    return _union(operator.BuiltinOptions(), kind)


def _custom_options(operator: tflite.Operator) -> dict[str, Any]:
    return flexbuffers.Loads(operator.CustomOptionsAsNumpy().tobytes())


def _window(options: Any) -> dict[str, Any]:
    # Not "VALID", which would keep onnxruntime from merging a Pad into the convolution after it.
    padding = "SAME_UPPER" if options.Padding() == tflite.Padding.SAME else "NOTSET"
    return {"strides": [options.StrideH(), options.StrideW()], "auto_pad": padding}


def _activate(graph: Graph, value: str, options: Any) -> str:
    activation = options.FusedActivationFunction()
    if activation == tflite.ActivationFunctionType.NONE:
        return value
    return graph.add({tflite.ActivationFunctionType.RELU: "Relu"}[activation], value)
