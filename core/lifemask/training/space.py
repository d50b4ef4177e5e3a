"""The regressor's 62 parameters: a 3x4 pose, 40 of shape and 10 of expression (Deng et al. 2022, eq. 2 and 11)."""

from dataclasses import dataclass, field

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.pose import USUAL_NEARNESS, similarity_in_perspective
from lifemask.geometry.rigid import similarity_motions
from lifemask.model.morphable import MorphableModel
from lifemask.model.symmetry import opposite_keys, twins
from lifemask.perception.framing import Y_UP

POSE, SHAPE, EXPRESSION = 12, 40, 10
MARKS = 68
# The expression basis over the ARKit units. A trailing "*" stands for both sides.
GESTURES: list[dict[str, float]] = [
    {"jawOpen": 1},
    {"mouthSmile*": 1, "cheekSquint*": 0.2},
    {"eyeBlinkLeft": 1},
    {"eyeBlinkRight": 1},
    {"browInnerUp": 1, "browOuterUp*": 1, "eyeWide*": 0.4},
    {"browDown*": 1},
    {"mouthPucker": 1, "mouthFunnel": 0.3},
    {"mouthUpperUp*": 1},
    {"mouthLowerDown*": 1},
    {"mouthFrown*": 1, "mouthStretch*": 0.3},
]


@dataclass(frozen=True)
class Space:
    """A linear face, of which the first 68 points are the landmarks. Posed, it lies in a crop: -0.5..0.5, y up."""

    name: str
    mean: FloatArray  # (P, 3), about 1 across
    basis: FloatArray  # (P, 3, 50)
    nearness: float = 0.0  # one over a fixed distance to the camera; 0 is the paper's weak perspective
    meanings: dict[str, FloatArray] = field(default_factory=dict)  # (50, N) maps to the model's own coefficients


@dataclass(frozen=True)
class Target:
    """What the regressor should find in a picture, in pixels with y up."""

    pose: FloatArray  # (3, 4)
    coefficients: FloatArray  # (50,)
    marks: FloatArray  # (68, 3)


class ModelSpace:
    """The space that keeps most of a model's face."""

    UNIT = 0.2  # metres

    def __init__(self, model: MorphableModel) -> None:
        on_face = model.dense[model.dense.on(model.regions["face"]) > 0.5]
        mean, identity, keys = (
            np.concatenate([points.on(values) for points in (model.landmarks, on_face)]) / self.UNIT
            for values in (model.mean - model.face_centre, model.identity, model.expressions)
        )
        # What an identity shares with a turn, a shift or a zoom is left to the pose.
        motions, identity = similarity_motions(mean).reshape(-1, 7), identity.reshape(mean.size, -1)
        identity = identity - motions @ np.linalg.lstsq(motions, identity, rcond=None)[0]
        self._shapes = np.linalg.svd(identity, full_matrices=False)[2][:SHAPE]
        self._shapes *= np.sign(self._shapes.sum(axis=1, keepdims=True))
        names = model.expression_names
        sided = [{name.replace("*", side): one[name] for name in one for side in ("Left", "Right")} for one in GESTURES]
        gestures = np.array([[one.get(name, 0) for name in names] for one in sided])
        keys = keys.reshape(mean.size, -1)
        self._gestures_of = np.linalg.lstsq(keys @ gestures.T, keys, rcond=None)[0]
        self._twins, self._opposite = twins(model, model.landmarks), opposite_keys(names)
        basis = np.hstack([identity @ self._shapes.T, keys @ gestures.T]).reshape(len(mean), 3, -1)
        meanings = {
            "identity": np.pad(self._shapes, ((0, EXPRESSION), (0, 0))),
            "expression": np.pad(gestures, ((SHAPE, 0), (0, 0))),
        }
        self.space = Space(model.name, mean, basis, USUAL_NEARNESS * self.UNIT, meanings)

    def target(self, identity: FloatArray, expression: FloatArray, marks: FloatArray, mirrored: bool) -> Target:
        """For a picture, or for its mirror image about x = 0."""
        if mirrored:
            expression, marks = expression[self._opposite], marks[self._twins] * [-1, 1, 1]
        space, marks = self.space, marks * Y_UP
        coefficients = np.r_[self._shapes @ identity, np.clip(self._gestures_of @ expression, 0, 1.2)]
        shape = space.mean[:MARKS] + space.basis[:MARKS] @ coefficients
        placed = similarity_in_perspective(shape, marks, space.nearness)
        return Target(
            np.column_stack([placed.scale * placed.rotation, placed.translation * [1, 1, 0]]), coefficients, marks
        )
