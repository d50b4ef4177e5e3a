"""How the landmark network errs, as measured on heads of known shape.

Its points slide with the pose, and neighbours err together, so 478 of them say far less than 478 independent ones.
Errors are metres at the face, along the level head's right and down. Arrays describe positive yaw; the other side is
their mirror image.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.perception.landmarks import opposite_landmarks
from lifemask.resources import ASSETS

YAWS = np.array([0.0, 15, 30, 45, 60, 75])
PITCH_LIMIT = 25.0


@dataclass(frozen=True)
class LandmarkNoise:
    offsets: FloatArray  # (yaws, 478, 2) observed less true, on average
    pitch_slopes: FloatArray  # (yaws, 478, 2) their change per degree
    spreads: FloatArray  # (yaws, 478, 2) of each point's own error
    factors: FloatArray  # (yaws, 478, 2, F) ways of erring together, one standard deviation each

    def offsets_at(self, yaw: float, pitch: float) -> FloatArray:
        pitched = self.offsets + self.pitch_slopes * np.clip(pitch, -PITCH_LIMIT, PITCH_LIMIT)
        offsets = np.tensordot(yaw_shares(abs(yaw)), pitched, 1)
        return mirrored(offsets) if yaw < 0 else offsets

    def scatter_at(self, yaw: float) -> tuple[FloatArray, FloatArray]:
        """Spreads and factors whose covariance lies between those of the two nearest yaws."""
        shares = yaw_shares(abs(yaw))
        spreads = np.sqrt(np.tensordot(shares, self.spreads**2, 1))
        factors = np.dstack([self.factors[knot] * np.float32(shares[knot] ** 0.5) for knot in np.flatnonzero(shares)])
        return (spreads[opposite_landmarks()], mirrored(factors)) if yaw < 0 else (spreads, factors)


def yaw_shares(yaw: float) -> FloatArray:
    """The weights that interpolate between YAWS."""
    return np.array([np.interp(yaw, YAWS, row) for row in np.eye(len(YAWS))])


def mirrored(errors: FloatArray) -> FloatArray:
    """(478, 2, ...) errors as they would be in the mirror image of the photo."""
    swapped = errors[opposite_landmarks()]
    swapped[:, 0] *= -1
    return swapped


@cache
def landmark_noise() -> LandmarkNoise:
    with np.load(ASSETS / "landmark_noise.npz") as archive:
        return LandmarkNoise(**archive)
