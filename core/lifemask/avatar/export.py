"""Chooses the writer for a file name."""

from pathlib import Path

from lifemask.avatar.head import Head
from lifemask.avatar.writers import coefficients, glb, obj, ply
from lifemask.blas import one_blas_thread
from lifemask.files import check_output

WRITERS = {".glb": glb.encode, ".obj": obj.encode, ".ply": ply.encode, ".json": coefficients.encode}


@one_blas_thread()
def encode(head: Head, path: Path) -> dict[Path, bytes]:
    return WRITERS[check_output(path, WRITERS)](head, path)
