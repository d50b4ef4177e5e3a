"""Shape and expression accuracy on rendered heads of known geometry. docs/benchmarks.md gives the folder's layout."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lifemask.errors import LifemaskError
from lifemask.evaluation.drawing import plot_curves
from lifemask.evaluation.heat_maps import draw_heat_maps
from lifemask.evaluation.inputs import read_arrays
from lifemask.evaluation.protocol import MEAN_HEAD, Reconstruct, Run, attempt, counted, table
from lifemask.evaluation.scan_error import Scan, compare_to_scan, register_to_scan
from lifemask.evaluation.scan_tally import ScanTally
from lifemask.model.morphable import MorphableModel

ONE_PHOTO_YAWS = range(-60, 61, 20)
FIVE_PHOTO_YAWS = range(-80, 81, 40)
AT_REST = "yaw+00"
OTHER_PICTURES = ("selfie", "smile", "jaw_open", "wink_left")
ONE, FIVE, REGISTERED = "one photo", "five photos", "registered to the scan"
HEAT = "mean scan-to-mesh error, mm"

Weights = dict[str, float]
Tallies = dict[str, ScanTally]  # by row of the report


def evaluate(folder: Path, reconstruct: Reconstruct, model: MorphableModel, run: Run | None = None) -> str:
    """The report. A picture in which no face is found scores as the mean head at rest."""
    run = run or Run()
    subjects = run.first(sorted(path.parent for path in folder.glob("*/scan.npz")))
    if not subjects:
        raise LifemaskError(f"{folder} is not a cg-heads folder: none of its subfolders holds a scan.npz.")
    bounds: Tallies = defaultdict(lambda: ScanTally(model))
    tallies: dict[str, Tallies] = {method: defaultdict(lambda: ScanTally(model)) for method in run.methods}
    readings: list[dict[str, Weights]] = []
    for subject in counted(subjects):
        stored = read_arrays(subject, "scan.npz", ("points", "landmarks7"), "cg-heads")
        scan = Scan(stored["points"] / 1000, stored["landmarks7"] / 1000)
        bounds[MEAN_HEAD].add(unfitted := compare_to_scan(scan, model, model.mean))
        if not run.compared:
            bounds[REGISTERED].add(compare_to_scan(scan, model, register_to_scan(scan, model)))
        readings.append(defaultdict(lambda: defaultdict(float)))
        for rows, names in _cases(() if run.compared else OTHER_PICTURES):
            head = attempt(reconstruct, [subject / f"{name}.jpg" for name in names])
            if head:
                readings[-1][" ".join(names)] = head.views[0].expression
            fitted = run.by_method(head) if head else {}
            for method, its_tallies in tallies.items():
                errors = compare_to_scan(scan, model, fitted[method].vertices) if head else unfitted
                for row in rows:
                    its_tallies[row].add(errors, missed=len(names) - len(head.views if head else []))

    curves = {MEAN_HEAD: np.full(len(ONE_PHOTO_YAWS), bounds[MEAN_HEAD].median)} | {
        method: np.array([rows[_yaw_row(yaw)].median for yaw in ONE_PHOTO_YAWS]) for method, rows in tallies.items()
    }
    plot = plot_curves(np.array(ONE_PHOTO_YAWS), curves, "yaw, degrees", "median scan-to-mesh error of one photo, mm")
    run.add_figure(f"cg-heads{'-ablation' if run.compared else ''}-by-yaw", plot)
    if run.compared:
        return _ablation(f"{len(subjects)} heads, mm", bounds[MEAN_HEAD], tallies, model, run)
    return _report(bounds | tallies[run.method], readings, model, run)


def _report(tallies: Tallies, readings: list[dict[str, Weights]], model: MorphableModel, run: Run) -> str:
    maps = {row: tallies[row].by_vertex() for row in (MEAN_HEAD, ONE, FIVE, *OTHER_PICTURES)}
    run.add_figure("cg-heads-heat-maps", draw_heat_maps(model, maps, HEAT))
    lines = [f"{f'{len(readings)} heads':30}{'median mm':>10}{'mean mm':>10}{'faces missed':>14}"]
    lines += [f"{row:30}{tally.median:10.3f}{tally.mean:10.3f}{tally.missed:14}" for row, tally in tallies.items()]
    verdicts = [judge_expressions(read) for read in readings]
    lines += ["", *(f"{check:58}{np.mean([one[check] for one in verdicts]):6.0%}" for check in verdicts[0])]
    return "\n".join(lines)


def _ablation(title: str, unfitted: ScanTally, tallies: dict[str, Tallies], model: MorphableModel, run: Run) -> str:
    tallies = {MEAN_HEAD: {ONE: unfitted, FIVE: unfitted}} | tallies
    for case in (ONE, FIVE):
        maps = {method: rows[case].by_vertex() for method, rows in tallies.items()}
        run.add_figure(f"cg-heads-ablation-{case.replace(' ', '-')}", draw_heat_maps(model, maps, f"{case}: {HEAT}"))
    cells = {
        method: [
            rows[ONE].median,
            rows[ONE].mean,
            rows[FIVE].median,
            rows[FIVE].mean,
            rows[ONE].missed + rows[FIVE].missed,
        ]
        for method, rows in tallies.items()
    }
    return table(title, [f"{ONE}: median", "mean", f"{FIVE}: median", "mean", "faces missed"], cells)


def judge_expressions(read: dict[str, Weights]) -> dict[str, bool]:
    wink, rest = read["wink_left"], read[AT_REST]
    return {
        "wink: eyeBlinkLeft > 0.6, eyeBlinkRight < 0.3": wink["eyeBlinkLeft"] > 0.6 and wink["eyeBlinkRight"] < 0.3,
        "open jaw: jawOpen > 0.3, and < 0.1 at rest": read["jaw_open"]["jawOpen"] > 0.3 and rest["jawOpen"] < 0.1,
        "smile: mouthSmileLeft up by 0.25": read["smile"]["mouthSmileLeft"] - rest["mouthSmileLeft"] > 0.25,
    }


def _yaw_row(yaw: int) -> str:
    return f"  yaw {yaw:+}"


def _cases(others: tuple[str, ...]) -> Iterator[tuple[list[str], list[str]]]:
    """The rows of the report that a fit counts in, and its pictures."""
    for yaw in ONE_PHOTO_YAWS:
        yield [ONE, _yaw_row(yaw)], [f"yaw{yaw:+03}"]
    yield [FIVE], [f"yaw{yaw:+03}" for yaw in FIVE_PHOTO_YAWS]
    for name in others:
        yield [name], [name]
