# mypy: disable-error-code="valid-type"
"""Operators on a finished head: its photos' expressions and cameras."""

from typing import Any

from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, Object, Operator

from . import stored
from .cameras import look_through

FAMILIES = [("ARKIT", "ARKit", "The 52 ARKit keys"), ("MODEL", "Model's Own", "The loaded model's expression keys")]


class _OnHead:
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        head = stored.head_of(context.active_object)
        return head is not None and head.data.shape_keys is not None


class _OnView(_OnHead, Operator):
    view: IntProperty(name="Photo", description="Which of the head's photos, from 0", min=0, options={"SKIP_SAVE"})

    def execute(self, context: Context) -> set[str]:
        head = stored.head_of(context.active_object)
        if self.view < len(stored.views(head)) and self.act(context, head):
            return {"FINISHED"}
        self.report({"ERROR"}, f"This head has no photo {self.view} any more, or never had one.")
        return {"CANCELLED"}


class LIFEMASK_OT_apply_expression(_OnView):
    """Set one family of shape keys to the expression that the photo shows, and the other to 0"""

    bl_idname = "lifemask.apply_expression"
    bl_label = "Apply Photo's Expression"

    family: EnumProperty(name="Keys", items=FAMILIES, options={"SKIP_SAVE"})

    def execute(self, context: Context) -> set[str]:
        if self.family == "MODEL" and not stored.has_own_keys(stored.head_of(context.active_object)):
            self.report({"ERROR"}, "This head's model has no expression keys of its own.")
            return {"CANCELLED"}
        return super().execute(context)

    def act(self, context: Context, head: Object) -> bool:
        view = stored.views(head)[self.view]
        _set_keys(head, _at_rest(view) | view[stored.FAMILIES[self.family]])
        return True


class LIFEMASK_OT_view_photo(_OnView):
    """Look through the photo's camera. It becomes the scene's camera, and the render takes the photo's size"""

    bl_idname = "lifemask.view_photo"
    bl_label = "View from Photo"

    def act(self, context: Context, head: Object) -> bool:
        camera = stored.camera_of(head, self.view)
        if camera:
            look_through(context.scene, camera)
            if context.space_data and context.space_data.type == "VIEW_3D":
                context.space_data.region_3d.view_perspective = "CAMERA"
        return camera is not None


class LIFEMASK_OT_reset_expression(_OnHead, Operator):
    """Set the expression shape keys to 0, and leave any that you added as they are"""

    bl_idname = "lifemask.reset_expression"
    bl_label = "Neutral"

    def execute(self, context: Context) -> set[str]:
        head = stored.head_of(context.active_object)
        for view in stored.views(head)[:1]:
            _set_keys(head, _at_rest(view))
        return {"FINISHED"}


def _at_rest(view: dict[str, Any]) -> dict[str, float]:
    return {name: 0.0 for family in stored.FAMILIES.values() for name in view.get(family, ())}


def _set_keys(head: Object, weights: dict[str, float]) -> None:
    for key in head.data.shape_keys.key_blocks:
        if key.name in weights:
            key.value = weights[key.name]


CLASSES = [LIFEMASK_OT_apply_expression, LIFEMASK_OT_view_photo, LIFEMASK_OT_reset_expression]
