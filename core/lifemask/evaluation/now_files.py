"""The files of the NoW benchmark (Sanyal et al. 2019): its lists and scans, and a submission."""

import io
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.errors import LifemaskError
from lifemask.evaluation.scan_error import NOW_LANDMARKS, Scan
from lifemask.model.morphable import MorphableModel

LISTS = ("imagepathsvalidation.txt", "imagepathstest.txt")
PICTURE_FOLDERS = ("final_release_version/iphone_pictures", "iphone_pictures", ".")


def listed_pictures(folder: Path) -> dict[PurePosixPath, Path]:
    """Each picture's file by its name in the lists, which is subject/challenge/picture."""
    if not (lists := [folder / name for name in LISTS if (folder / name).is_file()]):
        raise LifemaskError(f"{folder} is not a NoW folder: it has neither {' nor '.join(LISTS)}.")
    root = next(folder / name for name in PICTURE_FOLDERS if (folder / name).is_dir())
    names = [PurePosixPath(line.strip()) for path in lists for line in _text(path).splitlines() if line.strip()]
    if not names:
        raise LifemaskError(f"{lists[0]} names no picture.")
    for name in names:
        # The submission repeats these names, so none may lead out of its folder.
        if len(name.parts) != 3 or name.is_absolute() or ".." in name.parts or set(str(name)) & set("\\:"):
            raise LifemaskError(f"{folder} is not a NoW folder: {str(name)!r} is not subject/challenge/picture.")
        if not (root / name).is_file():
            raise LifemaskError(f"{folder} lists the picture {name}, which is not in {root}.")
    return {name: root / name for name in names}


def read_scan(folder: Path, subject: str) -> Scan | None:
    """The part of the subject's scan that NoW scores. None if it has no scan."""
    if not (meshes := sorted((folder / "scans" / subject).glob("*.obj"))):
        return None
    if not (picks := sorted((folder / "scans_lmks_onlypp" / subject).glob("*.pp"))):
        raise LifemaskError(f"{meshes[0]} has no landmarks in {folder / 'scans_lmks_onlypp' / subject}.")
    try:
        rows = [line.split()[1:4] for line in _text(meshes[0]).splitlines() if line.startswith("v ")]
        marks = [[point.attrib[axis] for axis in "xyz"] for point in ElementTree.XML(_text(picks[0])).iter("point")]
        scan = cropped(Scan(np.array(rows, float) / 1000, np.array(marks, float).reshape(7, 3) / 1000))
    except (ValueError, KeyError, ElementTree.ParseError) as error:
        raise LifemaskError(f"{meshes[0]} and {picks[0]} are not a mesh and its seven landmarks.") from error
    if len(scan.points) < len(scan.landmarks):
        raise LifemaskError(f"The landmarks in {picks[0]} do not lie on {meshes[0]}.")
    return scan


def cropped(scan: Scan) -> Scan:
    right_outer, right_inner, left_inner, left_outer, nose_base = scan.landmarks[:5]
    nose = (right_inner + left_inner) / 2 - nose_base
    radius = 0.7 * (np.linalg.norm(left_outer - right_outer) + np.linalg.norm(nose))
    return Scan(scan.points[np.linalg.norm(scan.points - nose_base - 0.3 * nose, axis=1) < radius], scan.landmarks)


def prediction_files(name: PurePosixPath, model: MorphableModel, vertices: FloatArray) -> dict[str, bytes]:
    """A picture's mesh and seven landmarks, in metres, which is the evaluator's default unit."""
    np.save(landmarks := io.BytesIO(), model.landmarks[NOW_LANDMARKS].on(vertices))
    mesh = _bare_ply(vertices, model.topology.triangles)
    return {str(name.with_suffix(".ply")): mesh, str(name.with_suffix(".npy")): landmarks.getvalue()}


def _bare_ply(vertices: FloatArray, triangles: IntArray) -> bytes:
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(vertices)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(triangles)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    faces = np.insert(np.ascontiguousarray(triangles, "<i4").view(np.uint8), 0, 3, axis=1)
    return header.encode() + vertices.astype("<f4").tobytes() + faces.tobytes()


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise LifemaskError(f"Cannot read {path}: {error.strerror}.") from error
