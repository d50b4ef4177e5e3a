"""Opens input files, and writes output files whole or not at all."""

import os
import re
import secrets
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path

from lifemask.errors import LifemaskError, OutputError

DRAFT_PREFIX, DRAFT_BYTES = ".lifemask-", 6


def open_input(path: str | os.PathLike[str], failure: type[LifemaskError]) -> BufferedReader:
    """Only a plain local file: a device or a pipe could block for ever."""
    if not isinstance(path, str | os.PathLike):
        raise failure(f"A file must be given by its path, not as {type(path).__name__}.")
    if "://" in str(path):
        raise failure(f"Cannot read {path}: only local files are opened. Download it first.")
    try:
        if not stat.S_ISREG(Path(path).stat().st_mode):
            raise failure(f"Cannot read {path}: it is not a file.")
        return Path(path).open("rb")
    except (OSError, ValueError) as error:
        raise failure(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from error


def check_output(path: Path, suffixes: Collection[str]) -> str:
    """Returns the path's suffix in lower case, if such a file can go there."""
    if path.suffix.lower() not in suffixes:
        raise OutputError(f"Cannot write {path}: its name must end in one of {', '.join(suffixes)}.")
    if not os.path.isdir(path.parent):  # noqa: PTH112  Path.is_dir raises for a folder that may not be entered
        raise OutputError(f"Cannot write {path}: there is no folder {path.parent}.")
    return path.suffix.lower()


def obj_stem(path: Path) -> str:
    """OBJ cannot quote a name, so what would end it, or read as an option or a comment, is spelled as its code."""
    return re.sub(r"^[- ]|[^\w .()-]", lambda match: f"_{ord(match[0]):x}", path.stem)


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror}.") from error


def write_files(files: dict[Path, bytes]) -> None:
    """Writes every file under a temporary name, and only then gives each its own."""
    drafts = {path: path.with_name(DRAFT_PREFIX + secrets.token_hex(DRAFT_BYTES)) for path in files}
    try:
        for path, data in files.items():
            with _reporting(path):
                if path.exists():
                    path.open("ab").close()  # a folder or a read-only file fails now, before anything is replaced
                drafts[path].write_bytes(data)
        for path, draft in drafts.items():
            with _reporting(path):
                draft.replace(path)
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def remove_drafts(folder: Path) -> None:
    """Those that a killed `write_files` has left."""
    with suppress(OSError):
        for draft in folder.glob(DRAFT_PREFIX + "[0-9a-f]" * 2 * DRAFT_BYTES):
            draft.unlink()
