"""Rough face boxes from one pass of a BlazeFace detector."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from lifemask.arrays import FloatArray
from lifemask.perception.crop import Crop
from lifemask.perception.networks import network, sigmoid
from lifemask.perception.photo import Photo

# Cells across and anchors per cell of each output grid.
GRIDS = {"near_faces": ((16, 2), (8, 6)), "far_faces": ((48, 1),)}
SAME_FACE_OVERLAP = 0.3


@dataclass(frozen=True)
class Detection:
    box: Crop  # turned so that the eyes are level
    score: float


def detect(photo: Photo, window: Crop, detector: str, min_score: float = 0.5) -> list[Detection]:
    """The faces that are roughly upright in the window, surest first."""
    net = network(detector)
    regressed, logits = net(window.cut(photo, net.resolution, cv2.BORDER_CONSTANT), black=-1)
    scores = sigmoid(logits.ravel())
    kept = scores > min_score
    # Rows: centre, size, right eye, left eye.
    boxes, scores = regressed[0, kept, :8].reshape(-1, 4, 2) / net.resolution, scores[kept]
    boxes[:, [0, 2, 3]] += _anchors(detector)[kept, None]
    detections = []
    while len(scores):
        best = scores.argmax()
        same = _overlaps(boxes, boxes[best]) > SAME_FACE_OVERLAP
        same[best] = True
        centre, size, right_eye, left_eye = np.average(boxes[same], axis=0, weights=scores[same])
        angle = window.angle + np.arctan2(*(left_eye - right_eye)[::-1])
        detections.append(Detection(Crop(window.to_photo(centre), size.max() * window.side, angle), scores[best]))
        boxes, scores = boxes[~same], scores[~same]
    return detections


def _overlaps(boxes: FloatArray, box: FloatArray) -> FloatArray:
    low = np.maximum(boxes[:, 0] - boxes[:, 1] / 2, box[0] - box[1] / 2)
    high = np.minimum(boxes[:, 0] + boxes[:, 1] / 2, box[0] + box[1] / 2)
    shared = np.maximum(high - low, 0).prod(axis=1)
    return shared / (boxes[:, 1].prod(axis=1) + box[1].prod() - shared)


@cache
def _anchors(detector: str) -> FloatArray:
    centres = [
        np.repeat((np.mgrid[:cells, :cells][::-1].reshape(2, -1).T + 0.5) / cells, count, axis=0)
        for cells, count in GRIDS[detector]
    ]
    return np.concatenate(centres)
