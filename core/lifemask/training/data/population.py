"""The people that rendered heads are drawn from."""

import io
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.files import write_files
from lifemask.model.morphable import blend
from lifemask.model.storage import embedded_model
from lifemask.model.symmetry import twins

FILE = "facekit.npz"
STEP = 5e-5  # metres; the manners are stored as whole multiples of it, which compress well
WAVES, WAVE_NUMBER, LOPSIDEDNESS = 12, 28, 0.001  # radians per metre; metres

_twins = cache(twins)


@dataclass(frozen=True)
class Population:
    """Our model's people and, where its figures are given, ICT-FaceKit's."""

    scanned: FloatArray | None = None  # (K, 100 + 1) affine map from its identities to ours
    manners: FloatArray | None = None  # (V, 3, E) its keys less ours

    @classmethod
    def load(cls, work: Path) -> "Population":
        if not (work / FILE).exists():
            return cls()
        with np.load(work / FILE) as stored:
            return cls(stored["scanned"], stored["manners"] * np.float32(STEP))

    def save(self, work: Path) -> None:
        assert self.scanned is not None and self.manners is not None
        manners = np.round(self.manners / STEP).astype(np.int16)
        np.savez_compressed(buffer := io.BytesIO(), scanned=self.scanned.astype(np.float32), manners=manners)
        write_files({work / FILE: buffer.getvalue()})

    def identity(self, fitted: FloatArray, rng: np.random.Generator) -> FloatArray:
        """Someone new, or the person of a photo. A `fitted` identity is nearer the mean than its owner."""
        variety, choice = rng.normal(size=len(fitted)), rng.random()
        if self.scanned is None or choice < 0.25:
            return fitted + 0.6 * variety if rng.random() < 0.5 else 0.9 * variety
        drawn = self.scanned[:, :-1] @ rng.normal(size=self.scanned.shape[1] - 1) + 0.2 * variety
        return fitted + 0.75 * drawn if choice < 0.5 else self.scanned[:, -1] + drawn

    def quirks(self, expression: FloatArray, rng: np.random.Generator) -> FloatArray:
        """(V, 3) a lopsided face, and an own way of making this expression."""
        model = embedded_model()
        phases = model.mean @ rng.normal(0, WAVE_NUMBER, (3, WAVES)) + rng.uniform(0, 2 * np.pi, WAVES)
        waves = np.sin(phases.astype(np.float32)) @ rng.normal(0, LOPSIDEDNESS * (2 / WAVES) ** 0.5, (WAVES, 3))
        lopsided = (waves - waves[_twins(model)] * [-1, 1, 1]) / 2
        if self.manners is None or not expression.any():
            return lopsided
        return lopsided + blend(self.manners, expression * rng.uniform(-0.1, 1.2))
