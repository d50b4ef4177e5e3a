"""What a .blend keeps of a fit: plain custom properties, which need no add-on. docs/formats.md describes them."""

import json
from functools import lru_cache
from typing import Any

from bpy.types import Context, Object

from lifemask.blender.brief import BRIEF_VERSION, Brief
from lifemask.errors import LifemaskError
from lifemask.options import FIT_FORMAT_VERSION

from .materials import SOCKETS, map_of

FIT, VIEW, RIG, CENTRE = "lifemask_fit", "lifemask_view", "lifemask_rig", "lifemask_centre"
BRIEF, PLACES = "lifemask_brief", ".lifemask_place"
RIG_VERSION = 1
FAMILIES = {"ARKIT": "expression", "MODEL": "model_expression"}  # where a view holds each one's weights


def write_fit(head: Object, fit: dict[str, Any], brief: dict[str, Any]) -> None:
    head[FIT], head[BRIEF] = json.dumps(fit), json.dumps(brief)


def texts(head: Object) -> tuple[str, str]:
    """They change with every refit."""
    return head[FIT], head.get(BRIEF, "")


def fit(head: Object) -> dict[str, Any]:
    return _parsed(head[FIT])


def brief(head: Object) -> Brief:
    fields = _parsed(head[BRIEF]) if BRIEF in head else None
    if not views(head) or (fields and fields["version"] > BRIEF_VERSION):
        raise LifemaskError(f"{head.name} was made by a newer Lifemask.")
    if fields:
        return Brief.read(fields)
    material = head.data.materials[0] if head.data.materials else None
    maps = {name: image.size[0] for name in SOCKETS if (image := map_of(material, name))}
    return Brief.inferred(fit(head), len(head.data.vertices), maps)


def has_stale_texture(head: Object) -> bool:
    return BRIEF in head and bool(_parsed(head[BRIEF]).get("stale_texture"))


def mark_camera(camera: Object, view: int) -> None:
    camera[VIEW] = view


def mark_rig(rig: Object) -> None:
    rig[RIG] = RIG_VERSION


def is_rig(candidate: Object | None) -> bool:
    return candidate is not None and candidate.type == "ARMATURE" and RIG in candidate


def is_head(candidate: Object | None) -> bool:
    return candidate is not None and candidate.type == "MESH" and FIT in candidate


def head_of(selected: Object | None) -> Object | None:
    """The head, whether it, its rig or one of its cameras is selected."""
    if selected is None:
        return None
    return next(filter(is_head, selected.children if is_rig(selected) else (selected, selected.parent)), None)


def chosen_head(context: Context) -> Object | None:
    """The active object's, or else that of another selected one."""
    return next(filter(None, map(head_of, (context.active_object, *context.selected_objects))), None)


def polled_head(context: Context) -> Object:
    """For what runs only once `poll` has found one."""
    head = chosen_head(context)
    assert head
    return head


def rig_of(head: Object) -> Object | None:
    """None if the user has deleted it, or the file is older than rigs."""
    armatures = (modifier.object for modifier in head.modifiers if modifier.type == "ARMATURE")
    return next(filter(is_rig, armatures), None)


def views(head: Object) -> list[dict[str, Any]]:
    """Each photo's expression and camera; none if a newer Lifemask stored them."""
    return fit(head)["views"] if fit(head)["lifemask_fit"] <= FIT_FORMAT_VERSION else []


def has_own_keys(head: Object) -> bool:
    return any(view.get(FAMILIES["MODEL"]) for view in views(head))


def model_of(head: Object) -> tuple[str, str]:
    """Its name and licence terms."""
    return str(fit(head).get("model", "")), str(fit(head).get("terms", ""))


def camera_of(head: Object, view: int) -> Object | None:
    return next((child for child in head.children if child.type == "CAMERA" and child.get(VIEW) == view), None)


def view_of(camera: Object) -> dict[str, Any]:
    return views(camera.parent)[camera[VIEW]]


_parsed = lru_cache(maxsize=8)(json.loads)  # the panel asks at every redraw
