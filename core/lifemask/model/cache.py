"""Keeps models that have been paired with the embedded head, so that later loads only map them into memory."""

import hashlib
import os
import shutil
import tempfile
import time
from contextlib import suppress
from operator import attrgetter
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from lifemask.errors import OutputError
from lifemask.files import write_files
from lifemask.model.morphable import MorphableModel
from lifemask.model.storage import from_arrays, to_arrays
from lifemask.options import CACHE_VARIABLE

# Raise it when a reader, the pairing or the embedded head changes. Each model is then paired again.
VERSION = 2
ABANDONED = 3600  # seconds after which a draft's writer must have been killed
INDEX = "index.txt"
STATE = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("lifemask", appauthor=False)) / "models"


def entry_for(files: list[Path]) -> Path:
    """Named for the files' hash, which is remembered for as long as they are not touched."""
    states = [(str(file.resolve()), STATE(file.stat())) for file in files]
    note = cache_folder() / f"{hashlib.sha256(ascii(states).encode()).hexdigest()}.sha256"
    try:
        digest = note.read_bytes()
    except OSError:
        digest = _digest(files)
        with suppress(OSError, OutputError):
            note.parent.mkdir(parents=True, exist_ok=True)
            write_files({note: digest})
    return note.with_name(f"{digest.hex()}-v{VERSION}")


def _digest(files: list[Path]) -> bytes:
    whole = hashlib.sha256(ascii([file.name.lower() for file in files[1:]]).encode())  # a companion's name is its role
    for file in files:
        with file.open("rb") as stream:
            whole.update(hashlib.file_digest(stream, "sha256").digest())
    return whole.digest()


def recall(entry: Path) -> MorphableModel | None:
    """None where the entry is missing or damaged."""
    try:
        names = (entry / INDEX).read_text().split()
        return from_arrays({name: np.asarray(np.load(entry / f"{at}.npy", "r")) for at, name in enumerate(names)})
    except (OSError, ValueError, KeyError, EOFError):
        return None


def remember(entry: Path, model: MorphableModel) -> None:
    """Whole or not at all. A full or read-only disk only costs the time of pairing again."""
    with suppress(OSError):
        for old in entry.parent.glob("draft-*"):
            if old.stat().st_mtime < time.time() - ABANDONED:
                shutil.rmtree(old, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix="draft-", dir=entry.parent, ignore_cleanup_errors=True) as draft:
            arrays = to_arrays(model)
            for at, values in enumerate(arrays.values()):
                np.save(Path(draft, f"{at}.npy"), values, allow_pickle=False)
            Path(draft, INDEX).write_text("\n".join(arrays))
            if recall(entry) is None:  # unless another process has been quicker
                shutil.rmtree(entry, ignore_errors=True)
                Path(draft).rename(entry)
