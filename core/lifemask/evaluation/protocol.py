"""What the benchmarks share."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from lifemask.arrays import ByteArray, FloatArray
from lifemask.avatar.head import Head
from lifemask.avatar.materials import encode_picture
from lifemask.errors import NoFaceError
from lifemask.fitting.stages import fit
from lifemask.options import DEFAULT_METHOD, VARIANTS

Reconstruct = Callable[..., Head]  # `reconstruct`, with the options under test filled in
Item = TypeVar("Item")

ABLATION = ("landmarks", *VARIANTS, "edges")
MEAN_HEAD = "mean head"
MAX_SHIFT, MAX_ZOOM = 0.05, 0.1


@dataclass(frozen=True)
class Run:
    """One run of a benchmark: how much it measures, and the files that it has made."""

    method: str = DEFAULT_METHOD  # the one that `reconstruct` uses
    compared: tuple[str, ...] = ()  # the methods of an ablation
    limit: int | None = None
    files: dict[str, bytes] = field(default_factory=dict)  # by their paths in the output folder

    @property
    def methods(self) -> tuple[str, ...]:
        return self.compared or (self.method,)

    def first(self, items: Sequence[Item]) -> Sequence[Item]:
        return items[: self.limit]

    def add_figure(self, name: str, pixels: ByteArray) -> None:
        self.files[f"{name}.png"] = encode_picture(pixels, ".png")

    def by_method(self, head: Head) -> dict[str, Head]:
        """The head as each method fits it, without running the networks again."""
        seen = [view.observation for view in head.views]
        return {
            method: head if method == self.method else Head(head.model, fit(head.model, seen, method), seen, [])
            for method in self.methods
        }


def attempt(reconstruct: Reconstruct, photos: Any, **options: Any) -> Head | None:
    """The head, or None where no face is found."""
    try:
        return reconstruct(photos, **options)
    except NoFaceError:
        return None


def rough_box(centre: FloatArray, side: float, rng: np.random.Generator) -> FloatArray:
    """A square face box, moved and scaled at random so that nothing can lean on the true one."""
    centre = centre + side * rng.uniform(-MAX_SHIFT, MAX_SHIFT, 2)
    reach = side / 2 * (1 + rng.uniform(-MAX_ZOOM, MAX_ZOOM))
    return np.r_[centre - reach, centre + reach]


def counted(items: Sequence[Item]) -> Iterator[Item]:
    for done, item in enumerate(items):
        if sys.stderr.isatty():
            print(f"{done}/{len(items)}", end="\r", file=sys.stderr)
        yield item


def table(title: str, columns: Sequence[str], rows: Mapping[str, Sequence[float]], digits: int = 3) -> str:
    """Whole numbers are printed as they are."""
    cells = {title: list(columns)} | {
        name: [str(value) if isinstance(value, int) else f"{value:.{digits}f}" for value in values]
        for name, values in rows.items()
    }
    widths = [max(map(len, column)) + 2 for column in zip(*cells.values(), strict=True)]
    indent = max(map(len, cells))
    return "\n".join(name.ljust(indent) + "".join(map(str.rjust, row, widths)) for name, row in cells.items())
