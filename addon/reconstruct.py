# mypy: disable-error-code="valid-type"
"""The "Reconstruct from Image" operator."""

from pathlib import Path

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event, OperatorFileListElement

from lifemask.options import DEFAULT_METHOD, METHODS, PHOTO_SUFFIXES, TEXTURE_SIZES, TEXTURES, Finish

from . import models, viewport, worker
from .scene import add_head
from .waiting import Waiting

PER_CALL = {"HIDDEN", "SKIP_SAVE"}


class ChoosingPhotos:
    """For an operator that takes photos from a script, a drop or the file browser."""

    filepath: StringProperty(name="Photo", subtype="FILE_PATH", options=PER_CALL)
    directory: StringProperty(subtype="DIR_PATH", options={"HIDDEN"})
    files: CollectionProperty(type=OperatorFileListElement, options=PER_CALL)
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in PHOTO_SUFFIXES), options={"HIDDEN"})
    face: IntProperty(
        name="Face", description="Which of several faces to use, from 0 (the largest)", min=0, options={"SKIP_SAVE"}
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.photos():
            return self.execute(context)  # type: ignore[attr-defined]
        worker.start()
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def photos(self) -> list[str]:
        folder = self.directory or str(Path(bpy.path.abspath(self.filepath)).parent)
        chosen = [str(Path(bpy.path.abspath(folder), file.name)) for file in self.files if file.name]
        return [worker.absolute(path) for path in chosen or [self.filepath] * bool(self.filepath)]


class LIFEMASK_OT_reconstruct(ChoosingPhotos, Waiting):
    """Make a textured, rigged head with 52 expression shape keys from one or more photos of a person"""

    bl_idname = "lifemask.reconstruct"
    bl_label = "Reconstruct from Image"
    bl_options = {"REGISTER", "UNDO"}

    method: EnumProperty(
        name="Method", items=[(name, name.title(), text) for name, text in METHODS.items()], default=DEFAULT_METHOD
    )
    by_hand: BoolProperty(
        name="Place by Hand",
        description="Keep a photo in which no face is found, to pin the head on it",
        options={"SKIP_SAVE"},
    )
    model: StringProperty(description="A model in place of the preferences'; empty for our head", options=PER_CALL)
    texture: EnumProperty(
        name="Texture", items=[(name, name.title(), text) for name, text in TEXTURES.items()], options={"SKIP_SAVE"}
    )
    texture_size: IntProperty(
        name="Texture Size", subtype="PIXEL", default=Finish.texture_size, min=TEXTURE_SIZES[0], max=TEXTURE_SIZES[-1]
    )
    identity_keys: IntProperty(
        name="Identity Keys", description="Make shape keys of so many leading identity modes", min=0, soft_max=40
    )
    light: BoolProperty(name="Light Mesh", description="Make a head of fewer polygons, for games and crowds")
    mixes: BoolProperty(name="Mix Keys", description="Also make shape keys of the 15 visemes and VRM's presets")

    def begin(self) -> worker.Task:
        model = self.model if self.properties.is_property_set("model") else models.preferences().model
        options = {name: getattr(self, name) for name in ("method", "face", "by_hand", *vars(Finish()))}
        return worker.Task("reconstruct", model, photos=self.photos(), **options)

    def finish(self, context: Context, task: worker.Task) -> None:
        if not self.properties.is_property_set("model"):
            models.preferences().describe(task.status)
        models.note(task.job.model, task.status)
        parcel = task.parcel()
        head = add_head(context, parcel)
        if not self.options.is_repeat:
            viewport.reveal(context, head)
        for warning in parcel.warnings:
            self.report({"WARNING"}, warning)


CLASSES = [LIFEMASK_OT_reconstruct]
