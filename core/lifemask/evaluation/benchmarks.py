"""Runs a benchmark by its name, and writes the files that it made."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lifemask.errors import LifemaskError, OutputError
from lifemask.evaluation import aflw, cg_heads, coverage, ding_mok, london, now, rig, texture, video, wflw
from lifemask.evaluation.protocol import Reconstruct, Run
from lifemask.files import write_files
from lifemask.model.morphable import MorphableModel
from lifemask.model.storage import embedded_model

WITH_ABLATION = ("cg-heads", "ding-mok", "wflw")


def evaluate(name: str, folder: Path | None, reconstruct: Reconstruct, model: MorphableModel | None, run: Run) -> str:
    """The benchmark's tables. Its figures are left in `run.files`."""
    model = model or embedded_model()
    if run.limit is not None and run.limit < 1:
        raise LifemaskError(f"The limit must be 1 or more, not {run.limit}.")
    if run.compared and name not in WITH_ABLATION:
        raise LifemaskError(f"{name} has no ablation. These have: {', '.join(WITH_ABLATION)}.")
    if name == "ding-mok":
        return ding_mok.evaluate(reconstruct, model, run)
    if name == "rig":
        return rig.evaluate(model.working, run)
    if name == "texture":
        return texture.evaluate(folder, reconstruct, model.working, run)
    if name == "video":
        return video.evaluate(folder, model, run)
    if folder is None:
        raise LifemaskError(f"{name} needs the folder that holds its data.")
    with_data: dict[str, Callable[..., str]] = {
        "cg-heads": partial(cg_heads.evaluate, model=model),
        "aflw2000-3d": aflw.evaluate,
        "fairface": coverage.fairface,
        "london-profiles": coverage.london,
        "london": partial(london.evaluate, model=model),
        "wflw": wflw.evaluate,
        "now": partial(now.evaluate, model=model),
    }
    return with_data[name](folder, reconstruct, run=run)


def check_results_folder(folder: Path) -> None:
    """Fails before a long run, where the folder could not be made after it."""
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not os.path.isdir(existing):  # noqa: PTH112  Path.is_dir raises for a folder that may not be entered
        raise OutputError(f"Cannot write into {folder}: {existing} is not a folder.")


def write_results(folder: Path, run: Run) -> None:
    files = {folder / name: data for name, data in run.files.items()}
    try:
        for path in files:
            path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot write into {folder}: {error.strerror}.") from error
    write_files(files)
