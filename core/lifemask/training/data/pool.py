"""The samples in a work folder, split for training and validation."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lifemask.errors import LifemaskError
from lifemask.training.data.sample import Sample, read_shard

PHOTOS, SYNTHETIC = "photos", "synthetic"
VALIDATION_EVERY = 25  # of the labelled files; what was made from one goes with it


@dataclass(frozen=True)
class Pool:
    groups: list[list[Sample]]  # photos, turned photos, rendered heads

    @classmethod
    def load(cls, work: Path, validation: bool) -> "Pool":
        def samples(folder: str) -> list[Sample]:
            paths = sorted((work / folder).glob("*.npz"))
            chosen = [path for path in paths if (int(path.stem.split("-")[1]) % VALIDATION_EVERY == 0) == validation]
            return [sample for path in chosen for sample in read_shard(path)]

        made = samples(SYNTHETIC)
        groups = [samples(PHOTOS), [one for one in made if not one.exact[0]], [one for one in made if one.exact[0]]]
        if not any(groups):
            raise LifemaskError(f"{work} holds too few samples. Run `lifemask train label` and `synthesize` first.")
        return cls(groups)

    def draw(self, shares: tuple[float, float, float], rng: np.random.Generator) -> Sample:
        weights = np.cumsum([share * bool(group) for share, group in zip(shares, self.groups, strict=True)])
        group = self.groups[np.searchsorted(weights, rng.uniform(0, weights[-1]), "right")]
        return group[rng.integers(len(group))]
