"""The Likeness slider. It belongs to the window manager, so that the refit alone makes an undo step."""

from contextlib import suppress

import bpy
from bpy.props import FloatProperty
from bpy.types import WindowManager

from lifemask.errors import LifemaskError

from . import stored, worker

PAUSE_SECONDS = 0.15
_wanted: list[float] = []


def register() -> None:
    WindowManager.lifemask_likeness = FloatProperty(
        name="Likeness",
        description="From the average face, at 0, to the person's. Pinned places stay",
        default=1,
        min=0,
        max=1,
        subtype="FACTOR",
        options=set(),
        get=_get,
        set=_set,
    )


def unregister() -> None:
    if bpy.app.timers.is_registered(_refit):
        bpy.app.timers.unregister(_refit)
    del WindowManager.lifemask_likeness


def _get(_: WindowManager) -> float:
    if not _wanted and (head := stored.chosen_head(bpy.context)):
        with suppress(LifemaskError):
            return stored.brief(head).likeness
    return _wanted[0] if _wanted else 1


def _set(_: WindowManager, likeness: float) -> None:
    _wanted[:] = [likeness]
    if bpy.app.timers.is_registered(_refit):
        bpy.app.timers.unregister(_refit)
    bpy.app.timers.register(_refit, first_interval=PAUSE_SECONDS)


def _refit() -> float | None:
    if worker.current:
        return PAUSE_SECONDS
    manager, likeness = bpy.context.window_manager, _wanted.pop()
    with bpy.context.temp_override(window=bpy.context.window or manager.windows[0]):
        try:
            bpy.ops.lifemask.refit("EXEC_DEFAULT", True, likeness=likeness, bake=False)
        except RuntimeError as error:
            reason = str(error).removeprefix("Error: ").strip()
            manager.popup_menu(lambda menu, _: menu.layout.label(text=reason), title="Likeness", icon="ERROR")
    return None
