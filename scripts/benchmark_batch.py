"""Times `lifemask batch` and reports its peak memory. Run it on an idle Linux or macOS machine."""

import argparse
import resource
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from lifemask import cli
from lifemask.options import PHOTO_SUFFIXES

MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10  # in ru_maxrss's units


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `lifemask batch`.")
    parser.add_argument("folder", type=Path, help="photos, which are repeated if there are too few")
    parser.add_argument("count", type=int, help="how many heads to make")
    options, passed = parser.parse_known_args()
    photos = sorted(path for path in options.folder.resolve().rglob("*") if path.suffix.lower() in PHOTO_SUFFIXES)
    with tempfile.TemporaryDirectory() as scratch:
        (links := Path(scratch, "photos")).mkdir()
        for number, photo in enumerate(islice(cycle(photos), options.count)):
            (links / f"{number:06}{photo.suffix}").symlink_to(photo)
        start = time.perf_counter()
        cli.main(["batch", str(links), "-o", str(Path(scratch, "heads")), *passed])
        print(f"{options.count / (time.perf_counter() - start):.1f} photos a second, start and reports included")
        for name, who in (("The command", resource.RUSAGE_SELF), ("The workers", resource.RUSAGE_CHILDREN)):
            used = resource.getrusage(who)
            cost, peak = 1000 * (used.ru_utime + used.ru_stime) / options.count, used.ru_maxrss / MEGABYTE
            print(f"{name}: {cost:.1f} ms of CPU a photo, and at most {peak:.0f} MB in one process")


if __name__ == "__main__":
    main()
