"""Finds the photos in a folder, and says which of them make one head."""

import os
from dataclasses import dataclass
from pathlib import Path

from lifemask.batch.ledger import LEDGER
from lifemask.batch.outputs import pictures_written_to
from lifemask.errors import PhotoError
from lifemask.options import PHOTO_SUFFIXES


@dataclass(frozen=True, slots=True)
class Subject:
    name: str  # a photo's path within the folder, or a subfolder's with a slash at its end
    photos: tuple[str, ...]  # paths within the folder
    error: str = ""  # why a subfolder could not be listed


def find_subjects(folder: Path, output: Path, per_subfolder: bool) -> list[Subject]:
    """In the order of their names, without hidden files and the pictures that a batch has written."""
    root, subjects = Path(os.path.realpath(folder)), []
    ours = pictures_written_to(Path(os.path.realpath(output)))

    def unlisted(error: OSError) -> None:
        inner = Path(error.filename).relative_to(root)
        message = f"Cannot read the folder {folder / inner}: {error.strerror}."
        if not inner.parts:
            raise PhotoError(message)
        subjects.append(Subject(f"{inner.as_posix()}/", (), message))

    for place, subfolders, files in os.walk(root, onerror=unlisted):
        here = Path(place)
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        if LEDGER in files:
            ours |= pictures_written_to(here)
        prefix = "" if here == root else f"{here.relative_to(root).as_posix()}/"
        names = (name for name in sorted(files) if name.lower().endswith(PHOTO_SUFFIXES) and not name.startswith("."))
        photos = tuple(prefix + name for name in names if str(here / name) not in ours)
        if per_subfolder and prefix and photos:
            subjects.append(Subject(prefix, photos))
        else:
            subjects += [Subject(photo, (photo,)) for photo in photos]
    if not subjects:
        raise PhotoError(f"There are no photos in {folder}. Their names must end in {', '.join(PHOTO_SUFFIXES)}.")
    return sorted(subjects, key=lambda subject: subject.name)
