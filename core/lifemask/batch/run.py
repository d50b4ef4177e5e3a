"""One run of a batch: the heads, the progress bar, and the reports."""

import sys
import threading
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm

from lifemask.batch.dispatch import outcomes
from lifemask.batch.executors import Workers
from lifemask.batch.heads import Heads, Result
from lifemask.batch.job import Job
from lifemask.batch.ledger import open_ledger
from lifemask.batch.outputs import Outputs
from lifemask.batch.recipe import Recipe
from lifemask.batch.reports import Row, write_reports
from lifemask.batch.subjects import Subject
from lifemask.errors import LifemaskError, OutputError


class _Bar(tqdm):
    monitor_interval = 0  # its thread would stay behind in Blender
    _lock = threading.RLock()  # its own is a semaphore, which a kill would leak


def run_batch(
    subjects: list[Subject], folder: Path, output: Path, recipe: Recipe, fingerprint: str, workers: Workers
) -> None:
    """Raises an error at the very end if any head has failed."""
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot make the folder {output}: {error.strerror}.") from error
    with open_ledger(output) as ledger:
        outputs = Outputs(output.resolve(), ledger)
        outputs.remove_drafts()
        heads = Heads(folder, outputs, ledger, recipe, fingerprint)
        with _Bar(total=len(subjects), unit="head", disable=None, smoothing=0.05, miniters=1) as bar:
            statuses, errors = _make_all(subjects, heads, workers, bar)
        tally = Counter(statuses.values())

        def rows() -> Iterator[Row]:
            for subject in subjects:
                result = Result(message=errors[subject]) if subject in errors else heads.result(subject)
                tally["warned"] += bool(result.name and result.message)
                yield Row(subject.name, statuses[subject], result)

        summary = output / write_reports(rows(), outputs)
    report = "{0[made]} made, {0[skipped]} skipped, {0[failed]} failed; {0[warned]} with warnings. See {1}."
    if errors:
        raise LifemaskError(report.format(tally, summary))
    print(report.format(tally, summary), file=sys.stderr)


def _make_all(
    subjects: list[Subject], heads: Heads, workers: Workers, bar: tqdm
) -> tuple[dict[Subject, str], dict[Subject, str]]:
    """Each one's status, and the errors."""
    statuses: dict[Subject, str] = {}
    errors: dict[Subject, str] = {}

    def settle(subject: Subject, status: str) -> None:
        statuses[subject] = status
        bar.update()

    def fail(subject: Subject, error: LifemaskError) -> None:
        errors[subject] = str(error)
        bar.write(f"lifemask: failed: {subject.name}: {error}", sys.stderr)
        settle(subject, "failed")

    def plan(subject: Subject) -> Job | None:
        try:
            if job := heads.plan(subject, workers.remote):
                return job
            settle(subject, "skipped")
        except LifemaskError as error:
            fail(subject, error)
        return None

    while left := [subject for subject in subjects if subject not in statuses]:
        for subject, outcome in outcomes(workers, left, plan):
            try:
                if heads.keep(subject, outcome):
                    settle(subject, "made")
            except LifemaskError as error:
                fail(subject, error)
    return statuses, errors
