"""Shape and expression accuracy on rendered heads of known geometry. docs/benchmarks.md gives the folder's layout."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.errors import LifemaskError, NoFaceError
from lifemask.evaluation.protocol import Reconstruct, counted
from lifemask.evaluation.scan_error import Scan, register_to_scan, scan_error
from lifemask.model.morphable import MorphableModel

ONE_PHOTO_YAWS = range(-60, 61, 20)
FIVE_PHOTO_YAWS = range(-80, 81, 40)
AT_REST = "yaw+00"
OTHER_PICTURES = ("selfie", "smile", "jaw_open", "wink_left")

Weights = dict[str, float]


def evaluate(folder: Path, reconstruct: Reconstruct, model: MorphableModel) -> str:
    """The report. A picture in which no face is found scores as the mean head at rest."""
    subjects = sorted(path.parent for path in folder.glob("*/scan.npz"))
    if not subjects:
        raise LifemaskError(f"{folder} is not a cg-heads folder: none of its subfolders holds a scan.npz.")
    errors: dict[str, list[FloatArray]] = defaultdict(list)
    verdicts: dict[str, list[bool]] = defaultdict(list)
    missed: dict[str, int] = defaultdict(int)
    for subject in counted(subjects):
        with np.load(subject / "scan.npz") as stored:
            scan = Scan(stored["points"] / 1000, stored["landmarks7"] / 1000)
        errors["mean head"].append(scan_error(scan, model, model.mean))
        errors["registered to the scan"].append(scan_error(scan, model, register_to_scan(scan, model)))
        expressions: dict[str, Weights] = defaultdict(lambda: defaultdict(float))
        for rows, names in _cases():
            try:
                head = reconstruct([subject / f"{name}.jpg" for name in names])
                expressions[" ".join(names)] = head.views[0].expression
                error, left_out = scan_error(scan, model, head.vertices), len(names) - len(head.views)
            except NoFaceError:
                error, left_out = errors["mean head"][-1], len(names)
            for row in rows:
                errors[row].append(error)
                missed[row] += left_out
        for check, passed in judge_expressions(expressions).items():
            verdicts[check].append(passed)

    lines = [f"{f'{len(subjects)} heads':30}{'median mm':>10}{'mean mm':>10}{'faces missed':>14}"]
    for row, pooled in errors.items():
        lines.append(f"{row:30}{np.median(np.hstack(pooled)):10.3f}{np.hstack(pooled).mean():10.3f}{missed[row]:14}")
    lines += ["", *(f"{check:58}{np.mean(passes):6.0%}" for check, passes in verdicts.items())]
    return "\n".join(lines)


def judge_expressions(read: dict[str, Weights]) -> dict[str, bool]:
    wink, rest = read["wink_left"], read[AT_REST]
    return {
        "wink: eyeBlinkLeft > 0.6, eyeBlinkRight < 0.3": wink["eyeBlinkLeft"] > 0.6 and wink["eyeBlinkRight"] < 0.3,
        "open jaw: jawOpen > 0.3, and < 0.1 at rest": read["jaw_open"]["jawOpen"] > 0.3 and rest["jawOpen"] < 0.1,
        "smile: mouthSmileLeft up by 0.25": read["smile"]["mouthSmileLeft"] - rest["mouthSmileLeft"] > 0.25,
    }


def _cases() -> Iterator[tuple[list[str], list[str]]]:
    """The rows of the report that a fit counts in, and its pictures."""
    for yaw in ONE_PHOTO_YAWS:
        yield ["one photo", f"  yaw {yaw:+}"], [f"yaw{yaw:+03}"]
    yield ["five photos"], [f"yaw{yaw:+03}" for yaw in FIVE_PHOTO_YAWS]
    for name in OTHER_PICTURES:
        yield [name], [name]
