"""Opens MAT files from before version 7.3."""

import os
import struct
import zlib
from pathlib import Path
from typing import Any

from scipy.io import loadmat, whosmat

from lifemask.model.readers.contents import Contents
from lifemask.model.readers.flaws import MAX_BYTES, Flaw, check_limit, parsing

KIND = "a MAT file"
HEADER, COMPRESSED = 128, 15


def open_mat(path: Path) -> Contents:
    """Variables are read one at a time, as they are asked for."""

    def read(key: str) -> Any:
        with parsing(KIND), path.open("rb") as file:
            return loadmat(file, variable_names=[key])[key]

    with parsing(KIND), path.open("rb") as file:
        check_limit(_unpacked_size(path), MAX_BYTES, "bytes once unpacked")
        return Contents({name: tuple(shape) for name, shape, _ in whosmat(file)}, read)


def fields(contents: Contents, key: str) -> Contents:
    contents.shape(key, 1, 1)
    record = contents.read(key)
    if not getattr(record.dtype, "names", None):
        raise Flaw(f"{key} is not a struct")
    return Contents.of({name: record[0, 0][name] for name in record.dtype.names})


def _unpacked_size(path: Path) -> int:
    """From the variables' tags: SciPy would have to read a struct to size it, or to notice a cut-off file."""
    with path.open("rb") as file:
        tag, size = {b"IM": "<II", b"MI": ">II"}[file.read(HEADER)[-2:]], 0
        end, start = os.fstat(file.fileno()).st_size, HEADER
        while start != end:
            file.seek(start)
            kind, length = struct.unpack(tag, file.read(8))
            start += 8 + length
            if kind == COMPRESSED:
                _, length = struct.unpack(tag, zlib.decompressobj().decompress(file.read(1024), 8))
            size += length
    return size
