import json
import struct
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
from probes import census, gap, members, shown, values

ANGLES = np.array([0.5, 0.25, -0.2])


@pytest.fixture(scope="session")
def take(installed):
    """One second at 30 frames a second, in which the jaw opens, the gaze wanders and the head turns."""
    from lifemask.tracking.live_link import NAMES
    from lifemask.tracking.take import Take

    times = np.arange(31) / 30
    curves = {"jawOpen": 0.8 * times, "eyeBlinkLeft": times == 0.5, "eyeLookInLeft": times / 2, "cheekPuff": times / 4}
    weights = np.column_stack([curves.get(name, 0 * times) for name in NAMES])
    return Take(
        times, NAMES, weights, np.outer(times, ANGLES), times[:, None, None] * [[0.3, 0, 0]] * [[1], [1]], times > -1
    )


@pytest.fixture
def load(bpy, take, tmp_path):
    def load(take=take, **options):
        take.save(tmp_path / "slate.csv")
        assert bpy.ops.lifemask.import_take(filepath=str(tmp_path / "slate.csv"), **options) == {"FINISHED"}

    return load


@pytest.fixture(scope="session")
def clip(fitted, tmp_path_factory):
    """The sample's face for 0.6 s, leaning ever more to its right shoulder."""
    import cv2

    from lifemask.evaluation.performance import write_clip

    view, path = fitted[0].views[0], tmp_path_factory.mktemp("video") / "me.mp4"
    middle, zoom = view.landmarks.mean(axis=0), 100 / np.ptp(view.landmarks, axis=0).max()
    matrices = [cv2.getRotationMatrix2D(middle.tolist(), 2 * step, zoom) for step in range(7)]
    moves = [matrix + np.column_stack([np.zeros((2, 2)), 128 - middle]) for matrix in matrices]
    write_clip(
        path, [cv2.warpAffine(view.observation.photo.pixels, move, (256, 256)) for move in moves], (256, 256), 10
    )
    return path


@pytest.fixture
def mesh(bpy):
    def make(*names, armature=None):
        made = bpy.data.objects.new("Face", bpy.data.meshes.new("Face"))
        made.data.from_pydata(np.eye(3), [], [(0, 1, 2)])
        bpy.context.scene.collection.objects.link(made)
        for name in ("Basis", *names):
            made.shape_key_add(name=name).value = 0
        if armature:
            made.modifiers.new("Armature", "ARMATURE").object = armature
        made.select_set(True)
        return made

    return make


def go(bpy, frame):
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)


def turn(bpy, armature, bone, frame=25):
    """In the world, from the first frame."""
    poses = [
        (go(bpy, at), np.array((armature.matrix_world @ armature.pose.bones[bone].matrix).to_3x3()))[1]
        for at in (1, frame)
    ]
    return poses[1] @ np.linalg.inv(poses[0])


def rotation(yaw, pitch, roll):
    from mathutils import Matrix

    return np.array(Matrix.Rotation(-yaw, 3, "Z") @ Matrix.Rotation(pitch, 3, "X") @ Matrix.Rotation(-roll, 3, "Y"))


def state(bpy):
    return census(bpy), bpy.data.actions.keys(), bpy.context.scene.frame_end


@pytest.mark.parametrize(("fps", "base", "end"), [(24, 1, 25), (30, 1.001, 31), (600, 1, 601)])
def test_a_take_keeps_its_times_at_any_frame_rate(bpy, mesh, load, fps, base, end):
    face, render = mesh("jawOpen", "eyeBlinkLeft"), bpy.context.scene.render
    render.fps, render.fps_base = fps, base
    load()
    for time, blink in ((0.5, 1), (0.5 + 1 / 120, 0.75)):
        go(bpy, 1 + time * fps / base)
        assert values(face) == pytest.approx({"jawOpen": 0.8 * time, "eyeBlinkLeft": blink}, abs=1e-3)
    assert bpy.context.scene.frame_end == end


def test_the_skull_turns_as_the_take_says_and_the_eyes_turn_once(bpy, head, load, take):
    rig, teeth = head.parent, members(head, "head")
    rig.pose.bones["eye.L"].rotation_euler.z = 0.4
    rig.pose.bones["eye.L"].keyframe_insert("rotation_euler")
    load(replace(take, weights=0 * take.weights))
    before, after = ((go(bpy, frame), shown(bpy, head)[teeth + members(head, "eye.L")])[1] for frame in (1, 25))
    assert gap((before - before[0]) @ rotation(*ANGLES).T, after - after[0]) < 1e-5
    nose = before[:, 1].argmin()
    assert (after - before)[nose, 0] < -0.02 and (after - before)[nose, 2] < -0.01  # to its right, and down
    assert not any(rig.pose.bones["eye.L"].rotation_euler)
    neck, skull = (rig.pose.bones[name].matrix_basis.to_quaternion().angle for name in ("neck", "head"))
    assert 0.1 < neck < skull


def test_bones_keep_their_rotation_modes(bpy, head, load):
    bones = head.parent.pose.bones
    for modes in (("QUATERNION", "ZXY"), ("YZX", "AXIS_ANGLE")):
        bones["neck"].rotation_mode, bones["head"].rotation_mode = modes
        load()
        assert gap(turn(bpy, head.parent, "head"), rotation(*ANGLES)) < 1e-4
        assert (bones["neck"].rotation_mode, bones["head"].rotation_mode) == modes


def test_a_characters_meshes_follow_whatever_their_spelling(bpy, body, mesh, load):
    armature = body("mixamo")
    skin = mesh("blendShape1.eyeBlink_L", "JAWOPEN", "cheekPuff_L", "cheekPuff_R", "smile", armature=armature)
    teeth, stranger = mesh("A25_Jaw_Open", "exp_Eye_Blink.L", "EyeBlinkLeft", armature=armature), mesh("jawOpen")
    teeth.select_set(False), stranger.select_set(False)
    load(start=11)
    go(bpy, 23)
    assert values(skin) == {"blendShape1.eyeBlink_L": 1, "JAWOPEN": 0.4, "cheekPuff_L": 0.125, "cheekPuff_R": 0.125}
    assert values(teeth) == {"A25_Jaw_Open": 0.4, "EyeBlinkLeft": 1} and not values(stranger)
    assert gap(turn(bpy, armature, "mixamorig:Head", 35), rotation(*ANGLES)) < 1e-4


def test_a_bust_without_keys_for_the_gaze_turns_its_eye_bones(bpy, addon, mesh, load):
    armature = bpy.data.objects.new("Bust", bpy.data.armatures.new("Bust"))
    bpy.context.scene.collection.objects.link(armature)
    with addon.rig.editing(bpy.context, armature) as bones:
        for name in ("CC_Base_Head", "CC_Base_L_Eye"):
            bones.new(name).tail = 0.1, 0.2, 0.3
    mesh("jawOpen", armature=armature)
    load(mirror=True)
    assert gap(turn(bpy, armature, "CC_Base_Head"), rotation(*ANGLES * [-1, 1, -1])) < 1e-4
    assert gap(turn(bpy, armature, "CC_Base_L_Eye"), rotation(-0.3, 0, 0)) < 1e-4


@pytest.mark.parametrize("own_face", [False, True])
def test_a_head_on_a_body_turns_once(bpy, head, body, mesh, load, own_face):
    armature = body("vrm")
    bpy.ops.lifemask.attach()
    armature.select_set(True)
    if own_face:
        mesh("jawOpen", armature=armature)
    load()
    assert gap(turn(bpy, head.parent, "head"), rotation(*ANGLES)) < 1e-4
    assert bool(armature.animation_data) == own_face


def test_earlier_actions_are_kept_and_their_other_curves_play_on(bpy, head, load, take, tmp_path):
    rig, own = head.parent, head.shape_key_add(name="Mine")
    for frame in (1, 25):
        rig.location.x = own.value = head.data.shape_keys.key_blocks["mouthLeft"].value = frame / 25
        go(bpy, frame) if frame == 1 else setattr(bpy.context.scene, "frame_current", frame)
        rig.keyframe_insert("location"), own.keyframe_insert("value"), bpy.ops.lifemask.keyframe_expression()
    earlier = {action.name for action in bpy.data.actions}
    load()
    load(replace(take, weights=take.weights / 2))
    names = set(bpy.data.actions.keys())
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    head = bpy.data.objects["Head"]
    assert earlier < set(bpy.data.actions.keys()) == names and bpy.context.scene.frame_end == 250
    go(bpy, 1), go(bpy, 25)
    assert values(head) == {"jawOpen": 0.4, "eyeLookInLeft": 0.25, "cheekPuff": 0.125, "Mine": 1}
    assert head.parent.location.x == 1
    go(bpy, 1)
    assert head.parent.location.x == pytest.approx(0.04)


def test_a_head_without_its_rig_gets_the_keys(bpy, head, load, capfd):
    bpy.data.objects.remove(head.parent)
    load()
    go(bpy, 25)
    assert values(head)["jawOpen"] == 0.8 and not head.animation_data
    assert "turns were left out" in capfd.readouterr().out


def test_a_failure_leaves_nothing(bpy, addon, build, load, clip, sample, monkeypatch):
    with pytest.raises(RuntimeError, match="Select a head"):
        load()
    build()
    before = state(bpy)
    for operator, cause in (("import_take", "not a Live Link Face CSV"), ("animate", "is not an MP4")):
        with pytest.raises(RuntimeError, match=cause):
            getattr(bpy.ops.lifemask, operator)(filepath=str(sample))
    monkeypatch.setattr(import_module(f"{addon.__name__}.actions"), "_fill", lambda *_: 1 / 0)
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        load()
    assert state(bpy) == before


def test_blenders_exporters_keep_the_animation(bpy, head, load, tmp_path):
    import addon_utils

    load()
    addon_utils.enable("io_scene_gltf2"), addon_utils.enable("io_scene_fbx")
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "take.glb"), export_materials="NONE", export_morph_normal=False)
    data = (tmp_path / "take.glb").read_bytes()
    document = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    (animation,) = document["animations"]
    counts = {
        (document["nodes"][channel["target"]["node"]]["name"], channel["target"]["path"]): document["accessors"][
            animation["samplers"][channel["sampler"]]["input"]
        ]["count"]
        for channel in animation["channels"]
    }
    assert [counts[key] for key in (("Head", "weights"), ("neck", "rotation"), ("head", "rotation"))] == [25] * 3
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "take.fbx"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(tmp_path / "take.fbx"), anim_offset=1)
    assert gap(turn(bpy, bpy.data.objects["Head rig"], "head"), rotation(*ANGLES)) < 1e-3
    assert values(bpy.data.objects["Head"])["jawOpen"] == 0.8


def test_a_video_alone_gives_an_animated_head_and_a_take(bpy, clip):
    from lifemask import load_take

    clip.with_name("me take 1.csv").write_text("mine")
    assert bpy.ops.lifemask.animate(filepath=str(clip), save_take=True) == {"FINISHED"}
    head, saved = bpy.context.active_object, load_take(clip.with_name("me take 2.csv"))
    assert "Head albedo" in bpy.data.images and bpy.context.scene.frame_end == 15
    crown = turn(bpy, head.parent, "head", 15.4)[:, 2]
    assert np.degrees(np.arcsin(-crown[0])) == pytest.approx(12, abs=2.5)
    assert values(head)["mouthSmileLeft"] == pytest.approx(saved.curve("mouthSmileLeft")[-1], abs=1e-3)
    assert clip.with_name("me take 1.csv").read_text() == "mine"


def test_a_video_is_tracked_with_the_chosen_heads_shape(bpy, head, fitted, clip, mesh, capfd):
    from lifemask import track

    def smile(face):
        assert bpy.ops.lifemask.animate(filepath=str(clip)) == {"FINISHED"} and census(bpy) == before
        go(bpy, 1)
        return values(face)["mouthSmileLeft"]

    other = mesh("mouthSmileLeft")
    before = census(bpy)
    held, free = (track(clip, shape).curve("mouthSmileLeft")[0] for shape in (fitted[0], None))
    assert smile(head) == pytest.approx(held, abs=1e-3) != free
    head["lifemask_fit"] = json.dumps(json.loads(head["lifemask_fit"]) | {"model": "Another"})
    assert smile(other) == pytest.approx(free, abs=1e-3) and "not at hand" in capfd.readouterr().out


def test_a_head_may_be_deleted_while_its_video_is_tracked(bpy, addon, head, clip, monkeypatch):
    poll = addon.worker.Task.poll
    monkeypatch.setattr(addon.worker.Task, "poll", lambda task: poll(task) and not bpy.data.objects.remove(head))
    with pytest.raises(RuntimeError, match="was deleted"):
        bpy.ops.lifemask.animate(filepath=str(clip))
    assert not bpy.data.actions and addon.worker.current is None
