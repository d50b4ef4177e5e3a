# mypy: disable-error-code="valid-type"
"""The Pins tool, and the operators that place, drag and delete pins."""

from math import dist
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import FloatVectorProperty, IntProperty
from bpy.types import Context, Event, Object, WorkSpaceTool

from lifemask.blender.brief import Brief
from lifemask.errors import LifemaskError

from . import pin_overlay, stored, worker
from .pin_view import TOOL, PinView, frame_face, is_pinning
from .reconstruct import PER_CALL
from .refit import OnPhoto, Refitting, checked_view

if TYPE_CHECKING:
    from lifemask.blender.parcel import Wire

    from .reshape import Preview

PICKING = 12  # pixels on the screen, before the interface's scale


class _OnPins(OnPhoto, Refitting):
    """Invoked, it acts on the photo that the viewport shows, whichever head is selected."""

    pin: IntProperty(name="Pin", description="Which of the photo's pins, from 0", default=-1, min=-1, options=PER_CALL)

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) or PinView.of(context) is not None

    def head(self, context: Context) -> Object:
        shown, chosen = PinView.of(context), stored.chosen_head(context)
        return shown.head if shown and (self.options.is_invoke or not chosen) else super().head(context)

    def arguments(self) -> dict[str, object]:
        return {"bake": False}

    def waits(self) -> bool:
        return True

    def pins_of(self, head: Object) -> list[dict[str, Any]]:
        pins = stored.brief(head).photos[checked_view(head, self.view)].pins
        if self.pin >= len(pins):
            raise LifemaskError(f"Photo {self.view} has no pin {self.pin}.")
        return pins

    def pick(self, context: Context, event: Event) -> tuple[float, float] | None:
        """Sets `view` and `pin` to what is under the pointer, and returns its pixel."""
        if not (shown := PinView.of(context)):
            return None
        self.view, pixel = shown.index, shown.to_photo(event.mouse_region_x, event.mouse_region_y)
        gaps = [dist(pin["pixel"], pixel) * shown.zoom for pin in self.pins_of(shown.head)]
        if gaps and min(gaps) < PICKING * context.preferences.system.ui_scale:
            self.pin = gaps.index(min(gaps))
        return pixel


class LIFEMASK_OT_pin(_OnPins):
    """Tie a place on the head to a pixel of a photo, or move a pin"""

    bl_idname = "lifemask.pin"
    bl_label = "Pin"

    at: FloatVectorProperty(name="At", description="The pixel at which the place lies now", size=2, options=PER_CALL)
    to: FloatVectorProperty(name="To", description="The pixel at which it belongs", size=2, options=PER_CALL)

    def briefed(self, head: Object, brief: Brief) -> Brief:
        if not hasattr(self, "_pins"):
            self._take_hold(head)
        return brief.with_photo(self.view, pins=self._moved())

    def _take_hold(self, head: Object) -> None:
        from lifemask.blender.parcel import Wire

        pins = self.pins_of(head)
        wire = pin_overlay.grip(head, self.view, self.given_model(), self.at[:] if self.pin < 0 else None).answer(Wire)
        self._pins = [*pins, wire.new_pin] if wire.new_pin else pins
        if not self.properties.is_property_set("to"):
            self.to = self._pins[self.pin]["pixel"]

    def _moved(self) -> list[dict[str, Any]]:
        pins = self._pins.copy()
        pins[self.pin] = pins[self.pin] | {"pixel": list(self.to)}
        return pins

    def invoke(self, context: Context, event: Event) -> set[str]:
        from .reshape import Preview

        try:
            if not (pixel := self.pick(context, event)):
                return {"PASS_THROUGH"}
            self.at = pixel
            self._take_hold(head := self.head(context))
        except LifemaskError as error:
            self.report({"WARNING"}, str(error))
            return {"CANCELLED"}
        self._grab, self._button = (self.to[0] - pixel[0], self.to[1] - pixel[1]), event.type
        self._preview = Preview(head.data)
        context.window_manager.modal_handler_add(self)
        return self._follow(context)

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type == "MOUSEMOVE" and (shown := PinView.of(context)):
            pixel = shown.to_photo(event.mouse_region_x, event.mouse_region_y)
            self.to = [place + grab for place, grab in zip(pixel, self._grab, strict=True)]
            return self._follow(context)
        if event.type == self._button and event.value == "RELEASE":
            self.cancel(context)
            return self.execute(context)
        if event.type in ("ESC", "RIGHTMOUSE") and event.value == "PRESS":
            self.cancel(context)
            return {"CANCELLED"}
        return {"RUNNING_MODAL"}

    def _follow(self, context: Context) -> set[str]:
        try:
            pin_overlay.dragged = follow(self._moved(), self._preview)
        except LifemaskError as error:
            self.cancel(context)
            return self.fail(error)
        context.area.tag_redraw()
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        pin_overlay.dragged = None
        self._preview.show(0)


def follow(pins: list[dict[str, Any]], preview: "Preview") -> "Wire":
    """One step of a drag: moves the mesh, and returns the wireframe."""
    from lifemask.blender.parcel import Wire

    wire = worker.Task("drag", "", pins=pins).answer(Wire)
    preview.show(wire.moves)
    return wire


class LIFEMASK_OT_unpin(_OnPins):
    """Delete all of this photo's pins"""

    bl_idname = "lifemask.unpin"
    bl_label = "Delete Pins"

    def briefed(self, head: Object, brief: Brief) -> Brief:
        kept = [pin for index, pin in enumerate(self.pins_of(head)) if self.pin not in (index, -1)]
        return brief.with_photo(self.view, pins=kept)

    def invoke(self, context: Context, event: Event) -> set[str]:
        if not self.properties.is_property_set("view"):
            try:
                if not self.pick(context, event):
                    return {"PASS_THROUGH"}
            except LifemaskError as error:
                return self.fail(error)
            if self.pin < 0:
                return {"CANCELLED"}  # passed on, X would delete the head
        return self.execute(context)


class LIFEMASK_OT_start_pinning(OnPhoto, Refitting):
    """Look through this photo's camera, and correct the head by dragging pins on it"""

    bl_idname = "lifemask.start_pinning"
    bl_label = "Pin on Photo"
    bl_options: set[str] = set()

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and context.area is not None and context.area.type == "VIEW_3D"

    def begin(self) -> worker.Task:
        context, head = bpy.context, self.head(bpy.context)
        task = pin_overlay.grip(head, self.view, self.given_model())
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        camera, space = stored.camera_of(head, self.view), context.space_data
        # The viewport's own camera, so that a scene that is set up for rendering stays so.
        space.use_local_camera, space.camera, space.lock_camera = True, camera, False
        space.region_3d.view_perspective = "CAMERA"
        bpy.ops.wm.tool_set_by_id(name=TOOL)
        with context.temp_override(region=next(each for each in context.area.regions if each.type == "WINDOW")):
            frame_face(context)
        self._name = head.name
        return task

    def finish(self, context: Context, task: worker.Task) -> None:
        from lifemask.blender.parcel import Wire

        if stored.is_head(head := bpy.data.objects.get(self._name)):
            pin_overlay.remember(head, self.view, Wire.read(task.job.result))


class LIFEMASK_OT_stop_pinning(Refitting):
    """Put the Pins tool away, and bake the texture for the corrected head"""

    bl_idname = "lifemask.stop_pinning"
    bl_label = "Done"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return (
            super().poll(context)
            and is_pinning(context)
            and context.area is not None
            and context.area.type == "VIEW_3D"
        )

    def execute(self, context: Context) -> set[str]:
        bpy.ops.wm.tool_set_by_id(name="builtin.select_box")
        space, head = context.space_data, self.head(context)
        if space.use_local_camera and space.camera and space.camera.parent == head:
            space.use_local_camera, space.region_3d.view_perspective = False, "PERSP"
        return super().execute(context) if stored.has_stale_texture(head) else {"CANCELLED"}


class PinsTool(WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_idname = TOOL
    bl_label = "Lifemask Pins"
    bl_description = "In the view from a photo's camera, drag the head to where the photo has it"
    bl_icon = "ops.curve.pen"
    bl_cursor = "CROSSHAIR"
    bl_keymap = tuple(
        (operator, {"type": key, "value": "PRESS"}, None)
        for operator, keys in (("lifemask.pin", ["LEFTMOUSE"]), ("lifemask.unpin", ["RIGHTMOUSE", "X", "DEL"]))
        for key in keys
    )


CLASSES = [LIFEMASK_OT_pin, LIFEMASK_OT_unpin, LIFEMASK_OT_start_pinning, LIFEMASK_OT_stop_pinning]
