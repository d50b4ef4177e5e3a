"""The ways in outside the sidebar: the Add and Export menus, and dropping photos on the viewport."""

from bpy.types import Context, FileHandler, Menu, UILayout

from lifemask.options import PHOTO_SUFFIXES


def draw_reconstruct(layout: UILayout) -> None:
    layout.operator_context = "INVOKE_DEFAULT"  # the Add menu would run it without asking for a photo
    layout.operator("lifemask.reconstruct", icon="USER")


def draw_add_menu(menu: Menu, context: Context) -> None:
    menu.layout.separator()
    draw_reconstruct(menu.layout.column())


def draw_export_menu(menu: Menu, context: Context) -> None:
    menu.layout.operator("lifemask.export", text="Lifemask Head (.glb/.fbx/.obj/.ply/.blend)")


class LIFEMASK_FH_photo(FileHandler):
    bl_label = "Reconstruct from Image"
    bl_import_operator = "lifemask.reconstruct"
    bl_file_extensions = ";".join(PHOTO_SUFFIXES)

    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        return context.area is not None and context.area.type == "VIEW_3D"


CLASSES = [LIFEMASK_FH_photo]
