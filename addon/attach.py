# mypy: disable-error-code="valid-type"
"""Operators that place a head: on a body, and back on its own rig."""

from bpy.props import FloatProperty, StringProperty
from bpy.types import Bone, Context, Object, Operator
from mathutils import Matrix, Vector

from lifemask.errors import LifemaskError

from . import stored
from .rig import HEAD, mesh_to_rig, place
from .state import units_per_metre

USUAL_JOINT = Vector((0, -0.034, 0.106))  # metres from the origin to where the skull nods, for a head without a rig


class OnHead(Operator):
    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select a Lifemask head")
        return stored.chosen_head(context) is not None


class LIFEMASK_OT_attach(OnHead):
    """Put the head on the head bone of the selected Rigify, Mixamo or VRM armature, at that body's scale"""

    bl_idname = "lifemask.attach"
    bl_label = "Attach to Body"
    bl_options = {"REGISTER", "UNDO"}

    armature: StringProperty(
        name="Armature", description="Empty for the selected one, or the scene's only one", options={"SKIP_SAVE"}
    )
    bone: StringProperty(name="Bone", description="Empty to find the head bone by its name", options={"SKIP_SAVE"})
    size: FloatProperty(name="Size", description="Times what suits the body", default=1, min=0.01, soft_max=3)

    def execute(self, context: Context) -> set[str]:
        head = stored.polled_head(context)
        context.view_layer.update()
        try:
            body = self._body(context)
            bone = self._bone(body)
            frame = _head_frame(body, bone)
        except LifemaskError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        rig, scale = stored.rig_of(head), units_per_metre(context.scene)
        joint = rig.data.bones[HEAD].head_local if rig and HEAD in rig.data.bones else USUAL_JOINT * scale
        root = rig or head
        place(head, root.matrix_world)
        root.parent = body
        root.parent_type, root.parent_bone = "BONE", bone.name
        # Reckoned at rest, so the present pose carries the head along. A bone's children hang from its tail.
        tail = body.matrix_world @ bone.matrix_local @ Matrix.Translation((0, bone.length, 0))
        root.matrix_parent_inverse = tail.inverted_safe()
        root.matrix_basis = frame @ Matrix.Scale(self.size / scale, 4) @ Matrix.Translation(-joint)
        context.view_layer.update()
        return {"FINISHED"}

    def _body(self, context: Context) -> Object:
        everything = context.scene.objects
        if self.armature:
            bodies = _bodies([everything[self.armature]] if self.armature in everything else [])
        else:
            bodies = _bodies(context.selected_objects) or _bodies(everything)
        if not bodies:
            raise LifemaskError(f"The scene has no armature {self.armature or 'of a body'} to attach the head to.")
        if len(bodies) > 1:
            raise LifemaskError("There are several armatures. Select the head and the one to attach it to.")
        return bodies.pop()

    def _bone(self, body: Object) -> Bone:
        from lifemask.blender.body import head_bone

        if body.mode == "EDIT":
            body.update_from_editmode()
        if bone := body.data.bones.get(self.bone or head_bone(body.data.bones.keys()) or ""):
            return bone
        wanted = f"bone {self.bone}" if self.bone else "head bone with a Rigify, Mixamo or VRM name, such as Head"
        raise LifemaskError(f"{body.name} has no {wanted}.")


def _bodies(objects: list[Object]) -> set[Object]:
    """The armatures among them or that deform them, other than heads' own."""
    armatures = {each if each.type == "ARMATURE" else each.find_armature() for each in objects}
    return {armature for armature in armatures if armature and not stored.is_rig(armature)}


def _head_frame(body: Object, skull: Bone) -> Matrix:
    import numpy as np

    from lifemask.blender.body import head_frame

    world, bones = body.matrix_world, [bone for bone in body.data.bones if bone.use_deform] or body.data.bones
    joints = {bone.name: np.array(world @ bone.head_local) for bone in bones}
    try:
        return Matrix(head_frame(joints, np.array(world @ skull.head_local), np.array(world.to_3x3()).T).tolist())
    except LifemaskError as error:
        raise LifemaskError(f"Cannot attach the head to {body.name}: {error}.") from error


class LIFEMASK_OT_bring_rig(OnHead):
    """The head was moved without its rig, so its bones turn about the wrong points. Move the rig to it"""

    bl_idname = "lifemask.bring_rig"
    bl_label = "Bring Rig to Head"
    bl_options = {"UNDO"}

    def execute(self, context: Context) -> set[str]:
        head = stored.polled_head(context)
        context.view_layer.update()
        place(head, head.matrix_world @ mesh_to_rig(head).inverted_safe())
        return {"FINISHED"}


CLASSES = [LIFEMASK_OT_attach, LIFEMASK_OT_bring_rig]
