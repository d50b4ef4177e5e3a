"""Which photos of FairFace and the London set may be trained on, and which are set aside for measuring."""

from pathlib import Path

FAIRFACE_SET_ASIDE = 2000


def fairface_photos(folder: Path, set_aside: bool) -> list[Path]:
    photos = sorted(folder.glob("images/*.*"), key=lambda path: (len(path.name), path.name))
    return photos[-FAIRFACE_SET_ASIDE:] if set_aside else photos[:-FAIRFACE_SET_ASIDE]


def london_sitters(folder: Path, set_aside: bool) -> list[Path]:
    """The folders of every second sitter."""
    return sorted(path.parent for path in folder.glob("*/neutral_front.*"))[0 if set_aside else 1 :: 2]
