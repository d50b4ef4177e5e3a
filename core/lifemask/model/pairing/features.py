"""Where a model's lids and lips are. Shape alone leaves them millimetres off, so the dense network looks at it."""

import cv2
import numpy as np

from lifemask.arrays import ByteArray, FloatArray, IntArray
from lifemask.geometry.mesh import unit, vertex_normals
from lifemask.geometry.raster import rasterize
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel
from lifemask.model.native import NativeModel
from lifemask.model.pairing.sight import FAR
from lifemask.model.registration import Registration
from lifemask.perception import landmark_sets as sets
from lifemask.perception.crop import Crop
from lifemask.perception.dense import look_densely
from lifemask.perception.framing import HEAD_CENTRE, HEAD_SIDE
from lifemask.perception.networks import network
from lifemask.perception.photo import Photo

SIZE, BACKDROP = 640, 0.35
LIGHT, AMBIENT = unit(np.array([0, 0.4, 1])), 0.35
SET_BACK = np.array([0, 0, -0.003])  # keeps our head behind the other, so that it shows only through holes
DARK_PUPIL = 0.65  # of the skin's brightness
AGREEMENT = 0.006  # metres
FEATURES = sets.among_features(np.r_[sets.LIDS_AND_LIPS, sets.OUTER_LIPS])
FIRST_LID_POINT = 36


def find_features(
    ours: MorphableModel, placed: Registration, native: NativeModel, skin: IntArray
) -> tuple[SurfacePoints, FloatArray] | None:
    """Points of our head, and (P, 3) places on the other as seen from the front. `placed` is roughly right."""
    side = HEAD_SIDE * placed.placement.scale
    corner, zoom = placed.placement(HEAD_CENTRE)[:2] + np.array([-0.5, 0.5]) * side, np.array([1, -1]) * SIZE / side
    picture = _portrait(ours, placed.vertices, native, skin, corner, zoom)
    places = ours.dense.on(placed.vertices)
    pixels = ((places[:, :2] - corner) * zoom).astype(int).clip(0, SIZE - 1)
    brightness = cv2.blur(picture, (7, 7))[pixels[:, 1], pixels[:, 0]].mean(axis=1)
    pupils, nose = (brightness[sets.among_features(marks)] for marks in (sets.PUPILS, sets.NOSE_RIDGE))
    if pupils.max() < DARK_PUPIL * np.median(nose):
        seen = look_densely(network("dense"), Photo("", picture), Crop(np.full(2, SIZE / 2), SIZE))
        chosen, goals = FEATURES, corner + seen.points[FEATURES] / zoom
    else:  # eyes with no colour look shut
        stated = {number: place for number, place in native.landmarks.items() if number >= FIRST_LID_POINT}
        chosen = sets.among_features(sets.CLASSIC_68[list(stated)])
        goals = np.reshape(list(stated.values()), (-1, 3))[:, :2]
    if not len(chosen) or np.linalg.norm(goals - places[chosen, :2], axis=1).mean() > AGREEMENT:
        return None
    return ours.dense[chosen], np.column_stack([goals, places[chosen, 2]])


def _portrait(
    ours: MorphableModel, wrapped: FloatArray, native: NativeModel, skin: IntArray, corner: FloatArray, zoom: FloatArray
) -> ByteArray:
    """The other model's skin from the front. Our head supplies any eyeballs, skull and neck that it lacks."""
    plain = np.tile(np.median(ours.colours[ours.regions["face"] > 0.9], axis=0), (len(native.mean), 1))
    colours = np.vstack([ours.colours, plain if native.colours is None else native.colours])
    vertices = np.vstack([wrapped + SET_BACK, native.mean])
    behind = ours.topology.triangles_of("skin", "eyes")
    lipless = (ours.regions["lips"][behind] == 0).all(axis=1)  # ours would shut the other's parted lips
    triangles = np.vstack([behind[lipless], skin + len(wrapped)])
    lit = AMBIENT + (1 - AMBIENT) * np.maximum(vertex_normals(vertices, triangles) @ LIGHT, 0)
    raster = rasterize((vertices[:, :2] - corner) * zoom, triangles, (SIZE, SIZE), FAR - vertices[:, 2])
    return cv2.convertScaleAbs(raster.paint(colours * lit[:, None], BACKDROP), alpha=255)
