"""Draws the photo, the head's wireframe and the pins over a viewport in which the Pins tool is at work.

It changes no data, so undo, saving and reopening need no care.
"""

from functools import partial
from typing import TYPE_CHECKING

import bpy
from bpy.types import Object

from lifemask.errors import LifemaskError

from . import stored, worker
from .cameras import photo_of
from .pin_view import PinView, is_pinning
from .sitting import Sitting
from .viewport import viewports

if TYPE_CHECKING:
    from lifemask.arrays import FloatArray
    from lifemask.blender.parcel import Wire

EDGE, FEATURE, PIN, RIM = (0.05, 0.6, 1, 0.5), (0.3, 1, 0.9, 0.95), (1, 0.25, 0.15, 1), (1, 1, 1, 1)
PIN_RADIUS = 5  # pixels, before the interface's scale
HELP = "Drag on the head to pin it    Right-click a pin to delete it"
KEPT_WIRES = 32  # so that undo shows at once

dragged: "Wire | None" = None
_wires: dict[tuple[str, str, int], "Wire | str"] = {}  # or the reason why there is none
_handles: list[object] = []


def register() -> None:
    _handles.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")


def grip(head: Object, view: int, model: str | None = None, at: tuple[float, ...] | None = None) -> worker.Task:
    sitting = Sitting.of(head, stored.brief(head))
    if view not in sitting.views:
        raise LifemaskError(f"This head has no photo {view} any more, or never had one.")
    return sitting.task("grip", model, index=sitting.views.index(view), at=at)


def remember(head: Object, view: int, wire: "Wire | str") -> None:
    _wires[*stored.texts(head), view] = wire
    if len(_wires) > KEPT_WIRES:
        del _wires[next(iter(_wires))]
    for area in viewports(bpy.context):
        area.tag_redraw()


def _fetch(name: str, view: int) -> None:
    from lifemask.blender.parcel import Wire

    head = bpy.data.objects.get(name)
    if stored.is_head(head) and (*stored.texts(head), view) not in _wires and not worker.current:
        try:
            remember(head, view, grip(head, view).answer(Wire))
        except LifemaskError as error:
            remember(head, view, str(error))


def _draw() -> None:
    context = bpy.context
    if not (is_pinning(context) and (shown := PinView.of(context)) and (photo := photo_of(shown.camera))):
        return
    import gpu
    from gpu_extras.presets import draw_texture_2d

    wire = dragged or _wires.get((*stored.texts(shown.head), shown.index))
    if wire is None:
        bpy.app.timers.register(partial(_fetch, shown.head.name, shown.index))
    width, height = stored.view_of(shown.camera)["camera"]["image_size"]
    conversion = {"is_scene_linear_with_rec709_srgb_target": True} if bpy.app.version >= (5, 0) else {}
    with gpu.matrix.push_pop():
        gpu.matrix.translate(shown.corner)
        gpu.matrix.scale((shown.zoom, -shown.zoom))
        draw_texture_2d(gpu.texture.from_image(photo), (0, height), width, -height, **conversion)
        gpu.state.blend_set("ALPHA")
        if wire and not isinstance(wire, str):
            _draw_wire(wire, shown.zoom)
        gpu.state.blend_set("NONE")
    _write(wire if isinstance(wire, str) else HELP)


def _draw_wire(wire: "Wire", zoom: float) -> None:
    import gpu
    import numpy as np
    from gpu_extras.batch import batch_for_shader

    scale = bpy.context.preferences.system.ui_scale

    def lines(ends: "FloatArray", width: float, colour: tuple[float, ...]) -> None:
        if len(ends):
            shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
            shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
            shader.uniform_float("lineWidth", width * scale)
            shader.uniform_float("color", colour)
            points = np.pad(ends.reshape(-1, 2), ((0, 0), (0, 1))).astype("f")
            batch_for_shader(shader, "LINES", {"pos": points}).draw(shader)

    pins, turns = np.reshape(wire.pins, (-1, 2, 2)), np.linspace(0, 2 * np.pi, 17)
    circle = np.column_stack([np.cos(turns), np.sin(turns)]) * PIN_RADIUS * scale / zoom
    rings = pins[:, :1, None] + np.stack([circle[:-1], circle[1:]], axis=1)
    lines(wire.edges, 0.7, EDGE)
    lines(wire.features, 1.5, FEATURE)
    lines(pins, 2, PIN)  # shows where a pin is not met
    lines(rings, 4.5, RIM)
    lines(rings, 2.5, PIN)


def _write(text: str) -> None:
    import blf

    scale = bpy.context.preferences.system.ui_scale
    blf.size(0, 13 * scale)
    blf.color(0, *RIM)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 5, 0, 0, 0, 1)
    blf.position(0, 70 * scale, 55 * scale, 0)
    blf.draw(0, text)
    blf.disable(0, blf.SHADOW)
