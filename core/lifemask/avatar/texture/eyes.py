"""The colour of the irises."""

import cv2
import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.texture.colour import from_tones, to_linear, to_tones
from lifemask.avatar.texture.filters import mean, quantile
from lifemask.avatar.texture.maps import Sighting
from lifemask.fitting.landmark_term import seen_features
from lifemask.geometry.mesh import smoothstep
from lifemask.model.morphable import MorphableModel
from lifemask.perception import landmark_sets as sets
from lifemask.perception.crop import Crop

FIELD, SIDE = 0.012, 24  # metres and pixels across the cut-out of an iris
RING = 0.0024, 0.0047  # metres from its middle, clear of the pupil and the white
WARMEST = 0, 1, 0.8  # tone
CORNEA = 0.012  # the linear light that it mirrors
SOCKET_SHADE = 0.1  # an eye is about this much darker than the well-lit face, as a logarithm


def read_iris(model: MorphableModel, sighting: Sighting, skin: FloatArray) -> FloatArray:
    """(4,) their tone less the skin's, and the weight of the evidence."""
    camera, photo = sighting.camera, sighting.seen.photo
    features, scale = (
        seen_features(sighting.seen, camera, model.face_centre),
        camera.pixels_per_metre(model.face_centre),
    )
    yaw, steps = camera.angles(model.face_centre)[0], (np.arange(SIDE) + 0.5) / SIDE - 0.5
    radii = FIELD * np.hypot(steps / max(np.cos(np.radians(yaw)), 0.6), steps[:, None])
    pictures, masks = [], []
    towards = np.array([-yaw, yaw])
    facing = smoothstep(-50, -25, towards) * smoothstep(100, 60, towards)
    for side in (0, 1):
        crop, opening = Crop(features[sets.among_features(sets.PUPILS)[side]], FIELD * scale), np.zeros((SIDE, SIDE))
        lids = (
            sets.OUTER_EYE_CORNERS[side],
            sets.UPPER_LIDS[side],
            sets.INNER_EYE_CORNERS[side],
            sets.LOWER_LIDS[side, ::-1],
        )
        outline = SIDE * crop.from_photo(features[sets.among_features(np.hstack(lids))])
        cv2.fillPoly(opening, [outline.astype(np.int32)], (1,))
        shown = facing[side] * np.all((crop.centre > 0) & (crop.centre < photo.size))
        pictures.append(crop.cut(photo, SIDE))
        # The upper lid and its lashes shade what is just below them.
        masks.append(shown * cv2.erode(opening, np.ones((7, 3)), anchor=(1, 5)) * (radii > RING[0]) * (radii < RING[1]))
    tones, weights = to_tones(to_linear(np.hstack(pictures))), np.hstack(masks)
    # Glints and stray white brighten some samples, and the pupil darkens others.
    weights *= (tones[0] >= quantile(tones[0], weights, 0.2)) & (tones[0] <= quantile(tones[0], weights, 0.75))
    colour = from_tones(mean(tones, weights))
    colour -= min(CORNEA, 0.5 * colour.min())
    return np.append(np.minimum(to_tones(colour), WARMEST) - skin + [SOCKET_SHADE, 0, 0], weights.mean()).astype(
        np.float32
    )
