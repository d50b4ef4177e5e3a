"""Tells which of one person's photos seem to show someone else, from the head that each gives alone."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.photographed import photographed
from lifemask.fitting.stages import fit
from lifemask.fitting.terms import PosedHead
from lifemask.geometry.mesh import smoothstep, unit
from lifemask.model.storage import embedded_model
from lifemask.perception.observation import Observation

LEAST_LIKENESS = 0.35
PROFILE_ALLOWANCE, PROFILE_SAY = 0.25, 0.15  # a profile shows little of what the front does
LEAST_SCATTER = 0.15  # standard deviations of the model
SHARED = 10  # how little it says that two faces both differ from the model as all photographed ones do


def stranger_warnings(observations: Sequence[Observation]) -> list[str]:
    observations = [seen for seen in observations if not seen.pins_alone]
    names = [seen.photo.name for seen in observations]
    strangers = find_strangers(*compare(observations)) if len(names) > 1 else []
    if strangers and len(strangers) == len(names):
        return [f"{', '.join(names[:-1])} and {names[-1]} seem to show different people. The head is a blend of them."]
    return [f"{names[index]} seems to show someone else. If so, make the head again without it." for index in strangers]


def compare(observations: Sequence[Observation]) -> tuple[FloatArray, FloatArray]:
    """(N, N) likenesses, near 0 for strangers and near 0.6 for one person; and how much each pair has to say."""
    return compare_fits([fit_alone(seen) for seen in observations])


def fit_alone(seen: Observation) -> PosedHead:
    return fit(embedded_model(), [seen], "dense")[0]


def compare_fits(alone: Sequence[PosedHead]) -> tuple[FloatArray, FloatArray]:
    model = embedded_model()
    faces = unit(np.array([view.identity[: model.identity.shape[2]] for view in alone]) @ _whitening())
    profile = smoothstep(55, 80, np.abs([view.pose.camera.angles(model.face_centre)[0] for view in alone]))
    unlike = np.abs(profile[:, None] - profile)
    return faces @ faces.T + PROFILE_ALLOWANCE * unlike, (1 - (1 - PROFILE_SAY) * unlike) * (1 - np.eye(len(faces)))


def find_strangers(likeness: FloatArray, say: FloatArray) -> list[int]:
    """Sets aside the photo that is least like the rest until those agree. With no majority left, all are in doubt."""
    everyone = list(range(len(likeness)))
    kept = everyone.copy()
    while len(kept) > max(len(everyone) / 2, 1):
        among = np.ix_(kept, kept)
        fellowship = np.average(likeness[among], axis=1, weights=say[among])
        if fellowship.min() >= LEAST_LIKENESS:
            return [index for index in everyone if index not in kept]
        del kept[fellowship.argmin()]
    return everyone


@cache
def _whitening() -> FloatArray:
    """(K, K); plays down the ways in which photos of one person disagree."""
    ways = np.vstack([photographed()["scatter"], SHARED * photographed()["rest"]])
    return np.linalg.cholesky(np.linalg.inv(ways.T @ ways + LEAST_SCATTER**2 * np.eye(ways.shape[1])))
