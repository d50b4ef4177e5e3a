"""Scan-to-mesh errors pooled over many fits."""

import numpy as np
from scipy.spatial import cKDTree

from lifemask.arrays import FloatArray
from lifemask.evaluation.scan_error import ScanErrors
from lifemask.model.morphable import MorphableModel

POOLING_REACH = 0.003  # metres; finely meshed parts have more vertices than a scan has points


class ScanTally:
    def __init__(self, model: MorphableModel) -> None:
        self.distances: list[FloatArray] = []
        self.missed = 0
        self._vertices, self._sums = model.mean, np.zeros((2, len(model.mean)))

    def add(self, errors: ScanErrors, missed: int = 0) -> None:
        self.distances.append(errors.distances)
        self.missed += missed
        corners, weights = errors.nearest.corners, errors.nearest.weights
        for sums, shares in zip(self._sums, (weights * errors.distances[:, None], weights), strict=True):
            sums += np.bincount(corners.ravel(), shares.ravel(), len(sums))

    @property
    def median(self) -> float:
        return float(np.median(np.hstack(self.distances)))

    @property
    def mean(self) -> float:
        return float(np.hstack(self.distances).mean())

    @property
    def deviation(self) -> float:
        return float(np.hstack(self.distances).std())

    def by_vertex(self) -> FloatArray:
        """(V,) the mean error around each vertex; NaN where next to nothing was measured."""
        groups = cKDTree(self._vertices).query_ball_point(self._vertices, POOLING_REACH)
        errors, counts = np.transpose([self._sums[:, group].sum(axis=1) for group in groups])
        return errors / np.where(counts > 0.01 * np.median(counts[counts > 0]), counts, np.nan)
