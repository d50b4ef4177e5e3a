"""Writes a known head in other makers' layouts.

Arguments are in our units, axes and winding: (V, 3) means in metres, (T, 3) triangles from 0, (V, 3, K) bases with one
standard deviation in each column, colours from 0 to 1. Each function returns the path to load.
"""

import json

import h5py
import numpy as np


def unit_columns(basis, unit):
    """(3V, K) columns of length 1, and their lengths in the file's unit."""
    columns = basis.reshape(3 * len(basis), -1).astype(np.float32) / np.float32(unit)
    lengths = np.sqrt(np.einsum("ik,ik->k", columns, columns, dtype=float)).astype(np.float32)
    columns /= np.maximum(lengths, 1e-20)
    return columns, lengths


def write_bfm_h5(
    path,
    mean,
    triangles,
    identity,
    expressions=None,
    colours=None,
    colour_basis=None,
    *,
    expression_mean=None,
    landmarks=None,
    landmark_form="json",
    reference=None,
    version=(0, 9),
    noise_shape=(),
):
    """`mean` includes `expression_mean`. `landmarks` are positions by Basel's names. No `version` means 0.8."""
    offset = np.zeros_like(mean) if expression_mean is None else expression_mean
    reference = mean - offset if reference is None else reference
    groups = {"shape": (mean - offset, identity, 1e-3)}
    if expressions is not None:
        groups["expression"] = (offset, expressions, 1e-3)
    if colours is not None:
        groups["color"] = (colours, np.zeros((len(mean), 3, 1)) if colour_basis is None else colour_basis, 1.0)
    with h5py.File(path, "w") as file:
        for name, (centre, basis, unit) in groups.items():
            group, (columns, lengths) = file.create_group(name), unit_columns(basis, unit)
            group["model/mean"] = (centre.ravel() / unit).astype(np.float32)
            group["model/pcaBasis"] = columns if version == (0, 9) else columns * lengths
            group["model/pcaVariance"] = lengths**2
            group["model/noiseVariance"] = np.zeros(noise_shape, np.float32)
            group["representer/points"] = (reference.T * 1e3).astype(np.float32)
            group["representer/cells"] = triangles.T.astype(np.uint32)
            group["representer"].attrs["datasetType"] = "POLYGON_MESH"
            if version:
                group["version/majorVersion"], group["version/minorVersion"] = np.int32(version)
        marks = {name: (np.asarray(point) * 1e3).tolist() for name, point in (landmarks or {}).items()}
        if marks and landmark_form == "text":
            text = "".join(f"{name} 1 {x} {y} {z}\n" for name, (x, y, z) in marks.items())
            file["metadata/landmarks/text"] = np.array([text.encode()])
        elif marks:
            text = json.dumps([{"id": name, "coordinates": point} for name, point in marks.items()]).encode()
            padded = np.array(text, f"S{len(text) + 9}")
            file["metadata/landmarks/json"] = padded if landmark_form == "scalar" else np.array([text])
    return path


def write_facekit(folder, mean, quads, identity, poses, *, uvs=None, materials=None, landmarks=None, deltas=False):
    """`poses` are (V, 3) offsets by ICT's names, `materials` one name a quad, in runs, and `landmarks` 68 vertices."""
    inner = folder / "FaceXModel"
    inner.mkdir(parents=True)
    uvs = np.zeros((len(quads), 4, 2)) if uvs is None else uvs
    lines, current = [f"vt {u:.6f} {v:.6f}" for u, v in uvs.reshape(-1, 2).tolist()], None
    for index, quad in enumerate(quads.tolist()):
        if (material := "M_Face" if materials is None else materials[index]) != current:
            lines.append(f"usemtl {(current := material)}")
        corners = quad[: 3 if quad[2] == quad[3] else 4]
        lines.append("f " + " ".join(f"{vertex + 1}/{4 * index + at + 1}" for at, vertex in enumerate(corners)))
    rest = "\n".join(lines) + "\n"

    def write_obj(name, offsets):
        vertices = "".join(f"v {x:.6f} {y:.6f} {z:.6f}\n" for x, y, z in ((mean + offsets) * 100).tolist())
        (inner / f"{name}.obj").write_text(f"# A test head\nmtllib ICTFaceModelMaterial.mtl\n{vertices}{rest}")

    write_obj("generic_neutral_mesh", 0)
    index = {
        "expressions": list(poses),
        "idx_to_landmark_verts": [] if landmarks is None else list(map(int, landmarks)),
    }
    (inner / "vertex_indices.json").write_text(json.dumps(index))
    modes = identity.transpose(2, 0, 1)
    if deltas:
        np.savez(
            folder / "deltas.npz",
            identity=(modes * 100).astype(np.float16),
            expression=(np.array(list(poses.values())) * 100).astype(np.float16),
            expression_names=list(poses),
        )
    else:
        for name, offsets in ({f"identity{number:03}": mode for number, mode in enumerate(modes)} | poses).items():
            write_obj(name, offsets)
    return folder
