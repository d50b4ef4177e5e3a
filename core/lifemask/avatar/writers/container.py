"""A .glb file: glTF's lists of objects, and the one buffer that their numbers lie in."""

import json
import struct
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifemask.arrays import FloatArray, IntArray

COMPONENTS = {"u1": 5121, "<u2": 5123, "<u4": 5125, "<f4": 5126}
TYPES = {(): "SCALAR", (2,): "VEC2", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}
VERTEX_DATA, INDEX_DATA = 34962, 34963
SPARSE_OVERHEAD = 150  # bytes of JSON
STILL = np.zeros((1, 3), np.float32)


class Container:
    def __init__(self) -> None:
        self.lists: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._pieces: list[bytes] = []
        self._length = 0
        self._zeros: dict[int, int] = {}

    @classmethod
    def decode(cls, glb: bytes) -> tuple["Container", dict[str, Any]]:
        """A file that Blender has just written, and the fields that `encode` takes."""
        file, (length,) = cls(), struct.unpack_from("<I", glb, 12)
        document = json.loads(glb[20 : 20 + length])
        file._pieces, file._length = [glb[28 + length :]], max(len(glb) - 28 - length, 0)
        file.lists |= {kind: document.pop(kind) for kind in ("accessors", "bufferViews", "meshes") if kind in document}
        return file, document

    def read(self, index: int) -> NDArray[Any]:
        """One of the accessors that it was decoded with. Blender interleaves none."""
        accessor = self.lists["accessors"][index]
        shape = next(shape for shape, name in TYPES.items() if name == accessor["type"])

        def numbers(source: dict[str, int], count: int, shape: tuple[int, ...]) -> NDArray[Any]:
            kind = next(kind for kind, code in COMPONENTS.items() if code == (accessor | source)["componentType"])
            if "bufferView" not in source:
                return np.zeros((count, *shape), kind)
            start = self.lists["bufferViews"][source["bufferView"]].get("byteOffset", 0) + source.get("byteOffset", 0)
            return np.ndarray((count, *shape), kind, self._pieces[0], start)

        values = numbers(accessor, accessor["count"], shape)
        if sparse := accessor.get("sparse"):
            values = values.copy()
            values[numbers(sparse["indices"], sparse["count"], ())] = numbers(sparse["values"], sparse["count"], shape)
        return values

    def add(self, kind: str, **fields: Any) -> int:
        """Appends an object to a list such as "nodes". Every method returns the new object's index."""
        self.lists[kind].append(fields)
        return len(self.lists[kind]) - 1

    def view(self, data: bytes, **fields: int) -> int:
        start = self._length
        self._pieces += data, bytes(-len(data) % 4)
        self._length += len(data) + -len(data) % 4
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **fields)

    def array(self, values: NDArray[Any], component: str = "<f4", **view: int) -> int:
        data = self.view(values.astype(component, copy=False).tobytes(), **view)
        shape = {"componentType": COMPONENTS[component], "type": TYPES[values.shape[1:]], "count": len(values)}
        return self.add("accessors", bufferView=data, **shape)

    def attribute(self, values: NDArray[Any], component: str = "<f4") -> int:
        return self.array(values, component, target=VERTEX_DATA)

    def indices(self, values: IntArray) -> int:
        return self.array(values, _index_component(values.max()), target=INDEX_DATA)

    def positions(self, values: FloatArray) -> int:
        return self._bounded(self.attribute(values), values)

    def offsets(self, count: int, rows: IntArray, values: FloatArray, *, bounded: bool) -> int:
        """(count, 3) of a morph target, zero but for these rising rows. Sparse where that is shorter."""
        component = _index_component(count - 1)
        if not len(rows):
            if count not in self._zeros:  # with one row, since a reader may refuse an accessor that has no data at all
                self._zeros[count] = self._bounded(self._sparse(count, np.zeros(1, int), STILL, component), STILL)
            return self._zeros[count]
        if len(rows) < count:
            values = np.concatenate([values, STILL])
        if len(rows) * (12 + np.dtype(component).itemsize) + SPARSE_OVERHEAD < count * 12:
            accessor = self._sparse(count, rows, values[: len(rows)], component)
        else:
            sources = np.full(count, -1)
            sources[rows] = np.arange(len(rows))
            accessor = self.attribute(values.take(sources, axis=0))
        return self._bounded(accessor, values) if bounded else accessor

    def _sparse(self, count: int, rows: IntArray, values: FloatArray, component: str) -> int:
        indices = {"bufferView": self.view(rows.astype(component).tobytes()), "componentType": COMPONENTS[component]}
        data = {"bufferView": self.view(values.astype("<f4", copy=False).tobytes())}
        sparse = {"count": len(rows), "indices": indices, "values": data}
        return self.add("accessors", componentType=COMPONENTS["<f4"], type="VEC3", count=count, sparse=sparse)

    def _bounded(self, accessor: int, values: FloatArray) -> int:
        columns = values.T.astype("<f4", order="C")
        self.lists["accessors"][accessor] |= {"min": columns.min(axis=1).tolist(), "max": columns.max(axis=1).tolist()}
        return accessor

    def encode(self, **fields: Any) -> bytes:
        document = fields | self.lists | {"buffers": [{"byteLength": self._length}]}
        text = json.dumps(document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        header = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + self._length, len(text), b"JSON")
        return b"".join([header, text, struct.pack("<I4s", self._length, b"BIN\0"), *self._pieces])


def _index_component(largest: int) -> str:
    return "<u2" if largest < 0xFFFF else "<u4"  # 0xFFFF itself would restart the primitive
