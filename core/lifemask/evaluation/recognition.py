"""Whether a head lies nearer to another head of the same person than to those of strangers."""

from collections.abc import Sequence
from math import comb

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.evaluation.vertex_error import vertex_distances
from lifemask.geometry.rigid import Similarity

GROUP = 10


def face_distances(probes: Sequence[FloatArray | None], gallery: Sequence[FloatArray | None]) -> FloatArray:
    """Mean millimetres between each probe and each gallery face, (P, 3) points, aligned. Infinite for a miss."""
    return np.array([[_distance(probe, other) for other in gallery] for probe in probes])


def recognition_rate(distances: FloatArray, group: int = GROUP) -> float:
    """How often the diagonal is its row's least, over all groups of that size. A tie counts as a mistake."""
    strangers = min(group, len(distances)) - 1
    own = np.diag(distances)
    farther = (distances > own[:, None]).sum(axis=1)
    chances = [comb(count, strangers) / comb(len(distances) - 1, strangers) for count in farther]
    return float(np.mean(chances * np.isfinite(own)))


def _distance(probe: FloatArray | None, other: FloatArray | None) -> float:
    if probe is None or other is None:
        return np.inf
    return float(vertex_distances(Similarity.between(other, probe)(other), probe).mean())
