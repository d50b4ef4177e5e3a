"""Writes curves into new actions, with or without slots, and keeps the actions that were there."""

from collections.abc import Iterator
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import ID, Action, AnimData, FCurve

from lifemask.arrays import FloatArray

HAS_SLOTS = bpy.app.version >= (4, 4)
LINEAR = bpy.types.Keyframe.bl_rna.properties["interpolation"].enum_items["LINEAR"].value


@dataclass(frozen=True)
class Curve:
    path: str
    index: int
    group: str
    values: FloatArray  # (F,)


@dataclass(frozen=True)
class Part:
    """What one armature or one mesh's shape keys play."""

    owner: ID
    label: str
    curves: list[Curve]
    rested: tuple[str, ...] = ()  # further paths, or their beginnings, whose curves would fight with these

    def replaces(self, curve: FCurve) -> bool:
        return curve.data_path.startswith((*self.rested, *(own.path for own in self.curves)))


def play(name: str, frames: FloatArray, parts: list[Part]) -> None:
    """Whatever else an owner's action moves, such as a body's walk, goes on in a copy of it."""
    parts = [part for part in parts if part.curves or any(map(part.replaces, _playing(part.owner)))]
    before = set(bpy.data.actions)
    try:
        written = list(_write(name, frames, parts))
    except BaseException:
        bpy.data.batch_remove(set(bpy.data.actions) - before)
        raise
    for part, (action, slot) in zip(parts, written, strict=True):
        animation = part.owner.animation_data_create()
        animation.use_tweak_mode = False
        if animation.action:
            _stash(animation, animation.action.name)
        animation.action = action
        if HAS_SLOTS:
            animation.action_slot = slot
        else:  # the glTF exporter makes one animation of the tracks that share a name
            _stash(animation, written[0][0].name)


def _write(name: str, frames: FloatArray, parts: list[Part]) -> Iterator[tuple[Action, object]]:
    shared = None
    for part in parts:
        action, slot = _copy_of_the_rest(part)
        if action is None:
            action = shared if shared and HAS_SLOTS else bpy.data.actions.new(name)
            slot = action.slots.new(part.owner.id_type, part.label) if HAS_SLOTS else None
        if action != shared:
            action.name = f"{name} {part.label}" if shared else name
        shared, channels = shared or action, _channels(action, slot)
        for curve in part.curves:
            fcurve = channels.fcurves.new(curve.path, index=curve.index)
            fcurve.group = channels.groups.get(curve.group) or channels.groups.new(curve.group)
            _fill(fcurve, frames, curve.values)
        yield action, slot


def _copy_of_the_rest(part: Part) -> tuple[Action | None, object]:
    """The owner's action without what the part replaces, if that leaves anything; and its slot."""
    if all(map(part.replaces, _playing(part.owner))):
        return None, None
    animation = part.owner.animation_data
    action, slot = animation.action.copy(), None
    action.use_frame_range = False
    if HAS_SLOTS:
        for other in [other for other in action.slots if other.handle != animation.action_slot_handle]:
            action.slots.remove(other)
        slot = action.slots[0]
    fcurves = _channels(action, slot).fcurves
    for fcurve in list(filter(part.replaces, fcurves)):
        fcurves.remove(fcurve)
    return action, slot


def _playing(owner: ID) -> list[FCurve]:
    animation = owner.animation_data
    if not animation or not animation.action or (HAS_SLOTS and not animation.action_slot):
        return []
    return list(_channels(animation.action, animation.action_slot if HAS_SLOTS else None).fcurves)


def _channels(action: Action, slot: object) -> "Action | bpy.types.ActionChannelbag":
    """What holds the slot's `fcurves` and `groups`."""
    if not HAS_SLOTS:
        return action
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    return strip.channelbag(slot, ensure=True)


def _fill(fcurve: FCurve, frames: FloatArray, values: FloatArray) -> None:
    """Leaves out the keys within a level stretch."""
    kept, changes = np.ones(len(values), bool), np.diff(values) != 0
    kept[1:-1] = changes[:-1] | changes[1:]
    keys, points = np.column_stack([frames, values])[kept].astype("f"), fcurve.keyframe_points
    points.add(len(keys))
    points.foreach_set("co", keys.ravel())
    points.foreach_set("interpolation", np.full(len(keys), LINEAR, "i"))
    fcurve.update()


def _stash(animation: AnimData, name: str) -> None:
    """Keeps the present action on a muted track, as the Action Editor's Stash does."""
    action = animation.action
    if not any(strip.action == action for track in animation.nla_tracks for strip in track.strips):
        track = animation.nla_tracks.new()
        strip = track.strips.new(action.name, int(action.frame_range[0]), action)
        if HAS_SLOTS:
            strip.action_slot = animation.action_slot
        track.name, track.mute = name, True
