"""Where the regressor's examples come from."""

from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from lifemask.arrays import ByteArray
from lifemask.model.storage import embedded_model
from lifemask.training.data.pool import Pool
from lifemask.training.space import ModelSpace, Space, Target

SHARES = 0.36, 0.3, 0.34


class Source(Protocol):
    space: Space

    def draw(self, rng: np.random.Generator, validation: bool) -> tuple[ByteArray, Target]: ...


class OwnSamples:
    def __init__(self, work: Path) -> None:
        self._pools = [Pool.load(work, validation) for validation in (False, True)]
        self._model_space = ModelSpace(embedded_model())
        self.space = self._model_space.space

    def draw(self, rng: np.random.Generator, validation: bool) -> tuple[ByteArray, Target]:
        sample, mirrored = self._pools[validation].draw(SHARES, rng), bool(rng.random() < 0.5)
        picture = sample.picture
        marks = sample.marks - [picture.shape[1] * mirrored, 0, 0]
        target = self._model_space.target(sample.identity, sample.expression, marks, mirrored)
        return cv2.flip(picture, 1) if mirrored else picture, target
