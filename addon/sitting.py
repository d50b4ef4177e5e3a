"""Gathers what the worker needs in order to fit a head in the scene again."""

from array import array
from dataclasses import asdict, dataclass, replace

import bpy
from bpy.types import Object

from lifemask.blender.brief import Brief
from lifemask.errors import LifemaskError

from . import models, stored, worker
from .cameras import photo_of
from .expression import MIXES, expression_keys
from .images import without_metadata


@dataclass(frozen=True)
class Sitting:
    """It holds names and texts, since an undo while the worker is busy replaces every object."""

    name: str
    state: tuple[str, str, int]
    brief: Brief  # as it is to be, for `views` alone
    views: list[int]  # those that stay

    @classmethod
    def of(cls, head: Object, brief: Brief, without: int | None = None) -> "Sitting":
        """A photo whose camera the user has deleted is left out."""
        if head.library or head.data.library:
            raise LifemaskError(f"{head.name} is linked from another file. Refit it there.")
        views = [view for view in range(len(brief.photos)) if photo_of(stored.camera_of(head, view))]
        if not views:
            raise LifemaskError(
                f"{head.name} cannot be fitted again, since it has no camera with a photo in this file."
            )
        if views == [without]:
            raise LifemaskError("A head needs a photo. Add another before you remove this one.")
        views = [view for view in views if view != without]
        return cls(head.name, _state(head), replace(brief, photos=[brief.photos[view] for view in views]), views)

    def head(self) -> Object:
        head = bpy.data.objects.get((self.name, None))
        if not stored.is_head(head) or _state(head) != self.state:
            raise LifemaskError(f"{self.name} was renamed, deleted or changed meanwhile, so the refit was dropped.")
        return head

    def task(self, work: str, model: str | None, **arguments: object) -> worker.Task:
        head = self.head()
        mesh, fit = head.data, stored.fit(head)
        photos = (photo_of(stored.camera_of(head, view)) for view in self.views)
        files = {f"photo{index}": without_metadata(photo) for index, photo in enumerate(photos)}
        files["basis"] = _vectors(mesh.shape_keys.reference_key.points if mesh.shape_keys else mesh.vertices, "co")
        files["places"] = _vectors(places.data, "vector") if (places := mesh.attributes.get(stored.PLACES)) else b""
        mixes = any(key.name in MIXES for key in expression_keys(head))
        arguments |= {"fit": fit, "brief": asdict(self.brief), "views": self.views, "mixes": mixes}
        return worker.Task(work, models.path_of(fit) if model is None else model, files, **arguments)


def _state(head: Object) -> tuple[str, str, int]:
    head.update_from_editmode()
    return *stored.texts(head), len(head.data.vertices)


def _vectors(elements: bpy.types.bpy_prop_collection, field: str) -> bytes:
    elements.foreach_get(field, values := array("f", [0]) * 3 * len(elements))
    return values.tobytes()
