import numpy as np
import pytest
from probes import gap, members, shown, values


def test_the_rig_is_the_librarys_and_moves_nothing_at_rest(bpy, head, fitted):
    skeleton, rig = fitted[0].skeleton, head.parent
    assert tuple(bone.name for bone in map(rig.data.bones.get, skeleton.names) if bone.use_deform) == skeleton.names
    assert sum(bone.use_deform for bone in rig.data.bones) == 5 and head.find_armature() == rig
    weights = np.zeros((len(head.data.vertices), len(head.vertex_groups)))
    for vertex in head.data.vertices:
        for each in vertex.groups:
            weights[vertex.index, each.group] = each.weight
    assert gap(weights[:, [head.vertex_groups[name].index for name in skeleton.names]], skeleton.weights) < 1e-6
    assert gap(shown(bpy, head), fitted[1].vertices) < 1e-5
    assert not any(block.animation_data for block in (rig, head, head.data.shape_keys))


def test_the_maps_are_packed_and_wired(head):
    shader = next(node for node in head.data.materials[0].node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    albedo, roughness, decoder = (
        shader.inputs[name].links[0].from_node for name in ("Base Color", "Roughness", "Normal")
    )
    images = [node.image for node in (albedo, roughness, decoder.inputs["Color"].links[0].from_node)]
    found = [(image.size[0], image.colorspace_settings.is_data, bool(image.packed_file)) for image in images]
    assert found == [(512, False, True), (32, True, True), (64, True, True)]


def test_the_jaw_bone_does_what_its_key_does_and_never_both(bpy, head, fitted):
    rest, teeth, jaw = shown(bpy, head), members(head, "teeth"), head.parent.pose.bones["jaw"]
    head.data.shape_keys.key_blocks["jawOpen"].value = 1
    by_key = shown(bpy, head)
    assert gap(by_key - rest, fitted[1].key_offsets[list(fitted[1].key_ranges).index("jawOpen")]) < 1e-5
    bpy.ops.lifemask.reset_expression()
    jaw.rotation_euler.x = fitted[0].skeleton.jaw_angle
    assert gap(shown(bpy, head)[teeth], by_key[teeth]) < 0.003 < gap(rest[teeth], by_key[teeth]) / 4
    bpy.ops.lifemask.apply_expression()
    assert jaw.rotation_euler.x == 0


def test_the_eyes_follow_the_target_and_can_be_turned_by_hand(bpy, head):
    bones = head.parent.pose.bones

    def misses():
        """The lines of sight pass on either side of the target."""
        bpy.context.view_layer.update()
        return [eye.vector.angle(bones["look"].head - eye.head) for eye in (bones["eye.L"], bones["eye.R"])]

    at_rest = misses()
    bones["head"].rotation_euler.y, bones["look"].location = 0.5, (0.15, 0.1, 0)
    assert misses() == pytest.approx(at_rest, abs=1e-3)
    bpy.ops.lifemask.reset_expression()
    before, bones["eye.L"].rotation_euler.x = shown(bpy, head), 0.3
    moved = np.abs(shown(bpy, head) - before).max(axis=1)
    assert moved[members(head, "eye.L")].max() > 0.003 and not moved[members(head, "eye.R")].any()


def test_the_result_moves_and_duplicates_as_one(bpy, build):
    bpy.context.scene.cursor.location = 0, 0, 1
    head = build()
    assert tuple(head.location) == (0, 0, 1)
    head.parent.pose.bones["neck"].rotation_euler.x = 0.4
    posed, camera = shown(bpy, head), head.children[0].matrix_world.translation.copy()
    bpy.ops.object.duplicate()
    copy = bpy.context.active_object
    assert copy.find_armature() == copy.parent != head.parent
    assert copy.parent.pose.bones["eye.L"].constraints[0].target == copy.parent
    head.parent.location.x += 2
    assert gap(shown(bpy, head), np.add(posed, (2, 0, 0))) < 1e-5 and gap(shown(bpy, copy), posed) < 1e-5
    assert tuple(head.children[0].matrix_world.translation - camera) == pytest.approx((2, 0, 0), abs=1e-5)


def test_the_rig_can_be_brought_to_a_head_that_left_it(bpy, addon, head):
    head.parent.pose.bones["neck"].rotation_euler.x = 0.4
    posed = shown(bpy, head)
    assert not addon.rig.is_off_rig(head)
    head.location.z += 1
    bpy.context.view_layer.update()
    assert addon.rig.is_off_rig(head)
    bpy.ops.lifemask.bring_rig()
    assert gap(shown(bpy, head), np.add(posed, (0, 0, 1))) < 1e-5 and not addon.rig.is_off_rig(head)


def test_a_mix_replaces_the_expression_or_adds_to_it(bpy, addon, head):
    bpy.context.view_layer.objects.active = head.parent
    for name, mix in addon.expression.MIXES.items():
        bpy.ops.lifemask.apply_mix(mix=name)
        assert values(head) == mix
    bpy.ops.lifemask.apply_mix(mix="blinkLeft")
    bpy.ops.lifemask.apply_mix(mix="blink", strength=0.5, add=True)
    assert values(head) == {"eyeBlinkLeft": 1, "eyeBlinkRight": 0.5}


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("FLIP", {"eyeBlinkRight": 1, "eyeBlinkLeft": 0.25, "jawRight": 0.5}),
        ("LEFT", {"eyeBlinkLeft": 1, "eyeBlinkRight": 1}),
        ("RIGHT", {"eyeBlinkLeft": 0.25, "eyeBlinkRight": 0.25}),
    ],
)
def test_mirror(bpy, head, mode, expected):
    for name, value in {"eyeBlinkLeft": 1, "eyeBlinkRight": 0.25, "jawLeft": 0.5, "jawOpen": 0.75}.items():
        head.data.shape_keys.key_blocks[name].value = value
    bpy.ops.lifemask.mirror_expression(mode=mode)
    assert values(head) == expected | {"jawOpen": 0.75}


def test_neutral_resets_mix_keys_but_not_one_of_the_users(bpy, addon, head):
    head.shape_key_add(name="blink", from_mix=False).value = 1
    bpy.ops.lifemask.reset_expression()
    assert values(head) == {"blink": 1}
    for name in addon.expression.MIXES.keys() - {"blink"}:
        head.shape_key_add(name=name, from_mix=False).value = 1
    bpy.ops.lifemask.reset_expression()
    assert not values(head)


def test_keyframes_play_back(bpy, head):
    for frame, mix in (1, "neutral"), (11, "blink"):
        bpy.context.scene.frame_set(frame)
        bpy.ops.lifemask.apply_mix(mix=mix)
        bpy.ops.lifemask.keyframe_expression()
    bpy.context.scene.frame_set(6)
    assert values(head) == {"eyeBlinkLeft": 0.5, "eyeBlinkRight": 0.5}


def test_a_file_from_before_rigs_works_with_every_operator(bpy, root, build, body, tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(root / "tests/addon/unrigged.blend"), load_ui=False)
    head, operators = bpy.context.active_object, bpy.ops.lifemask
    rest = shown(bpy, head)
    assert not bpy.data.armatures
    operators.apply_expression()
    assert values(head)["mouthSmileLeft"] > 0.3
    operators.apply_mix(mix="blinkLeft")
    operators.mirror_expression()
    assert values(head) == {"eyeBlinkRight": 1}
    for operator in (
        operators.view_photo,
        operators.reset_expression,
        operators.keyframe_expression,
        operators.bring_rig,
    ):
        assert operator() == {"FINISHED"}
    assert gap(shown(bpy, head), rest) < 1e-6
    body("mixamo")
    operators.attach()
    assert 1.65 < shown(bpy, head)[:, 2].max() < 1.8
    for suffix in ".glb", ".fbx", ".obj", ".ply", ".blend":
        operators.export(filepath=str(tmp_path / f"old{suffix}"))
        assert (tmp_path / f"old{suffix}").stat().st_size > 1e5
    assert build().parent.type == "ARMATURE"
