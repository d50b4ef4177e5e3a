"""Reads Wavefront OBJ text."""

import re
from collections import defaultdict

import numpy as np

from lifemask.arrays import FloatArray

Face = list[tuple[int, int]]  # vertex and UV index of each corner; -1 for no UV


def read_obj(text: str, group_keyword: str) -> tuple[FloatArray, FloatArray, dict[str, list[Face]]]:
    """Vertices, UVs, and the faces under each `g` or `usemtl` name."""
    rows: dict[str, list[list[str]]] = {"v": [], "vt": []}
    groups: dict[str, list[Face]] = defaultdict(list)
    group = ""
    for keyword, *fields in filter(None, map(str.split, text.splitlines())):
        if keyword in rows:
            rows[keyword].append(fields)
        elif keyword == group_keyword:
            group = fields[0]
        elif keyword == "f":
            corners = (f"{field}/".split("/") for field in fields)
            groups[group].append([(int(corner[0]) - 1, int(corner[1] or 0) - 1) for corner in corners])
    return np.array(rows["v"], float), np.array(rows["vt"], float), dict(groups)


def read_vertices(data: bytes) -> FloatArray:
    """The vertices alone, many times as fast."""
    rows = re.findall(rb"\nv[ \t]([^\r\n]*)", b"\n" + data)
    return np.loadtxt(rows, usecols=(0, 1, 2), ndmin=2) if rows else np.zeros((0, 3))
