"""Leaves out the frames that their neighbours already tell, since the dense network is most of a frame's cost."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import cv2
import numpy as np

from lifemask.arrays import FloatArray
from lifemask.perception.crop import Crop
from lifemask.perception.photo import Photo
from lifemask.perception.regression import Regression

LONGEST_GAP = 0.085  # seconds between solved frames; the quickest blink is longer
SIDE = 32  # pixels across the face, of about 5 mm each
ROWS, COLUMNS = slice(4, -4), slice(6, -6)  # without the background
BLUR = 1  # pixels, which hides the edges of a head that moves steadily
MAX_SURPRISE = 0.15  # at any pixel, as a share of the face's contrast


@dataclass(frozen=True)
class Sight:
    time: float
    photo: Photo
    face: Regression


def telling(sights: Iterable[Sight | None]) -> Iterator[Sight]:
    """At least every other one, and those beside a frame without the face, which is None."""
    before = held = None
    for sight in chain(sights, [None]):
        if held and not (before and sight and _lies_between(before, held, sight)):
            yield (before := held)
        elif held:
            before = None  # so that the next one is not left out too
        held = sight if before else None
        if sight and not held:
            yield sight
        before = before if held else sight


def _lies_between(before: Sight, sight: Sight, after: Sight) -> bool:
    """Whether its face is the blend of theirs that its time suggests."""
    if after.time - before.time > LONGEST_GAP:
        return False
    first, middle, last = (_grey(sight.face.box, each.photo) for each in (before, sight, after))
    blend = first + (last - first) * (sight.time - before.time) / (after.time - before.time)
    surprise = np.abs(cv2.GaussianBlur(middle - blend, (0, 0), BLUR))
    return bool(surprise[:, COLUMNS].max() < MAX_SURPRISE * middle[ROWS, COLUMNS].std())


def _grey(box: Crop, photo: Photo) -> FloatArray:
    cut = cv2.cvtColor(box.cut(photo, 3 * SIDE), cv2.COLOR_RGB2GRAY)
    return cv2.resize(cut, (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
