"""Measures where the landmark network's points lie on our head, and how they err around those places."""

import numpy as np

from calibration.placement import place_landmarks, with_mirror_images
from calibration.samples import Sample
from lifemask.arrays import FloatArray
from lifemask.fitting.landmark_term import level_axes
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.morphable import MorphableModel
from lifemask.model.symmetry import twins
from lifemask.perception.landmark_noise import YAWS, LandmarkNoise, mirrored, yaw_shares
from lifemask.perception.landmark_sets import MESH_POINTS
from lifemask.perception.landmarks import opposite_landmarks

PLACEMENT_YAW = 35  # beyond this the points slide too much to say where they belong
LOST = 0.015  # metres of mean error at which the network has lost the face
FACTORS = 48
YAW_WINDOW = 14  # degrees
OWN_ERROR_FLOOR = 0.001  # metres; real faces and our keys differ from the renders in ways that these cannot show


def levelled(model: MorphableModel, sample: Sample, pixels: FloatArray) -> FloatArray:
    """Pixels -> metres from the middle of the face, along the level head's right and down."""
    camera, centre = sample.camera, model.face_centre
    return (pixels - camera.project(centre[None])) @ level_axes(camera).T / camera.pixels_per_metre(centre)


def place_tracked(model: MorphableModel, samples: list[Sample]) -> SurfacePoints:
    samples = [one for one in samples if abs(one.camera.angles(model.face_centre)[0]) < PLACEMENT_YAW]
    observed, projected = with_mirror_images(
        np.array([levelled(model, one, one.landmarks.points) for one in samples]),
        np.array(
            [levelled(model, one, one.camera.project(model.shape(one.identity, one.expression))) for one in samples]
        ),
        opposite_landmarks(),
        twins(model),
    )
    skin = place_landmarks(observed[:, :MESH_POINTS], projected, model.exterior)
    irises = place_landmarks(observed[:, MESH_POINTS:], projected, model.topology.triangles_of("eyes"))
    return SurfacePoints(np.vstack([skin.corners, irises.corners]), np.vstack([skin.weights, irises.weights]))


def measure_noise(model: MorphableModel, samples: list[Sample]) -> LandmarkNoise:
    errors, angles = [], []
    for one in samples:
        true = one.camera.project(model.tracked.on(model.shape(one.identity, one.expression)))
        error = levelled(model, one, one.landmarks.points) - levelled(model, one, true)
        yaw, pitch = one.camera.angles(model.face_centre)
        if np.linalg.norm(error, axis=1).mean() < LOST:
            errors += [error, mirrored(error)]
            angles += [(yaw, pitch), (-yaw, pitch)]
    rows, (yaws, pitches) = np.reshape(errors, (len(errors), -1)), np.transpose(angles)

    shares = np.array([yaw_shares(abs(yaw)) for yaw in yaws])
    design, left = np.hstack([shares, shares * pitches[:, None] / 10]), yaws >= 0
    bends = np.kron(np.eye(2), np.diff(np.eye(len(YAWS)), 2, axis=0))
    trend = np.linalg.solve(design[left].T @ design[left] + 5 * bends.T @ bends, design[left].T @ rows[left])
    offsets, slopes = trend.reshape(2, len(YAWS), -1, 2)
    for facing_forward in (offsets[0], slopes[0]):
        facing_forward[:] = (facing_forward + mirrored(facing_forward)) / 2
    expected = (design @ trend).reshape(len(rows), -1, 2)
    rows = rows - np.array(
        [one if yaw >= 0 else mirrored(one) for one, yaw in zip(expected, yaws, strict=True)]
    ).reshape(rows.shape)

    spreads, factors = zip(
        *(_factorize(rows, np.exp(-0.5 * ((yaws - yaw) / YAW_WINDOW) ** 2)) for yaw in YAWS), strict=True
    )
    arrays = offsets, slopes / 10, np.reshape(spreads, offsets.shape), np.reshape(factors, (*offsets.shape, FACTORS))
    return LandmarkNoise(*(array.astype(np.float32) for array in arrays))


def _factorize(rows: FloatArray, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Splits the weighted covariance into independent spreads and its leading factors."""
    covariance = rows.T * weights @ rows / weights.sum()
    variances, directions = np.linalg.eigh(covariance)
    factors = directions[:, -FACTORS:] * np.sqrt(variances[-FACTORS:])
    return np.sqrt(np.diag(covariance) - np.sum(factors**2, axis=1) + OWN_ERROR_FLOOR**2), factors
