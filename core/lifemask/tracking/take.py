"""A recorded performance. Needs only NumPy, since Blender imports it."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lifemask.arrays import BoolArray, FloatArray
from lifemask.files import check_output, write_files
from lifemask.options import TAKE_SUFFIXES

ANGLES = 9  # yaw, pitch and roll of the head, the left eye and the right eye
HOLD, RELAXED = 0.2, 0.5  # seconds from the nearest sight of the face
MIRRORED_ANGLES = np.array([-1.0, 1.0, -1.0])


@dataclass(frozen=True, eq=False, repr=False)
class Take:
    """Angles are yaw, pitch and roll in radians: positive is to the subject's right, down, and to the right shoulder.

    In the head's axes that is the rotation Y(-yaw) X(pitch) Z(roll).
    """

    times: FloatArray  # (F,) seconds since the first frame
    names: tuple[str, ...]  # the ARKit keys
    weights: FloatArray  # (F, E)
    head_angles: FloatArray  # (F, 3) from facing the camera
    eye_angles: FloatArray  # (F, 2, 3) within the head, the left eye first; the same motion as the eyeLook keys
    seen: BoolArray  # (F,) which frames showed the face
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for values in (self.times, self.weights, self.head_angles, self.eye_angles, self.seen):
            values.setflags(write=False)

    @classmethod
    def bridging(
        cls, times: FloatArray, seen: BoolArray, names: tuple[str, ...], rows: FloatArray, warnings: list[str]
    ) -> "Take":
        """From the weights and angles of the frames that were seen. In a longer gap, all but the head comes to rest."""
        known = times[seen]
        values = np.empty((len(times), rows.shape[1]))
        for column, curve in enumerate(rows.T):
            values[:, column] = np.interp(times, known, curve)
        values[seen] = rows
        after = np.searchsorted(known, times).clip(max=len(known) - 1)
        away = np.minimum(abs(times - known[after]), abs(times - known[(after - 1).clip(0)]))
        held = np.interp(away, [HOLD, RELAXED], [1, 0])[:, None]
        weights, head, eyes = np.split(values, [-ANGLES, 3 - ANGLES], axis=1)
        return cls(times, names, held * weights, head.copy(), (held * eyes).reshape(-1, 2, 3), seen, tuple(warnings))

    def curve(self, name: str) -> FloatArray:
        """(F,) the weights of one key."""
        return self.weights[:, self.names.index(name)]

    def mirrored(self) -> "Take":
        """With left and right exchanged."""
        return replace(
            self,
            weights=np.column_stack([self.curve(_opposite(name)) for name in self.names]),
            head_angles=self.head_angles * MIRRORED_ANGLES,
            eye_angles=self.eye_angles[:, ::-1] * MIRRORED_ANGLES,
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a Live Link Face .csv, whole or not at all."""
        from lifemask.tracking.live_link import encode  # it imports this module

        check_output(Path(path), TAKE_SUFFIXES)
        write_files({Path(path): encode(self)})

    def pack(self, path: Path) -> None:
        """Hands all of it to another process, which calls `unpack`."""
        np.savez(path, **vars(self))

    @classmethod
    def unpack(cls, path: Path) -> "Take":
        with np.load(path) as archive:
            fields = dict(archive)
        for name in ("names", "warnings"):
            fields[name] = tuple(fields[name].tolist())
        return cls(**fields)

    def __repr__(self) -> str:
        return f"<Take: {len(self.times)} frames over {self.times[-1]:.2f} s, {self.seen.sum()} with the face>"


def _opposite(name: str) -> str:
    return name.replace("Left", "Right") if name.endswith("Left") else name.replace("Right", "Left")
