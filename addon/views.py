# mypy: disable-error-code="valid-type"
"""Operators on a finished head: its photos' expressions and cameras."""

from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, Object

from . import stored
from .cameras import look_through
from .expression import OnKeys, set_expression

FAMILIES = [("ARKIT", "ARKit", "The 52 ARKit keys"), ("MODEL", "Model's Own", "The loaded model's expression keys")]


class _OnView(OnKeys):
    view: IntProperty(name="Photo", description="Which of the head's photos, from 0", min=0, options={"SKIP_SAVE"})

    def execute(self, context: Context) -> set[str]:
        head = stored.polled_head(context)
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
        if self.family == "MODEL" and not stored.has_own_keys(stored.polled_head(context)):
            self.report({"ERROR"}, "This head's model has no expression keys of its own.")
            return {"CANCELLED"}
        return super().execute(context)

    def act(self, context: Context, head: Object) -> bool:
        set_expression(head, stored.views(head)[self.view][stored.FAMILIES[self.family]])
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


CLASSES = [LIFEMASK_OT_apply_expression, LIFEMASK_OT_view_photo]
