import numpy as np
import pytest
from probes import gap, shown


@pytest.mark.parametrize("style", ["mixamo", "vrm", "rigify"])
def test_the_head_sits_on_a_moved_scaled_and_posed_body(bpy, head, body, style):
    from mathutils import Euler, Matrix

    expected = shown(bpy, head) - head.parent.data.bones["head"].head_local + (0, 0, 1.55)
    armature, placing = body(style), Matrix.LocRotScale((3, 1, 2), Euler((0.4, 0.2, 2)), (2, 2, 2))
    armature.matrix_world = placing @ armature.matrix_world
    for bone in armature.pose.bones:
        bone.rotation_quaternion = Euler((0.3, 0.5, 0.1)).to_quaternion()
    bpy.ops.lifemask.attach()
    bpy.ops.lifemask.attach()  # again changes nothing
    posed, armature.data.pose_position = shown(bpy, head), "REST"
    assert gap(shown(bpy, head), expected @ np.array(placing.to_3x3()).T + (3, 1, 2)) < 1e-4
    assert gap(shown(bpy, head), posed) > 0.1
    assert (head.parent.parent, head.parent.parent_bone) == (armature, armature.data.bones[1].name)


def test_rigifys_own_metarig_in_centimetres(bpy, build):
    import addon_utils

    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_basic_human_metarig_add()
    armature = bpy.context.active_object
    armature.scale *= 100
    bpy.context.scene.unit_settings.scale_length = 0.01
    head = build()
    bpy.ops.lifemask.attach()
    addon_utils.disable("rigify", default_set=True)
    vertices = shown(bpy, head)
    assert vertices[:, 2].max() == pytest.approx(100 * armature.data.bones["spine.006"].tail_local.z, abs=3)
    assert vertices[:, 1].min() < -13 and abs(vertices[:, 0].mean()) < 1


def test_what_cannot_be_attached_says_why_and_stays(bpy, head, body):
    def refused(message, **options):
        with pytest.raises(RuntimeError, match=message):
            bpy.ops.lifemask.attach(**options)
        assert head.parent.parent is None

    refused("no armature of a body")
    first, second = body("vrm"), body("mixamo")
    refused("several armatures")
    refused("no armature Head ", armature="Head")
    refused("no bone skull", armature="vrm", bone="skull")
    first.select_set(True)
    for index, bone in enumerate(first.data.bones[:]):
        bone.name = f"bone{index}"
    refused("no head bone")
    refused("no left and right", bone="bone1")
    bpy.ops.lifemask.attach(armature="mixamo", size=1.5)
    assert head.parent.parent == second and head.matrix_world.median_scale == pytest.approx(1.5)
