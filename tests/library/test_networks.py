"""Holds the converted networks to what scripts/record_mediapipe.py recorded from the original package."""

import numpy as np
import pytest

from lifemask.perception.crop import Crop
from lifemask.perception.detection import detect
from lifemask.perception.landmarks import locate_landmarks
from lifemask.perception.photo import load_photo

WHOLE = Crop(np.full(2, 128.0), 256)


@pytest.fixture
def photo(portrait):
    return load_photo(np.array(portrait.crop((96, 0, 352, 256))))


@pytest.fixture
def original(root):
    return dict(np.load(root / "tests/data/mediapipe.npz"))


@pytest.mark.parametrize("detector", ["near_faces", "far_faces"])
def test_detector(photo, original, detector):
    (found,) = detect(photo, WHOLE, detector)
    assert [*found.box.centre, found.box.side] == pytest.approx(original[f"{detector}_box"], abs=1.5)


def test_landmarks(photo, original):
    (x, y, side), (right, left) = original["near_faces_box"], original["near_faces_eyes"]
    marks = locate_landmarks(photo, Crop(np.array([x, y]), side, np.arctan2(*(left - right)[::-1])))
    misses = np.linalg.norm(marks.points - original["landmarks"], axis=1)
    assert misses.mean() < 0.6
    assert misses.max() < 1.6
