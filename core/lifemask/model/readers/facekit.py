"""ICT-FaceKit: a neutral mesh, and its modes as one OBJ each or all together in `deltas.npz` beside their folder."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.model.native import PARTS, NativeModel
from lifemask.model.readers.contents import Contents
from lifemask.model.readers.flaws import MAX_MODES, MAX_VERTICES, Flaw, check_limit, parsing, reading
from lifemask.model.readers.names import FROM_ICT, KIT_DELTAS, KIT_INDEX, beside, listing
from lifemask.model.readers.npz import open_npz, strings
from lifemask.model.wavefront import Face, read_obj, read_vertices

PER_METRE = 100
VERTICES = 26719
TONGUE = range(16611, 17039)  # it shares the gums' material, but has a UV island of its own
MATERIALS = {
    "M_Teeth": "teeth",
    "M_GumsTongue": "gums",
    **dict.fromkeys(["M_ScleraLeft", "M_IrisLeft", "M_ScleraRight", "M_IrisRight"], "eyes"),
    **dict.fromkeys(["M_LacrimalFluid", "M_EyeBlend", "M_EyeOcclusion", "M_EyeLashes"], "clear"),
}
WHOLE_IN_ARKIT = ("browInnerUp", "cheekPuff")


@dataclass(frozen=True)
class Kit:
    mean: FloatArray  # (V, 3)
    uvs: FloatArray  # (P, 2)
    faces: dict[str, list[Face]]  # by material
    identity: FloatArray  # (K, V, 3)
    poses: dict[str, FloatArray]  # (V, 3) by ICT's name; deltas.npz has a few more than are listed
    listed: tuple[str, ...]  # the poses that make up the model
    landmarks: IntArray  # (68,) vertices, or none


def read(path: Path, progress: Callable[[float], None]) -> NativeModel:
    kit = read_kit(path, progress)
    faces = [face for group in kit.faces.values() for face in group]
    quads, uv_corners = np.array([face + face[-1:] * (4 - len(face)) for face in faces]).transpose(2, 0, 1).copy()
    parts = np.array([PARTS.index(MATERIALS.get(name, "skin")) for name, group in kit.faces.items() for _ in group])
    if len(kit.mean) == VERTICES:
        parts[np.isin(quads, TONGUE).any(axis=1) & (parts == PARTS.index("gums"))] = PARTS.index("tongue")
    expressions = np.empty((*kit.mean.shape, len(kit.listed)), np.float32)
    arkit: dict[str, FloatArray] = {}
    for index, name in enumerate(kit.listed):
        expressions[..., index] = kit.poses[name]
        key = name[:-2] if name[:-2] in WHOLE_IN_ARKIT else arkit_spelling(name)
        arkit[key] = arkit.get(key, 0) + kit.poses[name]
    return NativeModel(
        name="ICT-FaceKit",
        terms="MIT licence",
        mean=kit.mean,
        quads=quads,
        identity=np.ascontiguousarray(kit.identity.transpose(1, 2, 0)),
        expressions=expressions,
        expression_names=kit.listed,
        expression_range=(0.0, 1.0),
        arkit=arkit,
        uvs=kit.uvs[uv_corners] if uv_corners.min() >= 0 else None,
        quad_parts=parts,
        landmarks=dict(enumerate(kit.mean[kit.landmarks])),
    )


def arkit_spelling(name: str) -> str:
    return name.replace("_L", "Left").replace("_R", "Right")


def read_kit(mesh: Path, progress: Callable[[float], None]) -> Kit:
    with reading(mesh, FROM_ICT):
        neutral, uvs, faces = _neutral(mesh)
        if not (index := beside(mesh, KIT_INDEX).get(KIT_INDEX)):
            raise Flaw(f"{KIT_INDEX}, which lists its expressions, is not beside it")
        listed, landmarks = _index(index, len(neutral))
        if deltas := beside(mesh.parent, KIT_DELTAS).get(KIT_DELTAS):
            identity, poses = _deltas(deltas, len(neutral), listed)
        else:
            identity, poses = _shapes(mesh.parent, neutral, listed, progress)
    return Kit(neutral / PER_METRE, uvs, faces, identity, poses, listed, landmarks)


def _neutral(path: Path) -> tuple[FloatArray, FloatArray, dict[str, list[Face]]]:
    with parsing("an OBJ file"):
        text = path.read_text("latin-1")
        check_limit(text.count("\nv "), MAX_VERTICES, "vertices")
        vertices, uvs, faces = read_obj(text, "usemtl")
        mesh = Contents.of({"v": vertices[:, :3], "vt": uvs[:, :2] if len(uvs) else np.zeros((0, 2))})
    vertices, uvs = mesh.numbers("v", None, 3), mesh.numbers("vt", None, 2)
    if any(len(face) not in (3, 4) for group in faces.values() for face in group):
        raise Flaw("it has faces that are neither triangles nor quads")
    corners = [corner for group in faces.values() for face in group for corner in face]
    if {vertex for vertex, _ in corners} != set(range(len(vertices))) or max(uv for _, uv in corners) >= len(uvs):
        raise Flaw("its faces do not match its vertices, so it may be cut off")
    return vertices, uvs, faces


def _index(path: Path, vertices: int) -> tuple[tuple[str, ...], IntArray]:
    with reading(path, FROM_ICT), parsing("ICT-FaceKit's list of expressions"):
        index = json.loads(path.read_bytes())
        listed = tuple(dict.fromkeys(map(str, index["expressions"])))
        check_limit(len(listed), MAX_MODES, "expressions")
        landmarks = np.array(index.get("idx_to_landmark_verts", []), int)
    fit = landmarks.shape == (68,) and landmarks.min() >= 0 and landmarks.max() < vertices
    return listed, landmarks if fit else np.zeros(0, int)


def _deltas(path: Path, vertices: int, listed: tuple[str, ...]) -> tuple[FloatArray, dict[str, FloatArray]]:
    with reading(path, FROM_ICT), open_npz(path) as contents:
        _, count = (contents.modes(key, None, vertices, 3) for key in ("identity", "expression"))
        names = strings(contents, "expression_names", count)
        if missing := [name for name in listed if name not in names]:
            raise Flaw(f"it lacks {_some(missing)}")
        identity, poses = (contents.numbers(key, dtype=np.float32) / PER_METRE for key in ("identity", "expression"))
    return identity, dict(zip(names, poses, strict=True))


def _shapes(
    folder: Path, neutral: FloatArray, listed: tuple[str, ...], progress: Callable[[float], None]
) -> tuple[FloatArray, dict[str, FloatArray]]:
    files = listing(folder)
    count = max(sum(name.startswith("identity") and name[8:].removesuffix(".obj").isdigit() for name in files), 1)
    check_limit(count, MAX_MODES, "identity modes")
    wanted = [f"identity{number:03}.obj" for number in range(count)] + [f"{name}.obj" for name in listed]
    if missing := [name for name in wanted if name.lower() not in files]:
        raise Flaw(f"its folder lacks {_some(missing)}")
    offsets = np.empty((len(wanted), *neutral.shape), np.float32)
    for index, path in enumerate(files[name.lower()] for name in wanted):
        with reading(path, FROM_ICT):
            with parsing("an OBJ file"):
                vertices = read_vertices(path.read_bytes())
            if len(vertices) != len(neutral):
                raise Flaw(f"it has {len(vertices):,} of the neutral mesh's {len(neutral):,} vertices")
            offsets[index] = Contents.of({"v": (vertices - neutral) / PER_METRE}).numbers("v", dtype=np.float32)
        progress(0.95 * (index + 1) / len(wanted))
    return offsets[:count], dict(zip(listed, offsets[count:], strict=True))


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)
