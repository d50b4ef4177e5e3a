"""Writes and reads Live Link Face's CSV. Needs only NumPy, since Blender imports it."""

import csv
import io
import json
import os
import re
from array import array
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from lifemask.errors import TakeError
from lifemask.files import open_input
from lifemask.tracking.key_names import KEYS
from lifemask.tracking.take import Take
from lifemask.tracking.timecodes import elapsed, format_timecode, parse_timecode

ANGLE_COLUMNS = tuple(part + turn for part in ("Head", "LeftEye", "RightEye") for turn in ("Yaw", "Pitch", "Roll"))
NAMES = tuple(sorted(KEYS))  # in the head's order
MAX_BYTES = 400 * 10**6
MAX_TITLE_LINES = 20
MAX_VALUE = 10  # beyond any weight or angle, and below one that has lost its decimal point


def encode(take: Take) -> bytes:
    columns = [name[0].upper() + name[1:] for name in (*KEYS, *ANGLE_COLUMNS)]
    values = np.column_stack([*map(take.curve, KEYS), take.head_angles, take.eye_angles.reshape(-1, 6)])
    file, line = io.BytesIO(), f"%s,{len(columns)}{',%.10f' * len(columns)}\n"
    file.write(f"Timecode,BlendshapeCount,{','.join(columns)}\n".encode())
    for time, row in zip(take.times, values.round(10) + 0.0, strict=True):  # adding 0 turns -0 into 0
        file.write((line % (format_timecode(time), *row)).encode())
    return file.getvalue()


def load_take(path: str | os.PathLike[str], *, mirror: bool = False) -> Take:
    """Reads a Live Link Face CSV, also one that a spreadsheet has saved again. `mirror` exchanges left and right."""
    with open_input(path, TakeError) as file:
        name = os.path.basename(path)  # noqa: PTH119
        if os.fstat(file.fileno()).st_size > MAX_BYTES:
            raise TakeError(f"{name} is larger than the limit of {MAX_BYTES // 10**6} MB. Split it.")
        with io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), "replace") as text:
            try:
                take = _read(name, _rows(name, text))
            except csv.Error as error:
                raise TakeError(f"{name} is damaged ({error}).") from error
    return take.mirrored() if mirror else take


def _rows(name: str, lines: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    """The header and the rows below it that are not blank, each with its line's number."""
    for skipped, line in enumerate(islice(lines, MAX_TITLE_LINES)):
        delimiter = max(",;\t|", key=line.count)
        titles = [_plain(title) for title in line.split(delimiter)]
        if "timecode" in titles and any(key.lower() in titles for key in KEYS):
            reader = csv.reader(chain([line], lines), delimiter=delimiter, skipinitialspace=True)
            rows = ((skipped + reader.line_num, [cell.strip() for cell in row]) for row in reader)
            return ((number, cells) for number, cells in rows if any(cells))
    raise TakeError(f"{name} is not a Live Link Face CSV: it has no header with Timecode and keys such as JawOpen.")


def _read(name: str, rows: Iterator[tuple[int, list[str]]]) -> Take:
    header = next(rows)[1]
    titles, wanted = [_plain(title) for title in header], (*NAMES, *ANGLE_COLUMNS)
    if doubled := [title for title in ("Timecode", *wanted) if titles.count(title.lower()) > 1]:
        raise TakeError(f"{name} has more than one column {doubled[0]}. Remove all but one.")
    present = [title for title in wanted if title.lower() in titles]
    clock, columns = titles.index("timecode"), [titles.index(title.lower()) for title in present]
    stamps, values = [], array("d")
    for line, cells in rows:
        where = f"{name}, line {line}"
        if any(cells[len(header) :]):
            raise TakeError(f"{where} has more cells than the header. Decimal commas need semicolons between cells.")
        cells += [""] * (len(header) - len(cells))
        if not (timecode := parse_timecode(cells[clock])):
            raise TakeError(
                f"{where}: the timecode {cells[clock][:40]!r} is not HH:MM:SS:FF.fff. If a spreadsheet has changed "
                "it, open the original again with that column as text."
            )
        if shown := any(cells[column] for column in columns):
            values.extend(_number(cells[column], where, header[column]) for column in columns)
        stamps.append((line, *timecode, shown))
    if not values:
        raise TakeError(f"{name} has no frame with a face.")
    lines, seconds, frames, seen = np.array(stamps).T
    times = elapsed(seconds, frames)
    if (backwards := np.diff(times) < 0).any():
        raise TakeError(
            f"{name}, line {lines[backwards.argmax() + 1]:.0f}: the timecode goes back. Sort the rows by time."
        )
    if len(times) > 1 and not times[-1]:
        raise TakeError(f"{name} has the same timecode in every row, so its speed is unknown.")
    table = np.zeros((len(values) // len(columns), len(wanted)))
    table[:, [wanted.index(title) for title in present]] = np.reshape(values, (len(table), -1))
    missing = ", ".join(title for title in wanted if title not in present)
    return Take.bridging(
        times, seen > 0, NAMES, table, [f"{name} lacks these, which stay 0: {missing}."] * bool(missing)
    )


def _plain(title: str) -> str:
    return re.sub(r'[\s_"]', "", title.lower())


def _number(cell: str, where: str, title: str) -> float:
    if not cell:
        raise TakeError(f"{where} has no value for {title}. The file may be cut off.")
    try:
        value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = np.nan
    if not abs(value) < MAX_VALUE:
        raise TakeError(
            f"{where}: {title} is {cell[:40]!r}, which is no weight or angle in radians. If a spreadsheet has changed "
            "it, open the original again with the point as the decimal mark."
        )
    return value
