"""Records what the mediapipe 0.10.21 package itself finds in the sample photo; the tests hold our networks to it.

Run it in an environment of its own with that package installed.
"""

from pathlib import Path
from typing import Any

import mediapipe
import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent


def main() -> None:
    picture = np.array(Image.open(ROOT / "samples/portrait.jpg").crop((96, 0, 352, 256)))
    solutions = mediapipe.solutions
    record: dict[str, Any] = {}
    for name, selection in (("near_faces", 0), ("far_faces", 1)):
        face = solutions.face_detection.FaceDetection(model_selection=selection).process(picture).detections[0]
        box, eyes = face.location_data.relative_bounding_box, face.location_data.relative_keypoints[:2]
        record[f"{name}_box"] = 256 * np.array([box.xmin + box.width / 2, box.ymin + box.height / 2, box.width])
        record[f"{name}_eyes"] = 256 * np.array([(eye.x, eye.y) for eye in eyes])
    mesh = solutions.face_mesh.FaceMesh(static_image_mode=True, refine_landmarks=True).process(picture)
    record["landmarks"] = 256 * np.array([(point.x, point.y) for point in mesh.multi_face_landmarks[0].landmark])
    np.savez_compressed(ROOT / "tests/data/mediapipe.npz", **record)


if __name__ == "__main__":
    main()
