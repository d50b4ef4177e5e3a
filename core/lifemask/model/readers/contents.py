"""The named arrays of a file, checked as they are taken: their shapes before they are read, and their values after."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.model.readers.flaws import MAX_BYTES, MAX_MODES, MAX_VERTICES, Flaw, check_limit


@dataclass(frozen=True)
class Contents:
    shapes: dict[str, tuple[int, ...]]
    read: Callable[[str], Any]

    @classmethod
    def of(cls, values: dict[str, Any]) -> Self:
        """Each array can be taken once, which frees the file's copy of it."""
        return cls({key: getattr(value, "shape", ()) for key, value in values.items()}, values.pop)

    def __contains__(self, key: str) -> bool:
        return key in self.shapes

    def shape(self, key: str, *expected: int | None) -> tuple[int, ...]:
        """Checks it against any lengths given, of which None matches all."""
        if key not in self:
            raise Flaw(f"it has no {key}")
        shape = self.shapes[key]
        if expected and (
            len(shape) != len(expected) or any(n not in (m, None) for m, n in zip(shape, expected, strict=True))
        ):
            raise Flaw(f"{key} has the shape {shape}, not {str(expected).replace('None', 'any')}")
        return shape

    def numbers(self, key: str, *shape: int | None, dtype: type = float, axes: tuple[int, ...] = ()) -> FloatArray:
        """Finite, C-ordered and ours to overwrite, with the axes in the order given."""
        check_limit(math.prod(self.shape(key, *shape)) * np.dtype(dtype).itemsize, MAX_BYTES, f"bytes in {key}")
        stored = self.read(key)
        if not isinstance(stored, np.ndarray | np.generic) or stored.dtype.kind not in "biuf":
            raise Flaw(f"{key} is not an array of numbers")
        values: FloatArray = np.require(np.transpose(stored, axes) if axes else stored, dtype, ["C", "W"])
        if not np.isfinite([values.min(initial=0), values.max(initial=0)]).all():
            raise Flaw(f"{key} holds values that are NaN or infinite")
        return values

    def vector(self, key: str, length: int | None = None) -> FloatArray:
        """A row or a column."""
        shape = self.shape(key)
        if math.prod(shape) not in (*shape, 1) or length not in (math.prod(shape), None):
            raise Flaw(f"{key} has the shape {shape}, not that of a list of {length or 'some'} numbers")
        return self.numbers(key).ravel()

    def points(self, key: str, count: int | None = None) -> FloatArray:
        """(V, 3), stored so or interleaved."""
        shape = self.shape(key)
        size = math.prod(shape)
        check_limit(size // 3, MAX_VERTICES, "vertices")
        if not size or size % 3:
            raise Flaw(f"{key} has the shape {shape}, which is not three numbers a vertex")
        if shape[1:] == (3,):
            return self.numbers(key, count, 3)
        return self.vector(key, count and 3 * count).reshape(-1, 3)

    def basis(self, key: str, vertices: int, scale: FloatArray | float = 1.0) -> FloatArray:
        """(V, 3, K), stored with one interleaved mode in each column."""
        modes = self.modes(key, 3 * vertices, None)
        basis = self.numbers(key, dtype=np.float32).reshape(vertices, 3, modes)
        return scaled(basis, scale, key)

    def stacked_basis(self, key: str, vertices: int) -> FloatArray:
        """(V, 3, K), stored as (K, V, 3)."""
        self.modes(key, None, vertices, 3)
        return self.numbers(key, dtype=np.float32, axes=(1, 2, 0))

    def modes(self, key: str, *shape: int | None) -> int:
        """The length of the axis that is given as None."""
        count = self.shape(key, *shape)[shape.index(None)]
        check_limit(count, MAX_MODES, f"modes in {key}")
        return count

    def deviations(self, key: str, modes: int) -> FloatArray:
        """Those of the first modes: people cut a basis down and leave this list whole."""
        values = self.vector(key)
        if len(values) < modes or (values < 0).any():
            raise Flaw(f"{key} does not hold a positive number for each of {modes} modes")
        return values[:modes]

    def indices(self, key: str, vertices: int, base: int) -> IntArray:
        """Counted from 0, whichever type and base they are stored in."""
        values = self.numbers(key) - base
        if not values.size or values.min() < 0 or values.max() >= vertices or (values % 1).any():
            raise Flaw(f"{key} does not hold vertex numbers from {base} to {vertices - 1 + base}")
        return values.astype(np.int64)

    def faces(self, key: str, vertices: int, base: int, corners: int = 3) -> IntArray:
        """(F, corners), stored so or transposed."""
        turned = self.shape(key, None, None)[1] != corners
        shape = self.shape(key, *((corners, None) if turned else (None, corners)))
        check_limit(max(shape), 4 * MAX_VERTICES, "faces")
        faces = self.indices(key, vertices, base)
        return faces.T if turned else faces


def scaled(basis: FloatArray, scale: FloatArray | float, key: str) -> FloatArray:
    """In place, since a basis is most of a model's memory."""
    basis *= np.asarray(scale, np.float32)
    if not np.isfinite([basis.min(initial=0), basis.max(initial=0)]).all():
        raise Flaw(f"{key} is too large once scaled")
    return basis


def no_modes(vertices: int) -> FloatArray:
    return np.zeros((vertices, 3, 0), np.float32)
