"""A file that cannot be used gets one ModelError, which names it."""

import io
import pickle
import struct
import zipfile
import zlib
from types import SimpleNamespace

import h5py
import model_files as write
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat, savemat

from lifemask.errors import ModelError
from lifemask.model.readers import model_files, read_model


def refused(path, pattern):
    with pytest.raises(ModelError, match=pattern):
        read_model(path, lambda _: None)


@pytest.fixture(scope="module")
def patch(model):
    """A piece of the face, so that files are small."""
    near = np.linalg.norm(model.mean - model.face_centre, axis=1) < 0.03
    quads = model.topology.quads[near[model.topology.quads].all(axis=1)]
    used, quads = np.unique(quads, return_inverse=True)
    quads = quads.reshape(-1, 4)
    triangles = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return SimpleNamespace(mean=model.mean[used], quads=quads, triangles=triangles, modes=model.identity[used, :, :2])


def write_as(name, folder, patch, **changes):
    patch = SimpleNamespace(**vars(patch) | changes)
    path, mean, modes, marks = folder / name, patch.mean, patch.modes, np.arange(68)
    usual, colours = (path, mean, patch.triangles, modes), np.full(mean.shape, 0.5)
    return {
        "basel.h5": lambda: write.write_bfm_h5(*usual, modes),
        "basel.mat": lambda: write.write_bfm_mat(*usual),
        "packed.mat": lambda: write.write_bfm_mat(*usual, compressed=True),
        "face3d.mat": lambda: write.write_face3d(*usual, modes),
        "deep3d.mat": lambda: write.write_deep3d(*usual, modes, colours, modes, marks),
        "noneck.pkl": lambda: write.write_noneck(*usual, modes, marks, companions=False),
        "flame.pkl": lambda: write.write_flame(*usual, modes, np.full((len(mean), 5), 0.2), marks, release="open"),
        "gnm.npz": lambda: write.write_gnm(
            path, mean, patch.quads, modes, modes, np.zeros((len(patch.quads), 4, 2)), {"skin": mean[:, 0] < 9}
        ),
    }[name]()


NAMES = ("basel.h5", "basel.mat", "packed.mat", "face3d.mat", "deep3d.mat", "noneck.pkl", "flame.pkl", "gnm.npz")


@pytest.mark.parametrize("name", NAMES)
def test_a_file_cut_off_anywhere(patch, tmp_path, name):
    path = write_as(name, tmp_path, patch)
    assert len(read_model(path, lambda _: None).mean) == len(patch.mean)
    whole = path.read_bytes()

    @given(st.integers(0, len(whole) - 1))
    def cut(length):
        path.write_bytes(whole[:length])
        refused(path, rf"Cannot load {name}: .* is at ")

    cut()


@pytest.mark.parametrize("name", NAMES)
def test_bad_values(patch, tmp_path, name):
    holed = patch.modes.copy()
    holed[5, 1, 1] = np.nan
    refused(write_as(name, tmp_path, patch, modes=holed), f"{name}.*NaN")
    refused(write_as(name, tmp_path, patch, mean=patch.mean + holed[..., 1]), f"{name}.*NaN")
    refused(write_as(name, tmp_path, patch, mean=patch.mean[[*range(len(patch.mean)), 0]]), f"{name}.*has the shape")
    outside = {"triangles": patch.triangles + 1, "quads": patch.quads + 1}
    refused(write_as(name, tmp_path, patch, **outside), f"{name}.*vertex numbers from")
    refused(write_as(name, tmp_path, patch, mean=1000 * patch.mean), f"{name}.*m across")


@pytest.mark.parametrize("suffix", [".mat", ".h5", ".pkl", ".npz", ".zip"])
@pytest.mark.parametrize(
    ("start", "pattern"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:12\nsize 5\n", "git lfs pull"),
        (b"MATLAB 7.3 MAT-file, Platform: GLNXA64".ljust(600), "-v7"),
        (b"<!DOCTYPE html><title>Sign in</title>", "web page"),
        (b"\x1f\x8b\x08", "unpack it"),
        (b"anything else " * 40, "damaged or not|Lifemask reads"),
    ],
    ids=["empty", "pointer", "7.3", "page", "gzip", "other"],
)
def test_something_else_under_a_models_name(tmp_path, suffix, start, pattern):
    (tmp_path / f"model{suffix}").write_bytes(start)
    refused(tmp_path / f"model{suffix}", f"model{suffix}.*({pattern})")


@pytest.mark.parametrize("name", ["FLAME2020.zip", "a.pkl", "a.npz"])
def test_a_download_that_is_still_zipped(tmp_path, name):
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("generic_model.pkl", "")
    refused(tmp_path / name, f"{name}.*unpack it")


def test_files_of_the_right_kind_that_hold_no_model(tmp_path):
    savemat(tmp_path / "a.mat", {"age": 3})
    savemat(tmp_path / "b.mat", {"model": 3})
    h5py.File(tmp_path / "a.h5", "w").close()
    np.savez(tmp_path / "a.npz", age=3)
    (tmp_path / "a.pkl").write_bytes(pickle.dumps([1]))
    missing = {"a.mat": "shapeMU", "b.mat": "struct", "a.h5": "shape/model/mean", "a.npz": "template", "a.pkl": "w_shp"}
    for name, key in missing.items():
        refused(tmp_path / name, f"{name}.*{key}")


def test_paths_that_lead_to_no_model(tmp_path):
    refused(tmp_path / "gone.h5", r"gone\.h5: No such file")
    refused(tmp_path, "no model in this folder")
    for name, pattern in {"Exp_Pca.bin": r"01_MorphableModel\.mat", "head.obj": "generic_neutral_mesh"}.items():
        (tmp_path / name).write_text("x")
        refused(tmp_path / name, f"{name}.*{pattern}")


@pytest.mark.parametrize("key", ["shapeMU", "shapePC", "shapeEV", "tl"])
def test_a_missing_variable(patch, tmp_path, key):
    path = write_as("basel.mat", tmp_path, patch)
    savemat(path, {name: value for name, value in loadmat(path).items() if name != key and name[0] != "_"})
    refused(path, f"it has no {key}.*unibas")


@pytest.mark.parametrize(
    ("name", "change", "pattern"),
    [
        ("std_exp.txt", None, r"Exp_Pca\.bin: it needs std_exp\.txt.*github"),
        ("Exp_Pca.bin", None, r"std_exp\.txt: it needs Exp_Pca\.bin.*github"),
        ("Exp_Pca.bin", lambda data: data[:-8], r"Exp_Pca\.bin.*cut off"),
        ("Exp_Pca.bin", lambda data: data[:-36], r"Exp_Pca\.bin: it covers"),
        ("std_exp.txt", lambda data: data.split()[0], r"std_exp\.txt.*each of 2 modes"),
        ("std_exp.txt", lambda _: b"one two", r"std_exp\.txt.*list of numbers"),
        ("Model_Exp.mat", lambda data: data[:-8], r"Model_Exp\.mat.*cut off"),
    ],
)
def test_a_bad_expression_file_is_never_passed_over(patch, tmp_path, name, change, pattern):
    write.write_expression_bin(tmp_path, patch.modes)
    write.write_expression_mat(tmp_path / "Model_Exp.mat", patch.modes)
    if change:
        (tmp_path / name).write_bytes(change((tmp_path / name).read_bytes()))
    else:
        (tmp_path / name).unlink()
    refused(write_as("basel.mat", tmp_path, patch), pattern)


def test_3ddfa_v2_with_another_meshs_triangles(patch, tmp_path):
    shuffled = np.random.default_rng(0).permutation(len(patch.mean))[patch.triangles]
    refused(write_as("noneck.pkl", tmp_path, patch, triangles=shuffled), r"needs a matching tri\.pkl")


def test_flame_whose_modes_cannot_be_told_apart(patch, tmp_path):
    path = write_as("flame.pkl", tmp_path, patch)
    path.write_bytes(pickle.dumps(pickle.loads(path.read_bytes()) | {"supr_expression_metadata": None}))
    refused(path, "4 of FLAME's 400 modes")


@pytest.mark.parametrize(
    ("name", "kept", "pattern"),
    [
        ("identity000.obj", None, r"lacks identity000\.obj"),
        ("jawOpen.obj", None, r"lacks jawOpen\.obj"),
        ("vertex_indices.json", None, r"vertex_indices\.json.*not beside it"),
        ("generic_neutral_mesh.obj", None, r"no FaceXModel/generic_neutral_mesh\.obj"),
        ("identity001.obj", 0.05, r"identity001\.obj"),
        ("generic_neutral_mesh.obj", 0.05, r"generic_neutral_mesh\.obj.*cut off"),
        ("generic_neutral_mesh.obj", 0.9, r"generic_neutral_mesh\.obj"),
        ("vertex_indices.json", 0.5, r"vertex_indices\.json.*cut off"),
    ],
)
def test_an_incomplete_facekit(patch, tmp_path, name, kept, pattern):
    write.write_facekit(tmp_path, patch.mean, patch.quads, patch.modes, {"jawOpen": patch.modes[..., 0]})
    path = tmp_path / "FaceXModel" / name
    if kept:
        path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    else:
        path.unlink()
    refused(tmp_path, f"{pattern}.*github")


class Call:
    def __init__(self, *recipe):
        self.recipe = recipe

    def __reduce__(self):
        return self.recipe


def test_a_pickle_runs_nothing(tmp_path):
    path, witness = tmp_path / "a.pkl", tmp_path / "witness"
    call, rebuild = Call(open, (str(witness), "w")), np.empty(0).__reduce__()[0]
    for value, pattern in [
        (call, r"asks for _?io\.open"),
        (Call(np.save, (str(witness), 1)), r"asks for numpy.*save"),
        (np.array([call]), "asks for"),
        (np.array([1, None]), "array of objects"),
        (np.zeros(2, [("field", object)]), "array of objects"),
        (Call(np.ndarray, ((1,), np.dtype(object), b"\1" * 8)), "not an array of numbers|has the shape"),
        (Call(rebuild, (np.ndarray, (10**11,), b"b")), "damaged"),
        (Call(rebuild, (np.ndarray, (0,), b"b"), (1, (10**11,), np.dtype(float), False, b"")), "damaged"),
    ]:
        path.write_bytes(pickle.dumps({"v_template": value}))
        refused(path, pattern)
    assert list(tmp_path.iterdir()) == [path]


def test_a_pickle_cannot_ask_for_memory_that_it_does_not_fill(tmp_path):
    for data in (b"N" + pickle.LONG_BINPUT + struct.pack("<I", 2**31), pickle.BYTEARRAY8 + struct.pack("<Q", 2**35)):
        (tmp_path / "a.pkl").write_bytes(b"\x80\x05" + data + b".")
        refused(tmp_path / "a.pkl", "damaged")


def test_an_archive_is_not_unpickled(tmp_path):
    np.savez(
        tmp_path / "a.npz", template_vertex_positions=np.full((1, 3), Call(open, (str(tmp_path / "witness"), "w")))
    )
    refused(tmp_path / "a.npz", "plain arrays")
    assert not (tmp_path / "witness").exists()


@pytest.mark.parametrize("way", ["link", "group link", "soft link", "storage", "virtual"])
def test_hdf5_reads_no_other_file(patch, tmp_path, way):
    other, key = write_as("basel.h5", tmp_path, patch).rename(tmp_path / "other.h5"), "shape/model/mean"
    with h5py.File(write_as("basel.h5", tmp_path, patch), "r+") as file:
        shape, key = file[key].shape, "shape" if way == "group link" else key
        del file[key]
        if way == "storage":
            file.create_dataset(key, shape, "f4", external=[(str(other), 0, 4 * shape[0])])
        elif way == "virtual":
            layout = h5py.VirtualLayout(shape, "f4")
            layout[:] = h5py.VirtualSource(str(other), key, shape)
            file.create_virtual_dataset(key, layout)
        else:
            file["away"] = h5py.ExternalLink(str(other), key)
            file[key] = h5py.SoftLink("/away") if way == "soft link" else h5py.ExternalLink(str(other), key)
    refused(tmp_path / "basel.h5", "another file")


@pytest.mark.parametrize(("key", "limit"), [("mean", "500,000"), ("pcaBasis", "1,000")])
def test_hdf5_past_the_limits(patch, tmp_path, key, limit):
    with h5py.File(write_as("basel.h5", tmp_path, patch), "r+") as file:
        del file[f"shape/model/{key}"]
        file.create_dataset(f"shape/model/{key}", (3 * 10**10,) if key == "mean" else (patch.mean.size, 10**8), "f4")
    refused(tmp_path / "basel.h5", f"the limit is {limit}")


def test_sizes_past_the_limit(patch, tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": (10**10, 3)})
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("template_vertex_positions.npy", header.getvalue())
    refused(tmp_path / "a.npz", "the limit is 2,000,000,000")
    path, packed = write_as("basel.mat", tmp_path, patch), zlib.compress(struct.pack("<II", 14, 4 * 10**9))
    path.write_bytes(path.read_bytes() + struct.pack("<II", 15, len(packed)) + packed)
    refused(path, "once unpacked")
    with (tmp_path / "Exp_Pca.bin").open("wb") as file:
        file.truncate(2 * 10**9)  # a hole, which takes no space
    with pytest.raises(ModelError, match="with its companions"):
        model_files(path)
    (tmp_path / "Exp_Pca.bin").unlink()


def test_what_the_progress_callback_raises_passes_through(patch, tmp_path):
    def cancel(share):
        if share:
            raise InterruptedError

    for name in NAMES:
        with pytest.raises(InterruptedError):
            read_model(write_as(name, tmp_path, patch), cancel)
