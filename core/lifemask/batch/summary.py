"""The summary as CSV, in which a spreadsheet finds no formula."""

import csv
import io
import re

COLUMNS = "number", "source", "status", "head", "photos", "yaw", "pitch", "seconds", "sheet", "message"
# Where a formula could start. In many countries a spreadsheet splits at semicolons, and then ignores our quotes.
FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])|^(?=[\t\r])')


class Summary:
    def __init__(self) -> None:
        self._text = io.StringIO()
        self._table = csv.DictWriter(self._text, COLUMNS)
        self._table.writeheader()

    def add(self, **cells: str | float) -> None:
        self._table.writerow({name: _inert(cell) for name, cell in cells.items()})

    def encode(self) -> bytes:
        return self._text.getvalue().encode("utf-8-sig", "backslashreplace")  # Excel needs the mark to read UTF-8


def _inert(cell: str | float) -> str | float:
    return FORMULA.sub("'", cell) if isinstance(cell, str) else cell
