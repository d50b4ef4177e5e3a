"""Likeness on real people without a scan: the outline in an unseen profile, and telling sitters apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.errors import LifemaskError
from lifemask.evaluation.profile_error import Placement, Profile, place, read_profile
from lifemask.evaluation.protocol import Reconstruct, attempt, counted
from lifemask.evaluation.recognition import face_distances, recognition_rate
from lifemask.evaluation.vertex_error import face_region
from lifemask.model.morphable import MorphableModel

SMILING = "smiling_front"
THREE_QUARTERS = ("neutral_left_3quarter", "neutral_right_3quarter")
FITTED = ("neutral_front", *THREE_QUARTERS)
PROFILES = ("neutral_left_profile", "neutral_right_profile")


@dataclass(frozen=True)
class ProfileScores:
    profiles: list[Profile]
    placements: list[tuple[Placement, Placement]]  # of the fitted head and of the mean head
    missed: int  # photos without a face, and profiles without an outline

    @property
    def gaps(self) -> FloatArray:
        """(2, profiles, rows) millimetres outside the photo's outline, for the fitted head and the mean head.

        The mean head sets the millimetre, so that a smaller head gains nothing. NaN where hair hides the outline.
        """
        return np.stack([1000 * np.stack([ours.gaps, mean.gaps]) / mean.scale for ours, mean in self.placements], 1)

    @property
    def errors(self) -> FloatArray:
        """Mean millimetres for the fitted head and the mean head."""
        return np.nanmean(np.abs(self.gaps), axis=(1, 2))

    @property
    def gain(self) -> float:
        """The share by which the error is below the mean head's."""
        return float(1 - self.errors[0] / self.errors[1])


@dataclass(frozen=True)
class IdentityScores:
    distances: FloatArray  # (2, sitters, sitters) millimetres from each smiling head to each side's neutral ones
    missed: int

    @property
    def rate(self) -> float:
        return float(np.mean([recognition_rate(side) for side in self.distances]))


def read_profiles(sitters: Sequence[Path], reconstruct: Reconstruct) -> dict[Path, list[Profile]]:
    found = {sitter: [read_profile(_photo(sitter, name), reconstruct) for name in PROFILES] for sitter in sitters}
    return {sitter: [profile for profile in profiles if profile] for sitter, profiles in found.items()}


def score_profiles(
    sitters: Sequence[Path],
    reconstruct: Reconstruct,
    model: MorphableModel,
    profiles: dict[Path, list[Profile]] | None = None,
) -> ProfileScores:
    """A sitter in whom no face is found scores as the mean head. Pass `profiles` to read them only once."""
    scored, placements, missed = [], [], 0
    for sitter in counted(sitters):
        head = attempt(reconstruct, [_photo(sitter, name) for name in FITTED])
        theirs = (profiles or read_profiles([sitter], reconstruct))[sitter]
        missed += len(FITTED) - len(head.views if head else []) + len(PROFILES) - len(theirs)
        scored += theirs
        vertices = head.vertices if head else model.mean
        placements += [(place(model, vertices, profile), place(model, model.mean, profile)) for profile in theirs]
    if not scored:
        raise LifemaskError("No profile shows a face against a plain backdrop.")
    return ProfileScores(scored, placements, missed)


def score_identity(sitters: Sequence[Path], reconstruct: Reconstruct) -> IdentityScores:
    """A photo in which no face is found counts as a mistake."""
    faces: dict[str, list[FloatArray | None]] = {name: [] for name in (SMILING, *THREE_QUARTERS)}
    for sitter in counted(sitters):
        for name, found in faces.items():
            head = attempt(reconstruct, _photo(sitter, name))
            found.append(head.vertices[face_region(head.model)] if head else None)
    distances = np.stack([face_distances(faces[SMILING], faces[name]) for name in THREE_QUARTERS])
    return IdentityScores(distances, sum(face is None for found in faces.values() for face in found))


def _photo(sitter: Path, name: str) -> Path:
    if not (found := sorted(sitter.glob(f"{name}.*"))):
        raise LifemaskError(f"{sitter} is not the folder of a London sitter: it has no picture named {name}.")
    return found[0]
