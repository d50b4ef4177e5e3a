"""Jobs for a Python that has `bpy`. They find the extension where `install` has left it."""

import itertools
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

import bpy

EXTENSION = "bl_ext.user_default.lifemask"
CHOOSING = 3  # seconds that the file browser is open
CHIN = 8  # among the 68 landmarks
Run = Callable[[], object]


def install(photo: str) -> Run:
    """Also makes a head and imports the command, which leaves the bytecode that any later use finds."""
    from build_extension import NEAREST_PYTHON, build_library, build_zip, this_platform

    scratch = Path(tempfile.mkdtemp())
    archive = build_zip(this_platform(), NEAREST_PYTHON, build_library(scratch), scratch / "zip")
    bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)
    bpy.ops.lifemask.reconstruct(filepath=photo)
    return lambda: sys.modules[EXTENSION].command.run(["reconstruct", photo, "-o", _fresh(".fbx")])


def enable() -> Run:
    return lambda: bpy.ops.preferences.addon_enable(module=EXTENSION)


def reconstruct(photo: str, count: int = 1, model: str = "", browsing: bool = False) -> Run:
    enable()()
    if browsing:
        sys.modules[EXTENSION].worker.start()  # as opening the file browser does
        time.sleep(CHOOSING)
    files = [{"name": Path(photo).name}] * count
    return lambda: _finished(bpy.ops.lifemask.reconstruct(filepath=photo, files=files, model=model))


def export(photo: str, suffix: str, model: str = "") -> Run:
    reconstruct(photo, model=model)()
    return lambda: _finished(bpy.ops.lifemask.export(filepath=_fresh(suffix)))


def drag(photo: str, count: int = 1) -> Run:
    """What the Pins tool does for each move of the mouse, short of drawing."""
    places, addon = _pinned(photo, count), sys.modules[EXTENSION]
    head = bpy.context.active_object
    addon.pin_overlay.grip(head, 0).answer(import_module("lifemask.blender.parcel").Wire)
    preview, (pin,) = import_module(f"{EXTENSION}.reshape").Preview(head.data), addon.stored.brief(head).photos[0].pins

    def run() -> None:
        addon.pins.follow([pin | {"pixel": next(places)}], preview)
        bpy.context.view_layer.update()

    return run


def refit(photo: str, bake: bool, count: int = 1) -> Run:
    places = _pinned(photo, count)

    def run() -> None:
        _finished(bpy.ops.lifemask.pin(pin=0, to=next(places)))
        if bake:
            _finished(bpy.ops.lifemask.refit())

    return run


def _pinned(photo: str, count: int) -> Iterator[list[float]]:
    """Makes a head with a pin on its chin, and returns ever new places for it."""
    reconstruct(photo, count)()
    x, y = sys.modules[EXTENSION].stored.views(bpy.context.active_object)[0]["landmarks"][CHIN]
    _finished(bpy.ops.lifemask.pin(at=(x, y - 10), to=(x, y - 10)))
    return ([x, y - 10 + step / 4] for step in itertools.count(1))


def animate(photo: str, video: str) -> Run:
    reconstruct(photo)()
    return lambda: _finished(bpy.ops.lifemask.animate(filepath=video))


def import_take(photo: str, take: str) -> Run:
    reconstruct(photo)()
    return lambda: _finished(bpy.ops.lifemask.import_take(filepath=take))


def command(words: list[str], output: str) -> Run:
    """As `blender --command lifemask`, once Blender itself has started."""
    enable()()

    def run() -> None:
        if status := sys.modules[EXTENSION].command.run([*words, "-o", _fresh(output)]):
            raise RuntimeError(f"exit status {status}")

    return run


def end_children() -> None:
    sys.modules[EXTENSION].worker.stop()


def _finished(result: set[str]) -> None:
    if result != {"FINISHED"}:
        raise RuntimeError(result)


def _fresh(suffix: str) -> str:
    return str(Path(tempfile.mkdtemp(), f"output{suffix}"))
