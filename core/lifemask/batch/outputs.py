"""The output folder: which files in it are ours to replace, and which names are free."""

import hashlib
import os
import stat
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from lifemask.batch.ledger import LEDGER, Ledger, open_ledger
from lifemask.errors import OutputError
from lifemask.files import remove_drafts, write_files
from lifemask.options import PHOTO_SUFFIXES


class Outputs:
    """Names are paths within the folder. An `owner` is whatever the files are made for: one head, or the reports."""

    def __init__(self, folder: Path, ledger: Ledger) -> None:
        self.folder, self._ledger = folder, ledger

    def remove_drafts(self) -> None:
        for inner in {Path(file["name"]).parent for file in self._ledger.values("file")}:
            remove_drafts(self.folder / inner)

    def digest(self, path: Path) -> str:
        """Of any file's contents, which are read only if it has been touched since the last time."""
        state, known = _state(path), self._ledger.get("digest", str(path))
        if known and known[0] == state:
            return known[1]
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        self._ledger.put("digest", str(path), [state, digest])
        return digest

    def holds(self, name: str, digests: Collection[str]) -> bool:
        try:
            return self.digest(self.folder / name) in digests
        except OSError:
            return False

    def may_write(self, name: str, owner: str) -> bool:
        """A file that has been edited since we wrote it is the user's."""
        file = self._ledger.get("file", _folded(name)) or {"owner": owner, "digests": []}
        return file["owner"] == owner and (not os.path.lexists(self.folder / name) or self.holds(name, file["digests"]))

    def reserve(self, stems: list[str], suffix: str, owner: str, refused: Collection[str] = ()) -> str:
        """The first free name, or else the last with a number. Its stem stays the owner's, in every format."""
        for stem in _numbered(stems):
            name, holder = stem + suffix, self._ledger.get("stem", _folded(stem))
            if holder in (None, owner) and name not in refused and self.may_write(name, owner):
                break
        self._ledger.put("stem", _folded(stem), owner)
        return name

    def write(self, files: dict[str, bytes], owner: str) -> dict[str, str]:
        """Returns their digests. These go on record first, so that the files are known as ours even after a kill."""
        digests = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        for name, digest in digests.items():
            path = self.folder / name
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                before = [self.digest(path)] if path.exists() else []
            except OSError as error:
                raise OutputError(f"Cannot write {path}: {error.strerror}.") from error
            self._ledger.put("file", _folded(name), {"name": name, "owner": owner, "digests": [digest, *before]})
        self._ledger.commit()
        write_files({self.folder / name: data for name, data in files.items()})
        for name, digest in digests.items():
            with suppress(OSError):  # someone has taken it away already
                self._ledger.put("digest", str(self.folder / name), [_state(self.folder / name), digest])
        return digests

    def remove_others(self, owner: str, kept: Collection[str]) -> None:
        for name in [file["name"] for file in self._ledger.values("file") if file["owner"] == owner]:
            if name not in kept and self.may_write(name, owner):
                with suppress(OSError):
                    (self.folder / name).unlink()


def pictures_written_to(folder: Path) -> set[str]:
    """The paths of earlier batches' textures and contact sheets, which must not be taken for photos."""
    if os.path.isfile(folder / LEDGER):  # noqa: PTH113  never raises
        with suppress(OutputError), open_ledger(folder) as ledger:
            names = (file["name"] for file in ledger.values("file"))
            return {str(folder / name) for name in names if name.endswith(PHOTO_SUFFIXES)}
    return set()


def _state(path: Path) -> list[int]:
    found = path.stat()
    if not stat.S_ISREG(found.st_mode):  # reading a pipe would never end
        raise OSError(0, "Not an ordinary file", str(path))
    return [found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino]


def _folded(name: str) -> str:
    """The same for names that Windows or macOS would not tell apart."""
    return unicodedata.normalize("NFD", name).casefold()


def _numbered(stems: list[str]) -> Iterator[str]:
    yield from stems
    yield from (f"{stems[-1]}-{number}" for number in count(2))
