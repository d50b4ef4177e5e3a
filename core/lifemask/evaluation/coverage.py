"""How often a face is found in photos that were set aside, and how steadily its landmarks are placed, by group."""

import csv
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from lifemask.avatar.head import Head
from lifemask.errors import LifemaskError
from lifemask.evaluation.protocol import Reconstruct, Run, attempt, counted
from lifemask.evaluation.splits import fairface_photos, london_sitters
from lifemask.perception.crop import Crop, sample
from lifemask.perception.photo import load_photo

CHEEKS = np.array([[2, 31], [14, 35], [3, 48], [13, 54]])  # halfway between these landmarks
TONES = {"skin: dark": 35, "skin: medium": 50, "skin: medium light": 65, "skin: light": np.inf}  # CIE lightness, as lit
SECOND_LOOK_TURN, SECOND_LOOK_ZOOM = np.radians(15), 1.15


def fairface(folder: Path, reconstruct: Reconstruct, run: Run) -> str:
    """There are no true landmarks, so the error is the NME between the photo's and those of a turned, shrunk copy."""
    photos = run.first(fairface_photos(folder, set_aside=True))
    if not photos or not (folder / "labels.csv").is_file():
        raise LifemaskError(f"{folder} is not a fairface folder with images/ and labels.csv.")
    with (folder / "labels.csv").open(encoding="utf-8-sig", newline="") as file:
        labels = {row["file"]: row for row in csv.DictReader(file)}
    errors: dict[str, list[float]] = defaultdict(list)
    for photo in counted(photos):
        head, row = attempt(reconstruct, photo), labels[photo.name]
        error = _unsteadiness(head, reconstruct) if head else np.nan
        for group in ("all", _tone(photo, head), *(f"{kind}: {row[kind]}" for kind in ("age", "gender", "race"))):
            errors[group].append(error)
    rows = [
        f"{group:26}{len(values):7}{np.isfinite(values).mean():8.1%}{np.nanmedian(values):20.2f}"
        for group, values in sorted(errors.items(), key=lambda pair: (pair[0] != "all", pair[0]))
    ]
    return "\n".join([f"{'':26}{'photos':>7}{'found':>8}{'median repeat NME':>20}", *rows])


def london(folder: Path, reconstruct: Reconstruct, run: Run) -> str:
    sitters = run.first(london_sitters(folder, set_aside=True))
    photos = [photo for sitter in sitters for photo in sitter.glob("*_profile.*")]
    if not photos:
        raise LifemaskError(f"{folder} is not a folder of London sitters.")
    heads = [head for photo in counted(photos) if (head := attempt(reconstruct, photo))]
    yaws = [abs(head.views[0].camera.angles(head.model.face_centre)[0]) for head in heads]
    return (
        f"{len(photos)} full profiles: {len(heads) / len(photos):.1%} found, at a median yaw of {np.median(yaws):.0f}"
    )


def _unsteadiness(head: Head, reconstruct: Reconstruct) -> float:
    photo, marks = head.views[0].observation.photo, head.views[0].landmarks
    side = max(photo.size)
    crop = Crop(marks.mean(axis=0), side * SECOND_LOOK_ZOOM, SECOND_LOOK_TURN)
    moved = side * crop.from_photo(marks)
    again = reconstruct(crop.cut(photo, side), box=np.r_[moved.min(axis=0), moved.max(axis=0)]).views[0].landmarks
    return 100 * np.linalg.norm(again - moved, axis=1).mean() / np.sqrt(np.ptp(moved, axis=0).prod())


def _tone(path: Path, head: Head | None) -> str:
    """Of the cheeks; or, so that a miss counts too, of the picture's middle, where FairFace puts the face."""
    pixels = (head.views[0].observation.photo if head else load_photo(path)).pixels
    places = head.views[0].landmarks[CHEEKS].mean(axis=1) / pixels.shape[1::-1] if head else np.full((1, 2), 0.5)
    lightness = cv2.cvtColor(sample(cv2.blur(pixels, (9, 9)), places[None]), cv2.COLOR_RGB2LAB)[..., 0] / 2.55
    return next(tone for tone, lightest in TONES.items() if np.median(lightness) < lightest)
