# mypy: disable-error-code="valid-type"
"""The "Export Head" operator."""

from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event

from lifemask.errors import LifemaskError, OutputError

from . import stored
from .attach import OnHead

FORMATS = {
    ".glb": ("glTF (.glb)", "Bones, shape keys and textures, for the web, Godot and most engines"),
    ".fbx": ("FBX (.fbx)", "Bones, shape keys and textures, for Unity and Unreal"),
    ".obj": ("Wavefront (.obj)", "Quads, with the textures beside them"),
    ".ply": ("Stanford (.ply)", "Triangles with vertex colours"),
    ".blend": ("Blender (.blend)", "The head, its rig and its cameras, without the photos"),
}


class LIFEMASK_OT_export(OnHead):
    """Write the head as you have edited it: neutral, upright, at the origin, at real size and without the photos"""

    bl_idname = "lifemask.export"
    bl_label = "Export Head"

    filepath: StringProperty(subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE"})
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in FORMATS), options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})  # has the file browser warn of overwriting
    format: EnumProperty(name="Format", items=[(suffix, *words) for suffix, words in FORMATS.items()])
    shown_format: StringProperty(options={"HIDDEN", "SKIP_SAVE"})  # tells a change of the menu from one of the name

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.filepath:
            return self.execute(context)
        self.filepath = bpy.path.clean_name(stored.polled_head(context).name) + self.format
        self.shown_format = self.format
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:
        """Keeps the file browser's name and format in step."""
        before = self.filepath, self.format
        stem, dot, ending = self.filepath.rpartition(".")
        if (suffix := dot + ending.lower()) not in FORMATS:
            self.filepath += self.format * bool(bpy.path.basename(self.filepath))
        elif self.format != self.shown_format:
            self.filepath = stem + self.format
        else:
            self.format = suffix
        self.shown_format = self.format
        return (self.filepath, self.format) != before

    def execute(self, context: Context) -> set[str]:
        from lifemask.files import check_output, write_files

        from .writers import encode

        path = Path(bpy.path.abspath(self.filepath))
        try:
            check_output(path, FORMATS)
            if bpy.data.filepath and path.resolve() == Path(bpy.data.filepath).resolve():
                raise OutputError(f"Cannot write {path}: that would replace the open file with the head alone.")
            write_files(encode(context, stored.polled_head(context), path))
        except LifemaskError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, f"Exported {path.name}")
        return {"FINISHED"}


CLASSES = [LIFEMASK_OT_export]
