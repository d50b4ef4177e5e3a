"""One person's neutral head and ARKit keys, on the working mesh and on the model's own."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.rig.sealing import seal_lids
from lifemask.avatar.shape_keys import adapt_keys, close_blinks, seat_parts
from lifemask.blas import one_blas_thread
from lifemask.fitting.correction import Correction, corrected, correction_of, pliable
from lifemask.model.morphable import MorphableModel


@dataclass(frozen=True, eq=False)
class Shape:
    model: MorphableModel
    coefficients: FloatArray  # of `fitted`
    regressed: bool = False  # such heads stay so near the mean that its seating serves

    @property
    def identity(self) -> FloatArray:
        return self.coefficients[: self.model.identity.shape[2]]

    @cached_property
    def correction(self) -> Correction | None:
        return correction_of(self.model.working, self.coefficients)

    @property
    def fitted(self) -> MorphableModel:
        """The model that the solver worked with."""
        return pliable(self.model.working) if self.correction else self.model.working

    @cached_property
    @one_blas_thread()
    def working_neutral(self) -> FloatArray:
        model, neutral = self.model.working, self.fitted.shape(self.coefficients)
        return neutral + _seating_of_the_mean(model) if self.regressed else seat_parts(model, neutral)

    @cached_property
    @one_blas_thread()
    def working_keys(self) -> FloatArray:
        return adapt_keys(self.model.working, self.working_neutral)

    @cached_property
    def neutral(self) -> FloatArray:
        if self.model.stand_in is None:
            return self.working_neutral
        return corrected(self.model, self.coefficients)

    @cached_property
    def keys(self) -> FloatArray:
        """(V, 3, E)."""
        model = self.model
        if model.own is None:
            return self.working_keys
        transferred = np.isin(model.expression_names, model.own.arkit_names, invert=True)
        keys = model.expressions + model.carry(transferred * (self.working_keys - model.working.expressions))
        # Another mesh's lids may be jagged, and stretching the blink for them would overshoot beside each notch.
        keys = close_blinks(keys, model.expression_names, model.lines, self.neutral, most=1)
        seal_lids(model, self.neutral, keys)
        return keys


@lru_cache(maxsize=4)
def _seating_of_the_mean(model: MorphableModel) -> FloatArray:
    return seat_parts(model, model.mean) - model.mean
