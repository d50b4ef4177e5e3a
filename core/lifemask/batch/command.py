"""The arguments of `lifemask batch`. Importing this loads nothing heavy."""

import argparse
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import lifemask
from lifemask.errors import LifemaskError
from lifemask.options import HEAD_SUFFIXES, Finish

Loader = Callable[[argparse.Namespace], dict[str, Any]]


def add_batch(parser: argparse.ArgumentParser, load_choices: Loader, more_writers: Mapping[str, Any]) -> None:
    parser.set_defaults(run=partial(_run, load_choices, more_writers))
    add, formats = parser.add_argument, [suffix[1:] for suffix in (*HEAD_SUFFIXES, *more_writers)]
    add("folder", type=Path, metavar="FOLDER", help="the photos, subfolders included")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="the folder for the heads and the summary")
    add("--format", type=lambda text: text.lower().lstrip("."), choices=formats, default="glb", help="(default: glb)")
    add("--per-subfolder", action="store_true", help="one head from all the photos in each subfolder")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--jobs", type=int, metavar="N", help="worker processes (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="send the photos to this Dask cluster; needs the extra [cluster]")


def _run(load_choices: Loader, more_writers: Mapping[str, Any], options: argparse.Namespace) -> None:
    if options.jobs is not None and options.jobs < 1:
        raise LifemaskError(f"--jobs must be 1 or more, not {options.jobs}.")
    suffix = f".{options.format}"
    if options.scheduler and suffix in more_writers:
        raise LifemaskError(f"A cluster cannot write {suffix}, which only Blender can. Leave out --scheduler.")
    _ = lifemask.reconstruct  # explains a library that will not load

    from lifemask.batch.executors import on_cluster, on_this_machine, on_this_thread
    from lifemask.batch.recipe import Recipe
    from lifemask.batch.run import run_batch
    from lifemask.batch.subjects import find_subjects

    subjects = find_subjects(options.folder, options.output, options.per_subfolder)
    choices = load_choices(options)  # a model is paired here, so the workers find it in the cache
    finish = Finish(**{name: getattr(options, name) for name in vars(Finish())})
    model, networks = (path and str(path.absolute()) for path in (options.model, options.networks))
    recipe = Recipe(suffix, choices["method"], options.face, finish, model, networks, more_writers.get(suffix))
    fingerprint = recipe.checked_fingerprint()
    if options.scheduler:
        staff = on_cluster(options.scheduler, recipe, fingerprint)
    else:
        staff = on_this_thread() if recipe.writer else on_this_machine(options.jobs)
    with staff as workers:
        run_batch(subjects, options.folder, options.output, recipe, fingerprint, workers)
