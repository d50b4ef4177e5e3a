"""Finds a photo's camera from pins alone, where the networks see no face."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.camera import Camera
from lifemask.fitting.pins import Pin, pin_places
from lifemask.fitting.pose import NEARNESS, POSE_PARAMETERS, USUAL_NEARNESS, Pose, initial_pose
from lifemask.fitting.terms import PosedHead, Residuals
from lifemask.model.morphable import MorphableModel
from lifemask.perception.networks import Networks
from lifemask.perception.observation import Observation
from lifemask.perception.photo import Photo
from lifemask.perception.regression import Regression

ENOUGH_PINS = 4  # to fix a camera
# How far each parameter of a pose strays from its start. So one pin shifts the head, two also roll and scale it, and
# three turn it, before any of them changes its shape.
POSE_SPREADS = np.array([1, 1, 5, 30, 30, 5, 10])
MISFIT = 0.002  # metres between a face and the mean head
ROUNDS, LONGEST_STEP, SETTLED = 30, 0.5, 1e-3
FIRST_FIELD = 0.35  # metres that the photo's shorter side is taken to show, until pins say more
OPENCV_AXES = np.diag([1.0, -1.0, -1.0])


@dataclass(frozen=True)
class AnchorTerm:
    """Keeps of a pose what too few pins leave open."""

    pose: Pose

    def linearize(self, view: PosedHead) -> Residuals:
        others = len(view.identity) + len(view.expression)
        slopes = np.hstack([np.zeros((POSE_PARAMETERS, others)), np.diag(1 / POSE_SPREADS)])
        return Residuals(view.pose.since(self.pose) / POSE_SPREADS, slopes)


def placed_by_pins(
    model: MorphableModel, photo: Photo, networks: Networks, pins: Sequence[Pin], start: Camera | None = None
) -> Observation:
    """The photo, with the landmarks of the mean head where the pins put it. It starts facing the viewer."""
    if start is None:
        side = min(photo.size)
        start = Camera.orbiting(model.face_centre, 0, 0, 1 / USUAL_NEARNESS, FIRST_FIELD, side)
        start = start.windowed((side - np.array(photo.size)) / 2, 1, photo.size)
    seen = Observation(photo, face_from(model, start), networks, pins_alone=True)
    pose = initial_pose(model.landmarks.on(model.mean), model.face_centre, seen)
    return (
        replace(seen, face=face_from(model, place(pose, pin_places(pins).on(model.mean), pins).camera))
        if pins
        else seen
    )


def face_from(model: MorphableModel, camera: Camera) -> Regression:
    """What the regressor would say of the mean head, seen by this camera."""
    marks = model.landmarks.on(model.mean)
    depths = camera.depths(marks)
    nearness = (depths.mean() - depths) * camera.pixels_per_metre(model.face_centre)
    return Regression(np.column_stack([camera.project(marks), nearness]), -np.inf, "", ())


def place(start: Pose, points: FloatArray, pins: Sequence[Pin]) -> Pose:
    """The pose near `start` that takes the (P, 3) points to the pins' pixels."""
    pixels = np.array([pin.pixel for pin in pins])
    guesses = [start, *_solved_outright(start, points, pixels)]
    return min((_refined(guess, start, points, pixels) for guess in guesses), key=lambda found: found[0])[1]


def _solved_outright(start: Pose, points: FloatArray, pixels: FloatArray) -> list[Pose]:
    """For a head that is far from its start, such as one that lies on its side."""
    if len(points) < ENOUGH_PINS:
        return []
    scale = np.sqrt(pixels.var(axis=0).sum() / max(points.var(axis=0).sum(), 1e-12))
    rays = (pixels - pixels.mean(axis=0)) * start.nearness / max(scale, 1e-9)
    try:
        found, turn, _ = cv2.solvePnP(points - points.mean(axis=0), rays, np.eye(3), None, flags=cv2.SOLVEPNP_SQPNP)
    except cv2.error:  # the pins lie in one place or on one line
        return []
    if not found:
        return []
    shift = (pixels.mean(axis=0) - start.principal_point) * [1, -1] / scale
    return [replace(start, rotation=OPENCV_AXES @ cv2.Rodrigues(turn)[0], scale=scale, shift=shift)]


def _refined(pose: Pose, start: Pose, points: FloatArray, pixels: FloatArray) -> tuple[float, Pose]:
    """Gauss-Newton at a fixed distance, and the energy that is left."""
    spread, spreads = MISFIT * start.scale, POSE_SPREADS[:NEARNESS]
    for _ in range(ROUNDS):
        projected, _, by_pose = pose.linearize(points)
        misses = np.append((projected - pixels) / spread, pose.since(start)[:NEARNESS] / spreads)
        slopes = np.vstack([by_pose[..., :NEARNESS].reshape(-1, NEARNESS) / spread, np.diag(1 / spreads)])
        step = -np.linalg.solve(slopes.T @ slopes, slopes.T @ misses)
        pose = pose.stepped(np.append(step * min(1, LONGEST_STEP / (np.abs(step).max() + 1e-12)), 0))
        if np.abs(step).max() < SETTLED:
            break
    return float(misses @ misses), pose
