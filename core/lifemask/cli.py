"""The `lifemask` command. Heavy modules load only once a subcommand runs."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import lifemask
from lifemask.batch.command import add_batch
from lifemask.errors import LifemaskError, OutputError
from lifemask.files import check_output, write_files
from lifemask.options import (
    BENCHMARKS,
    DEFAULT_METHOD,
    HEAD_SUFFIXES,
    METHODS,
    OVERLAY_SUFFIXES,
    TEXTURES,
    VARIANTS,
    Finish,
)
from lifemask.preparation import prepare
from lifemask.resources import use_one_blas_thread
from lifemask.tracking.command import add_tracking
from lifemask.training.command import add_steps

if TYPE_CHECKING:
    from lifemask.avatar.head import Head

Writer = Callable[["Head", Path], dict[Path, bytes]]
INTERRUPTED = 130
RESULTS = "lifemask-results"


def main(arguments: Sequence[str] | None = None, more_writers: Mapping[str, Writer] | None = None) -> int:
    """Runs the command and returns its exit status. Blender adds its own formats through `more_writers`."""
    options = _parser(more_writers or {}).parse_args(arguments)
    if options.command != "train":
        use_one_blas_thread()
    try:
        options.run(options)
    except LifemaskError as error:
        print(f"lifemask: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def _parser(more_writers: Mapping[str, Writer]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lifemask", description="Turn photos of a person into a textured 3D head.")
    parser.add_argument("--version", action="version", version=f"lifemask {version('lifemask')}")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)

    fitting = argparse.ArgumentParser(add_help=False)
    methods = "; ".join(f"{name}: {meaning.lower()}" for name, meaning in METHODS.items())
    methods += f" (default: {DEFAULT_METHOD}). For the ablation: {', '.join(VARIANTS)}"
    fitting.add_argument("--method", choices=[*METHODS, *VARIANTS], metavar="M", help=methods)
    fitting.add_argument("--model", type=Path, metavar="PATH", help="a BFM, FLAME, GNM or ICT-FaceKit model to fit")
    fitting.add_argument("--networks", type=Path, metavar="FOLDER", help="networks that `lifemask train` wrote")

    def command(name: str, summary: str, **defaults: Any) -> argparse.ArgumentParser:
        added = commands.add_parser(name, parents=[fitting], help=summary, description=summary)
        added.set_defaults(**defaults)
        return added

    add = command("reconstruct", "make a head from photos", run=_reconstruct, more_writers=more_writers).add_argument
    add("photos", nargs="+", type=Path, metavar="PHOTO", help="one photo, or several of the same person")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help=", ".join([*HEAD_SUFFIXES, *more_writers]))
    _add_head_options(add)
    add("--overlay", type=Path, metavar="PICTURE", help="also draw the fit on the photo, as .png or .jpg")

    batch = command("batch", "make a head from each photo in a folder")
    add_batch(batch, _fitting_choices, more_writers)
    _add_head_options(batch.add_argument)

    add = command("evaluate", "measure accuracy on a benchmark", run=_evaluate).add_argument
    add("benchmark", choices=BENCHMARKS)
    add(
        "folder",
        nargs="?",
        type=Path,
        metavar="FOLDER",
        help="the benchmark's data; ding-mok, rig, texture and video need none",
    )
    add("-o", "--output", type=Path, default=RESULTS, metavar="FOLDER", help="for the figures (default: %(default)s)")
    add("--ablation", action="store_true", help="compare every variant of the fit, on cg-heads, ding-mok or wflw")
    add("--limit", type=int, metavar="N", help="only the first N subjects or pictures")
    add_tracking(commands.add_parser("track", help="record a face's motion from a video"), _announcer())
    add_steps(commands.add_parser("train", help="make training data and train the networks"))
    return parser


def _add_head_options(add: Callable[..., object]) -> None:
    add("--face", type=int, default=0, metavar="N", help="which of several faces, from 0 (the largest, and default)")
    textures = "; ".join(f"{name}: {meaning.lower()}" for name, meaning in TEXTURES.items())
    add("--texture", choices=TEXTURES, default=Finish.texture, help=f"{textures} (default: %(default)s)")
    add("--texture-size", type=int, default=Finish.texture_size, metavar="PX", help="512 to 4096 (%(default)s)")
    add("--identity-keys", type=int, default=0, metavar="N", help="also make shape keys of the first N identity modes")
    add("--light", action="store_true", help="a mesh of about 5,000 triangles, with the same texture, keys and bones")
    add("--mixes", action="store_true", help="also make shape keys of the 15 visemes and VRM's presets")


def _reconstruct(options: argparse.Namespace) -> None:
    suffix = check_output(options.output, [*HEAD_SUFFIXES, *options.more_writers])
    overlay_suffix = options.overlay and check_output(options.overlay, OVERLAY_SUFFIXES)
    finish = {name: getattr(options, name) for name in vars(Finish())}
    prepare(options.method != "fast", suffix != ".json")
    atexit.register(gc.freeze)  # saves searching every library's objects for cycles on the way out
    head = lifemask.reconstruct(options.photos, face=options.face, **finish, **_fitting_choices(options))

    from lifemask.avatar.export import encode
    from lifemask.avatar.materials import encode_picture
    from lifemask.avatar.overlay import draw_overlay

    files = list(options.more_writers.get(suffix, encode)(head, options.output).items())
    if options.overlay:
        files.append((options.overlay, encode_picture(draw_overlay(head), overlay_suffix)))
    _check_distinct([path for path, _ in files], options.photos)
    write_files(dict(files))
    for warning in head.warnings:
        print(f"lifemask: warning: {warning}", file=sys.stderr)


def _check_distinct(outputs: list[Path], photos: list[Path]) -> None:
    for index, path in enumerate(outputs):
        if os.path.exists(path) and any(path.samefile(photo) for photo in photos):  # noqa: PTH110  never raises
            raise OutputError(f"Cannot write {path}: that would replace the photo itself.")
        if path.resolve() in [earlier.resolve() for earlier in outputs[:index]]:
            raise OutputError(f"Cannot write {path}: the head's texture has that name.")


def _evaluate(options: argparse.Namespace) -> None:
    choices = _fitting_choices(options)
    reconstruct = partial(lifemask.reconstruct, **choices)

    from lifemask.evaluation import benchmarks
    from lifemask.evaluation.protocol import ABLATION, Run

    ablation = options.ablation or (options.benchmark == "ding-mok" and not options.method)
    run = Run(choices["method"], ABLATION if ablation else (), options.limit)
    benchmarks.check_results_folder(options.output)
    print(benchmarks.evaluate(options.benchmark, options.folder, reconstruct, choices["model"], run))
    if run.files:
        benchmarks.write_results(options.output, run)
        print(f"The files are in {options.output}.", file=sys.stderr)


def _fitting_choices(options: argparse.Namespace) -> dict[str, Any]:
    return {
        "method": options.method or DEFAULT_METHOD,
        "model": options.model and lifemask.load_model(options.model, _announcer()),
        "networks": options.networks and lifemask.load_networks(options.networks),
    }


def _announcer() -> Callable[[float, str], None]:
    """Names each step of a long job, to someone who is watching."""
    steps = set()

    def announce(share: float, step: str) -> None:
        if step not in steps and sys.stderr.isatty():
            print(f"{share:4.0%} {step}", file=sys.stderr)
        steps.add(step)

    return announce
