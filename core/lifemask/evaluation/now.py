"""Makes a submission to the NoW benchmark, and scores the pictures whose subjects have a scan."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from lifemask.evaluation.drawing import plot_by_yaw
from lifemask.evaluation.heat_maps import draw_heat_maps
from lifemask.evaluation.now_files import listed_pictures, prediction_files, read_scan
from lifemask.evaluation.protocol import MEAN_HEAD, Reconstruct, Run, attempt, counted, table
from lifemask.evaluation.scan_error import compare_to_scan
from lifemask.evaluation.scan_tally import ScanTally
from lifemask.model.morphable import MorphableModel

SUBMISSION = "now"
ALL = "all pictures"


def evaluate(folder: Path, reconstruct: Reconstruct, model: MorphableModel, run: Run) -> str:
    """A picture in which no face is found gets the mean head."""
    pictures = run.first(list(listed_pictures(folder).items()))
    scans = {subject: read_scan(folder, subject) for subject in {name.parts[0] for name, _ in pictures}}
    baselines = {subject: compare_to_scan(scan, model, model.mean) for subject, scan in scans.items() if scan}
    tallies: dict[str, ScanTally] = defaultdict(lambda: ScanTally(model))
    yaws, medians, missed = [], defaultdict(list), 0
    for name, path in counted(pictures):
        head, (subject, challenge, _) = attempt(reconstruct, path), name.parts
        vertices = head.vertices if head else model.mean
        missed += head is None
        for file, data in prediction_files(name, model, vertices).items():
            run.files[f"{SUBMISSION}/{file}"] = data
        if (scan := scans[subject]) is None:
            continue
        errors = compare_to_scan(scan, model, vertices)
        for row, found in ((MEAN_HEAD, baselines[subject]), (ALL, errors), (f"  {challenge}", errors)):
            tallies[row].add(found, missed=int(head is None and row != MEAN_HEAD))
        if head:
            yaws.append(head.views[0].camera.angles(model.face_centre)[0])
            for row, found in ((MEAN_HEAD, baselines[subject]), (run.method, errors)):
                medians[row].append(np.median(found.distances))

    summary = f"{len(pictures)} meshes for {SUBMISSION}/ in the output folder; faces missed: {missed}"
    if not tallies:
        return f"{summary}\nNone is scored, since the folder has no scan of their subjects."
    maps = {MEAN_HEAD: tallies[MEAN_HEAD].by_vertex(), run.method: tallies[ALL].by_vertex()}
    run.add_figure("now-heat-maps", draw_heat_maps(model, maps, "mean scan-to-mesh error, mm"))
    if yaws:
        curves = {row: np.array(values) for row, values in medians.items()}
        run.add_figure("now-by-yaw", plot_by_yaw(np.array(yaws), curves, "median scan-to-mesh error of a picture, mm"))
    rows = {
        row: [len(tally.distances), tally.median, tally.mean, tally.deviation, tally.missed]
        for row, tally in tallies.items()
    }
    return f"{summary}\n\n" + table("", ["pictures", "median mm", "mean mm", "std mm", "faces missed"], rows)
