import json
import shutil
import struct
import subprocess

import pytest
import trimesh
from PIL import Image
from PIL.ExifTags import Base

import lifemask
from lifemask.avatar.export import WRITERS
from lifemask.options import HEAD_SUFFIXES

VALIDATE = """
require("gltf-validator").validateBytes(new Uint8Array(require("fs").readFileSync(process.argv[1])))
    .then(report => console.log(JSON.stringify(report.issues)))
"""


def test_every_offered_format_has_a_writer():
    assert set(WRITERS) == set(HEAD_SUFFIXES)


@pytest.mark.parametrize("name", ["me.glb", "me.OBJ", "me.ply", "-o #1\nÅsa.obj"])
def test_another_reader_finds_the_same_coloured_head(head, name, tmp_path):
    head.save(tmp_path / name)
    parts = list(trimesh.load_scene(tmp_path / name, process=False).geometry.values())
    expected = trimesh.Trimesh(head.vertices, head.triangles, process=False)
    assert sum(len(part.faces) for part in parts) == len(head.triangles)
    assert sum(part.volume for part in parts) == pytest.approx(expected.volume, rel=0.01)
    skin = max(parts, key=lambda part: len(part.faces))
    assert skin.bounds == pytest.approx(expected.bounds, abs=1e-5)
    colours = skin.visual if name.endswith("ply") else skin.visual.to_color()
    red, green, blue, _ = colours.vertex_colors[skin.vertices[:, 2].argmax()].astype(int)
    assert red > green > blue > 90, "the nose's tip has the colour of skin"


def test_glb_has_named_morph_targets_at_rest(head, tmp_path):
    head.save(tmp_path / "me.glb")
    data = (tmp_path / "me.glb").read_bytes()
    document = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    (mesh,) = document["meshes"]
    assert mesh["extras"]["targetNames"] == list(head.shape_keys)
    assert not any(mesh["weights"])
    jaw = mesh["primitives"][0]["targets"][list(head.shape_keys).index("jawOpen")]
    lowest = head.shape_keys["jawOpen"][head.parts["skin"]].min(axis=0)
    assert document["accessors"][jaw["POSITION"]]["min"] == pytest.approx(lowest)


@pytest.mark.skipif(not shutil.which("npm"), reason="Khronos's validator needs Node.js")
def test_glb_passes_khronos_validator(head, tmp_path):
    subprocess.run([shutil.which("npm"), "install", "--prefix", tmp_path, "gltf-validator@2.0.0-dev.3.10"], check=True)
    head.save(tmp_path / "me.glb")
    issues = json.loads(subprocess.check_output(["node", "-e", VALIDATE, "me.glb"], cwd=tmp_path))
    assert (issues["numErrors"], issues["numWarnings"]) == (0, 0), issues["messages"][:5]


def test_json_holds_the_fit_and_bakes_nothing(sample, tmp_path):
    head = lifemask.reconstruct(sample)
    head.save(tmp_path / "me.json")
    fit = json.loads((tmp_path / "me.json").read_text())
    assert fit["lifemask_fit"] == 1
    assert fit["identity"] == head.identity.tolist()
    assert fit["views"][0]["expression"] == head.views[0].expression
    assert "texture" not in vars(head)


def test_no_export_holds_the_photos_name_or_metadata(portrait, tmp_path):
    exif = Image.Exif()
    exif[Base.Artist] = "SECRET"
    portrait.save(tmp_path / "SECRET.jpg", exif=exif, comment="SECRET")
    head = lifemask.reconstruct(tmp_path / "SECRET.jpg")
    for suffix in HEAD_SUFFIXES:
        head.save(tmp_path / f"me{suffix}")
    for path in tmp_path.glob("me*"):
        assert b"SECRET" not in path.read_bytes()
        assert str(tmp_path).encode() not in path.read_bytes()


def test_a_failed_save_changes_nothing(head, tmp_path):
    (tmp_path / "me.obj").write_text("earlier work")
    (tmp_path / "me.mtl").mkdir()
    with pytest.raises(lifemask.OutputError, match=r"me\.mtl"):
        head.save(tmp_path / "me.obj")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["me.mtl", "me.obj"]
    assert (tmp_path / "me.obj").read_text() == "earlier work"
