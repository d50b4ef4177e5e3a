import json
import shutil
import tempfile

import numpy as np
import pytest
from probes import census, in_another_blender, points

REOPEN = """
import sys, bpy
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
assert "lifemask" not in sys.modules
assert len(bpy.data.objects["Head"].data.shape_keys.key_blocks) == 53
assert {image.name: image.size[0] for image in bpy.data.images} == {
    "Head albedo": 2048, "Head normal": 2048, "Head roughness": 512, "Head photo 1": 512
}
"""
READ_BACK = """
import pathlib, sys, bpy, numpy as np
bpy.ops.wm.read_homefile(use_empty=True)
readers = {".blend": bpy.ops.wm.open_mainfile, ".fbx": bpy.ops.import_scene.fbx, ".glb": bpy.ops.import_scene.gltf}
readers[pathlib.Path(sys.argv[1]).suffix](filepath=sys.argv[1])
(head,) = (made for made in bpy.data.objects if made.type == "MESH" and made.find_armature())
world = np.array([head.matrix_world @ vertex.co for vertex in head.data.vertices])
assert 0.2 < np.ptp(world[:, 2]) < 0.32 and world[:, 1].min() < -0.09 < -world[:, 1].max() + 0.02
assert len(head.data.shape_keys.key_blocks) == 53
assert sorted(image.size[0] for image in bpy.data.images) == [512, 2048, 2048]  # the maps, and no photo
"""


def test_enabling_loads_nothing_heavy(installed):
    assert not installed[1] & {"numpy", "cv2", "onnxruntime", "scipy", "PIL"}


def test_works_when_enabled_without_preferences(bpy, addon, reconstruct):
    entries = bpy.context.preferences.addons
    entries.remove(entries[addon.__name__])
    try:
        assert reconstruct().data.shape_keys
    finally:
        entries.new().module = addon.__name__


def test_makes_one_collection_with_an_upright_textured_head(bpy, reconstruct):
    head = reconstruct()
    (collection,) = bpy.context.scene.collection.children
    assert sorted(made.type for made in collection.objects) == ["ARMATURE", "CAMERA", "MESH"]
    assert head.select_get()
    assert np.array(head.matrix_world) == pytest.approx(np.eye(4))
    assert 0.2 < head.dimensions.z < 0.32
    basis, *keys = head.data.shape_keys.key_blocks
    nose = points(basis.data)[points(basis.data)[:, 1].argmin()]
    assert abs(nose[0]) < 0.005 and nose[1] < -0.09
    assert len(keys) == 52 and not any(key.value for key in keys)
    assert (points(head.data.shape_keys.key_blocks["jawOpen"].data) - points(basis.data))[:, 2].min() < -0.015
    assert all(face.use_smooth and face.loop_total == 4 for face in head.data.polygons)
    assert not head.data.validate()
    assert head.vertex_groups.keys()[:5] == ["skin", "eyes", "teeth", "tongue", "lashes"]
    assert head.vertex_groups.keys()[5:] == ["neck", "head", "jaw", "eye.L", "eye.R"]
    assert [tuple(material.node_tree.nodes.active.image.size) for material in head.data.materials] == [(2048, 2048)] * 5


@pytest.mark.parametrize("crop", [(0, 0, 512, 512), (100, 0, 330, 480), (0, 20, 512, 240)])
@pytest.mark.parametrize("own_camera", [False, True])
def test_the_posed_head_lies_on_the_cameras_background(bpy, reconstruct, sample, tmp_path, crop, own_camera):
    from bpy_extras.object_utils import world_to_camera_view
    from PIL import Image

    from lifemask import reconstruct as fit

    scene, photo = bpy.context.scene, tmp_path / "crop.png"
    Image.open(sample).crop(crop).save(photo)
    scene.cursor.location = 1, 2, 3
    if own_camera:
        bpy.ops.object.camera_add()
        scene.camera = bpy.context.object
    head, view = reconstruct(filepath=str(photo)), fit(photo).views[0]
    (camera,) = head.children
    size, frame = np.array(view.camera.image_size), np.array([scene.render.resolution_x, scene.render.resolution_y])
    assert (scene.camera == camera, frame.tolist()) == ((False, [1920, 1080]) if own_camera else (True, size.tolist()))
    assert list(camera.data.background_images[0].image.size) == size.tolist()

    bpy.ops.lifemask.apply_expression()
    posed = head.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices[:][::50]
    seen = np.array([world_to_camera_view(scene, camera, head.matrix_world @ vertex.co)[:2] for vertex in posed])
    pixels = size / 2 + (seen - 0.5) * [1, -1] * frame * max(size / frame)
    assert pixels == pytest.approx(view.camera.project(view.vertices[::50]), abs=0.1)


def test_neutral_leaves_the_users_own_keys(bpy, reconstruct):
    head = reconstruct()
    head.shape_key_add(name="mine").value = 0.5
    bpy.ops.lifemask.apply_expression()
    assert head.data.shape_keys.key_blocks["mouthSmileLeft"].value > 0.3
    bpy.ops.lifemask.reset_expression()
    assert [key.name for key in head.data.shape_keys.key_blocks[1:] if key.value] == ["mine"]


def test_several_files_give_one_head_with_a_camera_each(bpy, reconstruct, sample, tmp_path):
    names = ["Åsa 1.JPG", "写真.jpg"]
    for name in names:
        shutil.copy(sample, tmp_path / name)
    head = reconstruct(directory=str(tmp_path), files=[{"name": name} for name in names], method="landmarks")
    assert len(head.children) == 2
    bpy.ops.lifemask.view_photo(view=1)
    assert bpy.context.scene.camera["lifemask_view"] == 1


def test_works_in_edit_mode_in_centimetres_beside_another_head(bpy, reconstruct):
    bpy.context.scene.unit_settings.scale_length = 0.01
    first = reconstruct()
    bpy.ops.object.mode_set(mode="EDIT")
    second = reconstruct()
    assert bpy.context.mode == "OBJECT" and set(bpy.context.selected_objects) == {second, second.parent}
    assert 20 < second.dimensions.z < 32 and tuple(second.scale) == (1, 1, 1)
    assert (second.location - first.location).length > first.dimensions.x
    assert not set(first.data.materials) & set(second.data.materials)


def test_one_undo_step_removes_everything(bpy, sample):
    bpy.ops.ed.undo_push()
    before = census(bpy)
    bpy.ops.lifemask.reconstruct("EXEC_DEFAULT", True, filepath=str(sample))
    assert census(bpy) != before
    bpy.ops.ed.undo()
    assert census(bpy) == before


def test_a_saved_file_opens_without_the_photo_or_the_add_on(bpy, reconstruct, sample, tmp_path):
    photo = tmp_path / "SECRET.jpg"
    photo.write_bytes(sample.read_bytes()[:2] + b"\xff\xfe\x00\x08SECRET" + sample.read_bytes()[2:])
    reconstruct(filepath=str(photo))
    photo.unlink()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "me.blend"), compress=False)
    assert b"SECRET" not in (tmp_path / "me.blend").read_bytes()
    in_another_blender(REOPEN, tmp_path / "me.blend")


def test_a_fit_of_version_1_still_applies(bpy, reconstruct):
    head = reconstruct()
    head["lifemask_fit"] = json.dumps({"lifemask_fit": 1, "views": [{"expression": {"jawOpen": 0.25}}]})
    bpy.ops.lifemask.apply_expression()
    assert head.data.shape_keys.key_blocks["jawOpen"].value == 0.25


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"filepath": __file__}, "is not a JPEG"),
        ({"filepath": ""}, "No photo"),
        ({"face": 3}, "no face 3"),
        ({"model": __file__}, "not a kind of file that holds a model"),
    ],
)
def test_bad_input_leaves_the_scene_alone(bpy, sample, options, message):
    bpy.ops.mesh.primitive_cube_add(enter_editmode=True)
    before = census(bpy)
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.lifemask.reconstruct(**{"filepath": str(sample)} | options)
    assert (census(bpy), bpy.context.mode) == (before, "EDIT_MESH")


def test_a_failure_while_building_leaves_nothing(bpy, addon, reconstruct, monkeypatch):
    before = census(bpy)
    monkeypatch.setattr(addon.scene, "build_camera", lambda *_: 1 / 0)
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        reconstruct()
    assert census(bpy) == before


def test_the_worker_comes_back_after_a_cancel_and_a_crash(addon, reconstruct, sample):
    child = addon.worker.start()
    addon.worker.Task("reconstruct", "", photos=[str(sample)]).close()
    assert child.poll() is not None

    task, child = addon.worker.Task("reconstruct", "", photos=[str(sample)]), addon.worker.start()
    child.kill()
    child.wait()
    with pytest.raises(addon.worker.LifemaskError, match="worker stopped"):
        task.poll()
    task.close()
    assert reconstruct().type == "MESH"


def test_the_worker_ends_with_blender(addon):
    child = addon.worker.start()
    child.stdin.close()
    assert child.wait(60) == 0


@pytest.mark.parametrize("suffix", [".blend", ".fbx", ".glb"])
def test_the_commands_output_comes_back_whole_and_without_the_photo(bpy, addon, sample, tmp_path, suffix):
    output = tmp_path / f"me{suffix}"
    assert addon.command.run(["reconstruct", str(sample), "-o", str(output)]) == 0
    assert list(tmp_path.iterdir()) == [output]
    assert f"{tempfile.gettempdir()}/tmp".encode() not in output.read_bytes()
    in_another_blender(READ_BACK, output)
