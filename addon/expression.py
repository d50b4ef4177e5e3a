# mypy: disable-error-code="valid-type"
"""Operators that set, mirror and keyframe a head's expression keys."""

from bpy.props import BoolProperty, EnumProperty, FloatProperty
from bpy.types import Context, Event, Object, Operator, ShapeKey

from lifemask.avatar.rig.mixes import VISEMES, VRM_PRESETS

from . import stored
from .rig import rest_face

MIXES = VISEMES | VRM_PRESETS
MIRRORS = [
    ("FLIP", "Flip", "Swap the subject's left and right"),
    ("LEFT", "Left to Right", "Copy the subject's left side to the right"),
    ("RIGHT", "Right to Left", "Copy the subject's right side to the left"),
]
SIDES = {"Left": "Right", "_L": "_R"}  # as ARKit and ICT-FaceKit name them
SIDEWAYS = ("jaw", "mouth", "look")  # with these, Left and Right are directions and not sides of the face


def expression_keys(head: Object) -> list[ShapeKey]:
    """Not the identity keys, nor those that the user added."""
    names = {name for view in stored.views(head)[:1] for key in stored.FAMILIES.values() for name in view.get(key, ())}
    keys = head.data.shape_keys.key_blocks if head.data.shape_keys else ()
    if sum(key.name in MIXES for key in keys) > len(MIXES) / 2:  # made with Mix Keys; a lone "blink" is the user's
        names |= MIXES.keys()
    return [key for key in keys if key.name in names]


def set_expression(head: Object, weights: dict[str, float]) -> None:
    """The other expression keys go to 0 and the face's bones to rest, so that no motion is applied twice."""
    rest_face(head)
    for key in expression_keys(head):
        key.value = weights.get(key.name, 0)


class OnKeys(Operator):
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        head = stored.chosen_head(context)
        return head is not None and head.data.shape_keys is not None


class LIFEMASK_OT_reset_expression(OnKeys):
    """Set the expression keys to 0 and rest the jaw and eye bones. Keys that you added stay as they are"""

    bl_idname = "lifemask.reset_expression"
    bl_label = "Neutral"

    def execute(self, context: Context) -> set[str]:
        set_expression(stored.polled_head(context), {})
        return {"FINISHED"}


class LIFEMASK_OT_apply_mix(OnKeys):
    """Set the ARKit keys to this viseme or preset. With Shift, add it to the present expression"""

    bl_idname = "lifemask.apply_mix"
    bl_label = "Apply Mix"
    bl_options = {"REGISTER", "UNDO"}

    mix: EnumProperty(name="Mix", items=[(name, name, "") for name in MIXES])
    strength: FloatProperty(name="Strength", default=1, min=0, max=1, subtype="FACTOR", options={"SKIP_SAVE"})
    add: BoolProperty(name="Add", description="Keep the present expression under it", options={"SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.add |= event.shift
        return self.execute(context)

    def execute(self, context: Context) -> set[str]:
        head, mix = stored.polled_head(context), MIXES[self.mix]
        if not self.add:
            set_expression(head, {})
        for key in expression_keys(head):
            key.value += self.strength * mix.get(key.name, 0)
        return {"FINISHED"}


class LIFEMASK_OT_mirror_expression(OnKeys):
    bl_idname = "lifemask.mirror_expression"
    bl_label = "Mirror"

    mode: EnumProperty(name="Mode", items=MIRRORS, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Context, properties: "LIFEMASK_OT_mirror_expression") -> str:
        return next(text for mode, _, text in MIRRORS if mode == properties.mode)

    def execute(self, context: Context) -> set[str]:
        keys = {key.name: key for key in expression_keys(stored.polled_head(context))}
        for name, left in keys.items():
            twins = (keys.get(name.removesuffix(side) + twin) for side, twin in SIDES.items() if name.endswith(side))
            if not (right := next(twins, None)):
                continue
            if self.mode == "FLIP":
                left.value, right.value = right.value, left.value
            elif name.removeprefix("exp_").removesuffix("Left") in SIDEWAYS:
                left.value = right.value = 0
            else:
                left.value = right.value = (left if self.mode == "LEFT" else right).value
        return {"FINISHED"}


class LIFEMASK_OT_keyframe_expression(OnKeys):
    """Insert a keyframe for every expression key at the current frame"""

    bl_idname = "lifemask.keyframe_expression"
    bl_label = "Keyframe"

    def execute(self, context: Context) -> set[str]:
        for key in expression_keys(stored.polled_head(context)):
            key.keyframe_insert("value", group="Expression")
        for area in context.screen.areas if context.screen else ():
            area.tag_redraw()
        return {"FINISHED"}


CLASSES = [
    LIFEMASK_OT_reset_expression,
    LIFEMASK_OT_apply_mix,
    LIFEMASK_OT_mirror_expression,
    LIFEMASK_OT_keyframe_expression,
]
