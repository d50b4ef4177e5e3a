"""Samples that are made as they are asked for, so that no head is seen twice."""

from collections import deque

import numpy as np

from lifemask.errors import LifemaskError
from lifemask.model.storage import embedded_model
from lifemask.training.data.population import Population
from lifemask.training.data.render import render_head
from lifemask.training.data.sample import Sample
from lifemask.training.data.skin import Skin
from lifemask.training.data.synthesis import MAX_TURNED_YAW, lends_itself
from lifemask.training.data.turn import turn_photo

KEPT_SKINS = 16
MAX_TRIES = 200


class Stream:
    """Lifting a skin costs half as much as a render, so the last few are kept."""

    def __init__(self, photos: list[Sample], population: Population) -> None:
        self._photos, self._population = photos, population
        self._skins: deque[Skin] = deque(maxlen=KEPT_SKINS)

    def draw(self, shares: tuple[float, float, float], rng: np.random.Generator) -> Sample:
        """A photo, a turned photo or a rendered head."""
        kind = rng.choice(3, p=shares)
        if kind == 0:
            return self._photo(rng)
        for _ in range(MAX_TRIES):
            if kind == 2 and self._skins and rng.random() < 0.85:
                skin = self._skins[rng.integers(len(self._skins))]
                return render_head(skin, self._photo(rng).picture, self._population, rng)
            if lends_itself(skin := Skin(self._photo(rng), embedded_model())):
                self._skins.append(skin)
            if kind == 1 and skin.yaw < MAX_TURNED_YAW:
                return turn_photo(skin, rng)
        raise LifemaskError("Too few of the labelled photos show a clear face from the front.")

    def _photo(self, rng: np.random.Generator) -> Sample:
        return self._photos[rng.integers(len(self._photos))]
