"""Solves one frame: a photo with the identity held fixed, and one pass of the dense network."""

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.evidence import RECIPES, model_points, static_terms
from lifemask.fitting.expression_prior import expression_prior
from lifemask.fitting.pose import initial_pose
from lifemask.fitting.solver import take_step
from lifemask.fitting.start import regressed_coefficients
from lifemask.fitting.terms import PosedHead
from lifemask.model.morphable import MorphableModel
from lifemask.perception.dense import look_once
from lifemask.perception.framing import head_crop
from lifemask.perception.landmark_sets import PUPILS, among_features
from lifemask.perception.networks import Networks
from lifemask.perception.observation import Observation
from lifemask.perception.photo import Photo
from lifemask.perception.regression import Regression
from lifemask.tracking.angles import head_angles

PUPIL_CAUTION = 0.12  # two points alone would not move the gaze against its prior
# Measured on renders: the network leaves shut eyes a fifth open, and sees half of a sideways look.
OPEN, SHUT, SIDEWAYS_GAIN = 0.04, 0.8, 1.8


def observe_frame(photo: Photo, face: Regression, networks: Networks) -> Observation:
    """Without MediaPipe's landmarks, which would double the cost and lose blinks on a turned head."""
    dense, frame = look_once(networks["dense"], photo, head_crop(face.marks)), Observation(photo, face, networks)
    dense.spreads[among_features(PUPILS)] *= PUPIL_CAUTION
    # Not left to cached properties, which on Python 3.11 let only one thread work at a time.
    vars(frame).update(dense=dense, landmarks=None)
    return frame


def solve_frame(fixed: MorphableModel, photo: Photo, face: Regression, networks: Networks) -> FloatArray:
    """(E + 3,) the expression and the head's angles. No frame leans on another, so nothing lags or drifts."""
    frame = observe_frame(photo, face, networks)
    regressed, no_identity = regressed_coefficients(fixed, face), np.zeros(0)
    start = regressed[1].clip(0, 1).astype(float) if regressed else np.zeros(len(fixed.expression_names))
    pose = initial_pose(model_points(fixed)["marks"].at(no_identity, start), fixed.face_centre, frame)
    view = PosedHead(no_identity, start, pose)
    # A second step would change the weights by about 0.01.
    terms = static_terms(fixed, view, frame, RECIPES["dense"], 1)
    [view] = take_step([view], [terms], np.zeros((0, 0)), expression_prior(fixed.expression_names))
    return np.r_[view.expression, head_angles(view.pose)]


def at_true_size(weights: FloatArray, names: tuple[str, ...]) -> FloatArray:
    """(F, E) with the eyes' motions as large as they were."""
    blinks = [name.startswith("eyeBlink") for name in names]
    sideways = [name.startswith(("eyeLookIn", "eyeLookOut")) for name in names]
    weights = np.where(blinks, (weights - OPEN) / (SHUT - OPEN), weights)
    return np.where(sideways, SIDEWAYS_GAIN * weights, weights).clip(0, 1)
