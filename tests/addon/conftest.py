"""Builds the zip and installs it into `bpy`. This Python needs only bpy and pytest."""

import atexit
import os
import subprocess
import sys
from importlib import import_module
from math import pi

import pytest

PACKAGE = "bl_ext.user_default.lifemask"
BODY_BONES = {
    "mixamo": "mixamorig:Hips mixamorig:Head mixamorig:{side}Arm mixamorig:{side}UpLeg mixamorig:{side}ToeBase",
    "vrm": "J_Bip_C_Hips J_Bip_C_Head J_Bip_{S}_UpperArm J_Bip_{S}_UpperLeg J_Bip_{S}_ToeBase",
    "rigify": "DEF-spine DEF-spine.006 DEF-upper_arm.{S} DEF-thigh.{S} DEF-toe.{S}",
}


def pytest_sessionfinish(session, exitstatus):
    """bpy 4.2 crashes on exit once certain of its own add-ons have run, which would hide the tests' verdict."""
    if "bpy" in sys.modules and sys.modules["bpy"].app.version < (4, 3):
        atexit.register(lambda: (sys.stdout.flush(), sys.stderr.flush(), os._exit(exitstatus)))


@pytest.fixture(scope="session")
def installed(root, tmp_path_factory):
    """Blender, and the modules that enabling the add-on loaded."""
    home = tmp_path_factory.mktemp("blender")
    subprocess.run([sys.executable, root / "scripts/build_extension.py", "--output", home], check=True)
    # An editable install would come before Blender's own packages.
    sys.path[:] = [entry for entry in sys.path if entry != str(root / "core")]
    os.environ["BLENDER_USER_RESOURCES"] = str(home)
    import bpy

    before = set(sys.modules)
    archive = str(next(home.glob("*.zip")))
    bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
    assert sys.modules["lifemask"].__file__.startswith(str(home))
    yield bpy, set(sys.modules) - before
    bpy.ops.preferences.addon_disable(module=PACKAGE)


@pytest.fixture
def bpy(installed):
    installed[0].ops.wm.read_homefile(use_empty=True)
    return installed[0]


@pytest.fixture
def addon(installed):
    return import_module(PACKAGE)


@pytest.fixture
def reconstruct(bpy, sample):
    def run(**options):
        assert bpy.ops.lifemask.reconstruct(**options or {"filepath": str(sample)}) == {"FINISHED"}
        return bpy.context.active_object

    return run


@pytest.fixture(scope="session")
def fitted(installed, sample):
    """The library's head, with small maps of all three kinds, and the same for Blender."""
    import numpy as np

    import lifemask
    from lifemask.avatar.texture.maps import Maps
    from lifemask.blender.convert import to_parcel

    head = lifemask.reconstruct(sample, texture_size=512)
    head.maps = Maps(head.texture, np.full((64, 64, 3), (128, 128, 255), "u1"), np.full((32, 32), 140, "u1"))
    return head, to_parcel(head, with_photos=True)


@pytest.fixture
def build(bpy, addon, fitted):
    """What the operator makes, without waiting for a fit."""
    return lambda: addon.scene.add_head(bpy.context, fitted[1])


@pytest.fixture
def head(build):
    return build()


@pytest.fixture
def body(bpy):
    """Makes a humanoid armature whose skull's joint is 1.55 m up, and leaves the selection alone."""
    from mathutils import Matrix, Vector

    def make(style):
        names = BODY_BONES[style]
        # Mixamo's bones are in centimetres with Y up, under an object that undoes both.
        world = Matrix.Rotation(pi / 2, 4, "X") @ Matrix.Scale(0.01, 4) if style == "mixamo" else Matrix()
        armature = bpy.data.objects.new(style, bpy.data.armatures.new(style))
        bpy.context.scene.collection.objects.link(armature)
        active, bpy.context.view_layer.objects.active = bpy.context.active_object, armature
        bpy.ops.object.mode_set(mode="EDIT")
        bones = armature.data.edit_bones
        starts = (0, 0.03, 1), (0, 0, 1.55), (0.18, 0, 1.4), (0.1, 0.03, 0.9), (0.1, -0.1, 0)
        for name, (x, y, z) in zip(names.split(), starts, strict=True):
            for side, sign in (("Left", 1), ("Right", -1))[: 1 + bool(x)]:
                bone = bones.new(name.format(side=side, S=side[0]))
                bone.head, bone.tail = (
                    world.inverted() @ Vector((sign * x, y - step / 3, z + step)) for step in (0, 0.1)
                )
                bone.parent, bone.roll = bones[0] if len(bones) > 1 else None, 1
        bpy.ops.object.mode_set(mode="OBJECT")
        armature.select_set(False)
        armature.matrix_world, bpy.context.view_layer.objects.active = world, active
        return armature

    return make
