"""The embedded head and another model's mean, lying on each other, with their vertices in groups."""

from dataclasses import dataclass, replace

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.mesh import triangles_in
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel
from lifemask.model.native import NativeModel
from lifemask.model.pairing.binding import Grouped, bind
from lifemask.model.pairing.groups import Group, lip_line, our_groups, skin_of, their_groups
from lifemask.model.pairing.wrap import wrap
from lifemask.model.storage import embedded_model


@dataclass(frozen=True)
class Overlay:
    ours: MorphableModel  # wrapped onto the other, with its modes and keys turned to match
    groups: IntArray  # of our vertices
    lips: FloatArray  # the line where they meet
    native: NativeModel  # less `origin`
    origin: FloatArray
    head: Grouped  # all of the other model
    whole_skin: IntArray  # its main surface, with any eyes that are part of that
    skin: Grouped  # the same without them
    twins: SurfacePoints  # our vertices on `skin`


def overlay(native: NativeModel) -> Overlay:
    ours, whole_skin = embedded_model(), skin_of(native)
    placed = wrap(ours, native, whole_skin)
    origin = placed.placement.translation * (not native.at_pivot)
    turn = (placed.placement.scale * placed.placement.rotation).astype(np.float32)
    ours = replace(ours, identity=turn @ ours.identity, expressions=turn @ ours.expressions)
    ours, native = replace(ours, mean=placed.vertices - origin), replace(native, mean=native.mean - origin)
    lips, groups = lip_line(ours), our_groups(ours)
    head = Grouped(native.mean, triangles_in(native.quads), their_groups(ours, groups, native, whole_skin))
    skin = replace(head, triangles=whole_skin[(head.groups[whole_skin] <= Group.LOWER).all(axis=1)])
    twins = bind(Grouped(ours.mean, ours.topology.triangles, groups), skin, lips)
    return Overlay(ours, groups, lips, native, origin, head, whole_skin, skin, twins)
