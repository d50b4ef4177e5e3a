"""Times one interface on one photo, in a process of its own. Prints the first and the later seconds, and peak MB."""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

REPEATS = 9
EXTENSION = "bl_ext.user_default.lifemask"


def run_trial(interface: str, photo: Path, archive: Path | str, scratch: Path, model: Path | str = "") -> list[float]:
    environment = os.environ | {"BLENDER_USER_RESOURCES": tempfile.mkdtemp(dir=scratch)}
    afresh = ["sh", "-c", '"$@"; exit', "sh"]  # a direct child would inherit this process's peak memory
    output = subprocess.check_output(
        [*afresh, sys.executable, __file__, interface, photo, archive, model], env=environment
    )
    return json.loads(output.split(b"RESULT")[1].splitlines()[0])


@cache
def loaded(model: str) -> Any:
    import lifemask

    return lifemask.load_model(model) if model else None


def python(photo: Any, method: str = "edges", output: str = "", model: str = "") -> Any:
    import lifemask

    head = lifemask.reconstruct(photo, method=method, model=loaded(model))
    assert len(head.vertices)
    if output:
        head.save(output)
    return head


@cache
def decoded(photo: str) -> Any:
    from lifemask.perception.photo import load_photo

    return load_photo(photo).pixels


@cache
def observed(photo: str) -> Any:
    import lifemask

    return lifemask.reconstruct(photo).views[0].observation


def solve(photo: str) -> None:
    """From the networks' outputs to the vertices, finding the edges included."""
    from lifemask.fitting.correction import pliable
    from lifemask.fitting.stages import fit
    from lifemask.model.storage import embedded_model

    seen = observed(photo)
    del vars(seen)["edges"], vars(seen)["ridge"]
    pliable(embedded_model()).shape(fit(embedded_model(), [seen], "edges")[0].identity)


def blender(archive: str, photo: str, model: str, interface: str) -> Callable[[str], Any]:
    import bpy

    bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
    files = [{"name": Path(photo).name}] * (5 if interface == "blender five" else 1)
    if interface != "build":
        return lambda photo: bpy.ops.lifemask.reconstruct(filepath=photo, files=files, model=model)
    from lifemask.blender.convert import to_parcel

    parcel = to_parcel(python(photo, model=model), with_photos=True)
    return lambda _: sys.modules[f"{EXTENSION}.scene"].add_head(bpy.context, parcel)


def main(interface: str, photo: str, archive: str, model: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        output = str(Path(folder, "head.glb"))
        command = [sys.executable, "-m", "lifemask", "reconstruct", "-o", output, *["--model", model] * bool(model)]
        runs: dict[str, Callable[[str], Any]] = {
            "array": lambda photo: python(decoded(photo), "fast"),
            "fast": partial(python, method="fast"),
            "solve": solve,
            "load": lambda _: loaded.__wrapped__(model),
            "fit": partial(python, model=model),
            "five": lambda photo: python([photo] * 5),
            "fifty": lambda photo: python([photo] * 50),
            "glb": partial(python, output=output, model=model),
            "command": lambda photo: subprocess.run([*command, photo], check=True),
        }
        run, seconds = runs.get(interface) or blender(archive, photo, model, interface), []
        for _ in range(2 if interface == "fifty" else 1 + REPEATS):
            start = time.perf_counter()
            run(photo)
            seconds.append(time.perf_counter() - start)
    if interface.startswith("blender"):
        sys.modules[EXTENSION].worker.stop()  # only an ended child is counted
    counted = resource.RUSAGE_CHILDREN if interface.startswith(("command", "blender")) else resource.RUSAGE_SELF
    megabytes = resource.getrusage(counted).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print("RESULT", json.dumps([seconds[0], statistics.median(seconds[1:]), megabytes]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
