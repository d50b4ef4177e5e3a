"""Draws random expressions and cameras."""

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.camera import Camera

# Units that move together, with their largest weight. A trailing "*" stands for both sides.
GESTURES: list[dict[str, float]] = [
    {"mouthSmile*": 1, "cheekSquint*": 0.4},
    {"mouthSmile*": 1, "jawOpen": 0.2, "mouthUpperUp*": 0.4, "mouthLowerDown*": 0.4, "eyeSquint*": 0.4},
    {"jawOpen": 0.8},
    {"eyeBlink*": 1.3},
    {"eyeBlinkLeft": 1.6},
    {"eyeBlinkRight": 1.6},
    {"browInnerUp": 1, "browOuterUp*": 1, "eyeWide*": 0.6},
    {"browDown*": 1, "mouthFrown*": 0.6},
    {"mouthPucker": 0.8},
    {"eyeLookInLeft": 0.8, "eyeLookOutRight": 0.8},
    {"eyeLookOutLeft": 0.8, "eyeLookInRight": 0.8},
    {"eyeLookDown*": 0.7},
]
RARER_GESTURES: list[dict[str, float]] = [
    {"jawOpen": 1, "mouthStretch*": 0.5, "mouthUpperUp*": 0.5},
    {"jawOpen": 0.5, "mouthFunnel": 0.7},
    {"mouthSmileLeft": 0.8, "mouthLeft": 0.3},
    {"mouthSmileRight": 0.8, "mouthRight": 0.3},
    {"jawLeft": 0.7, "jawOpen": 0.2},
    {"jawRight": 0.7, "jawOpen": 0.2},
    {"noseSneer*": 0.8, "mouthUpperUp*": 0.5},
    {"mouthRollLower": 0.7, "mouthRollUpper": 0.7, "mouthPress*": 0.4},
    {"eyeLookUp*": 0.7},
    {"cheekPuff": 0.7},
]


def random_expression(rng: np.random.Generator, gestures: list[dict[str, float]] = GESTURES) -> dict[str, float]:
    """ARKit weights; half of all faces are at rest."""
    if rng.random() < 0.5:
        return {}
    strength = rng.uniform(0.3, 1)
    gesture = gestures[rng.integers(len(gestures))]
    return {
        name.replace("*", side): min(strength * weight, 1)
        for name, weight in gesture.items()
        for side in ("Left", "Right")
    }


def random_camera(target: FloatArray, field: float, size: int, widest_yaw: float, rng: np.random.Generator) -> Camera:
    yaw = rng.uniform(-widest_yaw, widest_yaw) if rng.random() < 0.8 else rng.normal(0, 12)
    pitch = rng.normal(0, 10) if rng.random() < 0.7 else rng.uniform(-45, 45)
    return Camera.orbiting(target, yaw, pitch, float(np.exp(rng.uniform(np.log(0.4), np.log(4)))), field, size)
