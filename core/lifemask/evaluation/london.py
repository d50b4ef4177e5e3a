"""Likeness on real people without a scan: the outline in an unseen profile, and telling sitters apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lifemask.arrays import ByteArray, FloatArray
from lifemask.errors import LifemaskError
from lifemask.evaluation.drawing import PALETTE, draw_line, plot_curves
from lifemask.evaluation.profile_error import ROWS, Placement, Profile, place, read_profile
from lifemask.evaluation.protocol import MEAN_HEAD, Reconstruct, Run, attempt, counted, table
from lifemask.evaluation.recognition import GROUP, face_distances, recognition_rate
from lifemask.evaluation.splits import london_sitters
from lifemask.evaluation.vertex_error import face_region
from lifemask.model.morphable import MorphableModel
from lifemask.perception.crop import Crop
from lifemask.perception.photo import load_photo

SMILING = "smiling_front"
THREE_QUARTERS = ("neutral_left_3quarter", "neutral_right_3quarter")
FITTED = ("neutral_front", *THREE_QUARTERS)
PROFILES = ("neutral_left_profile", "neutral_right_profile")
SHOWN, SHOWN_IN_A_ROW, TILE, FIELD = 16, 8, 600, 0.17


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


def evaluate(folder: Path, reconstruct: Reconstruct, model: MorphableModel, run: Run) -> str:
    if not (sitters := run.first(london_sitters(folder, set_aside=True))):
        raise LifemaskError(f"{folder} is not a folder of London sitters.")
    profiles, identity = score_profiles(sitters, reconstruct, model), score_identity(sitters, reconstruct)
    gaps = dict(zip((MEAN_HEAD, run.method), profiles.gaps[::-1], strict=True))
    for name, title, values in (
        ("error", "unseen-profile error, mm", {row: np.abs(one) for row, one in gaps.items()}),
        ("bias", "mean mm by which the head stands outside the photo's outline", gaps),
    ):
        curves = {row: np.ma.masked_invalid(one).mean(axis=0).filled(np.nan) for row, one in values.items()}
        heights = np.linspace(0, 100, ROWS)
        run.add_figure(f"london-{name}", plot_curves(heights, curves, "percent of the way from brow to chin", title))
    run.add_figure("london-outlines", _draw_outlines(profiles))
    rows = {
        row: [np.nanmean(np.abs(one)), np.nanmedian(np.abs(one)), np.sqrt(np.nanmean(one**2))]
        for row, one in gaps.items()
    }
    group = min(GROUP, len(sitters))
    lines = [
        table(f"{len(profiles.profiles)} unseen profiles", ["mean mm", "median mm", "rms mm"], rows),
        f"{profiles.gain:.1%} below the mean head; faces missed: {profiles.missed}",
        "",
        f"{len(sitters)} smiling heads, in groups of {group}",
        f"{identity.rate:.1%} lie nearest to the same sitter's neutral head; faces missed: {identity.missed}",
        "",
        "A stranger's photo among three of a sitter's is named in {:.1%}; a sitter's own in {:.1%}".format(
            *score_strangers(sitters, reconstruct)
        ),
    ]
    return "\n".join(lines)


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


def score_strangers(sitters: Sequence[Path], reconstruct: Reconstruct) -> FloatArray:
    """How often a warning names the next sitter's smiling photo alone, and how often a sitter's own brings any."""
    verdicts = []
    for sitter, other in counted(list(zip(sitters, [*sitters[1:], sitters[0]], strict=True))):
        own = [_photo(sitter, name) for name in FITTED]
        mixed, pure = (attempt(reconstruct, [*own, _photo(one, SMILING)]) for one in (other, sitter))
        named = [warning.startswith(SMILING) for warning in (mixed.warnings if mixed else [])]
        verdicts.append((named == [True], bool(pure and pure.warnings)))
    return np.mean(verdicts, axis=0)


def _draw_outlines(scores: ProfileScores) -> ByteArray:
    """The worst profiles: the photo's bare outline in green, the mean head's in blue and the fitted head's in red."""
    tiles = []
    for index in np.argsort(-np.abs(np.ma.masked_invalid(scores.gaps[0])).mean(axis=1))[:SHOWN]:
        profile, (ours, mean) = scores.profiles[index], scores.placements[index]
        crop = Crop((mean.pixels.min(axis=0) + mean.pixels.max(axis=0)) / 2, FIELD * mean.scale)
        tile = crop.cut(load_photo(profile.path), TILE)
        traced = np.where(profile.bare[:, None], profile.outline.pixels, np.nan)
        traced[1:][np.linalg.norm(np.diff(traced, axis=0), axis=1) > crop.side / 50] = np.nan  # where it left the frame
        for pixels, colour in zip((traced, mean.pixels, ours.pixels), PALETTE[2::-1], strict=True):
            draw_line(tile, TILE * crop.from_photo(pixels), colour)
        tiles.append(tile[:, TILE // 3 : -TILE // 3])
    across = min(len(tiles), SHOWN_IN_A_ROW)
    tiles += [np.full_like(tiles[0], 255)] * (-len(tiles) % across)
    return np.vstack([np.hstack(tiles[first : first + across]) for first in range(0, len(tiles), across)])


def _photo(sitter: Path, name: str) -> Path:
    if not (found := sorted(sitter.glob(f"{name}.*"))):
        raise LifemaskError(f"{sitter} is not the folder of a London sitter: it has no picture named {name}.")
    return found[0]
