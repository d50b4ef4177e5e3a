"""ICT-FaceKit, the scan-based model that calibration measures against."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from head.assembly import Assembly
from head.skin import registration_landmarks
from lifemask.arrays import FloatArray, IntArray
from lifemask.geometry.mesh import triangulate
from lifemask.geometry.surface import SurfacePoints
from lifemask.model.registration import Correspondence, Template, register
from wavefront import read_obj

SKIN_VERTICES = 11248


@dataclass(frozen=True)
class FaceKit:
    mean: FloatArray  # (V, 3) metres
    identity: FloatArray  # (100, V, 3) one standard deviation each
    expressions: dict[str, FloatArray]  # by ARKit name
    parts: dict[str, IntArray]  # triangles by material
    landmarks: IntArray  # (68,) vertices

    @property
    def skin(self) -> IntArray:
        return np.concatenate([self.parts["M_Face"], self.parts["M_BackHead"]])

    def shape(self, identity: FloatArray, expression: dict[str, float]) -> FloatArray:
        neutral = self.mean + np.tensordot(identity.astype(np.float32), self.identity, 1)
        return neutral + sum(weight * self.expressions[name] for name, weight in expression.items())


def load_facekit(folder: Path) -> FaceKit:
    """Reads `FaceXModel/` and, beside it, `deltas.npz` with every mode as an offset in centimetres."""
    vertices, _, groups = read_obj((folder / "FaceXModel/generic_neutral_mesh.obj").read_text(), "usemtl")
    parts = {
        name: np.array([(face[0][0], face[i][0], face[i + 1][0]) for face in faces for i in range(1, len(face) - 1)])
        for name, faces in groups.items()
    }
    deltas = np.load(folder / "deltas.npz")
    identity, expression = (deltas[key].astype(np.float32) / 100 for key in ("identity", "expression"))
    names = [name.replace("_L", "Left").replace("_R", "Right") for name in deltas["expression_names"].tolist()]
    expressions = dict(zip(names, expression, strict=True))
    expressions["browInnerUp"] = expressions["browInnerUpLeft"] + expressions["browInnerUpRight"]
    landmarks = json.loads((folder / "FaceXModel/vertex_indices.json").read_text())["idx_to_landmark_verts"]
    return FaceKit(vertices / 100, identity, expressions, parts, np.array(landmarks))


def register_facekit(head: Assembly, vertices: FloatArray, basis: FloatArray, kit: FaceKit) -> Correspondence:
    """Pairs a shape of our head with the mean of ICT-FaceKit, less its shoulders and cavities."""
    marks = registration_landmarks(head.skin)
    anchors = SurfacePoints(np.array(list(marks.values()))[:, None], np.ones((len(marks), 1)))
    template = Template(vertices, triangulate(head.skin.quads[head.skin.islands["exterior"]]), anchors, basis)
    _, y, z = (kit.mean - kit.mean[kit.landmarks[8]]).T
    shared = (y > -0.062 - 0.36 * z) & (np.arange(len(y)) < SKIN_VERTICES)
    return register(template, kit.mean, kit.skin[shared[kit.skin].all(axis=1)], kit.mean[kit.landmarks[list(marks)]])
