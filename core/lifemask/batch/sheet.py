"""One page of the contact sheet."""

import unicodedata

import cv2
import numpy as np

from lifemask.avatar.materials import encode_picture
from lifemask.batch.thumbnail import BACKDROP, CLAY_SIZE

COLUMNS, HEADS_PER_SHEET = 10, 100
CAPTION, LETTER, LEAST_WIDTH = 16, 6, 120  # pixels: a line's height, about a letter's width, and a cell's
WHITE, RED = (230, 230, 230), (255, 110, 100)


def draw_sheet(cells: list[tuple[str, bytes]]) -> bytes:
    """A JPEG of captions and thumbnails. A head that has failed has none."""
    pictures = [
        cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB) if data else None for _, data in cells
    ]
    side = max((len(picture) for picture in pictures if picture is not None), default=CLAY_SIZE)
    width, height = max(side, LEAST_WIDTH), side + CAPTION
    rows, columns = -(-len(cells) // COLUMNS), min(len(cells), COLUMNS)
    sheet = np.full((rows * height, columns * width, 3), BACKDROP, np.uint8)
    for index, ((caption, _), picture) in enumerate(zip(cells, pictures, strict=True)):
        top, left, margin = index // COLUMNS * height, index % COLUMNS * width, (width - side) // 2
        cell = np.full((height, width, 3), BACKDROP, np.uint8)
        if picture is None:
            cv2.putText(cell, "failed", (width // 2 - 3 * LETTER, side // 2), cv2.FONT_HERSHEY_PLAIN, 1, RED)
        else:
            cell[:side, margin : margin + side] = picture
        text = _drawable(caption, width // LETTER - 1)
        cv2.putText(cell, text, (3, height - 5), cv2.FONT_HERSHEY_SIMPLEX, 0.33, WHITE, lineType=cv2.LINE_AA)
        sheet[top : top + height, left : left + width] = cell
    return encode_picture(sheet)


def _drawable(caption: str, length: int) -> str:
    """The font has only ASCII, so the number at the start is what finds a name in the summary."""
    letters = (letter for letter in unicodedata.normalize("NFKD", caption) if not unicodedata.combining(letter))
    text = "".join(letter if " " <= letter <= "~" else "?" for letter in letters)
    return text if len(text) <= length else f"{text[:7]}..{text[9 - length :]}"
