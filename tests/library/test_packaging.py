import subprocess
import sys
from importlib.util import find_spec

import pytest


@pytest.mark.skipif(not find_spec("bpy"), reason="bpy exists only for Python 3.11 and 3.13")
def test_the_extension_in_blender(root):
    assert subprocess.run([sys.executable, "-m", "pytest", "-q", "tests/addon"], cwd=root).returncode == 0
