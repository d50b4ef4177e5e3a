"""Tells a video file by its first bytes, before FFmpeg sees it: that would also follow a playlist to other files."""

import os
from typing import BinaryIO

from lifemask.errors import VideoError

VIDEO_SUFFIXES = tuple(
    f".{ending}"
    for ending in "mp4 m4v mov 3gp mkv webm avi mpg mpeg mts m2ts ts wmv flv ogv".split()  # noqa: SIM905
)
FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")
MATROSKA, SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
PACK = b"\x00\x00\x01\xba"  # of an MPEG program stream
STREAMS = (b"\x00\x00\x01\xb3", b"\x30\x26\xb2\x75", b"FLV\x01", b"OggS")  # bare MPEG, then WMV
PACKETS = ((0, 188), (4, 192))  # where a transport stream's marks start, and their spacing
MAX_PARTS = 100_000


def check_container(file: BinaryIO, name: str) -> None:
    """Refuses what is no video container, or ends in the middle of one of its parts."""
    start, size = file.read(1024), file.seek(0, os.SEEK_END)
    if start[4:8] in FIRST_BOXES:
        stated = _end_of_boxes(file, size)
    elif start.startswith(b"RIFF") and start[8:12] == b"AVI ":
        stated = 0 if start[4:8] == b"\xff" * 4 else 8 + int.from_bytes(start[4:8], "little")
    elif start.startswith(MATROSKA):
        stated = _end_of_segment(start)
    elif start.startswith(PACK):
        stated = _end_of_packs(file)
    elif steps := [step for first, step in PACKETS if start[first::step][:5] == b"GGGGG" and 0 in start]:
        stated = size + -size % steps[0]
    elif start.startswith(STREAMS):
        stated = 0
    else:
        raise VideoError(f"{name} is not an MP4, MOV, MKV, WebM, AVI, MPEG, WMV, FLV or Ogg video.")
    if stated > size:
        raise VideoError(f"{name} is cut off: it has {size:,} bytes of at least {stated:,}. Copy it again.")


def _end_of_boxes(file: BinaryIO, size: int) -> int:
    end = 0
    for _ in range(MAX_PARTS):
        file.seek(min(end, size))
        box = file.read(16)
        length = int.from_bytes(box[8:] if box[:4] == b"\0\0\0\1" else box[:4])
        if length < 8 or box[4:8] not in (*FIRST_BOXES, b"moof", b"sidx", b"uuid"):  # phones append data of their own
            break
        end += length
    return end


def _end_of_packs(file: BinaryIO) -> int:
    end = 0
    for _ in range(MAX_PARTS):
        file.seek(end)
        header = file.read(14).ljust(14, b"\0")
        if header[:3] != PACK[:3] or header[:4] < PACK:
            break
        if header.startswith(PACK):
            end += 14 + header[13] % 8 if header[4] >> 6 else 12  # MPEG-2's, or MPEG-1's
        else:
            end += 6 + int.from_bytes(header[4:6])
    return end


def _end_of_segment(start: bytes) -> int:
    before, _, rest = start.partition(SEGMENT)
    if not rest:
        return 0
    width = 9 - rest[0].bit_length()
    unknown = (1 << 7 * width) - 1  # what a live recording states
    length = int.from_bytes(rest[:width]) & unknown
    return 0 if length == unknown else len(before) + len(SEGMENT) + width + length
