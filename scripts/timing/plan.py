"""What is timed: the rows of each feature's table, and the jobs that peers do too."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from timing import inputs

SMALL, MEDIUM, LARGE, HUGE = (288, 288), (1080, 720), (4000, 3000), (12648, 9486)
Call = tuple[str, dict[str, Any]]  # a job's function and its arguments


@dataclass(frozen=True)
class Row:
    label: str
    function: str
    usual: dict[str, Any]
    tenfold: dict[str, Any] | None = None  # the arguments that differ
    once: bool = False  # a second run would be another job, or no different
    items: int = 0  # photos or frames at the usual size, for a rate


def start() -> Iterator[Row]:
    yield Row("`lifemask --help`", "in_python.command", {"words": ["--help"]})
    yield Row("Enabling the add-on", "in_blender.enable", {}, once=True)


def reconstruct() -> Iterator[Row]:
    """A photo of 12 megapixels, or 120."""
    usual, tenfold = ({"photo": inputs.photo(*size)} for size in (LARGE, HUGE))
    for method in ("fast", "landmarks", "edges"):
        yield Row(f"Python, `{method}`, to vertices", "in_python.reconstruct", usual | {"method": method}, tenfold)
    phone = {"photo": inputs.phone_photo(*LARGE)}
    yield Row("Python, `edges`, a turned photo with a colour profile", "in_python.reconstruct", phone)
    yield Row("Python, to a textured .glb", "in_python.reconstruct", usual | {"suffix": ".glb"}, tenfold)
    words, more = ({"words": ["reconstruct", one["photo"]]} for one in (usual, tenfold))
    yield Row("Command, to .glb", "in_python.command", words | {"output": ".glb"}, more)
    yield Row("Blender's command, to .blend", "in_blender.command", words | {"output": ".blend"}, more, once=True)
    yield Row("Blender", "in_blender.reconstruct", usual, tenfold)
    yield Row("Blender, after 3 s in the file browser", "in_blender.reconstruct", usual | {"browsing": True})


def several() -> Iterator[Row]:
    """Three photos of 1080x720, or 30."""
    photo = inputs.photo(*MEDIUM)
    usual, tenfold = {"photo": photo, "count": 3}, {"count": 30}
    yield Row("Python, to vertices", "in_python.reconstruct", usual, tenfold)
    words, more = ({"words": ["reconstruct", *[photo] * count]} for count in (3, 30))
    yield Row("Command, to .glb", "in_python.command", words | {"output": ".glb"}, more)
    yield Row("Blender", "in_blender.reconstruct", usual, tenfold)


def refit() -> Iterator[Row]:
    """A head from one photo of 1080x720, or from ten."""
    usual, tenfold = {"photo": inputs.photo(*MEDIUM)}, {"count": 10}
    yield Row("Blender, one step of a pin's drag, without drawing", "in_blender.drag", usual, tenfold)
    yield Row("Blender, letting go of a pin", "in_blender.refit", usual | {"bake": False}, tenfold)
    yield Row("Blender, that and a refit that bakes", "in_blender.refit", usual | {"bake": True}, tenfold)
    yield Row("Python, to vertices, with a pin", "in_python.pinned", usual, tenfold)


def texture() -> Iterator[Row]:
    """From one photo of 12 megapixels, or ten."""
    for size in (512, 2048, 4096):
        usual = {"photo": inputs.photo(*LARGE), "size": size}
        yield Row(f"Python, {size} px", "in_python.bake", usual, {"count": 10} if size == 2048 else None)


def export() -> Iterator[Row]:
    """A finished head of 7,256 vertices and 52 keys, or of 53,490 and 152."""
    usual, tenfold = {"photo": inputs.photo(*MEDIUM)}, {"model": inputs.paired_model()}
    for suffix in (".glb", ".obj", ".ply", ".json"):
        yield Row(f"Python, {suffix}", "in_python.save", usual | {"suffix": suffix}, tenfold)
    for suffix in (".glb", ".fbx", ".blend"):
        yield Row(f"Blender, {suffix}", "in_blender.export", usual | {"suffix": suffix}, tenfold)


def model() -> Iterator[Row]:
    """A loaded model of about 5,000 vertices, or 53,490, with the Basel Face Model's 498 modes."""
    usual, tenfold = ({"model": inputs.paired_model(real_size)} for real_size in (False, True))
    photo = inputs.photo(*MEDIUM)
    yield Row("Python, the first load ever", "in_python.load_model", usual | {"paired": False}, tenfold, once=True)
    yield Row("Python, any later load", "in_python.load_model", usual | {"paired": True}, tenfold)
    yield Row("Python, photo to vertices", "in_python.reconstruct", usual | {"photo": photo}, tenfold)
    words, more = ({"words": ["reconstruct", photo, "--model", one["model"]]} for one in (usual, tenfold))
    yield Row("Command, to .glb", "in_python.command", words | {"output": ".glb"}, more)
    yield Row("Blender", "in_blender.reconstruct", usual | {"photo": photo}, tenfold)


def batch() -> Iterator[Row]:
    """So many photos, or ten times as many. Starting the workers and writing the reports count."""
    quickest = "--method", "fast", "--format", "json"
    for label, count, size, options in (
        ("Command, 8 of 1080x720, to .glb", 8, MEDIUM, ()),
        ("Command, 300 of 288x288, `fast`, to .json", 300, SMALL, quickest),
        ("Command, 100 of 1080x720, `fast`, to .json", 100, MEDIUM, quickest),
    ):
        words, more = ({"words": ["batch", inputs.folder(times * count, *size), *options]} for times in (1, 10))
        yield Row(label, "in_python.command", words | {"output": ""}, more, once=True, items=count)


def video() -> Iterator[Row]:
    """90 frames of 720p, or 900."""
    usual, tenfold = ({"video": inputs.video(seconds)} for seconds in (3, 30))
    yield Row("Python", "in_python.track", usual, tenfold, items=90)
    words, more = ({"words": ["track", one["video"]]} for one in (usual, tenfold))
    yield Row("Command", "in_python.command", words | {"output": ".csv"}, more, once=True, items=90)
    onto = usual | {"photo": inputs.photo(*MEDIUM)}
    yield Row("Blender, onto a head", "in_blender.animate", onto, tenfold, items=90)


def take() -> Iterator[Row]:
    """A Live Link Face CSV of 3,600 rows, or 36,000."""
    usual, tenfold = ({"take": inputs.take(seconds)} for seconds in (60, 600))
    yield Row("Python, reading", "in_python.load_take", usual, tenfold)
    yield Row("Blender, onto a head", "in_blender.import_take", usual | {"photo": inputs.photo(*MEDIUM)}, tenfold)


def peers() -> Iterator[tuple[str, dict[str, Call]]]:
    """Each job, and who does it: the peer, and then Lifemask."""
    for size in (SMALL, MEDIUM):
        photo = {"photo": inputs.photo(*size)}
        programs = {"MediaPipe": ("in_peers.landmarks", photo), "`fast`": ("in_python.landmarks", photo)}
        yield "Photo to landmarks, {}x{}".format(*size), programs
    theirs, methods = photo | {"model": inputs.peer_model()}, ("fast", "landmarks", "edges")
    ours = {f"`{method}`": ("in_python.solve", photo | {"method": method}) for method in methods[1:]}
    yield "Landmarks to mesh", {"eos": ("in_peers.solve", theirs), **ours}
    ours = {f"`{method}`": ("in_python.reconstruct", photo | {"method": method}) for method in methods}
    yield "Photo to mesh, 1080x720", {"MediaPipe and eos": ("in_peers.reconstruct", theirs), **ours}
    clip = {"video": inputs.video(10)}
    yield "300 frames of 720p", {"MediaPipe": ("in_peers.track", clip), "`track`": ("in_python.track", clip)}


FEATURES: dict[str, Callable[[], Iterator[Row]]] = {
    feature.__name__: feature
    for feature in (start, reconstruct, several, refit, texture, export, model, batch, video, take)
}
