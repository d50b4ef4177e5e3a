"""The one head that a clip is tracked with."""

import json
import os
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.shape_keys import adapt_keys, adapt_weights, seat_parts
from lifemask.errors import LifemaskError
from lifemask.files import open_input
from lifemask.fitting.correction import Correction
from lifemask.fitting.manners import with_real_manners
from lifemask.geometry.rigid import Similarity
from lifemask.model.morphable import MorphableModel
from lifemask.options import FIT_FORMAT_VERSION
from lifemask.perception.landmark_sets import INNER_FEATURES, among_features
from lifemask.tracking.angles import yaw_pitch_roll

MAX_FIT_BYTES = 20 * 10**6
MAX_OFFSET = 0.2  # metres from the mean head
MAX_UNLIKENESS = 0.001  # metres


@dataclass(frozen=True, eq=False)
class Person:
    model: MorphableModel  # on the working mesh
    neutral: FloatArray  # (V, 3)

    @classmethod
    def of(cls, model: MorphableModel, identity: FloatArray, correction: Correction | None) -> "Person":
        model = model.working
        return cls(model, model.shape(identity) + (correction.at(model.mean) if correction else 0))

    @cached_property
    def fixed(self) -> MorphableModel:
        """A model of this head alone, without identity modes."""
        model = self.model
        return replace(
            model, mean=self.neutral, identity=model.identity[:, :, :0], expressions=with_real_manners(model)
        )

    @cached_property
    def _rigged(self) -> tuple[FloatArray, FloatArray]:
        seated = seat_parts(self.model, self.neutral)
        return seated, adapt_keys(self.model, seated)

    def resembles(self, other: "Person") -> bool:
        """In the eyes, nose and mouth from the front, where a difference would be taken for an expression."""
        ours, theirs = (each.model.dense[among_features(INNER_FEATURES)].on(each.neutral) for each in (self, other))
        misses = Similarity.between(ours, theirs)(ours) - theirs
        return bool(np.linalg.norm(misses[:, :2], axis=1).mean() < MAX_UNLIKENESS)

    def weights(self, expressions: FloatArray) -> FloatArray:
        """(F, E) of `fixed` -> those of the head's own keys."""
        return adapt_weights(expressions, self.fixed.expressions, self._rigged[1])

    def gaze(self, weights: FloatArray) -> FloatArray:
        """(F, 6) the angles by which these weights turn the left eyeball and the right one."""
        (seated, keys), eyes = self._rigged, self.model.topology.parts["eyes"]
        turns = np.zeros((weights.shape[1], 2, 3))
        for index, name in enumerate(self.model.expression_names):
            if name.startswith("eyeLook"):
                right, axis = int(name.endswith("Right")), int("Up" in name or "Down" in name)
                ball = eyes[(seated[eyes, 0] < 0) == right]
                turned = Similarity.between(seated[ball], seated[ball] + keys[ball, :, index])
                turns[index, right, axis] = yaw_pitch_roll(turned.rotation)[axis]
        return weights @ turns.reshape(-1, 6)


def load_person(path: str | os.PathLike[str], model: MorphableModel) -> Person:
    """From a fit that `head.save` wrote as .json."""
    refusal = LifemaskError(f"{path} is not a saved fit. Make one with `lifemask reconstruct PHOTO -o head.json`.")
    with open_input(path, LifemaskError) as file:
        data = file.read(MAX_FIT_BYTES)
    try:
        fit = json.loads(data)
        if fit["lifemask_fit"] > FIT_FORMAT_VERSION:
            raise LifemaskError(f"{path} was saved by a newer version of Lifemask.")
        if fit["model"] != model.name:
            raise LifemaskError(f"{path} was fitted with {fit['model']}, not {model.name}. Give that model too.")
        with np.errstate(all="ignore"):
            person = Person.of(model, np.array(fit["identity"], float), Correction.saved_in(fit))
    except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError) as error:
        raise refusal from error
    if not np.abs(person.neutral - person.model.mean).max() < MAX_OFFSET:
        raise refusal
    return person
