"""Times Lifemask through each interface on small and large photos. Run it on an idle Linux or macOS machine."""

import argparse
import tempfile
from pathlib import Path

from PIL import Image, ImageOps

from build_extension import NEAREST_PYTHON, build_library, build_zip, this_platform
from sources import ASSETS, ROOT
from timing.trial import run_trial
from timing.unit import reference_network, time_network

SIZES = {"1080x720": (1080, 720), "12 MP": (4000, 3000), "48 MP": (8000, 6000)}
INTERFACES = {
    "array": 'Python, `method="fast"`, from an array',
    "fast": 'Python, `method="fast"`',
    "solve": "Python, the solve alone",
    "fit": "Python, fit",
    "five": "Python, fit of 5 photos",
    "fifty": "Python, fit of 50 photos",
    "glb": "Python, fit, texture and .glb",
    "command": "Command, to .glb",
    "blender": "Blender operator",
    "blender five": "Blender operator, 5 photos",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photo", type=Path, default=ROOT / "samples/portrait.jpg")
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    options = parser.parse_args()
    unit = time_network(reference_network())
    print(f"R = {1000 * unit:.2f} ms")
    for path in sorted(ASSETS.glob("*.onnx")):
        print(f"{path.name}: {time_network(path.read_bytes()) / unit:.2f} R")
    print(f"\n| Interface | Photo | First, s | Later, s | Later, R | Peak MB |\n{'|---' * 6}|")
    with tempfile.TemporaryDirectory() as name:
        scratch, archive = Path(name), Path()
        if any(name.startswith("blender") for name in options.interfaces):
            archive = build_zip(this_platform(), NEAREST_PYTHON, build_library(scratch), scratch / "zip")
        for label, size in SIZES.items():
            photo = scratch / f"{label}.jpg"
            ImageOps.pad(Image.open(options.photo).convert("RGB"), size).save(photo, quality=92)
            for interface in options.interfaces:
                first, later, megabytes = run_trial(interface, photo, archive, scratch)
                figures = f"{first:.2f} | {later:.3f} | {later / unit:.1f} | {megabytes:.0f}"
                print(f"| {INTERFACES[interface]} | {label} | {figures} |")


if __name__ == "__main__":
    main()
