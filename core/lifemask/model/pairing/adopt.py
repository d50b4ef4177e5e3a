"""Another maker's model -> one that works with everything."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.avatar.rig.eyeballs import turn_eyeballs
from lifemask.avatar.shape_keys import close_blinks
from lifemask.geometry.mesh import edges, triangles_in
from lifemask.geometry.nearest import Surface
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel, OwnParameters, StandIn, Topology, blend
from lifemask.model.native import PARTS, NativeModel
from lifemask.model.pairing.binding import Grouped, apart, bind, with_pieces_aligned
from lifemask.model.pairing.groups import PART_OF_GROUP, Group
from lifemask.model.pairing.lids import find_lids, retract_eyes
from lifemask.model.pairing.overlay import overlay
from lifemask.model.pairing.rest import rest_expression
from lifemask.model.pairing.stand_in import build_stand_in
from lifemask.model.pairing.transfer import transfer_keys
from lifemask.model.pairing.unwrap import transfer_uvs, with_the_mouth_painted
from lifemask.perception.landmark_sets import PUPILS, among_features

LEAST_GAZE = 0.001  # metres


def adopt(native: NativeModel, progress: Callable[[float, str], None] = lambda share, step: None) -> MorphableModel:
    """Its vertices keep their order, size and axes. The origin moves to the neck's pivot."""
    progress(0, "Registering the model")
    laid = overlay(native)
    if (rest := rest_expression(laid)).any():
        progress(0.3, "Registering the model with its lips shut")
        laid = overlay(replace(native, mean=native.mean + blend(native.expressions, rest)))
    ours, native, groups, head, skin, lips = laid.ours, laid.native, laid.groups, laid.head, laid.skin, laid.lips

    progress(0.6, "Pairing the model's vertices")
    stand_in = build_stand_in(ours, native, skin, laid.twins)
    originals, _, split_quads = ours.topology.unwelded
    split = Grouped(stand_in.mean[originals], triangles_in(split_quads), groups[originals])
    loose = np.isin(np.arange(len(native.mean)), laid.whole_skin, invert=True)
    aligned = with_pieces_aligned(head, split, loose, stand_in.dense[among_features(PUPILS)].on(stand_in.mean))
    on_split = bind(aligned, split, lips)
    anchors = SurfacePoints(originals[on_split.corners].astype(np.int32), on_split.weights)
    topology = _topology(native, head.groups, transfer_uvs(stand_in, aligned, native.quads, on_split))

    progress(0.75, "Transferring the shape keys")
    source, lines = Grouped(stand_in.mean, ours.topology.triangles, groups), find_lids(stand_in, skin)
    turn_eyeballs(stand_in, stand_in.mean, stand_in.expressions)
    keys = transfer_keys(source, stand_in.expressions, aligned, _joined(head, lips), anchors)
    keys = close_blinks(keys, ours.expression_names, lines, native.mean, most=1)
    eyeballs = np.isin(np.arange(len(native.mean)), topology.triangles_of("eyes"))
    for index, name in enumerate(ours.expression_names):
        if name in native.arkit:
            only_lids = name.startswith("eyeLook") and np.abs(native.arkit[name][eyeballs]).max(initial=0) < LEAST_GAZE
            taken = ~(eyeballs & only_lids)  # ICT's gaze keys leave the eyeballs still
            keys[taken, :, index] = native.arkit[name][taken]
        elif name.startswith("eyeBlink"):
            retract_eyes(head, skin.triangles, keys[:, :, index])

    opening = keys[:, :, ours.expression_names.index("jawOpen")]
    surface = Surface(native.mean, laid.whole_skin)
    regions = {name: anchors.on(values) for name, values in ours.regions.items()}
    regions["exterior"] = 1.0 * (regions["exterior"] > 0.5) * np.isin(np.arange(len(native.mean)), skin.triangles)
    return MorphableModel(
        name=native.name,
        topology=with_the_mouth_painted(stand_in, topology, aligned.vertices, opening),
        mean=native.mean,
        identity=native.identity,
        expressions=keys,
        expression_names=ours.expression_names,
        colours=anchors.on(ours.colours) if native.colours is None else native.colours,
        regions=regions,
        lines=lines,
        tracked=surface.nearest(ours.tracked.on(stand_in.mean))[0],
        dense=surface.nearest(ours.dense.on(stand_in.mean))[0],
        landmarks=surface.nearest(ours.landmarks.on(stand_in.mean))[0],
        own=_own_parameters(native, laid.origin, rest),
        stand_in=StandIn(stand_in, anchors),
    )


def _joined(head: Grouped, lips: FloatArray) -> IntArray:
    """The edges that do not bridge the lips, or lid and eyeball."""
    pairs = edges(head.triangles)[0]
    groups = apart(head, lips)[pairs]
    plain_skin = (groups.min(axis=1) < 0) & (groups.max(axis=1) <= Group.LOWER)
    return pairs[(groups[:, 0] == groups[:, 1]) | plain_skin]


def _topology(native: NativeModel, groups: IntArray, uvs: FloatArray) -> Topology:
    parts = PART_OF_GROUP[groups[native.quads].max(axis=1)]
    if native.quad_parts is not None:
        parts = np.where(native.quad_parts > 0, np.array(PARTS)[native.quad_parts], parts)
    names = tuple(name for name in dict.fromkeys([*PART_OF_GROUP.tolist(), *PARTS]) if name in parts)
    return Topology(native.quads, uvs, np.argmax(parts[:, None] == np.array(names), axis=1), names)


def _own_parameters(native: NativeModel, origin: FloatArray, rest: FloatArray) -> OwnParameters:
    names = native.expression_names or [f"{index:03}" for index in range(native.expressions.shape[2])]
    return OwnParameters(
        native.terms,
        origin,
        native.expressions,
        tuple(f"exp_{name}" for name in names),
        native.expression_range,
        rest,
        tuple(native.arkit),
        native.colour_basis,
        native.uvs,
    )
