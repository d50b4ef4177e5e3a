"""Pins, photos and refits of a head that the user has worked on."""

import json

import numpy as np
import pytest
from probes import census, gap, points, shown

CHIN, NOSE = 8, 30


@pytest.fixture(scope="module")
def photos(installed, sample, tmp_path_factory):
    """The sample mirrored, and a picture without a face."""
    from PIL import Image, ImageOps

    folder = tmp_path_factory.mktemp("photos")
    ImageOps.mirror(Image.open(sample)).save(folder / "mirrored.png")
    Image.new("RGB", (400, 300), (200, 160, 140)).save(folder / "blank.png")
    return str(folder / "mirrored.png"), str(folder / "blank.png")


def mark(head, index, view=0):
    return np.array(json.loads(head["lifemask_fit"])["views"][view]["landmarks"][index])


def pins(head, view=0):
    return json.loads(head["lifemask_brief"])["photos"][view]["pins"]


def basis(head):
    return points(head.data.shape_keys.reference_key.data)


def offsets(head, name):
    return points(head.data.shape_keys.key_blocks[name].data) - basis(head)


def pull_chin(bpy, head, **options):
    at = mark(head, CHIN) - (0, 3)
    assert bpy.ops.lifemask.pin(at=at, to=at + np.array([0, 5]), **options) == {"FINISHED"}


def albedo(head):
    return head.data.materials[0].node_tree.nodes.active.image


def pixels(image):
    image.pixels.foreach_get(values := np.empty(len(image.pixels), "f"))
    return values.reshape(image.size[1], image.size[0], -1)


def test_a_pin_moves_the_head_and_survives_reopening(bpy, head, tmp_path):
    bpy.ops.lifemask.refit(bake=False)
    before, chin = basis(head), mark(head, CHIN)
    pull_chin(bpy, head)
    assert 2 < (mark(head, CHIN) - chin)[1] < 6
    assert 0.003 < gap(pinned := basis(head), before) < 0.015
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "pinned.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "pinned.blend"))
    head = bpy.context.active_object
    bpy.ops.lifemask.refit()
    assert len(pins(head)) == 1 and gap(basis(head), pinned) < 1e-5
    bpy.ops.lifemask.pin(pin=0, to=np.add(pins(head)[0]["pixel"], (0, -8)))
    assert len(pins(head)) == 1 and (mark(head, CHIN) - chin)[1] < -1
    bpy.ops.lifemask.unpin(pin=0)
    assert not pins(head) and gap(basis(head), before) < 1e-5


def test_a_refit_keeps_the_users_work(bpy, build, body):
    plain, head = build(), build()
    keys, rig = head.data.shape_keys.key_blocks, head.parent
    bump, tweak, horn = (np.zeros((len(head.data.vertices), 3), "f") for _ in range(3))
    bump[:300], tweak[400:450], horn[500:600] = 0.01, 0.002, 0.03
    for key in keys:
        key.data.foreach_set("co", (points(key.data) + bump + tweak * (key.name == "jawOpen")).ravel())
    head.shape_key_add(name="horn", from_mix=False).data.foreach_set("co", (basis(head) + horn).ravel())
    keys["horn"].value = 0.5
    keys["horn"].keyframe_insert("value")
    rig.pose.bones["jaw"].rotation_euler.x = 0.1
    head.name, material = "Eileen", bpy.data.materials.new("Mine")
    head.data.materials[1] = material
    head.modifiers.new("Smooth", "SUBSURF").show_viewport = False
    body("mixamo")
    bpy.ops.lifemask.attach()
    rig.hide_set(True)
    names, world, parent = census(bpy), np.array(head.matrix_world), rig.parent

    for each in plain, head:
        bpy.context.view_layer.objects.active = each
        pull_chin(bpy, each)
        bpy.ops.lifemask.refit()
    assert gap(basis(head) - basis(plain), bump) < 1e-5
    assert gap(offsets(head, "jawOpen") - offsets(plain, "jawOpen"), tweak) < 1e-5
    assert gap(offsets(head, "horn"), horn) < 1e-5
    assert census(bpy) == names and head.name == "Eileen" and head.data.materials[1] == material
    assert head.modifiers.keys() == ["Armature", "Smooth"] and head.data.shape_keys.animation_data.action
    assert (head.parent, rig.parent) == (rig, parent) and gap(np.array(head.matrix_world), world) < 1e-6
    assert rig.pose.bones["jaw"].rotation_euler.x == pytest.approx(0.1) and keys["horn"].value == 0.5


def test_a_refitted_head_is_the_one_that_the_library_makes(bpy, addon, head, sample):
    import lifemask
    from lifemask.blender.convert import to_parcel

    bpy.ops.lifemask.refit(likeness=0.3, bake=False)
    fresh = addon.scene.add_head(
        bpy.context, to_parcel(lifemask.reconstruct(sample, likeness=0.3, texture_size=512), False)
    )
    assert gap(basis(head), basis(fresh)) < 0.0005
    assert gap(offsets(head, "eyeBlinkLeft"), offsets(fresh, "eyeBlinkLeft")) < 0.0005
    for name in "eye.L", "jaw", "look":
        assert (head.parent.data.bones[name].head_local - fresh.parent.data.bones[name].head_local).length < 0.0005
    assert gap(shown(bpy, head) - head.matrix_world.translation, basis(head)) < 1e-5
    assert not addon.rig.is_off_rig(head)


def test_a_mesh_that_was_cut_subdivided_and_transformed_follows_too(bpy, build):
    import bmesh
    from mathutils import Matrix
    from mathutils.kdtree import KDTree

    plain, head = build(), build()
    edited = bmesh.new()
    edited.from_mesh(head.data)
    bmesh.ops.delete(edited, geom=[vertex for vertex in edited.verts if vertex.co.z < 0.02])
    kept, chin = len(edited.verts), [edge for edge in edited.edges if edge.verts[0].co.z < 0.06]
    bmesh.ops.subdivide_edges(edited, edges=chin, cuts=1)
    edited.to_mesh(head.data)
    assert len(head.data.vertices) > kept
    frame = Matrix.LocRotScale((1, 2, 3), Matrix.Rotation(1, 3, "X"), (10, 10, 10))
    head.data.transform(frame, shape_keys=True)

    def distances():
        tree, back = KDTree(len(plain.data.vertices)), np.array(frame.inverted())
        for index, place in enumerate(basis(plain)):
            tree.insert(place, index)
        tree.balance()
        return np.sort([tree.find(place)[2] for place in basis(head) @ back[:3, :3].T + back[:3, 3]])

    before = distances()
    for each in plain, head:
        bpy.context.view_layer.objects.active = each
        pull_chin(bpy, each)
    assert distances()[int(0.99 * kept)] < 1e-5 and distances().max() < 1.3 * before.max()
    assert (frame @ plain.children[0].location - head.children[0].location).length < 0.01


def test_paint_stays_over_each_new_bake(bpy, head, photos, tmp_path):
    painted = pixels(albedo(head))
    painted[200:220, 200:220, :3] = 0, 0, 1
    albedo(head).pixels.foreach_set(painted.ravel())
    bpy.ops.lifemask.add_photos(filepath=photos[0])
    merged = pixels(albedo(head))
    assert gap(merged[200:220, 200:220], painted[200:220, 200:220]) < 0.003
    assert gap(merged, painted) > 0.05 and albedo(head).name == "Head albedo"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "painted.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "painted.blend"))
    bpy.ops.lifemask.remove_photo(view=1)
    again = pixels(albedo(bpy.context.active_object))
    assert gap(again[200:220, 200:220], painted[200:220, 200:220]) < 0.003
    assert np.abs(again - painted).mean() < 0.5 * np.abs(merged - painted).mean()


def test_a_duplicate_is_left_as_it_was(bpy, head):
    twin = head.copy()
    bpy.context.scene.collection.objects.link(twin)
    before, image = basis(twin), albedo(twin)
    pull_chin(bpy, head)
    bpy.ops.lifemask.refit()
    assert gap(basis(twin), before) == 0 and albedo(twin) == image != albedo(head)


def test_photos_come_and_go_and_one_without_a_face_is_placed_by_pins(bpy, head, photos, fitted):
    bpy.ops.lifemask.refit(bake=False)
    alone, names = basis(head), census(bpy)
    bpy.ops.lifemask.add_photos(filepath=photos[1])
    assert gap(basis(head), alone) < 0.0002 and len(head.children) == 2
    turn = np.array([[0.8, 0.6], [-0.6, 0.8]])
    wanted = {index: (mark(head, index) - mark(head, NOSE)) @ turn + (150, 140) for index in (NOSE, 36, 45, 57, 19, 39)}
    for index in NOSE, 36, 45, 57, 19:
        bpy.ops.lifemask.pin(view=1, at=mark(head, index, 1), to=wanted[index])
    assert max(np.linalg.norm(mark(head, index, 1) - wanted[index]) for index in (NOSE, 36, 45, 57)) < 1.5
    assert np.linalg.norm(mark(head, 39, 1) - wanted[39]) < 4
    bpy.ops.lifemask.remove_photo(view=1)
    assert census(bpy) == names and gap(basis(head), alone) < 1e-5

    bpy.ops.lifemask.add_photos(filepath=photos[0])
    mirrored = mark(head, NOSE, 1)
    bpy.data.objects.remove(head.children[0])
    bpy.ops.lifemask.refit(bake=False)
    assert [camera["lifemask_view"] for camera in head.children] == [0] and gap(mark(head, NOSE), mirrored) < 1


def test_a_head_can_start_from_a_photo_without_a_face(bpy, reconstruct, photos):
    with pytest.raises(RuntimeError, match="Place by Hand"):
        reconstruct(filepath=photos[1])
    head = reconstruct(filepath=photos[1], by_hand=True, texture_size=512)
    start = mark(head, 36)
    bpy.ops.lifemask.pin(at=mark(head, NOSE), to=mark(head, NOSE) + np.array([60, 20]))
    assert gap(mark(head, 36), start + np.array([60, 20])) < 3


def test_a_misread_photo_can_rest_on_pins_and_be_read_again(bpy, head):
    nose = mark(head, NOSE)
    bpy.ops.lifemask.pins_alone()
    bpy.ops.lifemask.pin(at=mark(head, NOSE), to=nose + np.array([12, 0]))
    assert mark(head, CHIN)[0] > nose[0] + 5
    bpy.ops.lifemask.unpin()
    bpy.ops.lifemask.pins_alone(on=False)
    assert gap(mark(head, NOSE), nose) < 1


def test_a_file_from_before_refits_is_refitted_and_keeps_its_texture(bpy, root):
    bpy.ops.wm.open_mainfile(filepath=str(root / "tests/addon/unrigged.blend"), load_ui=False)
    head = bpy.context.active_object
    image, chin, before = albedo(head), mark(head, CHIN), basis(head)
    pull_chin(bpy, head)
    bpy.ops.lifemask.refit()
    assert (mark(head, CHIN) - chin)[1] > 2 and 0.002 < gap(basis(head), before) < 0.02
    assert albedo(head) == image and bpy.data.images["Head new albedo"].use_fake_user


def test_bad_input_changes_nothing(bpy, head, tmp_path):
    operators, text = bpy.ops.lifemask, tmp_path / "text.jpg"
    text.write_text("no picture")
    before = census(bpy), head["lifemask_fit"], head["lifemask_brief"], basis(head).tobytes()
    for reason, call in {
        "does not cover": lambda: operators.pin(at=(3, 500), to=(3, 500)),
        "far outside": lambda: operators.pin(at=mark(head, NOSE), to=(1e6, 0)),
        "no pin 2": lambda: operators.unpin(pin=2),
        "no photo 1": lambda: operators.pin(view=1),
        "needs a photo": operators.remove_photo,
        "not a JPEG": lambda: operators.add_photos(filepath=str(text)),
    }.items():
        with pytest.raises(RuntimeError, match=reason):
            call()
    assert (census(bpy), head["lifemask_fit"], head["lifemask_brief"], basis(head).tobytes()) == before
    head["lifemask_brief"] = json.dumps({"version": 99})
    with pytest.raises(RuntimeError, match="newer Lifemask"):
        operators.refit()


def test_exports_hold_nothing_of_the_brief(bpy, head, tmp_path):
    for suffix in ".ply", ".glb", ".fbx":
        bpy.ops.lifemask.export(filepath=str(path := tmp_path / f"head{suffix}"))
        assert b"lifemask_" not in path.read_bytes()
