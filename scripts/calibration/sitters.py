"""Draws random expressions and cameras for calibration renders."""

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


def random_expression(rng: np.random.Generator) -> dict[str, float]:
    """ARKit weights; half of all faces are at rest."""
    if rng.random() < 0.5:
        return {}
    strength = rng.uniform(0.3, 1)
    gesture = GESTURES[rng.integers(len(GESTURES))]
    return {
        name.replace("*", side): min(strength * weight, 1)
        for name, weight in gesture.items()
        for side in ("Left", "Right")
    }


def random_camera(face: FloatArray, rng: np.random.Generator) -> Camera:
    yaw = rng.uniform(-72, 72) if rng.random() < 0.75 else rng.normal(0, 12)
    distance = float(np.exp(rng.uniform(np.log(0.45), np.log(3))))
    return Camera.orbiting(face + np.array([0, 0.01, -0.05]), yaw, rng.normal(0, 9), distance, 0.32, 320)
