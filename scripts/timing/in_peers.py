"""Jobs for a Python that has `mediapipe` 0.10.21 and `eos-py`, both with their default settings."""

import json
import tempfile
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

Run = Callable[[], object]
MAX_MISS = 0.05  # of the face's size, between the landmarks and the fitted model's


def landmarks(photo: str) -> Run:
    return lambda: _find(photo)


def track(video: str) -> Run:
    """With irises, since a take has the gaze."""

    def run() -> object:
        cv2, found = import_module("cv2"), []
        capture = cv2.VideoCapture(video)
        with import_module("mediapipe").solutions.face_mesh.FaceMesh(refine_landmarks=True) as mesh:
            while (frame := capture.read()[1]) is not None:
                found.append(mesh.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)).multi_face_landmarks[0])
        return found

    return run


def solve(photo: str, model: str) -> Run:
    folder, (points, size) = _write_model(model), _find(photo)
    marks = _marks(points, size, folder)
    _check(marks, size, folder)
    return lambda: _fit(marks, size, folder)


def reconstruct(photo: str, model: str) -> Run:
    folder = _write_model(model)

    def run() -> object:
        points, size = _find(photo)
        return _fit(_marks(points, size, folder), size, folder)

    return run


@cache
def _face_mesh() -> Any:
    return import_module("mediapipe").solutions.face_mesh.FaceMesh(static_image_mode=True)


def _find(photo: str) -> tuple[Any, tuple[int, int]]:
    cv2 = import_module("cv2")
    pixels = cv2.cvtColor(cv2.imread(photo), cv2.COLOR_BGR2RGB)
    return _face_mesh().process(pixels).multi_face_landmarks[0].landmark, pixels.shape[1::-1]


def _marks(points: Any, size: tuple[int, int], folder: Path) -> np.ndarray:
    return np.array([(points[index].x, points[index].y) for index in _loaded(folder)["chosen"]]) * size


def _fit(marks: np.ndarray, size: tuple[int, int], folder: Path) -> tuple[Any, ...]:
    eos, its = import_module("eos"), _loaded(folder)
    named = [eos.core.Landmark(str(number), place) for number, place in enumerate(marks, 1)]
    return eos.fitting.fit_shape_and_pose(its["model"], named, its["mapper"], *size, *its["outline"])


def _check(marks: np.ndarray, size: tuple[int, int], folder: Path) -> None:
    """A fit that went wrong could be quicker or slower than a real one."""
    mesh, pose, *_ = _fit(marks, size, folder)
    camera = import_module("eos").fitting.get_3x4_affine_camera_matrix(pose, *size)
    fitted = np.array(mesh.vertices)[_loaded(folder)["vertices"]] @ camera[:2, :3].T + camera[:2, 3]
    if np.linalg.norm(fitted - marks, axis=1)[17:].mean() > MAX_MISS * np.ptp(marks, axis=0).max():
        raise RuntimeError("eos missed the landmarks")


@cache
def _loaded(folder: Path) -> dict[str, Any]:
    eos, mapping = import_module("eos"), str(folder / "mapping.toml")
    outline = (
        eos.morphablemodel.load_edge_topology(str(folder / "edges.json")),
        eos.fitting.ContourLandmarks.load(mapping),
        eos.fitting.ModelContour.load(str(folder / "contour.json")),
    )
    model, mapper = eos.morphablemodel.load_model(str(folder / "model.bin")), eos.core.LandmarkMapper(mapping)
    return {"model": model, "mapper": mapper, "outline": outline, **json.loads((folder / "points.json").read_text())}


def _write_model(source: str) -> Path:
    """Turns the arrays of `inputs.peer_model` into the files that eos reads."""
    its, folder, models = np.load(source), Path(tempfile.mkdtemp()), import_module("eos").morphablemodel
    basis, spreads, _ = np.linalg.svd(its["identity"].reshape(its["mean"].size, -1), full_matrices=False)
    shape = models.PcaModel(its["mean"].ravel(), basis, spreads**2, its["triangles"].tolist())
    keys = [models.Blendshape(str(index), key.ravel()) for index, key in enumerate(its["keys"])]
    models.save_model(models.MorphableModel(shape, keys, models.PcaModel()), str(folder / "model.bin"))
    sides: dict[tuple[int, ...], list[int]] = {}  # counted from 1, with 0 for no face
    for face, corners in enumerate(its["triangles"] + 1, 1):
        for ends in zip(corners.tolist(), np.roll(corners, 1).tolist(), strict=True):
            sides.setdefault(tuple(sorted(ends)), []).append(face)
    topology = models.EdgeTopology([[0, *faces][-2:] for faces in sides.values()], list(sides))
    models.save_edge_topology(topology, str(folder / "edges.json"))
    vertices, right, left = its["vertices"].tolist(), list(range(1, 9)), list(range(10, 18))
    fixed = "".join(f"{at} = {vertex}\n" for at, vertex in enumerate(vertices, 1) if at not in right + left)
    (folder / "mapping.toml").write_text(f"[landmark_mappings]\n{fixed}[contour_landmarks]\n{right=}\n{left=}\n")
    contour = {"right_contour": vertices[:8], "left_contour": vertices[9:17]}
    (folder / "contour.json").write_text(json.dumps({"model_contour": contour}))
    (folder / "points.json").write_text(json.dumps({"vertices": vertices, "chosen": its["chosen"].tolist()}))
    return folder
