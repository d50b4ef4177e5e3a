"""Turns whatever is wrong with a model's file into one error that names it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lifemask.errors import ModelError

MAX_VERTICES = 500_000
MAX_MODES = 1_000  # in one basis
MAX_BYTES = 2 * 10**9  # in all of a model's files, and in one file once unpacked

IMPOSTORS = {
    (b"version https://git-lfs",): "it is a Git LFS pointer, which `git lfs pull` replaces with the real file",
    (b"matlab 7.3",): "it is a version 7.3 MAT file; save it again with MATLAB's -v7 option",
    (b"<!doctype html", b"<html"): "it is a web page, saved in place of the download",
    (b"pk\3\4", b"\x1f\x8b", b"7z\xbc\xaf", b"rar!"): "it is still packed; unpack it and choose the model inside",
}


class Flaw(Exception):
    """What is wrong with a file, as a clause such as "it has no shapeMU"."""


@contextmanager
def reading(path: Path, source: str) -> Iterator[None]:
    """Blames flaws on this file. `source` is a sentence on where people get it."""
    with accessing(path), path.open("rb") as file:
        start = file.read(64).lower()
    try:
        if not start:
            raise Flaw("it is empty")
        for signs, flaw in IMPOSTORS.items():
            if start.startswith(signs) and not (path.suffix.lower() == ".npz" and start.startswith(b"pk")):
                raise Flaw(flaw)
        yield
    except Flaw as flaw:
        raise ModelError(f"Cannot load {path.name}: {flaw}. {source}") from flaw


@contextmanager
def accessing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}.") from error


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Goes round a parser alone, since those answer damaged input with almost any exception."""
    try:
        yield
    except Flaw:
        raise
    except MemoryError as error:
        raise Flaw("it needs more memory than is free") from error
    except Exception as error:
        raise Flaw(f"it is cut off, damaged or not {kind}") from error


def check_limit(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise Flaw(f"it holds {count:,} {things}, and the limit is {limit:,}")
