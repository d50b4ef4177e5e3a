"""Which expressions are likely: few keys at a time, mostly alike on both sides, and eyes that move together."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from lifemask.arrays import FloatArray

# Spread of each key's weight, and of the difference between its sides, by the start of its name.
SPREADS = {
    "eyeBlink": (1.0, 1.0),
    "eyeLook": (0.6, 0.05),
    "eyeSquint": (0.2, 0.1),
    "mouthSmile": (0.7, 0.12),
    "jawOpen": (0.6, 1.0),
    "mouthUpperUp": (0.3, 0.08),
    "mouthLowerDown": (0.3, 0.08),
    "mouthPucker": (0.25, 1.0),
    "brow": (0.2, 0.1),
    # Landmarks cannot see these; `mouthClose` only undoes `jawOpen`.
    "mouthClose": (0.005, 1.0),
    "tongueOut": (0.005, 1.0),
    "cheekPuff": (0.02, 1.0),
    "jawForward": (0.02, 1.0),
}
OTHER_SPREADS = 0.12, 0.08
SPARSITY = 0.7  # the cost of one spread of any key, on top of the Gaussian's


@dataclass(frozen=True)
class ExpressionPrior:
    """The energy w' precision w / 2 + slope' w, for weights w from 0 to 1."""

    precision: FloatArray  # (E, E)
    slope: FloatArray  # (E,)


@cache
def expression_prior(names: tuple[str, ...]) -> ExpressionPrior:
    spreads = np.array(
        [next((SPREADS[key] for key in SPREADS if name.startswith(key)), OTHER_SPREADS) for name in names]
    )
    rows = list(np.diag(1 / spreads[:, 0]))
    keys = np.eye(len(names))
    for index, name in enumerate(names):
        if (partner := _partner(name)) in names:
            rows.append((keys[index] - keys[names.index(partner)]) / spreads[index, 1])
    return ExpressionPrior(np.transpose(rows) @ np.array(rows), SPARSITY / spreads[:, 0])


def _partner(name: str) -> str | None:
    """The right-hand key that usually moves with a left-hand one."""
    if not name.endswith("Left") or name in ("jawLeft", "mouthLeft"):
        return None
    gaze = {"eyeLookInLeft": "eyeLookOutRight", "eyeLookOutLeft": "eyeLookInRight"}
    return gaze.get(name, name.removesuffix("Left") + "Right")
