"""Each layout is written from the embedded head, and must come back as that head."""

import os
import pickle
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import h5py
import model_files as write
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat
from scipy.spatial.transform import Rotation

from lifemask.errors import ModelError
from lifemask.geometry.mesh import area_normals, triangulate
from lifemask.model.native import PARTS
from lifemask.model.readers import model_files, read_model


def read(path):
    heard = []
    native = read_model(path, heard.append)
    assert heard == sorted(heard) and (heard[0], heard[-1]) == (0, 1)
    for basis in (native.identity, native.expressions, native.colour_basis):
        assert basis is None or (basis.dtype == np.float32 and basis.flags.c_contiguous)
    assert 0 < len(native.terms) < 60
    return native


def close(actual, expected, tolerance=1e-7):
    assert actual.shape == expected.shape
    assert np.abs(actual - expected).max(initial=0) < tolerance


def check(native, known, *fields):
    for field in ("mean", "identity", *fields):
        close(getattr(native, field), getattr(known, field), 1e-6 if "colour" in field else 1e-7)
    assert_array_equal(native.quads, known.triangles[:, [0, 1, 2, 2]])


def check_landmarks(native, known):
    assert list(native.landmarks) == list(range(68))
    close(np.array(list(native.landmarks.values())), known.mean[known.landmarks])


@pytest.fixture(scope="module")
def known(model):
    keys = [model.expression_names.index(name) for name in ("mouthSmileLeft", "browInnerUp", "mouthPucker")]
    return SimpleNamespace(
        mean=model.mean,
        triangles=model.topology.triangles,
        identity=model.identity[..., :4],
        expressions=model.expressions[..., keys],
        colours=model.colours,
        colour_basis=10 * model.identity[..., 4:6],
        offset=0.3 * model.expressions[..., model.expression_names.index("jawOpen")],
        landmarks=model.landmarks.corners[:, 0],
    )


def arguments(known, *more):
    return [getattr(known, field) for field in ("mean", "triangles", "identity", *more)]


COLOURED = ("colours", "colour_basis")


@pytest.mark.parametrize(
    ("version", "form", "noise"), [((0, 9), "json", ()), ((0, 8), "text", (1,)), (None, "scalar", (1,))]
)
def test_basel_h5(known, tmp_path, version, form, noise):
    chin, nose, reference = known.landmarks[8], known.landmarks[30], 1.1 * known.mean
    marks = {"center.chin.tip": reference[chin], "center.nose.tip": reference[nose], "left.ear.helix.top": [0, 0, 0]}
    marks["left.lips.corner"] = [1, 1, 1]  # on a part that was cut away
    options = {"version": version, "landmark_form": form, "noise_shape": noise, "reference": reference}
    values = arguments(known, "expressions", *COLOURED)
    native = read(
        write.write_bfm_h5(tmp_path / "mine.h5", *values, expression_mean=known.offset, landmarks=marks, **options)
    )
    check(native, known, "expressions", *COLOURED)
    assert native.name == "Basel Face Model" and native.landmarks.keys() == {8, 30}
    close(np.array([native.landmarks[8], native.landmarks[30]]), known.mean[[chin, nose]])


def test_basel_h5_with_only_a_shape_and_no_version(known, tmp_path):
    with h5py.File(write.write_bfm_h5(tmp_path / "a.H5", *arguments(known)), "r+") as file:
        del file["shape/version"]
    native = read(tmp_path / "a.H5")
    check(native, known)
    assert native.expressions.shape == (len(known.mean), 3, 0) and native.colours is None and not native.landmarks


def test_basel_h5_is_named_by_its_vertex_count(known, tmp_path):
    mean, identity = np.resize(known.mean, (27657, 3)), np.resize(known.identity, (27657, 3, 4))
    native = read(write.write_bfm_h5(tmp_path / "secret.h5", mean, known.triangles, identity))
    assert native.name == "Basel Face Model 2019 (face12)"


@pytest.mark.parametrize("compressed", [False, True])
def test_basel_2009_alone(known, tmp_path, compressed):
    native = read(write.write_bfm_mat(tmp_path / "a.mat", *arguments(known, *COLOURED), compressed=compressed))
    check(native, known, *COLOURED)
    assert native.expressions.shape[2] == 0 and native.uvs is None and not native.landmarks


@pytest.fixture(scope="module")
def whole(model, known):
    """53,490 vertices: the head several times over, less 275 vertices of its face for the expression files."""
    copies = len(known.mean) * np.arange(53490 // len(known.mean))
    gaps = np.linalg.norm(known.mean - known.mean[known.landmarks[66]], axis=1)
    kept = np.delete(np.arange(53490), np.argsort(np.where(model.regions["exterior"], gaps, 1))[:275])
    fields = {
        name: np.resize(getattr(known, name), (53490, *getattr(known, name).shape[1:]))
        for name in ("mean", "identity", "expressions", "offset")
    }
    return SimpleNamespace(**fields, triangles=np.concatenate(known.triangles + copies[:, None, None]), kept=kept)


@pytest.mark.parametrize(
    ("expressions", "index"),
    [
        ("Model_Expression.mat", "model_info.mat"),
        ("MODEL_EXP.MAT", "map_tddfa_to_basel.mat"),
        ("bin", "bfm_exp_idx.mat"),
    ],
)
def test_basel_2009_keeps_the_vertices_that_expression_files_drop(whole, tmp_path, expressions, index):
    kept, dropped = whole.kept, np.setdiff1d(np.arange(53490), whole.kept)
    path = write.write_bfm_mat(tmp_path / "01_MorphableModel.mat", *arguments(whole))
    if expressions == "bin":
        offset, chosen = 0 * whole.offset, write.write_expression_bin(tmp_path, whole.expressions[kept])
    else:
        offset = whole.offset
        chosen = write.write_expression_mat(tmp_path / expressions, whole.expressions[kept], offset[kept])
    with pytest.raises(ModelError, match=rf"{chosen.name}.*53,215.*BFM_exp_idx\.mat.*github"):
        read(path)
    write.write_index(tmp_path / index, kept)
    savemat(tmp_path / "BFM_UV.mat", {"UV": whole.mean[kept, :2]})
    native = read(chosen)
    close(native.mean[kept], (whole.mean + offset)[kept])
    close(native.identity, whole.identity)
    close(native.expressions[kept], whole.expressions[kept])
    missed = np.linalg.norm(native.expressions[dropped] - whole.expressions[dropped])
    assert missed < 0.5 * np.linalg.norm(whole.expressions[dropped])
    close(native.uvs, whole.mean[native.quads, :2], 0.02)
    assert native.name == "Basel Face Model 2009"
    close(native.landmarks[30], (whole.mean + offset)[8321])


def test_dropped_vertices_follow_a_shift_exactly(known, tmp_path):
    kept = np.flatnonzero(np.linalg.norm(known.mean - known.mean[known.landmarks[30]], axis=1) > 0.015)
    shift = np.broadcast_to([0, -0.008, 0.001], (len(kept), 3))
    write.write_expression_mat(tmp_path / "Model_Exp.mat", known.expressions[kept], shift)
    write.write_index(tmp_path / "BFM_exp_idx.mat", kept)
    close(read(write.write_bfm_mat(tmp_path / "a.mat", *arguments(known))).mean, known.mean + shift[0])


def test_both_kinds_of_expression_file_are_used(known, tmp_path):
    write.write_expression_mat(tmp_path / "Model_Expression.mat", known.expressions[..., :1])
    write.write_expression_bin(tmp_path, known.expressions[..., 1:])
    check(read(write.write_bfm_mat(tmp_path / "a.mat", *arguments(known))), known, "expressions")


def test_face3d(known, tmp_path):
    values, uvs = arguments(known, "expressions", *COLOURED), known.mean[:, :2] + 0.5
    savemat(tmp_path / "BFM_UV.mat", {"UV": uvs})
    native = read(
        write.write_face3d(tmp_path / "BFM.mat", *values, expression_mean=known.offset, landmarks=known.landmarks)
    )
    check(native, known, "expressions", *COLOURED)
    check_landmarks(native, known)
    close(native.uvs, uvs[native.quads])


def test_3ddfa(known, tmp_path):
    write.write_expression_mat(tmp_path / "Model_Exp.mat", known.expressions)
    native = read(write.write_model_shape(tmp_path / "Model_Shape.mat", *arguments(known, "colours", "landmarks")))
    check(native, known, "expressions", "colours")
    check_landmarks(native, known)


def test_deep3d_keeps_its_own_expressions_and_takes_its_share_of_the_uvs(known, tmp_path):
    path = write.write_deep3d(
        tmp_path / "BFM_model_front.mat", *arguments(known, "expressions", *COLOURED, "landmarks")
    )
    (tmp_path / "std_exp.txt").write_text("1 2 3")
    uvs = np.random.default_rng(0).random((2 * len(known.mean), 2))
    savemat(tmp_path / "BFM_UV.mat", {"UV": uvs})
    assert read(path).uvs is None
    write.write_index(tmp_path / "BFM_front_idx.mat", np.arange(1, len(uvs), 2))
    native = read(path)
    check(native, known, "expressions", *COLOURED)
    check_landmarks(native, known)
    close(native.uvs, uvs[1::2][native.quads])


def test_3ddfa_v2(known, tmp_path):
    write.write_noneck(tmp_path / "bfm_noneck_v3.pkl", *arguments(known, "expressions", "landmarks"))
    uvs = np.random.default_rng(0).random((len(known.mean) + 5, 2))
    savemat(tmp_path / "BFM_UV.mat", {"UV": uvs})
    write.write_index(tmp_path / "indices.npy", np.arange(5, len(uvs)))
    native = read(tmp_path / "tri.pkl")
    check(native, known, "expressions")
    check_landmarks(native, known)
    close(native.uvs, uvs[5:][native.quads])


def test_3ddfa_v2_alone_gets_estimated_deviations(model, known, tmp_path):
    values = known.mean, known.triangles, model.identity[..., :40], known.expressions, known.landmarks
    native = read(write.write_noneck(tmp_path / "a.pkl", *values, companions=False))
    lengths = np.linalg.norm(native.identity, axis=(0, 1))
    assert_allclose(lengths[[0, -1]], [0.58, 0.013], rtol=1e-3)
    assert (np.diff(lengths) < 0).all()
    close(native.expressions, known.expressions)
    assert_array_equal(native.quads[:, :3], known.triangles)


def test_later_3ddfa_expressions_get_estimated_deviations(known, tmp_path):
    savemat(
        tmp_path / "Model_Exp.mat",
        {"mu_exp": np.zeros((known.mean.size, 1)), "w_exp": np.full((known.mean.size, 29), 1e6)},
    )
    spreads = read(write.write_bfm_mat(tmp_path / "a.mat", *arguments(known))).expressions[0, 0]
    assert_allclose(spreads[[0, 9, 10, 28]], [1.59, 0.26, 0.2, 0.09], rtol=1e-5)


def part_names(native):
    return np.array(PARTS)[native.quad_parts]


@pytest.mark.parametrize("deltas", [False, True])
def test_facekit(model, known, tmp_path, deltas):
    topology, parts = model.topology, model.topology.quad_parts
    quads = np.vstack([topology.quads[0, [0, 1, 2, 2]], topology.quads[1:]])
    poses = dict(zip(["cheekPuff_L", "cheekPuff_R", "mouthSmile_L"], known.expressions.transpose(2, 0, 1), strict=True))
    materials = np.array(["M_Face", "M_IrisLeft", "M_Teeth", "M_GumsTongue", "M_EyeLashes"])[parts]
    options = {"uvs": topology.uvs, "materials": materials, "landmarks": known.landmarks, "deltas": deltas}
    native = read(write.write_facekit(tmp_path, known.mean, quads, known.identity, poses, **options))
    for field in ("mean", "identity", "expressions"):
        close(getattr(native, field), getattr(known, field), 2e-5 if deltas else 1e-7)
    assert_array_equal(native.quads, quads)
    close(native.uvs[1:], topology.uvs[1:], 1e-6)
    assert_array_equal(part_names(native), np.array(["skin", "eyes", "teeth", "gums", "clear"])[parts])
    assert (native.expression_names, native.expression_range) == (tuple(poses), (0, 1))
    assert list(native.arkit) == ["cheekPuff", "mouthSmileLeft"]
    close(native.arkit["cheekPuff"], poses["cheekPuff_L"] + poses["cheekPuff_R"], 2e-5)
    check_landmarks(native, known)
    files = model_files(tmp_path)
    assert files[0].name == "generic_neutral_mesh.obj" and set(files) == set(tmp_path.rglob("*.*"))
    assert all(model_files(path) == files for path in tmp_path.rglob("*"))


def test_the_real_facekit(model, data, tmp_path):
    folder = data.parent / "models/ict-facekit"
    native = read(folder / "LICENSE")
    assert native.identity.shape == (26719, 3, 100) and len(native.expression_names) == 53
    assert set(native.arkit) == set(model.expression_names) - {"tongueOut"}
    assert 0.08 < native.landmarks[45][0] - native.landmarks[36][0] < 0.1
    tongue = native.mean[native.quads[part_names(native) == "tongue"]]
    assert len(tongue) > 400 and np.abs(tongue[..., 0]).max() < 0.021
    (tmp_path / "vertex_indices.json").write_text('{"expressions": ["jawOpen"]}')
    for path in (folder / "FaceXModel").glob("*.obj"):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    published = read(tmp_path)
    close(published.identity, native.identity[..., :1], 2e-5)
    close(published.arkit["jawOpen"], native.arkit["jawOpen"], 2e-5)


@pytest.mark.parametrize("corners", [[0, 1, 2, 3], [0, 3, 2, 1]])
def test_gnm_in_either_winding(model, known, tmp_path, corners):
    topology = model.topology
    names = {
        "skin": "skin",
        "eyes": "left_eye",
        "teeth": "upper_teeth_and_gums",
        "tongue": "tongue",
        "lashes": "eye_exteriors",
    }
    groups = {names[part]: np.isin(np.arange(len(known.mean)), vertices) for part, vertices in topology.parts.items()}
    values = known.mean, topology.quads[:, corners], known.identity, known.expressions, topology.uvs[:, corners]
    native = read(write.write_gnm(tmp_path / "gnm_head.npz", *values, groups))
    for field in ("mean", "identity", "expressions"):
        close(getattr(native, field), getattr(known, field))
    assert_array_equal(native.quads, topology.quads)
    close(native.uvs, topology.uvs)
    assert_array_equal(part_names(native), np.array(["skin", "eyes", "teeth", "tongue", "clear"])[topology.quad_parts])
    assert native.expression_names[2] == "lower_face_region_002"


@pytest.fixture(scope="module")
def rig(model, known):
    """Skinning weights, a joint and correctives for the known head, and how it moves as that jaw turns 0.3 rad."""
    weights, posedirs = np.zeros((len(known.mean), 5)), np.asarray(model.identity[..., 10:46], float)
    weights[:, 2] = np.clip(np.linalg.norm(known.offset, axis=1) / 0.005, 0, 1)
    weights[model.topology.parts["eyes"], 2:4] = 0, 1
    weights[:, 1] = 1 - weights.sum(axis=1)
    ears, rotation = known.landmarks[[0, 16]], Rotation.from_rotvec([0.3, 0, 0])
    pose = np.zeros((4, 3, 3))
    pose[1] = rotation.as_matrix() - np.eye(3)
    rest, joint = known.mean + posedirs @ pose.ravel(), known.mean[ears].mean(axis=0)
    posed = (1 - weights[:, 2:3]) * rest + weights[:, 2:3] * (rotation.apply(rest - joint) + joint)
    return SimpleNamespace(
        options={"weights": weights, "jaw_vertices": ears, "posedirs": posedirs}, opening=posed - known.mean
    )


@pytest.mark.parametrize("release", ["2020", "2023", "open"])
def test_flame(model, known, rig, tmp_path, release):
    triangles = write.clockwise(known.triangles) if release == "2023" else known.triangles
    values = known.mean, triangles, known.identity, known.expressions
    native = read(write.write_flame(tmp_path / "a.pkl", *values, release=release, **rig.options))
    close(native.mean, known.mean)
    close(native.identity[..., :4], known.identity)
    assert native.identity.shape[2] == (4 if release == "open" else 300)
    close(native.expressions, np.dstack([known.expressions, rig.opening / 3]))
    assert native.expression_names == ("000", "001", "002", "jaw_open")
    assert native.expressions[known.landmarks[8], 1, -1] < -0.003
    assert_array_equal(native.quads[:, :3], known.triangles)
    assert_array_equal(np.unique(native.quads[part_names(native) == "eyes"]), model.topology.parts["eyes"])
    assert (native.terms == "CC BY 4.0") == (release == "open")


def test_flame_gets_no_second_jaw(known, rig, tmp_path):
    expressions, path = np.dstack([known.expressions, 0.5 * rig.opening]), tmp_path / "flame2023_no_jaw.pkl"
    native = read(write.write_flame(path, *arguments(known), expressions, release="open", **rig.options))
    close(native.expressions, expressions)


@pytest.mark.parametrize("protocol", range(6))
def test_every_pickle_protocol_and_array_order(known, rig, tmp_path, protocol):
    path = write.write_flame(tmp_path / "a.pkl", *arguments(known, "expressions"), release="open", **rig.options)
    values = pickle.loads(path.read_bytes())
    values["shapedirs"] = values["shapedirs"].transpose(2, 0, 1).copy().transpose(1, 2, 0)
    values |= {"v_template": np.asfortranarray(known.mean, ">f8"), "posedirs": values["posedirs"].astype(np.float16)}
    path.write_bytes(
        pickle.dumps(values | {"note": np.array(["text"]), "none": np.zeros(0), "one": np.int64(1)}, protocol)
    )
    check(read(path), known)


def test_files_are_listed_without_parsing_whichever_is_chosen(tmp_path):
    names = ["01_MorphableModel.mat", "exp_pca.BIN", "std_exp.txt", "BFM_exp_idx.mat", "BFM_UV.mat"]
    for name in [*names, "04_attributes.mat", "facemodel_info.mat", "._01_MorphableModel.mat", "notes.txt"]:
        (tmp_path / name).write_text("not parsed")
    for chosen in ("", *names, "facemodel_info.mat"):
        assert model_files(tmp_path / chosen) == [tmp_path / name for name in names]
    (tmp_path / "model2019_bfm.h5").touch()
    assert model_files(tmp_path / "model2019_bfm.h5") == [tmp_path / "model2019_bfm.h5"]
    assert model_files(tmp_path / "std_exp.txt")[0].name == names[0]
    with pytest.raises(ModelError, match=r"Choose one: 01_MorphableModel\.mat, model2019_bfm\.h5"):
        model_files(tmp_path)


def test_importing_the_readers_is_light():
    code = "import sys, lifemask.model.readers; print({'h5py', 'scipy.io'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.skipif("LIFEMASK_BFM" not in os.environ, reason="LIFEMASK_BFM does not point at a Basel Face Model")
def test_a_real_basel_face_model():
    native = read(Path(os.environ["LIFEMASK_BFM"]))
    modes = {35709: 80, 38365: 40} | dict.fromkeys([53490, 53215, 53149, 28588, 47439, 27657, 58203], 199)
    assert native.identity.shape[2] == modes[len(native.mean)] and "20" in native.name
    assert native.expressions.shape[2] in (0, 10, 29, 64, 79, 100, 108)
    near = np.linalg.norm(native.mean - [0, -0.004, 0.132], axis=1) < 0.015
    assert 0.12 < native.mean[near, 2].max() == native.mean[:, 2].max() < 0.145
    triangles = triangulate(native.quads)
    assert area_normals(native.mean, triangles[near[triangles].all(axis=1)])[:, 2].sum() > 0
    assert 0.002 < np.sqrt((native.identity**2).sum(axis=(1, 2)).mean()) < 0.02
    assert np.sqrt((native.expressions**2).sum(axis=(1, 2)).mean()) < 0.02
    if native.landmarks.keys() >= {36, 45}:
        assert 0.08 < native.landmarks[45][0] - native.landmarks[36][0] < 0.095
    if native.colours is not None:
        red, _, blue = native.colours.mean(axis=0)
        assert 0.2 < blue < red < 0.95
