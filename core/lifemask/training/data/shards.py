"""Makes files of samples on every core. Finished files are skipped, so a stopped run resumes."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

from tqdm import tqdm

from lifemask.resources import usable_cpus
from lifemask.training.data.sample import Sample, write_shard

ONE_CORE = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
Recipe = Callable[[], Iterable[Sample]]


def make_shards(folder: Path, recipes: dict[str, Recipe]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    missing = {path: recipe for name, recipe in recipes.items() if not (path := folder / f"{name}.npz").exists()}
    with ProcessPoolExecutor(usable_cpus(), get_context("spawn")) as pool, patch.dict(os.environ, ONE_CORE):
        list(tqdm(pool.map(_make, missing, missing.values()), folder.name, len(missing), unit="file"))


def _make(path: Path, recipe: Recipe) -> None:
    write_shard(path, list(recipe()))
