"""Reads a benchmark's arrays."""

import os
from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.errors import LifemaskError


def read_arrays(folder: Path, name: str, keys: Sequence[str], benchmark: str) -> dict[str, FloatArray]:
    wrong = f"{folder} is not {'an' if benchmark[0] in 'aeiou' else 'a'} {benchmark} folder"
    if not os.path.isfile(folder / name):  # noqa: PTH113  Path.is_file raises for a folder that may not be entered
        raise LifemaskError(f"{wrong}: it has no {name}.")
    try:
        with (folder / name).open("rb") as file, np.load(file, allow_pickle=False) as stored:
            return {key: stored[key] for key in keys}
    except (OSError, EOFError, ValueError, KeyError, TypeError, BadZipFile) as error:
        raise LifemaskError(f"{wrong}: its {name} must hold the arrays {', '.join(keys)}.") from error
