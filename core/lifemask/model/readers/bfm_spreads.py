"""Standard deviations for 3DDFA's bases, whose files hold none."""

from pathlib import Path

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.model.readers.contents import Contents
from lifemask.model.readers.flaws import Flaw, reading
from lifemask.model.readers.names import FROM_3DDFA_V2, STATISTICS, beside
from lifemask.model.readers.pickles import unpickle

PARAMETERS, IDENTITY, EXPRESSION = 62, slice(12, 52), slice(52, 62)
# The spreads of 3DDFA_V2's training labels: the first and 40th of identity, and the first ten of expression.
IDENTITY_ENDS = (5.8e5, 1.3e4)
FIRST_EXPRESSIONS = (1.59, 1.51, 0.59, 0.59, 0.21, 0.26, 0.28, 0.38, 0.16, 0.26)
# The 11th goes on from those, and the 29th is an 18th of the first, as in MVF-Net's figures.
LATER_EXPRESSION_ENDS = (0.2, 0.09)


def identity_spreads(main: Path, modes: int) -> FloatArray:
    return _with_measured(_decay(modes, (1, 40), IDENTITY_ENDS), main, IDENTITY)


def expression_spreads(main: Path, modes: int) -> FloatArray:
    later = _decay(modes, (11, 29), LATER_EXPRESSION_ENDS)[len(FIRST_EXPRESSIONS) :]
    return _with_measured(np.r_[FIRST_EXPRESSIONS, later][:modes], main, EXPRESSION)


def _decay(modes: int, ranks: tuple[int, int], ends: tuple[float, float]) -> FloatArray:
    """The power law, which the spectra of shapes roughly follow, that has these values at these ranks."""
    power = np.log(ends[1] / ends[0]) / np.log(ranks[1] / ranks[0])
    return ends[0] * (np.arange(1, modes + 1) / ranks[0]) ** power


def _with_measured(estimates: FloatArray, main: Path, entries: slice) -> FloatArray:
    if not (path := beside(main, STATISTICS).get(STATISTICS)):
        return estimates
    with reading(path, FROM_3DDFA_V2):
        if not isinstance(statistics := unpickle(path), dict):
            raise Flaw("it has no std")
        measured = Contents.of(statistics).deviations("std", PARAMETERS)[entries]
    return np.r_[measured, estimates[len(measured) :]][: len(estimates)]
