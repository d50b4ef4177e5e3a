"""Works the installed add-on in Blender's real window, with simulated clicks and keys, and times a pin's drag.

    blender --enable-event-simulate --python scripts/check_window.py -- FOLDER

It makes a head, pins, drags, deletes, undoes, saves, reopens and refits. It saves in FOLDER.
"""

import json
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
import numpy as np

ADDON = import_module("bl_ext.user_default.lifemask")
SAMPLE = Path(__file__).resolve().parent.parent / "samples/portrait.jpg"
FOLDER = Path(sys.argv[sys.argv.index("--") + 1]).resolve()
JAW, NOSE_WING, MOVES, PATIENCE = 5, 35, 12, 120

Pauses = Iterator[float]


def in_viewport() -> Any:
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    region = next(region for region in area.regions if region.type == "WINDOW")
    return bpy.context.temp_override(window=window, area=area, region=region)


def call(operator: Any, **options: object) -> Pauses:
    """As its button would."""
    with in_viewport():
        operator("INVOKE_DEFAULT", True, **options)
    yield from until(lambda: not ADDON.worker.current)


def until(done: Callable[[], object]) -> Pauses:
    deadline = time.monotonic() + PATIENCE
    while not done():
        assert time.monotonic() < deadline, "Waited in vain."
        yield 0.05
    yield 0.5


def send(kind: str, value: str, pixel: Any, **keys: bool) -> None:
    """An event with the pointer on a pixel of the photo."""
    with in_viewport():
        region, place = bpy.context.region, ADDON.pin_view.PinView.of(bpy.context).to_region(*pixel)
        bpy.context.window.event_simulate(kind, value, x=round(region.x + place.x), y=round(region.y + place.y), **keys)


def press(key: str, pixel: Any, **keys: bool) -> Pauses:
    for kind, value in ("MOUSEMOVE", "NOTHING"), (key, "PRESS"), (key, "RELEASE"):
        send(kind, value, pixel, **keys)
        yield 0.2
    yield 0.5


def drag(start: Any, end: Any, ending: str = "LEFTMOUSE") -> Pauses:
    before = shape()
    for event in ("MOUSEMOVE", "NOTHING"), ("LEFTMOUSE", "PRESS"):
        send(*event, start)
        yield 0.2
    for pixel in np.linspace(start, end, MOVES):
        send("MOUSEMOVE", "NOTHING", pixel)
        yield 0.02
    yield 0.2
    assert not same(shape(), before), "The head does not follow the pin."
    if ending != "LEFTMOUSE":
        send(ending, "PRESS", end)
    send("LEFTMOUSE", "RELEASE", end)
    yield 0.5


def head() -> Any:
    return bpy.data.objects["Head"]


def shape() -> Any:
    points = head().data.shape_keys.reference_key.points
    points.foreach_get("co", values := np.empty(3 * len(points), "f"))
    return values


def same(one: Any, other: Any) -> bool:
    return bool(np.abs(one - other).max() < 1e-5)


def pins() -> list[Any]:
    return [pin["pixel"] for pin in ADDON.stored.brief(head()).photos[0].pins]


def timed(function: Callable[..., Any], seconds: list[float]) -> Callable[..., Any]:
    def run(*arguments: object) -> object:
        start, result = time.perf_counter(), function(*arguments)
        seconds.append(time.perf_counter() - start)
        return result

    return run


def story() -> Pauses:
    steps: list[float] = []
    ADDON.pins.follow = timed(ADDON.pins.follow, steps)
    bpy.data.batch_remove(bpy.data.objects)
    with in_viewport():
        bpy.context.space_data.show_region_ui = True
        bpy.context.window.event_simulate("ESC", "PRESS")  # the splash screen
    yield 1
    yield from call(bpy.ops.lifemask.reconstruct, filepath=str(SAMPLE))
    with in_viewport():
        next(region for region in bpy.context.area.regions if region.type == "UI").active_panel_category = "Lifemask"

    yield from call(bpy.ops.lifemask.start_pinning)
    marks, unpinned = np.array(json.loads(head()["lifemask_fit"])["views"][0]["landmarks"]), shape()
    yield from drag(marks[JAW], marks[JAW] + (-3, 1))
    once = shape()
    assert len(pins()) == 1 and np.abs(pins()[0] - marks[JAW] - (-3, 1)).max() < 1
    yield from drag(marks[NOSE_WING], marks[NOSE_WING] + (1.5, 0))
    twice = shape()
    yield from drag(pins()[0], marks[JAW] + (4, 0), ending="ESC")
    assert len(pins()) == 2 and same(shape(), twice), "Esc did not cancel the drag."
    yield from press("RIGHTMOUSE", pins()[1])
    assert len(pins()) == 1 and same(shape(), once), "The pin was not deleted."
    for count, expected in (2, twice), (1, once), (0, unpinned):
        yield from press("Z", marks[JAW], ctrl=True)
        assert len(pins()) == count and same(shape(), expected), f"Undo did not go back to {count} pins."
    for _ in range(2):
        yield from press("Z", marks[JAW], ctrl=True, shift=True)
    assert same(shape(), twice), "Redo did not bring the pins back."

    with in_viewport():
        bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "pinned.blend"))
    ADDON.worker.stop()
    with in_viewport():
        bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "pinned.blend"), load_ui=True)
    yield 2
    assert len(pins()) == 2 and same(shape(), twice)
    yield from drag(pins()[0], marks[JAW] + (-1, 0))
    assert len(pins()) == 2
    moved, texture = shape(), bpy.data.images["Head albedo"].packed_file.data
    yield from call(bpy.ops.lifemask.stop_pinning)
    assert same(shape(), moved) and bpy.data.images["Head albedo"].packed_file.data != texture
    bpy.context.window_manager.lifemask_likeness = 0.5
    yield from until(lambda: ADDON.stored.brief(head()).likeness == 0.5)
    for _ in range(2):
        with in_viewport():
            bpy.ops.ed.undo()
    assert same(shape(), moved) and bpy.data.images["Head albedo"].packed_file.data == texture
    yield from call(bpy.ops.lifemask.refit)
    usual, slow = 1000 * np.percentile(steps, [50, 95])
    print(f"All passed. A drag's step: median {usual:.1f} ms, 95% within {slow:.1f} ms.")


def advance(pauses: Pauses = story()) -> float:  # noqa: B008  the one run
    try:
        return next(pauses)
    except StopIteration:
        status = 0
    except Exception:
        traceback.print_exc()
        status = 1
    ADDON.worker.stop()
    sys.stdout.flush()
    os._exit(status)


FOLDER.mkdir(parents=True, exist_ok=True)
bpy.app.timers.register(advance, first_interval=1, persistent=True)
