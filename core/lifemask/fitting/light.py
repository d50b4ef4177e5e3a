"""Distant light on skin: the logarithm of a colour is a polynomial in the normal.

Beside it stand a slope across the face, for a near lamp or an uneven tan, and any mix of the skin's usual tints.
"""

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.patches import Patches

DEGREE = 3
# Of x, y and z. On a unit normal, the square of z adds nothing.
POWERS = np.array([powers for powers in np.ndindex(DEGREE + 1, DEGREE + 1, 2) if sum(powers) <= DEGREE])
SLOPE_GAIN, TINT_GAIN = 10, 8  # bring those columns near 1
PRIOR = 0.02


def light_design(normals: FloatArray, patches: Patches) -> FloatArray:
    """(P, M); times an (M, 3) light, it gives the patches' colours."""
    return np.column_stack([_monomials(normals, POWERS), SLOPE_GAIN * patches.places, TINT_GAIN * patches.tints])


def light_solver(design: FloatArray) -> FloatArray:
    """(M, P) from colours to the light that explains them best."""
    return np.linalg.inv(design.T @ design + PRIOR * np.eye(design.shape[1])) @ design.T


def colour_slopes(normals: FloatArray, light: FloatArray) -> FloatArray:
    """(P, 3, 3) how each colour changes with the normal."""
    lit = light[: len(POWERS)]
    return np.dstack([_monomials(normals, POWERS - axis) * (POWERS @ axis) @ lit for axis in np.eye(3, dtype=int)])


def _monomials(normals: FloatArray, powers: FloatArray) -> FloatArray:
    x, y, z = (np.vander(normals[:, axis], DEGREE + 1, increasing=True)[:, powers[:, axis]] for axis in range(3))
    return x * y * z
