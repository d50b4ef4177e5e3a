# mypy: disable-error-code="valid-type"
"""Which morphable model new heads use: the preference, and the operators that set it."""

import os
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import bpy
from bpy.props import StringProperty
from bpy.types import AddonPreferences, Context, Event, Operator, UILayout

from lifemask.blender.job import Status
from lifemask.options import MODEL_SUFFIXES

from . import worker
from .waiting import Waiting

EMBEDDED = "Lifemask head", "Free for any use"
_paths: dict[str, str] = {}  # of the models that heads were made with since Blender started, by name


class LIFEMASK_preferences(AddonPreferences):
    bl_idname = __package__

    model: StringProperty(
        name="Model",
        description="A Basel Face Model, FLAME or GNM Head file, or ICT-FaceKit's folder. Empty for our own head",
        subtype="FILE_PATH",
        update=lambda self, context: self.describe(Status()),
    )
    model_name: StringProperty()  # these two are known once the worker has loaded it
    model_terms: StringProperty()

    def describe(self, status: Status) -> None:
        if (self.model_name, self.model_terms) != (status.model_name, status.model_terms):
            self.model_name, self.model_terms = status.model_name, status.model_terms
            bpy.context.preferences.is_dirty = True

    def draw(self, context: Context) -> None:
        self.layout.prop(self, "model")
        draw_model(self.layout)


_unsaved: Any = SimpleNamespace(model="", model_name="", model_terms="")
_unsaved.describe = partial(LIFEMASK_preferences.describe, _unsaved)


def preferences() -> LIFEMASK_preferences:
    """Enabled by `blender --addons`, the add-on has no entry, and its choices last until Blender quits."""
    entry = bpy.context.preferences.addons.get(__package__)
    return entry.preferences if entry else _unsaved


def note(path: str, status: Status) -> None:
    _paths[status.model_name] = path


def path_of(fit: dict[str, Any]) -> str:
    """The model that a head was made with, as far as we know. A .blend holds no path."""
    return _paths.get(fit["model"], "" if fit["model"] == EMBEDDED[0] else preferences().model)


def draw_model(layout: UILayout) -> None:
    chosen, box = preferences(), layout.box()
    draw_name(box, *((chosen.model_name or Path(chosen.model).name, chosen.model_terms) if chosen.model else EMBEDDED))
    row = box.row(align=True)
    row.enabled = worker.current is None
    row.operator("lifemask.choose_model", icon="FILEBROWSER")
    if chosen.model:
        row.operator("lifemask.forget_model", text="", icon="X")


def draw_name(layout: UILayout, name: str, terms: str) -> None:
    column = layout.column(align=True)
    column.label(text=name, icon="MESH_DATA", translate=False)
    if terms:
        column.label(text=terms, translate=False)


class LIFEMASK_OT_choose_model(Waiting):
    """Fit new heads with your copy of the Basel Face Model, FLAME or GNM Head, or with ICT-FaceKit's folder"""

    bl_idname = "lifemask.choose_model"
    bl_label = "Choose Model"

    filepath: StringProperty(subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE"})
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in MODEL_SUFFIXES), options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.filepath:
            return self.execute(context)
        worker.start()
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def begin(self) -> worker.Task:
        return worker.Task("", self._path())

    def finish(self, context: Context, task: worker.Task) -> None:
        preferences().model = self._path()
        preferences().describe(task.status)

    def _path(self) -> str:
        return self.filepath and os.path.abspath(bpy.path.abspath(self.filepath))  # noqa: PTH100


class LIFEMASK_OT_forget_model(Operator):
    """Fit new heads with Lifemask's own head again"""

    bl_idname = "lifemask.forget_model"
    bl_label = "Use Lifemask's Head"

    def execute(self, context: Context) -> set[str]:
        preferences().model = ""
        return {"FINISHED"}


CLASSES = [LIFEMASK_preferences, LIFEMASK_OT_choose_model, LIFEMASK_OT_forget_model]
