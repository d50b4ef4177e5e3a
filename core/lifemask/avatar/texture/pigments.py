"""The tones that skin and hair can have. What lies beyond is a coloured light, or cloth."""

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.texture.colour import from_tones
from lifemask.geometry.mesh import smoothstep

BRIGHTEST_CHANNEL = 0.82  # of skin, linear
LIGHTEST_LIPS = -1.0


def under_white_light(skin: FloatArray) -> FloatArray:
    """The nearest tone that some skin has. Any true one stays as it is, and so does a black-and-white photo's."""
    brightness, redness, yellowness = skin
    reddest = np.clip(yellowness + 0.5, 0.65, 0.95)
    redness = np.clip(redness, min(0.6 * np.hypot(redness, yellowness), 0.35), reddest)
    yellowness = np.clip(yellowness, 0.2 * redness, min(1.8 * redness, 0.9))
    tone = np.array([brightness, redness, yellowness], np.float32)
    tone[0] -= np.log(max(from_tones(tone).max() / BRIGHTEST_CHANNEL, 1))
    return tone


def as_hair(tones: FloatArray) -> FloatArray:
    """The nearest (3, ...) tones between grey, blond and red."""
    redness = tones[1].clip(0, 1.2)
    return np.stack([tones[0], redness, tones[2].clip(0.25 * redness, 2 * redness + 0.2)])


def dyed(tones: FloatArray) -> FloatArray:
    """1 where (3, ...) tones are too green, blue or pink for hair, as hats and scarves often are."""
    _, redness, yellowness = tones - as_hair(tones)
    return smoothstep(0.45, 0.65, np.hypot(redness, 0.7 * np.minimum(yellowness, 0)))
