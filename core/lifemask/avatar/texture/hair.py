"""The colour of the hair, and whether there is any."""

import cv2
import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.texture.colour import to_linear, to_tones
from lifemask.avatar.texture.filters import quantile
from lifemask.avatar.texture.pigments import dyed, under_white_light
from lifemask.geometry.mesh import smoothstep
from lifemask.perception.classes import Material
from lifemask.perception.observation import Observation

UNGLOSSED = 0.8  # the darker share of the hair, which shows its colour rather than the light's


def read_hair(seen: Observation, skin: FloatArray) -> FloatArray:
    """(4,) its tone less the skin's, and the weight of the evidence. Most hair stands off the head, so all counts."""
    likely = seen.dense.materials[..., Material.SCALP_HAIR]
    tones = to_tones(to_linear(seen.dense.crop.cut(seen.photo, len(likely))))
    weights = smoothstep(0.6, 0.95, cv2.blur(likely, (3, 3)))
    area = weights.mean()
    tone = quantile(tones, weights * (tones[0] <= quantile(tones[0], weights, UNGLOSSED))) - skin
    # The network takes a bald crown for hair too, but only a thin rim, which is neither dark nor grey.
    grown = max(smoothstep(0.065, 0.1, area), smoothstep(-0.3, -0.55, tone[0]), smoothstep(-0.4, -0.55, tone[1]))
    return np.append(grown * tone, area * (1 - dyed(tone + under_white_light(skin))))


def thickness(hair: FloatArray) -> FloatArray:
    """0 for a bald head, whose hair has the skin's own tone."""
    return smoothstep(0.05, 0.4, np.linalg.norm(hair.ravel()[:3] * [1, 2, 2], axis=0))
