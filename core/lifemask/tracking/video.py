"""Reads a video's frames, upright and with their true times."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import cast

import cv2

from lifemask.errors import VideoError
from lifemask.files import open_input
from lifemask.perception.photo import Photo
from lifemask.resources import usable_cpus
from lifemask.tracking.containers import check_container

MAX_SECONDS, MAX_FRAMES, MAX_PIXELS = 3600, 450_000, 36_000_000
WORKING_SIDE = 1920  # pixels; larger frames are scaled down
USUAL_RATE = 30
RETRIES = 100  # damaged frames in a row

# FFmpeg would print its own complaints beside our one message.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


class _Stream(BufferedReader):
    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        """A damaged file can point anywhere, and an exception here would crash OpenCV."""
        try:
            return super().seek(offset, whence)
        except (OSError, ValueError):
            return -1


class Video:
    """One pass through a file. Only the frames that `picture` is asked for are converted."""

    def __init__(self, capture: cv2.VideoCapture, name: str) -> None:
        self.name, self._capture = name, capture
        width, height = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
        if not capture.isOpened() or min(width, height) < 1:
            raise self._unreadable()
        if width * height > MAX_PIXELS:
            raise VideoError(f"{name} is larger than the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down.")
        rate = capture.get(cv2.CAP_PROP_FPS)
        self._interval = 1 / (rate if rate > 0 else USUAL_RATE)
        self.stated_seconds = max(capture.get(cv2.CAP_PROP_FRAME_COUNT), 0) * self._interval
        self._check_length(self.stated_seconds, 0)
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        across, down = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
        stretch = across / down if min(across, down) > 0 else 1
        self._stretch = (1, stretch) if capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 else (stretch, 1)

    def times(self) -> Iterator[float]:
        """Steps from frame to frame, giving seconds since the first."""
        count, time, last_stamp = 0, 0.0, 0.0
        while self._capture.grab():
            stamp = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if count:  # stamps can be missing, or start again where clips were joined
                time += stamp - last_stamp if stamp > last_stamp else self._interval
            count, last_stamp = count + 1, stamp
            self._check_length(time, count)
            yield time
        if any(self._capture.grab() for _ in range(RETRIES)):
            raise VideoError(f"{self.name} is damaged after {time:.1f} s.")
        if count < 2:  # one picture is the cover of a sound file
            raise self._unreadable()

    def picture(self) -> Photo:
        """The current frame."""
        read, pixels = self._capture.retrieve()
        if not read:
            raise self._unreadable()
        size = [extent * stretch for extent, stretch in zip(pixels.shape[1::-1], self._stretch, strict=True)]
        zoom = min(WORKING_SIDE / max(size), 1)
        if zoom < 1 or self._stretch != (1, 1):
            pixels = cv2.resize(pixels, [max(round(zoom * extent), 1) for extent in size], interpolation=cv2.INTER_AREA)
        return Photo(self.name, cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB))  # in place, it would copy them first

    def _check_length(self, seconds: float, frames: int) -> None:
        if seconds > MAX_SECONDS or frames > MAX_FRAMES:
            limit = f"{MAX_SECONDS // 60} minutes or {MAX_FRAMES:,} frames"
            raise VideoError(f"{self.name} is longer than the limit of {limit}. Split it.")

    def _unreadable(self) -> VideoError:
        return VideoError(
            f"{self.name} has no moving pictures that can be read: it holds only sound, is damaged or cut off, or "
            "needs converting to H.264."
        )


@contextmanager
def open_video(path: str | os.PathLike[str]) -> Iterator[Video]:
    with open_input(path, VideoError) as file:
        check_container(file, name := Path(path).name)
        file.raw.seek(0, os.SEEK_SET)
        # FFmpeg gets the open file, since it would take some names for addresses or patterns.
        with _quietly():
            stream = cast("cv2.IStreamReader", _Stream(file.raw))
            capture = cv2.VideoCapture(stream, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, min(usable_cpus(), 4)])
        try:
            yield Video(capture, name)
        finally:
            capture.release()


@contextmanager
def _quietly() -> Iterator[None]:
    logging = getattr(cv2.utils, "logging", cv2)  # OpenCV 4.11 has these at the top
    level = logging.getLogLevel()
    logging.setLogLevel(0)
    try:
        yield
    finally:
        logging.setLogLevel(level)
