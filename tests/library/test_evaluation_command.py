"""Whole benchmarks, on small folders."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from lifemask.cli import main
from lifemask.evaluation import ding_mok, protocol
from lifemask.evaluation.now_files import read_scan
from lifemask.evaluation.scan_error import NOW_LANDMARKS

PICTURES = ("anna/selfie/IMG_1.jpg", "anna/multiview_neutral/IMG_2.jpg", "bert/selfie/IMG_3.jpg")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(protocol, "ABLATION", ("fast", "edges"))


@pytest.fixture
def evaluate(capsys):
    """Runs the command, and gives the numbers that follow a row's name where that first occurs."""

    def run(*arguments):
        assert main(["evaluate", *map(str, arguments), "--output", "out"]) == 0
        lines = [line.strip() for line in capsys.readouterr().out.splitlines()]
        return lambda name: np.array(next(one for one in lines if one.startswith(name))[len(name) :].split(), float)

    return run


def figures():
    return {path.stem for path in Path("out").glob("*.png") if np.ptp(Image.open(path))}


def written(name, text=""):
    path = Path("data", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture
def now_folder(sample, head):
    """Anna's scan is the sample photo's head, turned and in millimetres. Her second picture shows no face."""
    written("imagepathsvalidation.txt", "\n".join(PICTURES[:2]))
    written("imagepathstest.txt", PICTURES[2])
    first, second, third = (written(f"iphone_pictures/{name}") for name in PICTURES)
    shutil.copy(sample, first)
    shutil.copy(sample, third)
    Image.new("RGB", (64, 64)).save(second)
    scan = 1000 * head.vertices[:, [1, 2, 0]]
    written("scans/anna/a.obj", "".join(f"v {x} {y} {z}\n" for x, y, z in scan[np.unique(head.model.exterior)][::4]))
    marks = "".join(f'<point x="{x}" y="{y}" z="{z}"/>' for x, y, z in head.model.landmarks[NOW_LANDMARKS].on(scan))
    written("scans_lmks_onlypp/anna/a.pp", f"<!DOCTYPE PickedPoints>\n<PickedPoints>{marks}</PickedPoints>")
    return Path("data")


def test_now_writes_a_submission_and_scores_the_subjects_with_a_scan(now_folder, head, evaluate):
    row = evaluate("now", now_folder)
    assert row("selfie") == pytest.approx([1, 0, 0, 0, 0], abs=0.005)
    assert row("multiview_neutral")[[1, -1]] == pytest.approx([row("mean head")[1], 1])
    assert row("mean head")[1] > 0.3
    assert figures() == {"now-heat-maps", "now-by-yaw"}
    for name, vertices in zip(PICTURES, (head.vertices, head.model.mean, head.vertices), strict=True):
        mesh = trimesh.load(Path("out/now", name).with_suffix(".ply"), process=False)
        assert np.allclose(mesh.vertices, vertices, atol=1e-6)
        assert np.array_equal(mesh.faces, head.triangles)
        marks = np.load(Path("out/now", name).with_suffix(".npy"))
        assert np.allclose(marks, head.model.landmarks.on(vertices)[[36, 39, 42, 45, 33, 48, 54]], atol=1e-6)


def test_now_scores_only_the_face(now_folder, head):
    heights_and_depths = read_scan(now_folder, "anna").points[:, :2]
    assert np.abs(heights_and_depths - head.model.face_centre[1:]).max() < 0.11
    assert len(heights_and_depths) > 300


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("imagepathstest.txt", "../selfie/a.jpg", "is not subject/challenge/picture"),
        ("imagepathstest.txt", "bert/selfie/gone.jpg", "which is not in"),
        ("iphone_pictures/anna/multiview_neutral/IMG_2.jpg", "words", "is not a JPEG"),
        ("scans_lmks_onlypp/anna/a.pp", "<PickedPoints/>", "seven landmarks"),
        ("scans/anna/a.obj", "v 1 2", "seven landmarks"),
        ("scans/anna/a.obj", "v 9000 0 0", "do not lie on"),
    ],
)
def test_a_damaged_now_folder_gets_one_line_and_no_files(now_folder, name, text, message, capsys):
    written(name, text)
    assert main(["evaluate", "now", str(now_folder), "--method", "fast"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert list(Path().iterdir()) == [now_folder]


def test_ding_mok_compares_the_methods_with_the_mean_head(evaluate, monkeypatch):
    monkeypatch.setattr(ding_mok, "YAWS", np.array([-40, 40]))
    row = evaluate("ding-mok", "--limit", 1)
    assert row("edges")[-1] < row("mean head")[-1]
    assert row("edges")[-1] != row("fast")[-1]
    assert len(figures()) == 4


def test_wflw_scores_each_condition_by_itself(sample, head, evaluate):
    shutil.copy(sample, written("images/a.jpg"))
    marks = head.views[0].landmarks
    shrunk = marks.mean(axis=0) + 0.85 * (marks - marks.mean(axis=0))
    flags = {"attributes": np.eye(2, dtype=bool), "attribute_names": ["blur", "occlusion"]}
    np.savez("data/labels.npz", names=["a.jpg"] * 2, landmarks=[marks, shrunk], **flags)
    both, blur, occlusion, grey = evaluate("wflw", "data", "--ablation")("edges")
    assert both == pytest.approx((blur + occlusion) / 2, abs=0.011)
    assert blur != occlusion
    assert grey == pytest.approx(both, rel=0.25)
    assert figures() == {"wflw-by-yaw"}


def test_labels_that_would_run_code_are_refused(capsys):
    arrays = dict.fromkeys(("names", "landmarks", "attributes", "attribute_names"), np.array([{}]))
    np.savez(written("labels.npz"), **arrays)
    assert main(["evaluate", "wflw", "data"]) == 1
    assert "must hold the arrays" in capsys.readouterr().err


def test_london_finds_the_fit_nearer_to_the_profile_than_the_mean_head(data, evaluate):
    row = evaluate("london", data / "london", "--limit", 2)
    assert 0.1 < row("edges")[0] < row("mean head")[0] < 3
    assert figures() == {"london-error", "london-bias", "london-outlines"}


def test_the_cg_heads_ablation_has_a_row_for_each_method(data, evaluate, monkeypatch):
    monkeypatch.setattr("lifemask.evaluation.cg_heads.ONE_PHOTO_YAWS", [40])
    row = evaluate("cg-heads", data / "cg-heads", "--limit", 1, "--ablation")
    assert row("edges")[2] < min(row("fast")[2], row("mean head")[2])
    assert len(figures()) == 3
