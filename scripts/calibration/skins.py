"""Heads of our own model with skins lifted from real photos, so that calibration meets real faces too."""

from pathlib import Path

import numpy as np

import lifemask

MAX_YAW, MAX_PITCH, MAX_EXPRESSION = 16, 14, 0.45
MIN_PRESENCE = 20


def london_fronts(data: Path) -> list[Path]:
    """Neutral portraits of every second sitter; the others stay unseen, for measuring."""
    return sorted(data.glob("london/*/neutral_front.*"))[1::2]


def lift_skin(data: Path, rng: np.random.Generator) -> lifemask.Head:
    """The head from a random photo that is clear, frontal and at rest. FairFace's last 2,000 stay unseen."""
    photos = london_fronts(data) if rng.random() < 0.35 else sorted(data.glob("fairface/images/*"), key=_number)[:-2000]
    while True:
        try:
            head = lifemask.reconstruct(photos[rng.integers(len(photos))], method="fast")
        except lifemask.NoFaceError:
            continue
        view = head.views[0]
        yaw, pitch = view.camera.angles(head.model.face_centre)
        calm = max(view.expression.values()) < MAX_EXPRESSION
        if calm and abs(yaw) < MAX_YAW and abs(pitch) < MAX_PITCH and view.observation.landmarks.presence > MIN_PRESENCE:
            return head


def _number(path: Path) -> int:
    return int(path.stem)
