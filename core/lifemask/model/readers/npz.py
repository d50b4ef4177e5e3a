"""Opens NumPy's own files, without pickles."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from lifemask.model.readers.contents import Contents
from lifemask.model.readers.flaws import MAX_BYTES, Flaw, check_limit, parsing

KIND = "a NumPy file of plain arrays"


@contextmanager
def open_npz(path: Path) -> Iterator[Contents]:
    def read(key: str) -> Any:
        with parsing(KIND), archive.open(f"{key}.npy") as file:
            return npy.read_array(file, allow_pickle=False)

    with parsing(KIND):
        archive = ZipFile(path)
    with archive:
        shapes = {}
        for name in filter(lambda name: name.endswith(".npy"), archive.namelist()):
            with parsing(KIND), archive.open(name) as file:
                shapes[name.removesuffix(".npy")] = _shape(file)
        if not shapes:
            raise Flaw("it holds no arrays; if it is a packed download, unpack it and choose the model inside")
        check_limit(sum(member.file_size for member in archive.infolist()), MAX_BYTES, "bytes once unpacked")
        yield Contents(shapes, read)


def read_npy(path: Path, key: str) -> Contents:
    with parsing(KIND), path.open("rb") as file:
        _shape(file)
        file.seek(0)
        return Contents.of({key: npy.read_array(file, allow_pickle=False)})


def strings(contents: Contents, key: str, count: int | None) -> tuple[str, ...]:
    contents.shape(key, count)
    with parsing(KIND):
        return tuple(np.asarray(contents.read(key), str).tolist())


def _shape(file: IO[bytes]) -> tuple[int, ...]:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    check_limit(math.prod(shape) * max(dtype.itemsize, 1), MAX_BYTES, "bytes in one array")
    return shape
