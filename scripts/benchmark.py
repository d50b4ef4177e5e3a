"""Times every feature, and the peers beside it, and prints the tables of docs/speed.md. For Linux or macOS."""

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

from lifemask.options import CACHE_VARIABLE
from sources import ASSETS
from timing import inputs, plan
from timing.trial import Job, Timing, time_jobs
from timing.unit import reference_network, time_network

# Seconds for a job's repeats, and the longest job that is repeated.
BUDGET, LONGEST = 1.0, 4.0
PEERS_BUDGET, PEERS_LONGEST = 6.0, 60.0
Pythons = dict[str, Path | None]  # for each module of jobs


def main() -> None:
    parser, names = argparse.ArgumentParser(description=__doc__), ["networks", *plan.FEATURES, "peers"]
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=f"{', '.join(names)} (default: all)")
    parser.add_argument("--blender", type=Path, metavar="PYTHON", help="one that has bpy and pip, for Blender's rows")
    parser.add_argument("--peers", type=Path, metavar="PYTHON", help="one that has mediapipe 0.10.21 and eos-py")
    options = parser.parse_args()
    if unknown := set(options.features) - set(names):
        parser.error(f"no such feature: {', '.join(unknown)}")
    given = {"in_python": Path(sys.executable), "in_blender": options.blender, "in_peers": options.peers}
    pythons = {module: python and python.absolute() for module, python in given.items()}
    with tempfile.TemporaryDirectory() as scratch:
        _work_in(scratch)
        _rehearse(pythons)
        for name in options.features or names:
            if name == "networks":
                print_networks()
            elif name != "peers":
                print_feature(name, pythons)
            elif options.peers:
                print_peers(pythons)


def print_networks() -> None:
    unit = time_network(reference_network())
    costs = {path.stem: time_network(path.read_bytes()) / unit for path in sorted(ASSETS.glob("*.onnx"))}
    print("\n### Networks\n\nOne run on one thread.")
    _print_head("R", *(f"`{name}`" for name in costs))
    _print_row(f"{1000 * unit:.1f} ms", *(f"{cost:.2f} R" for cost in costs.values()))


def print_feature(name: str, pythons: Pythons) -> None:
    rows = plan.FEATURES[name]
    print(f"\n### {name.title()}" + (f"\n\n{rows.__doc__}" if rows.__doc__ else ""))
    _print_head("", "Cold, s", "Warm, s", "MB", *("Tenfold: cold, s", "Warm, s", "MB") * bool(rows.__doc__))
    for row in rows():
        sizes, cells = {1: row.usual} | ({10: row.usual | row.tenfold} if row.tenfold else {}), []
        for times, arguments in sizes.items():
            if job := _job(pythons, row.function, arguments):
                (timing,) = time_jobs([job], BUDGET, 0 if row.once else LONGEST)
                cells += _cells(timing, times * row.items, always_cold=row.function.endswith("command"))
        if cells:
            _print_row(row.label, *cells)


def print_peers(pythons: Pythons) -> None:
    print("\n### Peers")
    _print_head("Job", "Program", "Cold, s", "Warm, ms", "CPU, ms", "MB", "Speed, times the peer's")
    for label, programs in plan.peers():
        jobs = [job for call in programs.values() if (job := _job(pythons, *call))]
        timings = time_jobs(jobs, PEERS_BUDGET, PEERS_LONGEST)
        warm = [1000 * statistics.median(timing.seconds[1:]) for timing in timings]
        for index, (program, timing) in enumerate(zip(programs, timings, strict=True)):
            cold = "" if jobs[index].function.endswith("solve") else _short(timing.seconds[0])  # preparing warms it
            used = 1000 * statistics.median(timing.processor_seconds[1:])
            figures = cold, f"{warm[index]:,.0f}", f"{used:,.0f}", f"{timing.megabytes:,.0f}"
            _print_row("" if index else label, program, *figures, _short(warm[0] / warm[index]) if index else "")


def _work_in(scratch: str) -> None:
    """Everything that a job writes goes there, bytecode included."""
    tempfile.tempdir = scratch
    for name in ("TMPDIR", "PYTHONPYCACHEPREFIX", "BLENDER_USER_RESOURCES", CACHE_VARIABLE):
        os.environ[name] = tempfile.mkdtemp()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def _rehearse(pythons: Pythons) -> None:
    photo = {"photo": inputs.photo(*plan.MEDIUM)}
    for call in (("in_python.rehearse", {}), ("in_blender.install", photo), ("in_peers.landmarks", photo)):
        if job := _job(pythons, *call):
            time_jobs([job], 0, 0)


def _job(pythons: Pythons, function: str, arguments: dict) -> Job | None:
    python = pythons[function.partition(".")[0]]
    return Job(function, arguments, python) if python else None


def _cells(timing: Timing, items: int, always_cold: bool) -> list[str]:
    def cell(seconds: float | None) -> str:
        return _short(seconds) + f" ({items / seconds:.3g}/s)" * bool(items) if seconds else ""

    cold, warm = (statistics.median(timing.seconds), None) if always_cold else (timing.seconds[0], timing.later)
    return [cell(cold), cell(warm), f"{timing.megabytes:,.0f}"]


def _short(value: float) -> str:
    return f"{value:.1f}" if value >= 1 else f"{value:#.2g}"


def _print_head(*cells: str) -> None:
    print()
    _print_row(*cells)
    print("|---" * len(cells) + "|")


def _print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
