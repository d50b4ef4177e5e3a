"""What each step of `lifemask train` does. Making data needs no torch, so its processes start quickly."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lifemask.avatar.materials import encode_picture
from lifemask.errors import LifemaskError
from lifemask.files import write_files
from lifemask.model.storage import embedded_model
from lifemask.training.data.facekit import FaceKitProjection, load_facekit
from lifemask.training.data.label import labelling_recipes
from lifemask.training.data.pool import PHOTOS, SYNTHETIC
from lifemask.training.data.sample import read_shard
from lifemask.training.data.shards import Recipe, make_shards
from lifemask.training.data.sheet import draw_sheet
from lifemask.training.data.synthesis import synthesis_recipes

if TYPE_CHECKING:
    from lifemask.training.task import Task

SHEET_SAMPLES = 32


def label(options: Namespace) -> None:
    recipes = labelling_recipes(options.data, options.networks, options.face_alignment)
    _make(options.work / PHOTOS, recipes, f"{options.data} holds no fairface/ or london/ photos.")


def synthesize(options: Namespace) -> None:
    scanned = options.work / "facekit.npy"  # kept, so that the work folder alone is enough on another machine
    if options.facekit:
        np.save(scanned, FaceKitProjection(embedded_model(), load_facekit(options.facekit)).matrix)
    sources = sorted((options.work / PHOTOS).glob("*.npz"))
    recipes = synthesis_recipes(sources, options.rounds, np.load(scanned) if scanned.exists() else None, options.seed)
    _make(
        options.work / SYNTHETIC, recipes, f"{options.work} holds no labelled photos. Run `lifemask train label` first."
    )


def _make(folder: Path, recipes: dict[str, Recipe], if_none: str) -> None:
    if not recipes:
        raise LifemaskError(if_none)
    make_shards(folder, recipes)
    if samples := read_shard(max(folder.glob("*.npz"), key=lambda path: path.stat().st_size)):
        write_files({folder.with_suffix(".jpg"): encode_picture(draw_sheet(samples[:SHEET_SAMPLES]))})


def regressor(options: Namespace) -> None:
    from lifemask.training.data.regression import OwnSamples
    from lifemask.training.data.three_hundred import ThreeHundred
    from lifemask.training.regressor_task import RegressorTask

    source = ThreeHundred(options.three_hundred) if options.three_hundred else OwnSamples(options.work)
    _train(lambda: RegressorTask(source, options.size, not options.plain, options.schedule), options)


def dense(options: Namespace) -> None:
    from lifemask.training.dense_task import DenseTask

    _train(lambda: DenseTask(options.work), options)


def _train(make_task: Callable[[], "Task"], options: Namespace) -> None:
    import torch

    from lifemask.training.export import export
    from lifemask.training.loop import Settings, train

    torch.manual_seed(options.seed)
    task, folder = make_task(), options.work / options.name / options.step
    folder.mkdir(parents=True, exist_ok=True)
    if train(task, folder, Settings(**{field.name: getattr(options, field.name) for field in fields(Settings)})):
        write_files({folder.with_suffix(".onnx"): export(task)})
        print(f"Wrote {folder.with_suffix('.onnx')}")
