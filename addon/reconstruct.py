# mypy: disable-error-code="valid-type"
"""The "Reconstruct from Image" operator."""

import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import bpy
from bpy.props import CollectionProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Operator, OperatorFileListElement

from lifemask.errors import LifemaskError
from lifemask.options import DEFAULT_METHOD, METHODS, PHOTO_SUFFIXES

from . import viewport, worker
from .scene import add_head

if TYPE_CHECKING:
    from lifemask.blender.parcel import Parcel

PER_CALL = {"HIDDEN", "SKIP_SAVE"}
TIMER_SECONDS, WAIT_SECONDS = 0.03, 0.003


class LIFEMASK_OT_reconstruct(Operator):
    """Make a textured head with 52 expression shape keys from one or more photos of a person"""

    bl_idname = "lifemask.reconstruct"
    bl_label = "Reconstruct from Image"
    bl_options = {"REGISTER", "UNDO"}

    filepath: StringProperty(name="Photo", subtype="FILE_PATH", options=PER_CALL)
    directory: StringProperty(subtype="DIR_PATH", options={"HIDDEN"})
    files: CollectionProperty(type=OperatorFileListElement, options=PER_CALL)
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in PHOTO_SUFFIXES), options={"HIDDEN"})
    face: IntProperty(
        name="Face", description="Which of several faces to use, from 0 (the largest)", min=0, options={"SKIP_SAVE"}
    )
    method: EnumProperty(
        name="Method", items=[(name, name.title(), text) for name, text in METHODS.items()], default=DEFAULT_METHOD
    )
    model: StringProperty(
        description="Path of a morphable model to use in place of the embedded head", options=PER_CALL
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self._photos():
            return self.execute(context)
        worker.start()
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[str]:
        try:
            self._task = worker.Task(self._photos(), self.method, bpy.path.abspath(self.model), self.face)
            if self.options.is_invoke and not self.options.is_repeat and not bpy.app.background:
                self._timer = context.window_manager.event_timer_add(TIMER_SECONDS, window=context.window)
                context.window_manager.modal_handler_add(self)
                return {"RUNNING_MODAL"}
            with closing(self._task):
                while not (parcel := self._task.poll()):
                    time.sleep(WAIT_SECONDS)
        except LifemaskError as error:
            return self._fail(error)
        return self._finish(context, parcel)

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type == "ESC" and event.value == "PRESS":
            self.cancel(context)
            self.report({"INFO"}, "Reconstruction cancelled")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        try:
            parcel = self._task.poll()
        except LifemaskError as error:
            self.cancel(context)
            return self._fail(error)
        # Changing the mode or the selection would pull the ground from under a transform or a stroke.
        if parcel is None or viewport.user_is_mid_action(context):
            viewport.show_progress(context, self._task.status)
            return {"PASS_THROUGH"}
        self.cancel(context)
        return self._finish(context, parcel)

    def cancel(self, context: Context) -> None:
        """Blender also calls this when the file browser is dismissed, and when a file is loaded meanwhile."""
        if hasattr(self, "_timer"):
            context.window_manager.event_timer_remove(self._timer)
            self._task.close()
            viewport.show_progress(context, None)

    def _photos(self) -> list[str]:
        folder = self.directory or str(Path(bpy.path.abspath(self.filepath)).parent)
        chosen = [str(Path(bpy.path.abspath(folder), file.name)) for file in self.files if file.name]
        return chosen or [bpy.path.abspath(self.filepath)] * bool(self.filepath)

    def _fail(self, error: LifemaskError) -> set[str]:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}

    def _finish(self, context: Context, parcel: "Parcel") -> set[str]:
        head = add_head(context, parcel)
        if not self.options.is_repeat:
            viewport.reveal(context, head)
        for warning in parcel.warnings:
            self.report({"WARNING"}, warning)
        return {"FINISHED"}


CLASSES = [LIFEMASK_OT_reconstruct]
