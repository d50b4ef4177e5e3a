"""Ding and Mok's synthetic benchmark (2024, section 4.1): random heads of the very model that is fitted."""

from collections.abc import Iterator

import cv2
import numpy as np

from lifemask.arrays import ByteArray, FloatArray
from lifemask.evaluation.drawing import plot_curves
from lifemask.evaluation.heat_maps import draw_heat_maps
from lifemask.evaluation.protocol import MEAN_HEAD, Reconstruct, Run, attempt, counted, table
from lifemask.evaluation.render import portrait_camera, render
from lifemask.evaluation.vertex_error import aligned, normal_angles, vertex_distances
from lifemask.model.morphable import MorphableModel

IDENTITIES = 100
YAWS = np.arange(-80, 81, 10)
SIZE, FIELD = 512, 0.34
COMPARED_REGIONS = ("face", "ears", "neck")  # what their model has
MEASURES = {"vertex distance": "mm", "normal angle": "degrees"}


def evaluate(reconstruct: Reconstruct, model: MorphableModel, run: Run) -> str:
    """A picture in which no face is found scores as the mean head."""
    region = np.sum([model.regions[name] for name in COMPARED_REGIONS], axis=0) * model.regions["exterior"] > 0.5
    seeds, names, missed = run.first(range(IDENTITIES)), (MEAN_HEAD, *run.methods), 0
    errors = np.zeros((len(names), len(YAWS), len(MEASURES), len(region)))
    for seed in counted(seeds):
        rng = np.random.default_rng(seed)
        true = model.shape(rng.standard_normal(model.identity.shape[2:]))
        for column, picture in enumerate(portraits(model, true, rng)):
            head = attempt(reconstruct, picture)
            fitted = {name: one.vertices for name, one in run.by_method(head).items()} if head else {}
            missed += head is None
            for row, name in enumerate(names):
                placed = aligned(fitted.get(name, model.mean), true, region)
                errors[row, column] += vertex_distances(placed, true), normal_angles(model, placed, true)
    errors = np.where(region, errors / len(seeds), np.nan)
    tables = [f"{len(seeds)} identities at {len(YAWS)} yaws; faces missed: {missed}"]
    for index, (measure, unit) in enumerate(MEASURES.items()):
        title, file = f"{measure}, {unit}", f"ding-mok-{measure.replace(' ', '-')}"
        by_yaw = dict(zip(names, np.nanmean(errors[:, :, index], axis=2), strict=True))
        by_vertex = dict(zip(names, errors[:, :, index].mean(axis=1), strict=True))
        run.add_figure(f"{file}-by-yaw", plot_curves(YAWS, by_yaw, "yaw, degrees", title))
        run.add_figure(f"{file}-heat-maps", draw_heat_maps(model, by_vertex, title))
        tables.append(_table_by_yaw(title, by_yaw))
    return "\n\n".join(tables)


def portraits(model: MorphableModel, vertices: FloatArray, rng: np.random.Generator) -> Iterator[ByteArray]:
    """The head at each yaw, in one random tint, under a random light and before a random backdrop each time."""
    colours = model.colours * rng.uniform(0.55, 1.1) * rng.uniform(0.95, 1.05, 3)
    for yaw in YAWS.tolist():
        cells = rng.integers(2, 24)
        patches = rng.uniform(0, 1, (cells, cells, 1)) * 150 + rng.uniform(0, 100, (cells, cells, 3))
        backdrop = cv2.resize(patches.astype(np.uint8), (SIZE, SIZE), interpolation=cv2.INTER_CUBIC)
        light = rng.uniform([-0.7, 0, 1], [0.7, 0.7, 1])
        camera = portrait_camera(model, yaw, FIELD, SIZE)
        yield render(model, vertices, colours, camera, backdrop, light, rng.uniform(0.1, 0.4))


def _table_by_yaw(title: str, errors: dict[str, FloatArray]) -> str:
    angles = np.unique(np.abs(YAWS))
    rows = {
        name: [*(values[np.abs(YAWS) == angle].mean() for angle in angles), values.mean()]
        for name, values in errors.items()
    }
    return table(title, [*map(str, angles), "all"], rows, 2)
