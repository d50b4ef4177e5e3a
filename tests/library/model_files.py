"""Writes a known head in other makers' layouts.

Arguments are in our units, axes and winding: (V, 3) means in metres, (T, 3) triangles from 0, (V, 3, K) bases with one
standard deviation in each column, colours from 0 to 1. Each function returns the path to load.
"""

import json
import pickle
import struct
import sys
from types import ModuleType, SimpleNamespace
from unittest import mock

import h5py
import numpy as np
from scipy.io import savemat
from scipy.sparse import csc_matrix

# What is known of the spread of 3DDFA's coefficients.
EXPRESSION_SPREADS = np.array([1.59, 1.51, 0.59, 0.59, 0.21, 0.26, 0.28, 0.38, 0.16, 0.26])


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


def column(values, unit):
    return (values.reshape(-1, 1) / unit).astype(np.float32)


def columns(basis, unit):
    return basis.reshape(3 * len(basis), -1) / np.asarray(unit, np.float32)


def clockwise(triangles):
    return triangles[:, [0, 2, 1]]


def _basel_variables(mean, identity, colours, colour_basis):
    variables = {}
    for name, centre, basis, unit in (("shape", mean, identity, 1e-6), ("tex", colours, colour_basis, 1 / 255)):
        if centre is not None:
            variables[f"{name}MU"] = column(centre, unit)
        if basis is not None:
            variables[f"{name}PC"], lengths = unit_columns(basis, unit)
            variables[f"{name}EV"] = lengths[:, None]
    return variables


def write_bfm_mat(path, mean, triangles, identity, colours=None, colour_basis=None, *, compressed=False):
    """01_MorphableModel.mat."""
    variables = _basel_variables(mean, identity, colours, colour_basis)
    variables |= {"segbin": np.zeros((len(mean), 4), bool), "tl": clockwise(triangles) + 1.0}
    savemat(path, variables, do_compression=compressed)
    return path


def _3ddfa_expressions(expressions, expression_mean):
    count = expressions.shape[2]
    offset = np.zeros(expressions.shape[:2]) if expression_mean is None else expression_mean
    return column(offset, 1e-6), columns(expressions, 1e-6 * EXPRESSION_SPREADS[:count]), np.full((count, 1), 777.0)


def write_expression_mat(path, expressions, expression_mean=None):
    """Model_Expression.mat, with ten modes at most."""
    savemat(
        path, dict(zip(("mu_exp", "w_exp", "sigma_exp"), _3ddfa_expressions(expressions, expression_mean), strict=True))
    )
    return path


def write_expression_bin(folder, expressions):
    """Exp_Pca.bin and std_exp.txt."""
    modes, lengths = unit_columns(expressions, 1e-6)
    unused_mean = np.full(len(modes), 5000, "<f4")
    (folder / "Exp_Pca.bin").write_bytes(struct.pack("<i", len(lengths)) + unused_mean.tobytes() + modes.T.tobytes())
    (folder / "std_exp.txt").write_text(" ".join(map(str, lengths.tolist())))
    return folder / "Exp_Pca.bin"


def write_index(path, kept):
    """A list of vertices, in the form that goes with the file's name."""
    if path.suffix == ".npy":
        np.save(path, kept.astype(np.int32))
        return
    forms = {
        "map_tddfa_to_basel.mat": {"map_tddfa_to_basel": kept[None].astype(np.uint16)},
        "bfm_front_idx.mat": {"idx": (kept[:, None] + 1).astype(np.float32)},
    }
    savemat(path, forms.get(path.name.lower(), {"trimIndex": (kept[:, None] + 1).astype(np.uint16)}))


def write_face3d(
    path,
    mean,
    triangles,
    identity,
    expressions,
    colours=None,
    colour_basis=None,
    *,
    expression_mean=None,
    landmarks=None,
):
    """BFM.mat, with ten expressions at most. `mean` includes `expression_mean`, and `landmarks` are 68 vertices."""
    fields = _basel_variables(
        mean if expression_mean is None else mean - expression_mean, identity, colours, colour_basis
    )
    fields |= zip(("expMU", "expPC", "expEV"), _3ddfa_expressions(expressions, expression_mean), strict=True)
    fields |= {"tri": clockwise(triangles).T + 1.0, "tri_mouth": np.array([[1.0], [2], [3]])}
    savemat(path, {"model": fields | ({} if landmarks is None else {"kpt_ind": landmarks[None] + 1.0})})
    return path


def write_model_shape(path, mean, triangles, identity, colours, landmarks):
    """3DDFA's Model_Shape.mat."""
    modes, lengths = unit_columns(identity, 1e-6)
    variables = {
        "mu_shape": column(mean, 1e-6),
        "w": modes,
        "sigma": lengths[:, None],
        "tri": clockwise(triangles).T + 1.0,
    }
    savemat(path, variables | {"keypoints": landmarks[None] + 1.0, "mu_tex": column(colours, 1 / 255), "w_tex": modes})
    return path


def write_deep3d(path, mean, triangles, identity, expressions, colours, colour_basis, landmarks):
    """BFM_model_front.mat."""
    variables = {
        "meanshape": column(mean, 0.1).T,
        "meantex": column(colours, 1 / 255).T,
        "idBase": columns(identity, 0.1),
        "exBase": columns(expressions, 0.1).astype(float),
        "texBase": columns(colour_basis, 1 / 255),
        "tri": (triangles + 1).astype(np.float32),
        "keypoints": (landmarks[None] + 1).astype(np.float32),
    }
    savemat(path, variables)
    return path


def write_noneck(path, mean, triangles, identity, expressions, landmarks, *, companions=True):
    """bfm_noneck_v3.pkl, with ten expressions at most, and perhaps tri.pkl and the parameters' statistics."""
    modes, lengths = unit_columns(identity, 1e-6)
    keypoints = (3 * landmarks[:, None] + np.arange(3)).astype(np.int32)
    keypoints[44, 2] = 2  # as in the real file, it is another vertex's
    tri = np.asfortranarray(clockwise(triangles).T, np.int32)
    model = {
        "u": column(mean, 1e-6),
        "w_shp": np.asfortranarray(modes),
        "w_exp": _3ddfa_expressions(expressions, None)[1],
        "keypoints": keypoints.ravel(),
        "tri": tri[:, ::-1] if companions else tri,
    }
    path.write_bytes(pickle.dumps(model, 3))
    if companions:
        spreads = np.ones(62, np.float32)
        spreads[12 : 12 + len(lengths)], spreads[52:] = lengths, EXPRESSION_SPREADS
        path.with_name("tri.pkl").write_bytes(pickle.dumps(tri, 4))
        statistics = pickle.dumps({"mean": spreads / 2, "std": spreads}, 4)
        path.with_name("param_mean_std_62d_120x120.pkl").write_bytes(statistics)
    return path


def write_gnm(path, mean, quads, identity, expressions, uvs, groups):
    """gnm_head.npz. `groups` are (V,) masks by name."""
    np.savez(
        path,
        version="3.0",
        variant="head",
        template_vertex_positions=mean.astype(np.float32),
        vertex_identity_basis=np.ascontiguousarray(identity.transpose(2, 0, 1), np.float32),
        expression_basis=np.ascontiguousarray(expressions.transpose(2, 0, 1), np.float32),
        identity_names=[f"head_{number:03}" for number in range(identity.shape[2])],
        expression_names=[f"lower_face_region_{number:03}" for number in range(expressions.shape[2])],
        quads=quads.astype(np.int32),
        triangles=quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3).astype(np.int32),
        quad_uvs=uvs.astype(np.float32),
        vertex_groups=np.array(list(groups.values()), np.float32),
        vertex_group_names=list(groups),
    )
    return path


class _Python2Pickler(pickle._Pickler):
    """Writes bytes as Python 2's strings."""

    def _save_string(self, data):
        self.write(pickle.BINSTRING + struct.pack("<i", len(data)) + data)

    dispatch = pickle._Pickler.dispatch | {bytes: _save_string}


def write_flame(path, mean, triangles, identity, expressions, weights, jaw_vertices, *, posedirs=None, release="2020"):
    """`weights` (V, 5) are for root, neck, jaw and eyes; the jaw's joint is the middle of `jaw_vertices`.

    The 2020 and 2023 releases get identity modes of zeros up to 300, which is how their expressions are found.
    """
    regressor = np.zeros((5, len(mean)))
    regressor[:, 0], regressor[2] = 1, np.bincount(jaw_vertices, minlength=len(mean)) / len(jaw_vertices)
    padding = np.zeros((len(identity), 3, 0 if release == "open" else 300 - identity.shape[2]))
    model = {
        "v_template": mean.astype(float),
        "f": triangles.astype(np.uint32),
        "shapedirs": np.dstack([identity, padding, expressions]),
        "posedirs": np.zeros((len(mean), 3, 36)) if posedirs is None else posedirs,
        "weights": weights.astype(float),
        "J_regressor": csc_matrix(regressor),
        "J": regressor @ mean,
        "kintree_table": np.array([[4294967295, 0, 1, 1, 1], [0, 1, 2, 3, 4]]),
        "bs_style": "lbs",
        "bs_type": "lrotmin",
    }
    if release == "open":
        model["supr_expression_metadata"] = {"n_expr": expressions.shape[2], "expr_components": "last_100"}
        path.write_bytes(pickle.dumps(model, 5))
        return path
    chumpy = SimpleNamespace(Ch=type("Ch", (), {"__module__": "chumpy.ch"}))
    wrapped = chumpy.Ch()
    vars(wrapped).update(x=model["shapedirs"], _dirty_vars=set(), _itr=None, _depends_on_deps={})
    with mock.patch.dict(sys.modules, {"chumpy": ModuleType("chumpy"), "chumpy.ch": chumpy}), path.open("wb") as file:
        (_Python2Pickler if release == "2020" else pickle.Pickler)(file, 2).dump(model | {"shapedirs": wrapped})
    if release == "2020":
        data = path.read_bytes().replace(b"cnumpy._core.", b"cnumpy.core.")
        path.write_bytes(data.replace(b"cscipy.sparse._csc", b"cscipy.sparse.csc"))
    return path
