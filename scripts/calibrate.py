"""Measures the figures that the embedded head and the landmark term rest on, and rebuilds the assets with them."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from calibration.benchmark_points import place_benchmark_points
from calibration.noise import measure_noise, place_tracked
from calibration.prior import measure_prior
from calibration.samples import load_samples
from head.assembly import assemble
from head.model import build_model, write_figures, write_points
from lifemask.model.storage import save_model
from lifemask.training.data.facekit import FaceKitProjection, load_facekit
from sources import ASSETS, RENDERS

STEPS = ("prior", "tracked", "landmarks")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="+", choices=STEPS)
    parser.add_argument("--facekit", type=Path, required=True, help="the ICT-FaceKit folder")
    parser.add_argument("--aflw", type=Path, help="the aflw2000-3d folder, for the landmarks step")
    options = parser.parse_args()
    head, kit = assemble(), load_facekit(options.facekit)
    if "prior" in options.steps:
        write_figures("prior", measure_prior(head, kit))
    model = build_model(head)
    if "tracked" in options.steps:
        samples = list(load_samples(RENDERS, model, FaceKitProjection(model, kit)))
        model = replace(model, tracked=place_tracked(model, samples))
        write_points("tracked", model.tracked)
        np.savez(ASSETS / "landmark_noise.npz", **vars(measure_noise(model, samples)))
    if "landmarks" in options.steps:
        write_points("landmarks", place_benchmark_points(model, options.aflw))
    save_model(build_model(head), ASSETS / "head.npz")


if __name__ == "__main__":
    main()
