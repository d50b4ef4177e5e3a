# mypy: disable-error-code="valid-type"
"""Operators that fit a head again: with other photos, another likeness, or the pins that it has by now."""

from dataclasses import replace

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Object

from lifemask.blender.brief import Brief
from lifemask.errors import LifemaskError

from . import stored, worker
from .attach import OnHead
from .cameras import update_cameras
from .reconstruct import PER_CALL, ChoosingPhotos
from .sitting import Sitting
from .waiting import Waiting


def apply_refit(context: Context, sitting: Sitting, task: worker.Task) -> list[str]:
    """Returns warnings."""
    from lifemask.blender.parcel import Change  # these import NumPy, which enabling the add-on should not wait for

    from .repaint import repaint
    from .reshape import reshape

    if context.mode != "OBJECT":  # and it stays so: an undo step of another mode would hold the mesh without its fit
        bpy.ops.object.mode_set(mode="OBJECT")
    head, change = sitting.head(), Change.read(task.job.result)
    reshape(context, head, change)
    update_cameras(context.scene, head, sitting.views, change.shots, change.pictures[len(change.maps) :])
    stored.write_fit(head, change.fit, change.brief)
    warnings = repaint(head, dict(zip(change.maps, change.pictures, strict=False))) if change.maps else []
    return change.warnings + warnings


def checked_view(head: Object, view: int) -> int:
    if view >= len(stored.views(head)):
        raise LifemaskError(f"This head has no photo {view} any more, or never had one.")
    return view


class Refitting(Waiting, OnHead):
    """The operator adds `briefed(head, brief)`, and says whether it bakes."""

    bl_options = {"UNDO"}

    model: StringProperty(description="The head's model, where it is not the preferences'", options=PER_CALL)

    def begin(self) -> worker.Task:
        head = self.head(bpy.context)
        self._sitting = Sitting.of(head, self.briefed(head, stored.brief(head)), self.removed(head))
        return self._sitting.task("refit", self.given_model(), **{"added": [], "bake": True} | self.arguments())

    def head(self, context: Context) -> Object:
        return stored.polled_head(context)

    def given_model(self) -> str | None:
        return self.model if self.properties.is_property_set("model") else None

    def briefed(self, head: Object, brief: Brief) -> Brief:
        return brief

    def removed(self, head: Object) -> int | None:
        return None

    def arguments(self) -> dict[str, object]:
        return {}

    def finish(self, context: Context, task: worker.Task) -> None:
        for warning in apply_refit(context, self._sitting, task):
            self.report({"WARNING"}, warning)


class LIFEMASK_OT_refit(Refitting):
    """Fit the head to its photos and pins again, and bake the texture anew. What you sculpted or painted stays"""

    bl_idname = "lifemask.refit"
    bl_label = "Refit"

    likeness: FloatProperty(name="Likeness", default=1, min=0, max=1, subtype="FACTOR", options=PER_CALL)
    bake: BoolProperty(name="Bake", default=True, options=PER_CALL)

    def briefed(self, head: Object, brief: Brief) -> Brief:
        return replace(brief, likeness=self.likeness) if self.properties.is_property_set("likeness") else brief

    def arguments(self) -> dict[str, object]:
        return {"bake": self.bake}


class LIFEMASK_OT_add_photos(ChoosingPhotos, Refitting):
    """Fit the head to further photos of the same person. One in which no face is found waits for your pins"""

    bl_idname = "lifemask.add_photos"
    bl_label = "Add Photos"

    def arguments(self) -> dict[str, object]:
        if not (photos := self.photos()):
            raise LifemaskError("No photo was given.")
        return {"added": photos, "face": self.face}


class OnPhoto:
    view: IntProperty(name="Photo", description="Which of the head's photos, from 0", min=0, options=PER_CALL)


class LIFEMASK_OT_remove_photo(OnPhoto, Refitting):
    """Fit the head without this photo, and delete its camera and its pins"""

    bl_idname = "lifemask.remove_photo"
    bl_label = "Remove Photo"

    def removed(self, head: Object) -> int:
        return checked_view(head, self.view)


class LIFEMASK_OT_pins_alone(OnPhoto, Refitting):
    """Place this photo by pins alone, if its face was misread. Turned off, the face is read where the head lies"""

    bl_idname = "lifemask.pins_alone"
    bl_label = "Pins Alone"

    on: BoolProperty(name="On", default=True, options=PER_CALL)

    def briefed(self, head: Object, brief: Brief) -> Brief:
        return brief.with_photo(checked_view(head, self.view), pins_alone=self.on, box=None)

    def arguments(self) -> dict[str, object]:
        return {"bake": False}


CLASSES = [LIFEMASK_OT_refit, LIFEMASK_OT_add_photos, LIFEMASK_OT_remove_photo, LIFEMASK_OT_pins_alone]
