"""The sidebar's Lifemask tab."""

from bpy.types import Context, Object, Panel, UILayout

from . import models, stored, worker
from .menus import draw_reconstruct

KEY_GROUPS = {
    "Brows": "brow",
    "Eyes": "eye",
    "Cheeks and Nose": ("cheek", "nose"),
    "Jaw": "jaw",
    "Mouth": ("mouth", "tongue"),
    "Model's Own": "exp_",
    "Identity": "id_",
}


class _Sidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Lifemask"


class LIFEMASK_PT_reconstruct(_Sidebar, Panel):
    bl_label = "Lifemask"

    def draw(self, context: Context) -> None:
        row = self.layout.row()
        row.scale_y = 1.5
        if task := worker.current:
            row.progress(factor=task.status.share, text=task.status.step)
            self.layout.label(text="Esc cancels")
        else:
            draw_reconstruct(row)
            self.layout.label(text="Or drop photos on the viewport")
        models.draw_model(self.layout)


class LIFEMASK_PT_expression(_Sidebar, Panel):
    bl_label = "Expression"

    @classmethod
    def poll(cls, context: Context) -> bool:
        head = stored.head_of(context.active_object)
        return head is not None and head.data.shape_keys is not None

    def draw(self, context: Context) -> None:
        head = stored.head_of(context.active_object)
        assert head
        if (model := stored.model_of(head))[1] and model[0] != models.preferences().model_name:
            models.draw_name(self.layout, *model)
        _draw_photos(self.layout.column(align=True), head)
        self.layout.operator("lifemask.reset_expression", icon="LOOP_BACK")
        for title, prefixes in KEY_GROUPS.items():
            keys = [key for key in head.data.shape_keys.key_blocks if key.name.startswith(prefixes)]
            if not keys:
                continue
            header, body = self.layout.panel(f"LIFEMASK_{title}", default_closed=title != "Jaw")
            header.label(text=title)
            if body:
                column = body.column(align=True)
                for key in keys:
                    column.prop(key, "value", text=key.name, slider=True, translate=False)


def _draw_photos(layout: UILayout, head: Object) -> None:
    count = len(stored.views(head))
    if not count:
        layout.label(text="Made by a newer Lifemask", icon="ERROR")
    for view in range(count):
        row = layout.row(align=True)
        text = "Apply Photo's Expression" if count == 1 else f"Expression of Photo {view + 1}"
        row.operator("lifemask.apply_expression", text=text).view = view
        if stored.has_own_keys(head):
            own = row.operator("lifemask.apply_expression", text="", icon="SHAPEKEY_DATA")
            own.view, own.family = view, "MODEL"
        if stored.camera_of(head, view):
            row.operator("lifemask.view_photo", text="", icon="VIEW_CAMERA").view = view


CLASSES = [LIFEMASK_PT_reconstruct, LIFEMASK_PT_expression]
