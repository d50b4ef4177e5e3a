import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from lifemask.fitting.camera import Camera
from lifemask.geometry.nearest import nearest_in_triangles
from lifemask.geometry.raster import rasterize
from lifemask.geometry.rigid import Similarity, rotation_from_vector

generators = st.integers(0, 2**32).map(np.random.default_rng)


@given(generators)
def test_rotation_agrees_with_scipy(rng):
    vector = rng.normal(size=3) * 10 ** rng.uniform(-9, 0.5)
    assert rotation_from_vector(vector) == pytest.approx(Rotation.from_rotvec(vector).as_matrix(), abs=1e-12)


@given(generators)
def test_similarity_is_recovered_and_never_reflects(rng):
    points = rng.normal(size=(8, 3))
    moved = Similarity(rotation_from_vector(rng.normal(size=3)), rng.normal(size=3), rng.uniform(0.1, 9))(points)
    found = Similarity.between(points, moved)
    assert found(points) == pytest.approx(moved)
    assert found.inverse()(moved) == pytest.approx(points)
    assert np.linalg.det(Similarity.between(points, -points).rotation) == pytest.approx(1)


@given(generators)
def test_no_point_of_a_triangle_is_nearer_than_the_nearest(rng):
    corners, point = rng.normal(size=(3, 3)), 2 * rng.normal(size=3)
    weights, squared = nearest_in_triangles(point, corners)
    others = rng.dirichlet(np.full(3, 0.3), 3000) @ corners
    assert weights.min() >= -1e-12
    assert np.sum((weights @ corners - point) ** 2) == pytest.approx(squared)
    assert squared <= np.sum((others - point) ** 2, axis=1).min() + 1e-12


@given(generators)
def test_raster_covers_exactly_the_pixel_centres_inside(rng):
    corners = rng.uniform(-5, 25, (3, 2))
    centres = np.mgrid[:16, :20][::-1].reshape(2, -1).T + 0.5
    weights = np.linalg.solve(np.vstack([corners.T, np.ones(3)]), np.vstack([centres.T, np.ones(320)])).T
    raster = rasterize(corners, np.array([[0, 1, 2]]), (16, 20))
    assert sorted(raster.pixels) == np.flatnonzero(weights.min(axis=1) >= 0).tolist()
    assert raster.points.on(corners) == pytest.approx(centres[raster.pixels], abs=1e-3)


def test_raster_shows_the_nearer_triangle_in_true_perspective():
    camera = Camera.orbiting(np.zeros(3), 40, 10, 0.5, 0.4, 32)
    near = np.array([[-0.1, -0.1, 0], [0.1, -0.1, 0], [0, 0.1, 0]])
    points = np.vstack([near, camera.position + 2 * (near - camera.position)])
    raster = rasterize(camera.project(points), np.array([[0, 1, 2], [3, 4, 5]]), (32, 32), camera.depths(points))
    centres = np.column_stack(np.divmod(raster.pixels, 32))[:, ::-1] + 0.5
    assert raster.points.corners.max() == 2
    assert camera.project(raster.points.on(points)) == pytest.approx(centres, abs=1e-3)


@given(st.floats(-80, 80), st.floats(-60, 60))
def test_an_orbiting_camera_reports_its_angles(yaw, pitch):
    target = np.array([0, 0.1, 0.05])
    camera = Camera.orbiting(target, yaw, pitch, 1, 0.3, 100)
    assert camera.angles(target) == pytest.approx((yaw, pitch), abs=1e-6)
    assert camera.project(target[None])[0] == pytest.approx([50, 50])
