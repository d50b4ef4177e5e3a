# mypy: disable-error-code="valid-type"
"""The "Animate from Video" and "Import Take" operators, and their panel."""

import os
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Object, Operator, Panel

from lifemask.errors import LifemaskError, OutputError
from lifemask.options import TAKE_SUFFIXES
from lifemask.tracking.containers import VIDEO_SUFFIXES

from . import models, stored, viewport, worker
from .faces import check_editable, chosen_faces, find_again
from .scene import add_head, undone_on_failure
from .waiting import Waiting

if TYPE_CHECKING:
    from lifemask.tracking.take import Take

FIT_FILE, TAKE_FILE = "head.json", "take.npz"  # in the job's folder


class _FromFile(Operator):
    filepath: StringProperty(subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE"})
    start: IntProperty(name="Start Frame", description="By default the scene's first", options={"SKIP_SAVE"})
    turn_head: BoolProperty(name="Turn Head", description="Animate the neck and head bones too", default=True)
    mirror: BoolProperty(name="Mirror", description="Exchange left and right", options={"SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.start = self._start(context)
        if self.filepath:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def _start(self, context: Context) -> int:
        return self.start if self.properties.is_property_set("start") else context.scene.frame_start

    def _path(self) -> Path:
        if not self.filepath:
            raise LifemaskError("No file was given.")
        return Path(worker.absolute(self.filepath))

    def _apply(self, context: Context, faces: list[Object], take: "Take") -> None:
        from .takes import apply_take  # imports NumPy, which enabling the add-on should not wait for

        scene = context.scene if context.scene in faces[0].users_scene else faces[0].users_scene[0]
        warnings = apply_take(scene, faces, take, self._path().stem, self._start(context), self.turn_head)
        self.report({"INFO"}, f"Animated {_named(faces)} for {take.times[-1]:.1f} s")
        for warning in (*take.warnings, *warnings):
            self.report({"WARNING"}, warning)


class LIFEMASK_OT_animate(_FromFile, Waiting):
    """Animate the selected head or character as the face in a video moves. With none selected, make a head of it"""

    bl_idname = "lifemask.animate"
    bl_label = "Animate from Video"
    bl_options = {"UNDO"}  # adjusting it afterwards would track the whole clip again, with the window frozen

    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in VIDEO_SUFFIXES), options={"HIDDEN"})
    face: IntProperty(
        name="Face", description="Which of several faces to use, from 0 (the largest)", min=0, options={"SKIP_SAVE"}
    )
    new_head: BoolProperty(
        name="New Head", description="Make a head from the video, whatever is selected", options={"SKIP_SAVE"}
    )
    save_take: BoolProperty(
        name="Save Take", description="Also write a Live Link Face .csv beside the video", options={"SKIP_SAVE"}
    )

    def begin(self) -> worker.Task:
        check_editable(faces := [] if self.new_head else chosen_faces(bpy.context))
        self._faces = [face.session_uid for face in faces]
        head = next(filter(stored.is_head, faces), None)
        model = models.path_of(stored.fit(head)) if head else "" if faces else models.preferences().model
        if faces and not Path(worker.absolute(model)).exists():
            model = ""
        return worker.Task(
            "track",
            model,
            {FIT_FILE: head[stored.FIT].encode()} if head else None,
            video=str(self._path()),
            face=self.face,
            fit_file=FIT_FILE if head else "",
            take_file=TAKE_FILE,
            head=not faces,
        )

    def finish(self, context: Context, task: worker.Task) -> None:
        from lifemask.tracking.take import Take

        take = Take.unpack(Path(task.job.folder, TAKE_FILE))
        take = take.mirrored() if self.mirror else take
        if self.save_take:
            self._save(take)
        if not self._faces:
            models.note(task.job.model, task.status)
            with undone_on_failure(context):
                self._apply(context, [head := add_head(context, task.parcel())], take)
            viewport.reveal(context, head)
        elif faces := find_again(self._faces):
            self._apply(context, faces, take)
        else:
            raise LifemaskError("Nothing was animated: the head was deleted while the video was tracked.")

    def _save(self, take: "Take") -> None:
        """Under a free name: Live Link Face keeps a take of its own beside each video."""
        paths = (self._path().with_name(f"{self._path().stem} take {number}.csv") for number in count(1))
        try:
            take.save(path := next(path for path in paths if not os.path.lexists(path)))
            self.report({"INFO"}, f"Saved {path.name}")
        except OutputError as error:
            self.report({"WARNING"}, str(error))


class LIFEMASK_OT_import_take(_FromFile):
    """Animate the selected head, or any character with ARKit's shape keys, from a Live Link Face .csv"""

    bl_idname = "lifemask.import_take"
    bl_label = "Import Take"
    bl_options = {"REGISTER", "UNDO"}

    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in TAKE_SUFFIXES), options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        return super().invoke(context, event) if chosen_faces(context) else self.execute(context)

    def execute(self, context: Context) -> set[str]:
        from lifemask.tracking.live_link import load_take

        try:
            if not (faces := chosen_faces(context)):
                raise LifemaskError("Select a head, or a mesh with ARKit's shape keys such as jawOpen, to animate.")
            check_editable(faces)
            self._apply(context, faces, load_take(self._path(), mirror=self.mirror))
        except LifemaskError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class LIFEMASK_PT_animation(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_parent_id = "LIFEMASK_PT_reconstruct"  # or the long list of keys would push it out of sight
    bl_label = "Animation"

    def draw(self, context: Context) -> None:
        faces, column = chosen_faces(context), self.layout.column(align=True)
        column.enabled = worker.current is None
        column.operator("lifemask.animate", icon="FILE_MOVIE")
        row = column.row(align=True)
        row.enabled = bool(faces)
        row.operator("lifemask.import_take", icon="IMPORT")
        self.layout.label(text=f"Animates {_named(faces)}" if faces else "Makes a new head", translate=False)


def _named(faces: list[Object]) -> str:
    return faces[0].name + f" and {len(faces) - 1} more" * (len(faces) > 1)


CLASSES = [LIFEMASK_OT_animate, LIFEMASK_OT_import_take, LIFEMASK_PT_animation]
