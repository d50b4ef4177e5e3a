"""Builds the zip and installs it into `bpy`. This Python needs only bpy and pytest."""

import os
import subprocess
import sys
from importlib import import_module

import pytest

PACKAGE = "bl_ext.user_default.lifemask"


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
