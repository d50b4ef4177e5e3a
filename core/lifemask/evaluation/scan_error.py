"""Scan-to-mesh error, as the NoW benchmark defines it."""

from dataclasses import dataclass

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.geometry.nearest import Surface
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel
from lifemask.model.registration import Template, fit_to_points

NOW_LANDMARKS = np.array([36, 39, 42, 45, 33, 48, 54])
# Spreads so wide that every point counts alike, and the landmarks, which only give the start, not at all.
PLAIN_LEAST_SQUARES, IGNORED = 1.0, 1e3
# Finding nearest points takes all the time, so the first rounds of the alignment use a sample of the scan.
SAMPLE, SAMPLED_ROUNDS, FULL_ROUNDS = 500, 3, 3


@dataclass(frozen=True)
class Scan:
    points: FloatArray  # (P, 3) metres
    landmarks: FloatArray  # (7, 3)


@dataclass(frozen=True)
class ScanErrors:
    distances: FloatArray  # (P,) millimetres
    nearest: SurfacePoints  # where on the head they end


def scan_error(scan: Scan, model: MorphableModel, vertices: FloatArray) -> FloatArray:
    """(P,) millimetres from the scan to a head of this model, after the similarity transform that minimises them."""
    return compare_to_scan(scan, model, vertices).distances


def compare_to_scan(scan: Scan, model: MorphableModel, vertices: FloatArray) -> ScanErrors:
    triangles, marks, start = model.topology.triangles, model.landmarks[NOW_LANDMARKS], scan.landmarks
    sample = scan.points[np.random.default_rng(0).permutation(len(scan.points))[:SAMPLE]]
    aligned = vertices
    for points, rounds in ((sample, SAMPLED_ROUNDS), (scan.points, FULL_ROUNDS)):
        spreads = (PLAIN_LEAST_SQUARES,) * rounds
        aligned = fit_to_points(Template(aligned, triangles, marks), points, start, None, spreads, IGNORED).vertices
        start = marks.on(aligned)
    nearest, _ = Surface(aligned, triangles).nearest(scan.points)
    return ScanErrors(1000 * np.linalg.norm(nearest.on(aligned) - scan.points, axis=1), nearest)


def register_to_scan(scan: Scan, model: MorphableModel) -> FloatArray:
    """The model's best head for this scan: the limit for any fit."""
    template = Template(model.mean, model.exterior, model.landmarks[NOW_LANDMARKS], model.identity)
    return fit_to_points(template, scan.points, scan.landmarks, landmark_spread=0.003).vertices
