"""Tells which of one person's photos seem to show someone else."""

from collections.abc import Sequence

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.perception.observation import Observation

LEAST_LIKENESS = 0.2


def stranger_warnings(observations: Sequence[Observation]) -> list[str]:
    if len(observations) < 2 or observations[0].dense.looks is None:
        return []
    names = [seen.photo.name for seen in observations]
    strangers = find_strangers(likenesses(observations))
    if len(strangers) == len(names):
        return [f"{', '.join(names[:-1])} and {names[-1]} seem to show different people. The head is a blend of them."]
    return [f"{names[index]} seems to show someone else. If so, make the head again without it." for index in strangers]


def likenesses(observations: Sequence[Observation]) -> FloatArray:
    """(N, N) from -1 to 1."""
    looks = np.array([seen.dense.looks for seen in observations])
    return looks @ looks.T


def find_strangers(likeness: FloatArray) -> list[int]:
    """Sets aside the photo that is least like the rest until those agree. With no majority left, all are in doubt."""
    everyone = list(range(len(likeness)))
    kept = everyone.copy()
    while len(kept) > max(len(everyone) / 2, 1):
        among = likeness[np.ix_(kept, kept)]
        fellowship = (among.sum(axis=1) - among.diagonal()) / (len(kept) - 1)
        if fellowship.min() >= LEAST_LIKENESS:
            return [index for index in everyone if index not in kept]
        del kept[fellowship.argmin()]
    return everyone
