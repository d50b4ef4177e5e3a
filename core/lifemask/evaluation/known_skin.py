"""Made-up albedos for the skin, with the marks that a bake must keep."""

import cv2
import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.texture.colour import flat, to_linear
from lifemask.avatar.texture.filters import blurred, mixed, resized
from lifemask.avatar.texture.layout import COARSE
from lifemask.avatar.texture.zones import zones

SKIN_TONES = {
    "very light": (226, 190, 172),
    "light": (208, 164, 138),
    "medium": (184, 138, 106),
    "tan": (156, 110, 80),
    "brown": (120, 82, 60),
    "dark": (82, 58, 46),
}
# Logarithms of linear factors.
PIGMENT, BLOOD = np.array([-0.8, -1, -1.2]), np.array([-0.1, -1, -0.8])
MOLES, MOLE_RADIUS = 6, 2  # texels


def known_skin(tone: str, rng: np.random.Generator) -> tuple[FloatArray, FloatArray]:
    """A (3, COARSE, COARSE) linear albedo, and the mask of its moles. One in three has a beard."""
    zone = zones()
    x, y, lips, brows, scalp, beard = resized(
        np.stack([zone.x, zone.y, zone.lips, zone.brows, zone.scalp, zone.beard]), COARSE
    )

    def noise(millimetres: float) -> FloatArray:
        field = blurred(rng.standard_normal((COARSE, COARSE), np.float32), millimetres)
        return field / field.std()

    def patch(across: float, up: float, width: float) -> FloatArray:
        return np.exp(-((x - across) ** 2 + (y - up) ** 2) / (2 * width**2))

    moles = np.zeros((COARSE, COARSE), np.float32)
    cheeks = np.argwhere(
        resized(zone.face * (1 - zone.features) * (1 - zone.beard), COARSE) * (x < 50) * (y < 50) > 0.99
    )
    for row, column in rng.choice(cheeks, MOLES).tolist():
        cv2.circle(moles, (column, row), MOLE_RADIUS, (1,), -1)
    pigment = 0.03 * noise(0.7) + 0.05 * noise(10) + rng.uniform(0, 0.25) * patch(30, -8, 9) + 0.25 * lips + 0.8 * moles
    blood = 0.02 * noise(5) + rng.uniform(0, 0.2) * (patch(42, -32, 14) + patch(0, -32, 10)) + 0.45 * lips
    skin = flat(to_linear(np.array(SKIN_TONES[tone]))) * np.exp(flat(PIGMENT) * pigment + flat(BLOOD) * blood)
    hair = flat(rng.uniform(0.015, 0.06) * np.array([1, 0.7, 0.55])) * np.exp(0.3 * noise(0.6))
    hairy = np.max([scalp, 0.85 * blurred(brows, 1), beard * rng.uniform(0.3, 0.9) * (rng.random() < 1 / 3)], axis=0)
    return mixed(skin, hair, hairy).astype(np.float32), moles
