"""Converts MediaPipe's face networks (Apache-2.0) to the ONNX files in the library's assets."""

import json

import numpy as np
import onnx
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from lifemask.perception.crop import Crop
from lifemask.perception.detection import detect
from lifemask.perception.landmarks import locate_landmarks
from lifemask.perception.photo import Photo, load_photo
from networks.from_tflite import Translation
from sources import ASSETS, ROOT, open_wheel

NETWORKS = {
    "near_faces": ("face_detection/face_detection_short_range", ["boxes", "scores"]),
    "far_faces": ("face_detection/face_detection_full_range_sparse", ["boxes", "scores"]),
    "landmarks": (
        "face_landmark/face_landmark_with_attention",
        ["mesh", "lips", "right_eye", "left_eye", "right_iris", "left_iris", "presence"],
    ),
}


def find_twins() -> list[int]:
    """Pairs each landmark with the one that takes its place when the sample photo is mirrored."""
    photo = load_photo(ROOT / "samples/portrait.jpg")
    found = []
    for pixels in (photo.pixels, photo.pixels[:, ::-1].copy()):
        side = Photo("", pixels)
        box = detect(side, Crop(np.array(side.size) / 2, max(side.size)), "far_faces")[0].box
        marks = locate_landmarks(side, locate_landmarks(side, box).box)
        found.append(np.column_stack([marks.points, np.pad(marks.depths, (0, 10), constant_values=-100)]))
    cost = cdist(found[0], found[1] * [-1, 1, 1] + [photo.size[0], 0, 0], "sqeuclidean")
    twins = linear_sum_assignment(cost + cost.T)[1]
    if not np.array_equal(twins[twins], np.arange(len(twins))):
        raise RuntimeError("the landmarks do not pair up")
    return twins.tolist()


def main() -> None:
    wheel = open_wheel("mediapipe", "0.10.21")
    for name, (source, outputs) in NETWORKS.items():
        translation = Translation(wheel.read(f"mediapipe/modules/{source}.tflite"))
        model = translation.run(outputs)
        onnx.helper.set_model_props(model, {"regions": json.dumps(translation.regions)})
        onnx.save(model, ASSETS / f"{name}.onnx")
    (ASSETS / "landmark_twins.json").write_text(json.dumps(find_twins()) + "\n")


if __name__ == "__main__":
    main()
