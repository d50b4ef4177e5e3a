"""Solves one frame: a photo with the identity held fixed, and one pass of each network where a photo has two."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.evidence import RECIPES, model_points, static_terms
from lifemask.fitting.expression_prior import expression_prior
from lifemask.fitting.pose import initial_pose
from lifemask.fitting.solver import take_step
from lifemask.fitting.stages import STATIC_ROUNDS
from lifemask.fitting.terms import PosedHead
from lifemask.model.morphable import MorphableModel
from lifemask.perception.crop import Crop
from lifemask.perception.dense import Dense, look_once
from lifemask.perception.framing import head_crop
from lifemask.perception.landmarks import Landmarks, confirmed_landmarks, deepen_wink, locate_landmarks
from lifemask.perception.networks import network
from lifemask.perception.observation import Observation
from lifemask.perception.photo import Photo
from lifemask.tracking.angles import yaw_pitch_roll


class Frame(Observation):
    @cached_property
    def dense(self) -> Dense:
        return look_once(self.networks["dense"], self.photo, head_crop(self.face.marks))

    @cached_property
    def landmarks(self) -> Landmarks | None:
        return confirmed_landmarks(self.photo, self.dense, _locate_once)


def _locate_once(photo: Photo, box: Crop) -> Landmarks:
    found = locate_landmarks(photo, box, net=network("landmarks").on_one_thread)
    return replace(found, points=deepen_wink(found.points, found.depths))


def solve_frame(fixed: MorphableModel, frame: Frame) -> FloatArray:
    """(E + 3,) the expression and the head's angles. No frame leans on another, so nothing lags or drifts."""
    pose = initial_pose(model_points(fixed)["marks"].mean, fixed.face_centre, frame)
    view = PosedHead(np.zeros(0), np.zeros(len(fixed.expression_names)), pose)
    terms = static_terms(fixed, view, frame, RECIPES["dense"], 1)
    for _ in range(STATIC_ROUNDS):
        [view] = take_step([view], [terms], np.zeros((0, 0)), expression_prior(fixed.expression_names))
    return np.r_[view.expression, yaw_pitch_roll(view.pose.rotation)]
