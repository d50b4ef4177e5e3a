import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifemask.perception.boundaries import find_ridge, thin
from lifemask.perception.crop import Crop

CENTRES = np.mgrid[:96, :96][::-1].transpose(1, 2, 0) + 0.5


def ring(middle, radius):
    return np.exp(-0.5 * (np.linalg.norm(CENTRES - middle, axis=2) - radius) ** 2).astype(np.float32)


@given(st.floats(40, 56), st.floats(40, 56), st.floats(12, 35), st.floats(-3, 3))
def test_a_blurred_ring_thins_to_its_circle_all_round(x, y, radius, angle):
    crop = Crop(np.array([300.0, 200]), 480, angle)
    ridge = find_ridge(ring([x, y], radius), crop)
    offsets = crop.from_photo(ridge.pixels[1:]) * 96 - [x, y]
    assert np.abs(np.linalg.norm(offsets, axis=1) - radius).max() < 0.2
    assert np.diff(np.sort(np.arctan2(*offsets.T))).max() * radius < 1


def test_lines_side_by_side_stay_apart():
    places, heights = thin(np.maximum(ring([48, 48], 20), 0.5 * ring([48, 48], 26)))
    radii = np.linalg.norm(places - 48, axis=1)
    assert radii == pytest.approx(np.where(heights > 0.6, 20, 26), abs=0.3)
    assert 0.3 < np.mean(heights > 0.6) < 0.6


def test_a_faint_heatmap_has_no_ridge():
    ridge = find_ridge(0.1 * ring([48, 48], 20), Crop(np.full(2, 48.0), 96))
    assert not ridge.near(CENTRES).any() and not ridge.heights.any()
