"""Contour error on photos in the wild (Ding and Mok 2024, eq. 14)."""

from pathlib import Path

import cv2
import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.avatar.head import Head
from lifemask.evaluation.drawing import plot_by_yaw
from lifemask.evaluation.inputs import read_arrays
from lifemask.evaluation.protocol import MEAN_HEAD, Reconstruct, Run, counted, rough_box, table
from lifemask.evaluation.vertex_error import aligned, face_region
from lifemask.fitting.contours import Contour, find_contour
from lifemask.geometry.mesh import dot
from lifemask.model.morphable import blend
from lifemask.perception.photo import load_photo

CONDITIONS = {"blur": "blur", "light": "illumination", "make-up": "makeup", "occlusion": "occlusion"}
FAR_SIDE = "far half of the jaw"
JAW_POINTS, NOSE_TIP = 17, 30
OUTER_EYE_CORNERS = [36, 45]
SEGMENT_REACH = 0.004  # metres, about half an edge of the cheek


def evaluate(folder: Path, reconstruct: Reconstruct, run: Run) -> str:
    """Each face is given by a rough box, since a picture may show others."""
    labels = read_arrays(folder, "labels.npz", ("names", "landmarks", "attributes", "attribute_names"), "wflw")
    pictures = run.first(list(zip(labels["names"], labels["landmarks"], strict=True)))
    names, rng, yaws = (MEAN_HEAD, *run.methods), np.random.default_rng(0), []
    errors = np.zeros((len(names), 2, len(pictures), 68))  # in colour, and grey
    for index, (name, marks) in enumerate(counted(pictures)):
        box = rough_box((marks.min(axis=0) + marks.max(axis=0)) / 2, np.sqrt(np.ptp(marks, axis=0).prod()), rng)
        colour = load_photo(folder / "images" / name).pixels
        grey = cv2.cvtColor(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        heads = [reconstruct(pixels, box=box) for pixels in (colour, grey)]
        yaws.append(heads[0].views[0].camera.angles(heads[0].model.face_centre)[0])
        for shade, head in enumerate(heads):
            shapes = [(head, _mean_head(head)), *((one, one.views[0].surface) for one in run.by_method(head).values())]
            errors[:, shade, index] = [contour_errors(*shape, marks) for shape in shapes]

    flags = dict(zip(labels["attribute_names"], labels["attributes"][: len(pictures)].T.astype(bool), strict=True))
    groups = {group: flags[flag] for group, flag in CONDITIONS.items() if np.any(flags.get(flag, False))}
    counts = [len(pictures), *(int(chosen.sum()) for chosen in groups.values()), len(pictures)]
    tables = ["Distance to the head's occluding contour, in percent of that between the outer eye corners"]
    far_sides = np.array([far_side(marks) for _, marks in pictures])
    by_picture = {
        "all 68 points": errors.mean(axis=3),
        "jaw": errors[..., :JAW_POINTS].mean(axis=3),
        FAR_SIDE: np.take_along_axis(errors, far_sides[None, None], axis=3).mean(axis=3),
    }
    for title, values in by_picture.items():
        rows = {
            name: [colour.mean(), *(colour[chosen].mean() for chosen in groups.values()), grey.mean()]
            for name, (colour, grey) in zip(names, values, strict=True)
        }
        tables.append(table(title, ["all", *groups, "grey"], {"pictures": counts, **rows}, 2))
    curves = dict(zip(names, by_picture[FAR_SIDE][:, 0], strict=True))
    run.add_figure("wflw-by-yaw", plot_by_yaw(np.array(yaws), curves, f"contour error on the {FAR_SIDE}, percent"))
    return "\n\n".join(tables)


def far_side(marks: FloatArray) -> IntArray:
    """The jaw points from the chin up the side that is turned away. Those of the other side lie on no contour."""
    halves = np.array([np.arange(JAW_POINTS // 2 + 1), np.arange(JAW_POINTS // 2, JAW_POINTS)])
    return halves[np.linalg.norm(marks[halves] - marks[NOSE_TIP], axis=2).sum(axis=1).argmin()]


def contour_errors(head: Head, vertices: FloatArray, marks: FloatArray) -> FloatArray:
    """(68,) percent, from each true landmark to the contour of these vertices in the head's first view."""
    camera = head.views[0].camera
    reach = SEGMENT_REACH * camera.pixels_per_metre(head.model.face_centre)
    distances = distances_to_contour(marks, find_contour(head.model, vertices, camera), reach)
    return 100 * distances / np.linalg.norm(np.diff(marks[OUTER_EYE_CORNERS], axis=0))


def distances_to_contour(pixels: FloatArray, contour: Contour, reach: float) -> FloatArray:
    """Each contour point stands for a short piece of its tangent, or a coarse mesh would count as an error."""
    gaps = pixels[:, None] - contour.pixels
    across, along = dot(gaps, contour.normals), dot(gaps, contour.normals[:, ::-1] * [-1, 1])
    return np.hypot(across, np.maximum(np.abs(along) - reach, 0)).min(axis=1)


def _mean_head(head: Head) -> FloatArray:
    """With the fitted expression, and laid on the fitted head."""
    model, view = head.model, head.views[0]
    posed = model.mean + blend(model.expressions, np.array(list(view.expression.values())))
    return aligned(posed, view.vertices, face_region(model))
