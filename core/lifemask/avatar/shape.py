"""One person's neutral head and ARKit keys, on the working mesh and on the model's own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.rig.sealing import seal_lids
from lifemask.avatar.shape_keys import adapt_keys, close_blinks, seat_parts
from lifemask.fitting.correction import Correction, corrected, correction_of, pliable
from lifemask.model.morphable import MorphableModel


@dataclass(frozen=True, eq=False)
class Shape:
    model: MorphableModel
    coefficients: FloatArray  # of `fitted`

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
    def working_neutral(self) -> FloatArray:
        return seat_parts(self.model.working, self.fitted.shape(self.coefficients))

    @cached_property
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
