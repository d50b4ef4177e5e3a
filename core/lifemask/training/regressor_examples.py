"""The regressor's examples: crops of faces with their parameters, and crops of what is no face."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lifemask.arrays import ByteArray
from lifemask.perception.crop import Crop
from lifemask.perception.framing import FACE_MARGIN, Y_UP, face_box
from lifemask.training.data import augment
from lifemask.training.data.backdrop import backdrop, still_life
from lifemask.training.data.regression import Source

NO_FACE_SHARE = 0.15


@dataclass(frozen=True)
class RegressorExamples:
    source: Source
    resolution: int

    def __call__(self, rng: np.random.Generator, validation: bool, faces_only: bool = False) -> dict[str, Any]:
        photo, target = self.source.draw(rng, validation)
        box = face_box(target.marks * Y_UP)
        # A first pass starts from a detector's rough box, and a second from the first's landmarks.
        crop = augment.jittered(box.scaled(FACE_MARGIN), rng.choice([0.02, 0.02, 0.045, 0.08]), rng)
        present = faces_only or rng.random() > NO_FACE_SHARE
        picture = augment.cut(photo, crop, self.resolution, rng) if present else self._no_face(photo, crop, rng)
        if not validation:
            if rng.random() < 0.2:
                augment.occlude(picture, rng)
            picture = augment.degrade(picture, rng)
        into_crop = np.eye(3) / crop.side
        into_crop[:2, :2] = crop.axes.T / crop.side  # with y up, the turn is reversed
        centre = np.append(crop.centre, 0) * Y_UP
        pose = into_crop @ (target.pose - np.outer(centre, [0, 0, 0, 1]))
        labels = {
            "parameters": np.r_[pose.ravel(), target.coefficients],
            "marks": ((target.marks - centre) @ into_crop.T)[:, :2],
            "present": present,
        }
        return {"picture": picture} | {name: np.asarray(values, np.float32) for name, values in labels.items()}

    def _no_face(self, photo: ByteArray, face: Crop, rng: np.random.Generator) -> ByteArray:
        """Scenery, things, a face on its side, a small part of one, or what lies beside it."""
        away = np.array([np.sin(bearing := rng.uniform(0, 2 * np.pi)), np.cos(bearing)]) * face.side
        match rng.integers(6):
            case 0:
                crop = Crop(face.centre, face.side, face.angle + rng.uniform(1.35, 2 * np.pi - 1.35))
            case 1:
                crop = Crop(face.centre + rng.uniform(0, 0.7) * away, face.side * rng.uniform(0.1, 0.33), rng.normal())
            case 2:
                crop = Crop(
                    face.centre + rng.uniform(0.55, 0.9) * away, face.side * rng.uniform(0.4, 0.9), rng.normal()
                )
            case 3:
                return backdrop(photo, self.resolution, rng)
            case _:
                return still_life(photo, self.resolution, rng)
        return augment.cut(photo, crop, self.resolution, rng)
