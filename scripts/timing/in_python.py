"""Jobs for the library and the command."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import lifemask
from lifemask.options import CACHE_VARIABLE

NOSE_TIP = 30  # among the 68 landmarks
Run = Callable[[], object]


def rehearse() -> Run:
    """Leaves the bytecode that any use but the very first would find."""
    modules = "avatar.export avatar.texture.bake batch.run model.pairing.adopt model.readers.choice tracking.tracker"
    return lambda: [import_module(f"lifemask.{name}") for name in (*modules.split(), "pipeline", "cli")]


def reconstruct(photo: str, count: int = 1, method: str = "edges", model: str = "", suffix: str = "") -> Run:
    loaded = lifemask.load_model(model) if model else None

    def run() -> object:
        head = lifemask.reconstruct([photo] * count, method=method, model=loaded)
        if suffix:
            head.save(fresh(suffix))
        return head.vertices

    return run


def pinned(photo: str, count: int = 1) -> Run:
    x, y = (view := lifemask.reconstruct(photo).views[0]).landmarks[NOSE_TIP]
    pins = {0: [view.pin(at=(x, y), to=(x, y + 5))]}
    return lambda: lifemask.reconstruct([photo] * count, pins=pins).vertices


def landmarks(photo: str) -> Run:
    return lambda: lifemask.reconstruct(photo, method="fast").views[0].landmarks


def solve(photo: str, method: str) -> Run:
    """From the networks' outputs to the vertices, finding any edges included."""
    from lifemask.blas import one_blas_thread
    from lifemask.fitting.correction import corrected
    from lifemask.fitting.stages import fit

    head = lifemask.reconstruct(photo, method=method)
    seen = head.views[0].observation

    @one_blas_thread()  # as within `reconstruct`
    def run() -> object:
        for found in ("edges", "ridge"):
            vars(seen).pop(found, None)
        return corrected(head.model, fit(head.model, [seen], method)[0].identity)

    return run


def bake(photo: str, size: int = 2048, count: int = 1) -> Run:
    head = lifemask.reconstruct([photo] * count, texture_size=size)
    return lambda: (vars(head).pop("maps", None), head.maps)


def save(photo: str, suffix: str, model: str = "") -> Run:
    head = lifemask.reconstruct(photo, model=lifemask.load_model(model) if model else None)
    _ = head.maps, head.shape_keys, head.skeleton
    return lambda: head.save(fresh(suffix))


def load_model(model: str, paired: bool) -> Run:
    if not paired:
        os.environ[CACHE_VARIABLE] = fresh()
    return lambda: lifemask.load_model(model)


def track(video: str) -> Run:
    return lambda: lifemask.track(video)


def load_take(take: str) -> Run:
    return lambda: lifemask.load_take(take)


def command(words: list[str], output: str | None = None) -> Run:
    """`output` is the suffix of a new file or folder to write."""

    def run() -> None:
        more = [] if output is None else ["-o", fresh(output)]
        done = subprocess.run([sys.executable, "-m", "lifemask", *words, *more], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)

    return run


def fresh(suffix: str = "") -> str:
    """In the benchmark's own temporary folder."""
    return str(Path(tempfile.mkdtemp(), f"output{suffix}"))
