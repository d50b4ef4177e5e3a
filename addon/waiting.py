"""What operators share that wait for the worker: modal with a window, and blocking in a script."""

from contextlib import closing

import bpy
from bpy.types import Context, Event, Operator

from lifemask.errors import LifemaskError

from . import viewport

TIMER_SECONDS = 0.03


class Waiting(Operator):
    """The operator adds `begin()`, which returns its task, and `finish(context, task)`."""

    def execute(self, context: Context) -> set[str]:
        try:
            self._task = self.begin()
            if not self.waits():
                self._timer = context.window_manager.event_timer_add(TIMER_SECONDS, window=context.window)
                context.window_manager.modal_handler_add(self)
                return {"RUNNING_MODAL"}
            with closing(self._task):
                self._task.wait()
                self.finish(context, self._task)
        except LifemaskError as error:
            return self.fail(error)
        return {"FINISHED"}

    def waits(self) -> bool:
        """Whether Blender stands still until the job is done."""
        return not self.options.is_invoke or self.options.is_repeat or bpy.app.background

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type == "ESC" and event.value == "PRESS":
            self.cancel(context)
            self.report({"INFO"}, "Cancelled")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        try:
            finished = self._task.poll()
        except LifemaskError as error:
            self.cancel(context)
            return self.fail(error)
        # Changing the mode or the selection would pull the ground from under a transform or a stroke.
        if not finished or viewport.user_is_mid_action(context):
            viewport.show_progress(context, self._task.status)
            return {"PASS_THROUGH"}
        try:
            self.finish(context, self._task)
        except LifemaskError as error:
            return self.fail(error)
        finally:
            self.cancel(context)
        return {"FINISHED"}

    def cancel(self, context: Context) -> None:
        """Blender also calls this when the file browser is dismissed, and when a file is loaded meanwhile."""
        if hasattr(self, "_timer"):
            context.window_manager.event_timer_remove(self._timer)
            self._task.close()
            viewport.show_progress(context, None)

    def fail(self, error: LifemaskError) -> set[str]:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}
