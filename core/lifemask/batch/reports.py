"""Writes the summary and the contact sheets, a page at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

from lifemask.batch.heads import Result
from lifemask.batch.outputs import Outputs
from lifemask.batch.sheet import HEADS_PER_SHEET, draw_sheet
from lifemask.batch.summary import Summary

OWNER = "the reports"


@dataclass(frozen=True)
class Row:
    source: str
    status: str
    result: Result


def write_reports(rows: Iterator[Row], outputs: Outputs) -> str:
    """Returns the summary's name."""
    summary, written, numbered = Summary(), [], enumerate(rows, 1)

    def write(stem: str, suffix: str, data: bytes) -> str:
        written.append(name := outputs.reserve([stem], suffix, OWNER))
        outputs.write({name: data}, OWNER)
        return name

    for page in count(1):
        if not (shown := list(islice(numbered, HEADS_PER_SHEET))):
            break
        cells = [(f"{number}  {row.source}", row.result.thumbnail) for number, row in shown]
        sheet = write(f"contact-sheet-{page:03}", ".jpg", draw_sheet(cells))
        for number, row in shown:
            texts = {"source": row.source, "status": row.status, "head": row.result.name, "message": row.result.message}
            summary.add(number=number, sheet=sheet, **texts, **row.result.figures)
    name = write("summary", ".csv", summary.encode())
    outputs.remove_others(OWNER, written)
    return name
