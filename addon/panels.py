"""The sidebar's Lifemask tab."""

from bpy.types import Context, Object, Panel, UILayout

from lifemask.avatar.rig.mixes import VISEMES, VRM_PRESETS
from lifemask.errors import LifemaskError

from . import models, stored, worker
from .expression import MIXES, OnKeys
from .menus import draw_reconstruct
from .pin_view import is_pinning
from .rig import is_off_rig

KEY_GROUPS = {
    "Brows": "brow",
    "Eyes": "eye",
    "Cheeks and Nose": ("cheek", "nose"),
    "Jaw": "jaw",
    "Mouth": ("mouth", "tongue"),
    "Model's Own": "exp_",
    "Identity": "id_",
    "Mix Keys": tuple(MIXES),
}
MIX_GROUPS = {"Presets": (VRM_PRESETS, 3), "Visemes": (VISEMES, 5)}  # and the number of buttons in a row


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


class _OnHead(_Sidebar):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return stored.chosen_head(context) is not None


class LIFEMASK_PT_head(_OnHead, Panel):
    bl_label = "Head"

    def draw(self, context: Context) -> None:
        head = stored.polled_head(context)
        if is_off_rig(head):
            self.layout.operator("lifemask.bring_rig", icon="ERROR")
        if rig := stored.rig_of(head):
            self.layout.prop(rig, "show_in_front", text="Show Bones")
        column = self.layout.column(align=True)
        column.operator("lifemask.attach", icon="ARMATURE_DATA")
        column.operator("lifemask.export", icon="EXPORT")


class LIFEMASK_PT_correct(_OnHead, Panel):
    bl_label = "Correct"

    def draw(self, context: Context) -> None:
        head, layout = stored.polled_head(context), self.layout
        try:
            photos = stored.brief(head).photos
        except LifemaskError as error:
            layout.label(text=str(error), icon="ERROR", translate=False)
            return
        layout.enabled, column = worker.current is None, layout.column(align=True)
        camera = context.space_data.camera if is_pinning(context) else None
        for view, photo in enumerate(photos):
            if not (its_camera := stored.camera_of(head, view)):
                continue
            row, text = column.row(align=True), f"Photo {view + 1}" + f" ({len(photo.pins)})" * bool(photo.pins)
            row.operator("lifemask.start_pinning", text=text, icon="PINNED", depress=camera == its_camera).view = view
            alone = row.operator("lifemask.pins_alone", text="", icon="VIEW_PAN", depress=photo.pins_alone)
            alone.view, alone.on = view, not photo.pins_alone
            clear = row.row(align=True)
            clear.enabled = bool(photo.pins)
            clear.operator("lifemask.unpin", text="", icon="UNPINNED").view = view
            row.operator("lifemask.remove_photo", text="", icon="X").view = view
        column.operator("lifemask.add_photos", icon="ADD")
        layout.prop(context.window_manager, "lifemask_likeness")
        if is_pinning(context):
            layout.operator("lifemask.stop_pinning", icon="CHECKMARK")
        else:
            layout.operator("lifemask.refit", icon="FILE_REFRESH")
            if stored.has_stale_texture(head):
                layout.label(text="Refit to update the texture", icon="INFO")


class LIFEMASK_PT_expression(_Sidebar, Panel):
    bl_label = "Expression"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return OnKeys.poll(context)

    def draw(self, context: Context) -> None:
        head = stored.polled_head(context)
        if (model := stored.model_of(head))[1] and model[0] != models.preferences().model_name:
            models.draw_name(self.layout, *model)
        _draw_photos(self.layout.column(align=True), head)
        _draw_tools(self.layout.column(align=True))
        for title, (mixes, columns) in MIX_GROUPS.items():
            if body := _section(self.layout, title):
                grid = body.grid_flow(row_major=True, columns=columns, even_columns=True, align=True)
                for name in mixes:
                    grid.operator("lifemask.apply_mix", text=name.removeprefix("viseme_"), translate=False).mix = name
        for title, prefixes in KEY_GROUPS.items():
            keys = [key for key in head.data.shape_keys.key_blocks if key.name.startswith(prefixes)]
            if keys and (body := _section(self.layout, title)):
                column = body.column(align=True)
                for key in keys:
                    column.prop(key, "value", text=key.name, slider=True, translate=False)


def _section(layout: UILayout, title: str) -> UILayout | None:
    """Its body, while it is open."""
    header, body = layout.panel(f"LIFEMASK_{title}", default_closed=title != "Jaw")
    header.label(text=title)
    return body


def _draw_tools(layout: UILayout) -> None:
    row = layout.row(align=True)
    row.operator("lifemask.reset_expression", icon="LOOP_BACK")
    row.operator("lifemask.keyframe_expression", icon="KEY_HLT")
    row = layout.row(align=True)
    for mode, text in (("LEFT", "L to R"), ("FLIP", "Flip"), ("RIGHT", "R to L")):
        row.operator("lifemask.mirror_expression", text=text).mode = mode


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


CLASSES = [LIFEMASK_PT_reconstruct, LIFEMASK_PT_head, LIFEMASK_PT_correct, LIFEMASK_PT_expression]
