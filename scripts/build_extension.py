"""Writes Blender extension zips to dist/, one for each platform and Python. Needs only the standard library and pip."""

import argparse
import json
import platform
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from sources import ROOT, download_wheel

# NumPy is Blender's own. What onnxruntime declares beyond that serves only its model-editing tools.
LATEST = {
    "h5py": "3.16.0",
    "onnxruntime": "1.32.0",
    "opencv-python-headless": "5.1.0.95",
    "pillow": "13.1.0",
    "pillow-heif": "1.10.0",
    "platformdirs": "4.16.0",
    "scipy": "1.18.1",
    "threadpoolctl": "3.8.0",
    "tqdm": "4.70.2",
}
FOR_NUMPY_1 = LATEST | {"opencv-python-headless": "4.11.0.86", "scipy": "1.15.3"}
# Newer builds fail on the C++ runtime in Blender 4 for Windows, and do not exist for Intel Macs.
OLD_RUNTIME = {"onnxruntime": "1.18.1"}
PLATFORM_TAGS = {
    "linux-x64": ("manylinux_2_28_x86_64", "manylinux2014_x86_64"),
    "windows-x64": ("win_amd64",),
    "macos-arm64": ("macosx_14_0_arm64",),
    "macos-x64": ("macosx_13_0_x86_64",),
}
TARGETS: dict[tuple[str, str], dict[str, str]] = {
    ("linux-x64", "3.11"): FOR_NUMPY_1,
    ("linux-x64", "3.13"): LATEST,
    ("windows-x64", "3.11"): FOR_NUMPY_1 | OLD_RUNTIME,
    ("windows-x64", "3.13"): LATEST,
    ("macos-arm64", "3.11"): FOR_NUMPY_1,
    ("macos-arm64", "3.13"): LATEST | {"opencv-python-headless": "5.0.0.93"},
    ("macos-x64", "3.11"): FOR_NUMPY_1 | OLD_RUNTIME,
}
OLDEST_BLENDER, FIRST_WITH_313 = "4.2.0", "5.1.0"
NEAREST_PYTHON = "3.11" if sys.version_info < (3, 12) else "3.13"
LEGAL = ("LICENSE", "NOTICE", "licenses")
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]


def build_library(scratch: Path) -> Path:
    """The library's wheel, under a version of its own, since Blender skips one that it seems to have already."""
    source = scratch / "library"
    _copy(["core", "README.md", *LEGAL], source)
    project = (ROOT / "pyproject.toml").read_text("utf-8")
    project = project.replace(f'version = "{VERSION}"', f'version = "{VERSION}.{int(time.time())}"', 1)
    (source / "pyproject.toml").write_text(project, "utf-8")
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", scratch, source], check=True)
    return next(scratch.glob("lifemask-*.whl"))


def manifest(system: str, python: str, wheels: list[Path]) -> str:
    # Linux distributions also build older Blenders on their own, newer Python.
    oldest = FIRST_WITH_313 if python == "3.13" and not system.startswith("linux") else OLDEST_BLENDER
    fields = {
        "version": VERSION,
        "blender_version_min": oldest,
        **({"blender_version_max": FIRST_WITH_313} if python == "3.11" else {}),
        "platforms": [system],
        "wheels": [f"./wheels/{wheel.name}" for wheel in wheels],
    }
    added = "".join(f"{name} = {json.dumps(value)}\n" for name, value in fields.items())
    return (ROOT / "blender_manifest.toml").read_text("utf-8") + added


def build_zip(system: str, python: str, library: Path, folder: Path) -> Path:
    pins = TARGETS[system, python].items()
    wheels = [library, *(download_wheel(name, version, python, PLATFORM_TAGS[system]) for name, version in pins)]
    draft = library.with_name(f"lifemask-{VERSION}-{system.replace('-', '_')}-py{python.replace('.', '')}.zip")
    with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        archive.writestr("blender_manifest.toml", manifest(system, python, wheels))
        for path in sorted((ROOT / "addon").glob("*.py")):
            archive.write(path, path.name)
        for path in (ROOT / "LICENSE", ROOT / "NOTICE", *(ROOT / "licenses").iterdir()):
            archive.write(path, path.relative_to(ROOT))
        for wheel in wheels:
            archive.write(wheel, f"wheels/{wheel.name}")
    folder.mkdir(parents=True, exist_ok=True)
    return Path(shutil.move(draft, folder / draft.name))


def this_platform() -> str:
    system = {"Darwin": "macos"}.get(platform.system(), platform.system().lower())
    return f"{system}-{'arm64' if platform.machine().lower() in ('arm64', 'aarch64') else 'x64'}"


def _copy(names: list[str], folder: Path) -> None:
    for name in names:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
        else:
            shutil.copy(ROOT / name, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="build for every platform and both Pythons")
    parser.add_argument("--platform", choices=PLATFORM_TAGS, default=this_platform())
    parser.add_argument(
        "--python",
        choices=("3.11", "3.13"),
        default=NEAREST_PYTHON,
        help="Blender's Python: 3.11 up to Blender 5.0, then 3.13 (default: %(default)s)",
    )
    parser.add_argument("--output", type=Path, default=ROOT / "dist", metavar="FOLDER")
    options = parser.parse_args()
    chosen = options.platform, options.python
    if not options.all and chosen not in TARGETS:
        parser.error(f"Blender has no release for {chosen[0]} on Python {chosen[1]}. Set --platform or --python.")
    with tempfile.TemporaryDirectory() as scratch:
        library = build_library(Path(scratch))
        for system, python in TARGETS if options.all else [chosen]:
            built = build_zip(system, python, library, options.output)
            print(f"{built}  {built.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
