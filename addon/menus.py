"""The ways in outside the sidebar: the Add, Import and Export menus, and dropping files on the viewport."""

from bpy.types import Context, FileHandler, Menu, UILayout

from lifemask.options import PHOTO_SUFFIXES, TAKE_SUFFIXES
from lifemask.tracking.containers import VIDEO_SUFFIXES


def draw_reconstruct(layout: UILayout) -> None:
    layout.operator_context = "INVOKE_DEFAULT"  # the Add menu would run it without asking for a photo
    layout.operator("lifemask.reconstruct", icon="USER")


def draw_add_menu(menu: Menu, context: Context) -> None:
    menu.layout.separator()
    draw_reconstruct(menu.layout.column())


def draw_import_menu(menu: Menu, context: Context) -> None:
    menu.layout.operator("lifemask.import_take", text="Live Link Face Take (.csv)")


def draw_export_menu(menu: Menu, context: Context) -> None:
    menu.layout.operator("lifemask.export", text="Lifemask Head (.glb/.fbx/.obj/.ply/.blend)")


class _OnViewport:
    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        return context.area is not None and context.area.type == "VIEW_3D"


class LIFEMASK_FH_photo(_OnViewport, FileHandler):
    bl_label = "Reconstruct from Image"
    bl_import_operator = "lifemask.reconstruct"
    bl_file_extensions = ";".join(PHOTO_SUFFIXES)


class LIFEMASK_FH_video(_OnViewport, FileHandler):
    bl_label = "Animate from Video"
    bl_import_operator = "lifemask.animate"
    bl_file_extensions = ";".join(VIDEO_SUFFIXES)


class LIFEMASK_FH_take(_OnViewport, FileHandler):
    bl_label = "Import Live Link Face Take"
    bl_import_operator = "lifemask.import_take"
    bl_file_extensions = ";".join(TAKE_SUFFIXES)


CLASSES = [LIFEMASK_FH_photo, LIFEMASK_FH_video, LIFEMASK_FH_take]
