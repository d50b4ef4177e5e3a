"""Landmark error on AFLW2000-3D, from rough boxes."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.errors import LifemaskError
from lifemask.evaluation.protocol import Reconstruct, counted

PLACING = 200  # the first pictures, which placed the 68 points on our head and are left out
CROP_EXCESS, MAX_SHIFT, MAX_ZOOM = 0.146, 0.05, 0.1
YAW_BANDS = {"0-30": 30, "30-60": 60, "60-90": np.inf}


@dataclass(frozen=True)
class Picture:
    path: Path
    landmarks: FloatArray  # (68, 2)
    yaw: float
    box: FloatArray  # moved and scaled at random, so that nothing can lean on the true one

    @property
    def size(self) -> float:
        return float(np.sqrt(np.ptp(self.landmarks, axis=0).prod()))


def pictures(folder: Path) -> Iterator[Picture]:
    if not (folder / "labels.npz").is_file():
        raise LifemaskError(f"{folder} is not an aflw2000-3d folder: it has no labels.npz.")
    labels, rng = np.load(folder / "labels.npz"), np.random.default_rng(0)
    paths = {path.stem: path for path in folder.glob("images/*")}
    for name, marks, yaw, crop in zip(*(labels[key] for key in ("names", "landmarks", "yaw", "crop")), strict=True):
        side = (1 - 2 * CROP_EXCESS) * (crop[2] - crop[0])
        centre = (crop[:2] + crop[2:]) / 2 + side * rng.uniform(-MAX_SHIFT, MAX_SHIFT, 2)
        reach = side / 2 * (1 + rng.uniform(-MAX_ZOOM, MAX_ZOOM))
        yield Picture(
            paths.get(Path(name).stem, folder / name), marks[:, :2], yaw, np.r_[centre - reach, centre + reach]
        )


def evaluate(folder: Path, reconstruct: Reconstruct) -> str:
    errors: dict[str, list[float]] = {band: [] for band in YAW_BANDS}
    for picture in counted(list(pictures(folder))[PLACING:]):
        found = reconstruct(picture.path, box=picture.box).views[0].landmarks
        band = next(band for band, widest in YAW_BANDS.items() if abs(picture.yaw) <= widest)
        errors[band].append(100 * np.linalg.norm(found - picture.landmarks, axis=1).mean() / picture.size)
    lines = [f"yaw {band:6}{len(values):5} pictures   NME {np.mean(values):.2f}" for band, values in errors.items()]
    return "\n".join([*lines, f"{'mean of the bands':27}NME {np.mean([np.mean(one) for one in errors.values()]):.2f}"])
