import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from lifemask.cli import main


@pytest.fixture(autouse=True)
def folder(sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(sample, "me.jpg")
    shutil.copy(sample, "a_albedo.jpg")
    Image.new("RGB", (200, 200), "white").save("wall.png")
    Path("notes.jpg").write_text("not a picture")
    Path("taken.png").mkdir()


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_writes_the_head_and_the_overlay(portrait, capsys):
    assert main(["reconstruct", "me.jpg", "wall.png", "-o", "me.glb", "--overlay", "check.png"]) == 0
    assert Path("me.glb").read_bytes().startswith(b"glTF")
    drawn = np.any(np.array(Image.open("check.png")) != np.array(portrait), axis=2)
    assert drawn[80:170, 185:265].mean() > 0.3
    assert not drawn[300:].any()
    assert capsys.readouterr().err == "lifemask: warning: No face was found in wall.png. It was left out.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("reconstruct wall.png -o a.glb", "No face was found in wall.png"),
        ("reconstruct notes.jpg -o a.glb", "notes.jpg is not a JPEG"),
        ("reconstruct gone.jpg -o a.glb", "No such file"),
        ("reconstruct taken.png -o a.glb", "Cannot read taken.png"),
        ("reconstruct me.jpg -o a.fbx", "must end in one of"),
        ("reconstruct me.jpg -o nowhere/a.glb", "there is no folder"),
        ("reconstruct me.jpg -o a.glb --face 1", "no face 1"),
        ("reconstruct me.jpg -o a.glb --model notes.jpg", "not a kind of file that holds a model"),
        ("reconstruct me.jpg -o a.glb --overlay taken.png", "Cannot write taken.png"),
        ("reconstruct me.jpg -o a.glb --overlay me.jpg", "replace the photo"),
        ("reconstruct a_albedo.jpg -o a.obj", "replace the photo"),
        ("reconstruct me.jpg -o b.obj --overlay b_albedo.jpg", "texture has that name"),
        ("evaluate cg-heads .", "not a cg-heads folder"),
        ("evaluate london .", "not a folder of London sitters"),
        ("evaluate wflw .", "not a wflw folder"),
        ("evaluate aflw2000-3d .", "not an aflw2000-3d folder"),
        ("evaluate now .", "not a NoW folder"),
        ("evaluate wflw", "needs the folder"),
        ("evaluate london . --ablation", "has no ablation"),
        ("evaluate ding-mok --limit 0", "must be 1 or more"),
        ("evaluate ding-mok --output me.jpg/figures", "me.jpg is not a folder"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(arguments, message, capsys):
    before = contents()
    assert main(arguments.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert contents() == before


def test_the_command_starts_without_the_heavy_libraries():
    probe = "import sys, lifemask.cli; sys.exit(bool({'numpy', 'cv2', 'onnxruntime', 'PIL'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", probe]).returncode == 0


def test_a_library_that_will_not_load_is_reported():
    probe = "import sys, runpy; sys.modules['onnxruntime'] = None; runpy.run_module('lifemask')"
    run = subprocess.run([sys.executable, "-c", probe, "reconstruct", "me.jpg", "-o", "a.glb"], capture_output=True)
    assert run.returncode == 1
    assert run.stderr.startswith(b"lifemask: error: A library that Lifemask needs would not load")
