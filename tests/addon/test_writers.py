import json
import struct
import tempfile

import numpy as np
import pytest
from probes import census, gap, in_another_blender, points, shown, values

SUFFIXES = ".glb", ".fbx", ".obj", ".ply", ".blend"
READ_BACK = """
import pathlib, sys, bpy, numpy as np
from functools import partial
readers = {
    ".glb": bpy.ops.import_scene.gltf, ".fbx": bpy.ops.import_scene.fbx, ".obj": bpy.ops.wm.obj_import,
    ".ply": partial(bpy.ops.wm.ply_import, forward_axis="NEGATIVE_Z", up_axis="Y"), ".blend": bpy.ops.wm.open_mainfile,
}
def shown(head):
    evaluated = head.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([evaluated.matrix_world @ vertex.co for vertex in evaluated.data.vertices])
for path in [path for path in pathlib.Path(sys.argv[1]).iterdir() if path.suffix in readers]:
    bpy.ops.wm.read_homefile(use_empty=True)
    readers[path.suffix](filepath=str(path))
    (head,) = (made for made in bpy.context.scene.objects if made.type == "MESH" and len(made.data.vertices) > 99)
    keys, rig = head.data.shape_keys.key_blocks if head.data.shape_keys else {}, head.find_armature()
    found = {"rest": shown(head), "keys": list(keys.keys())[1:], "bones": rig.data.bones.keys() if rig else []}
    found["images"] = sorted(image.size[0] for image in bpy.data.images)
    found["colours"] = [each.color_srgb for layer in head.data.color_attributes for each in layer.data]
    if rig:
        keys["jawOpen"].value = 1
        found["open"], keys["jawOpen"].value = shown(head), 0
        rig.pose.bones["head"].scale *= 2
        found["grown"] = shown(head)
    np.savez(f"{path}.npz", **found)
"""


def distance(first, second):
    """Between two sets of points, since glTF splits and reorders vertices."""
    from scipy.spatial import KDTree

    return max(KDTree(one).query(other)[0].max() for one, other in ((first, second), (second, first)))


def document(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])


def state(bpy, head):
    context = bpy.context
    selection = context.scene, context.mode, context.active_object, context.selected_objects
    return census(bpy), selection, values(head), [bone.matrix_basis.copy() for bone in head.parent.pose.bones]


def test_every_format_comes_back_as_the_edited_head_at_rest(bpy, build, body, fitted, tmp_path):
    bpy.context.scene.unit_settings.scale_length = 0.01
    head, folder = build(), tmp_path / "out"
    keys, bones = head.data.shape_keys.key_blocks, head.parent.pose.bones
    for key in keys:
        key.data[0].co.x += 0.5
    expected = {"rest": shown(bpy, head) / 100}
    keys["jawOpen"].value = 1
    expected["open"], keys["jawOpen"].value = shown(bpy, head) / 100, 0
    bones["head"].scale *= 2
    expected["grown"] = shown(bpy, head) / 100
    assert gap(expected["rest"][1:], fitted[1].vertices[1:]) < 1e-5

    folder.mkdir()
    (tmp_path / "SECRET").mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "SECRET/SECRET.blend"))
    body("mixamo").rotation_euler.z = 1
    bpy.ops.lifemask.attach()
    head.location.x += 50
    bpy.ops.lifemask.keyframe_expression()
    bpy.context.view_layer.update()
    keys["jawOpen"].value = 0.5  # not keyframed, so playing the animation would lose it
    bpy.context.view_layer.objects.active = head.parent
    bpy.ops.object.mode_set(mode="POSE")
    before, posed = state(bpy, head), shown(bpy, head)
    for suffix in SUFFIXES:
        bpy.ops.lifemask.export(filepath=str(folder / f"my head{suffix}"))
        assert gap(shown(bpy, head), posed) == 0 and state(bpy, head) == before

    for file in folder.iterdir():
        private = b"SECRET", b"Exif\0", b"mixamo", tempfile.gettempdir().encode() + b"/", fitted[1].pictures[-1][-999:]
        assert not [each for each in private if each in file.read_bytes()], file
    in_another_blender(READ_BACK, folder)
    for suffix in SUFFIXES:
        found, rigged = np.load(folder / f"my head{suffix}.npz"), suffix not in (".obj", ".ply")
        for pose in expected if rigged else ["rest"]:
            assert distance(found[pose], expected[pose]) < 1e-5, (suffix, pose)
        assert found["keys"].tolist() == list(fitted[1].key_ranges) * rigged
        controls = {"look", "aim.L", "aim.R"} if suffix == ".blend" else set()
        assert set(found["bones"]) == (set(fitted[0].skeleton.names) | controls if rigged else set())
        assert found["images"].tolist() == ([] if suffix == ".ply" else [32, 64, 512])
    red, _, blue, _ = np.median(np.load(folder / "my head.ply.npz")["colours"], axis=0)
    assert red > blue + 0.05


def test_blenders_own_exporters_keep_the_keys_and_the_skin(bpy, head, tmp_path):
    rest = shown(bpy, head)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "me.glb"))
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "me.fbx"))
    in_another_blender(READ_BACK, tmp_path)
    for found in map(np.load, tmp_path.glob("*.npz")):
        assert distance(found["rest"], rest) < 1e-5 and len(found["keys"]) == 52 and "jaw" in found["bones"]
    assert {"normalTexture", "pbrMetallicRoughness"} <= document(tmp_path / "me.glb")["materials"][0].keys()


def test_the_fbx_needs_no_scale_or_rotation_in_an_engine(bpy, head, tmp_path):
    bpy.ops.lifemask.export(filepath=str(tmp_path / "me.fbx"))

    from io_scene_fbx.parse_fbx import parse

    def properties(element):
        (listing,) = (each for each in element.elems if each.id == b"Properties70")
        return {each.props[0]: each.props[4:] for each in listing.elems}

    sections = {section.id: section for section in parse(str(tmp_path / "me.fbx"))[0].elems}
    settings = properties(sections[b"GlobalSettings"])
    assert [settings[name][0] for name in (b"UpAxis", b"FrontAxis", b"UnitScaleFactor")] == pytest.approx([1, 2, 1])
    nodes = {
        each.props[1].split(b"\0")[0]: properties(each) for each in sections[b"Objects"].elems if each.id == b"Model"
    }
    assert nodes.keys() == {b"Armature", b"Head", b"neck", b"head", b"jaw", b"eye.L", b"eye.R"}
    assert all(node.get(b"Lcl Scaling", [1] * 3) == pytest.approx([1] * 3, abs=1e-4) for node in nodes.values())
    assert all(np.abs(nodes[name].get(b"Lcl Rotation", 0)).max() < 1e-3 for name in (b"Armature", b"Head"))


def test_keys_work_through_a_subdivision_modifier(bpy, head, tmp_path):
    head.modifiers.new("Subdivision", "SUBSURF").levels = 1
    for key in head.data.shape_keys.key_blocks[1:]:
        if not key.name.startswith("jaw"):
            head.shape_key_remove(key)
    rest, head.data.shape_keys.key_blocks["jawOpen"].value = shown(bpy, head), 1
    opened = shown(bpy, head)
    assert gap(opened, rest) > 0.015 and not head.data.has_custom_normals
    bpy.ops.lifemask.export(filepath=str(tmp_path / "me.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "me.blend"))
    head = bpy.data.collections["Head"].objects["Head"]
    assert gap(shown(bpy, head), rest) < 1e-5 and len(rest) > 20_000 and not head.data.has_custom_normals
    assert gap(points(head.data.shape_keys.key_blocks["jawOpen"].data), opened) < 1e-5
    head.parent.pose.bones["neck"].location.x = 1
    assert gap(shown(bpy, head)[:, 0], rest[:, 0] + 1) < 1e-3


def test_a_moved_origin_and_edit_mode_change_nothing(bpy, head, tmp_path):
    rest = shown(bpy, head)
    head.parent.select_set(False)
    bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.lifemask.export(filepath=str(tmp_path / "me.blend"))
    assert bpy.context.mode == "EDIT_MESH"
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "me.blend"))
    assert gap(shown(bpy, bpy.data.objects["Head"]), rest) < 1e-5


def test_the_users_own_texture_goes_without_its_path_and_metadata(bpy, head, tmp_path):
    from PIL import Image

    Image.new("RGB", (8, 8), (200, 50, 20)).save(own := tmp_path / "SECRET.jpg", comment="SECRET")
    image = head.data.materials[0].node_tree.nodes.active.image = bpy.data.images.load(str(own))
    bpy.ops.lifemask.export(filepath=str(tmp_path / "me.blend"))
    assert b"SECRET" not in (tmp_path / "me.blend").read_bytes() and image.name == "SECRET.jpg"
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "me.blend"))
    pixel = bpy.data.materials["skin"].node_tree.nodes.active.image.pixels[:3]
    assert np.multiply(pixel, 255) == pytest.approx((200, 50, 20), abs=2)


def test_a_failed_export_leaves_no_trace(bpy, addon, head, tmp_path):
    (tmp_path / "me.mtl").mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "open.blend"))
    before, files = state(bpy, head), set(tmp_path.iterdir())

    def refused(name, message):
        with pytest.raises(RuntimeError, match=message):
            bpy.ops.lifemask.export(filepath=str(tmp_path / name))
        assert state(bpy, head) == before and set(tmp_path.iterdir()) == files

    refused("me.stl", "must end in")
    refused("nowhere/me.glb", "no folder")
    refused("open.blend", "replace the open file")
    refused("me.obj", "Cannot write")
    head.modifiers.new("Weld", "WELD").merge_threshold = 0.002
    refused("me.glb", "changes the number of vertices")


def test_a_glb_has_the_morph_normals_that_blender_would_write(bpy, head, tmp_path):
    from lifemask.avatar.writers.container import Container

    def skin_normals(path):
        file, _ = Container.decode(path.read_bytes())
        mesh = file.lists["meshes"][0]
        skin, key = mesh["primitives"][0], mesh["extras"]["targetNames"].index("jawOpen")
        order = np.lexsort(file.read(skin["attributes"]["POSITION"]).T)
        return file.read(skin["targets"][key]["NORMAL"])[order], mesh["extras"]

    bpy.ops.lifemask.export(filepath=str(tmp_path / "ours.glb"))
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "blenders.glb"), export_tangents=True)
    (ours, extras), (blenders, _) = (skin_normals(tmp_path / name) for name in ("ours.glb", "blenders.glb"))
    # Blender weighs a vertex's faces by angle, and we by area.
    assert np.linalg.norm(ours - blenders) < 0.4 * np.linalg.norm(blenders) and "viseme_O" in extras["visemes"]
