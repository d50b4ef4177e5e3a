"""Landmark error on AFLW2000-3D, from rough boxes."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.errors import LifemaskError
from lifemask.evaluation.drawing import plot_by_yaw
from lifemask.evaluation.inputs import read_arrays
from lifemask.evaluation.protocol import Reconstruct, Run, counted, rough_box

PLACING = 200  # the first pictures, which placed the 68 points on our head and are left out
CROP_EXCESS = 0.146
YAW_BANDS = {"0-30": 30, "30-60": 60, "60-90": np.inf}


@dataclass(frozen=True)
class Picture:
    path: Path
    landmarks: FloatArray  # (68, 2)
    yaw: float
    box: FloatArray  # a rough one

    @property
    def size(self) -> float:
        return float(np.sqrt(np.ptp(self.landmarks, axis=0).prod()))


def pictures(folder: Path) -> Iterator[Picture]:
    labels = read_arrays(folder, "labels.npz", ("names", "landmarks", "yaw", "crop"), "aflw2000-3d")
    paths, rng = {path.stem: path for path in folder.glob("images/*")}, np.random.default_rng(0)
    for name, marks, yaw, crop in zip(*labels.values(), strict=True):
        box = rough_box((crop[:2] + crop[2:]) / 2, (1 - 2 * CROP_EXCESS) * (crop[2] - crop[0]), rng)
        yield Picture(paths.get(Path(name).stem, folder / name), marks[:, :2], yaw, box)


def evaluate(folder: Path, reconstruct: Reconstruct, run: Run) -> str:
    if not (scored := run.first(list(pictures(folder))[PLACING:])):
        raise LifemaskError(f"{folder} has no pictures beyond the first {PLACING}, which are not scored.")
    errors, yaws = np.zeros(len(scored)), np.array([picture.yaw for picture in scored])
    for index, picture in enumerate(counted(scored)):
        found = reconstruct(picture.path, box=picture.box).views[0].landmarks
        errors[index] = 100 * np.linalg.norm(found - picture.landmarks, axis=1).mean() / picture.size
    run.add_figure("aflw2000-3d-by-yaw", plot_by_yaw(yaws, {run.method: errors}, "NME, percent"))
    members = np.searchsorted(list(YAW_BANDS.values()), np.abs(yaws))
    bands = {band: errors[members == index] for index, band in enumerate(YAW_BANDS) if index in members}
    lines = [f"yaw {band:6}{len(values):5} pictures   NME {values.mean():.2f}" for band, values in bands.items()]
    return "\n".join([*lines, f"{'mean of the bands':27}NME {np.mean([one.mean() for one in bands.values()]):.2f}"])
