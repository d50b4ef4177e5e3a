"""Live Link Face's timecodes: HH:MM:SS:FF.fff, a time of day and then frames, with a fraction of a frame."""

import re

import numpy as np

from lifemask.arrays import FloatArray

RATE = 60  # the app counts these whatever the rate of its rows
SLOWER_RATES = (30, 25, 24)
DAY = 86400
_TIMECODE = re.compile(r"'?(\d{1,2}):([0-5]?\d):([0-5]?\d)[:;]([0-5]?\d(?:[.,]\d+)?)")


def format_timecode(time: float) -> str:
    seconds, thousandths = divmod(round(time * RATE * 1000), RATE * 1000)
    return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}:{thousandths / 1000:06.3f}"


def parse_timecode(text: str) -> tuple[int, float] | None:
    """The second of the day and the frame within it."""
    if not (match := _TIMECODE.fullmatch(text)):
        return None
    hours, minutes, seconds, frame = match.groups()
    return 3600 * int(hours) + 60 * int(minutes) + int(seconds), float(frame.replace(",", "."))


def elapsed(seconds: FloatArray, frames: FloatArray) -> FloatArray:
    """Seconds since the first timecode, across midnight too."""
    seconds = np.unwrap(seconds, period=DAY)
    times = seconds + frames / _rate(seconds, frames)
    return times - times[0]


def _rate(seconds: FloatArray, frames: FloatArray) -> int:
    """A slower count shows where frames go up one by one and start again early."""
    ticks, steps = np.diff(seconds), np.diff(frames)
    if not (np.any(ticks == 0) and np.any(ticks == 1)) or (step := np.median(steps[ticks == 0])) > 1.5:
        return RATE
    wrap = step - np.median(steps[ticks == 1])
    possible = [rate for rate in (RATE, *SLOWER_RATES) if rate > frames.max()]
    return min(possible, key=lambda rate: abs(rate - wrap))
