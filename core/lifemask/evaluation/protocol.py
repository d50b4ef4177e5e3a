"""What the benchmarks share."""

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from lifemask.avatar.head import Head

Reconstruct = Callable[..., Head]  # `reconstruct`, with the options under test filled in
Item = TypeVar("Item")


def counted(items: Sequence[Item]) -> Iterator[Item]:
    for done, item in enumerate(items):
        if sys.stderr.isatty():
            print(f"{done}/{len(items)}", end="\r", file=sys.stderr)
        yield item
