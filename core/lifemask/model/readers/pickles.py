"""Reads the arrays in a pickle without running any of it.

Even NumPy's own classes can be made to misread memory, so a pickle gets inert stand-ins that only note what they are
given. Arrays are built from those notes afterwards.
"""

import io
import pickle
import pickletools
import re
from pathlib import Path
from typing import Any

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.model.readers.flaws import MAX_BYTES, Flaw, check_limit, parsing

ALLOWED = re.compile(
    r"numpy\.(ndarray|dtype|_?core\.(multiarray\.(_reconstruct|scalar)|numeric\._frombuffer))"
    r"|scipy\.sparse\._?csc\.csc_(matrix|array)"
    r"|chumpy\.ch\.Ch"
    r"|(__builtin__|builtins)\.(set|object|bytes)|copy_?reg\._reconstructor|_codecs\.encode"
)


def unpickle(path: Path) -> Any:
    """An array, or a dict in which arrays of numbers, chumpy's and SciPy's among them, have become NumPy's."""
    with parsing("a pickle of plain arrays"):
        data = path.read_bytes()
        # The unpickler allocates whatever a length or a slot number asks for, so walk the file once without it.
        for code, argument, _ in pickletools.genops(data):
            if code.name.endswith("PUT") and int(argument or 0) > len(data):
                raise ValueError(code.name)
        loaded = _Unpickler(io.BytesIO(data), encoding="latin1").load()
        del data
        if not isinstance(loaded, dict):
            return _built(loaded)
        size = 0  # many keys can share one array's bytes
        for key in loaded:
            loaded[key] = _built(loaded[key])
            check_limit(size := size + getattr(loaded[key], "nbytes", 0), MAX_BYTES, "bytes once unpacked")
        return loaded


class _Note:
    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: Any) -> "_Note":
        if cls.__name__ == "_reconstructor":  # how protocols 0 and 1 make an instance
            return object.__new__(arguments[0])
        note = object.__new__(cls)
        note.arguments = arguments
        return note

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module == "collections" and name == "OrderedDict":
            return dict
        if not ALLOWED.fullmatch(f"{module}.{name}"):
            raise Flaw(f"it asks for {f'{module}.{name}':.80}, and only plain arrays are taken from a pickle")
        return type(name, (_Note,), {})


def _built(note: Any) -> Any:
    match type(note).__name__:
        case "_reconstruct":
            shape, dtype, fortran, data = note.state[-4:]
            return _array(data, dtype, shape, "F" if fortran else "C")
        case "_frombuffer":
            data, dtype, shape, order, *axes = note.arguments
            array = _array(data, dtype, shape, "F" if order == "F" else "C")
            return array.transpose(*axes) if order == "K" and array is not None else array
        case "scalar":
            dtype, data = note.arguments
            return _array(data, dtype, (), "C")
        case "Ch":
            return _built(note.state["x"])
        case "csc_matrix" | "csc_array":
            return _dense(note.state)
    return note


def _array(data: Any, dtype: _Note, shape: tuple[int, ...], order: Any) -> FloatArray | None:
    code, byte_order = dtype.arguments[0], dtype.state[1]
    if code[0] in "SU":
        return None  # no reader needs text
    if not re.fullmatch(r"[biuf]\d", code):
        raise Flaw("it holds an array of objects, and only plain arrays are taken from a pickle")
    if isinstance(data, _Note):  # Python 3's bytes in Python 2's protocols
        data = data.arguments[0] if data.arguments else b""
    buffer = data.encode("latin1") if isinstance(data, str) else data
    return np.frombuffer(buffer, np.dtype(code).newbyteorder(byte_order)).reshape(shape, order=order)


def _dense(state: dict[str, Any]) -> FloatArray:
    """Without SciPy, whose compiled code trusts the indices."""
    height, width = (int(_built(length)) for length in state.get("_shape") or state["shape"])
    check_limit(8 * height * width, MAX_BYTES, "bytes in one array")
    values, rows, starts = (_built(state[key]) for key in ("data", "indices", "indptr"))
    dense = np.zeros((height, width))
    np.add.at(dense, (rows, np.searchsorted(starts, np.arange(len(rows)), "right") - 1), values)
    return dense
