"""A first, quick pass: where the face first appears, and the frames that show it best."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from lifemask.errors import NoFaceError
from lifemask.perception.faces import find_faces
from lifemask.perception.networks import Networks
from lifemask.perception.observation import Observation
from lifemask.tracking.following import EVERYONE, Follower, Glimpse
from lifemask.tracking.video import Video

SPAN, INTERVAL, SEARCH = 10.0, 0.15, 2.0  # seconds
SIDE_VIEW = 0.3  # the sine of the yaw from which a frame counts as a side's
FRONTS = 2


@dataclass(frozen=True)
class Survey:
    first: Glimpse
    portraits: list[Observation]  # the best from the front and from each side


def survey(video: Video, face: int, networks: Networks, reached: Callable[[float], None]) -> Survey:
    times, due, most = video.times(), 0.0, 0
    for time in times:
        reached(time)
        photo = video.picture()
        if time >= due:
            faces, due = find_faces(photo, networks, face + 1), time + SEARCH
        else:
            faces = find_faces(photo, networks, EVERYONE, turns=(0.0,), levels=1)
        if (most := max(most, len(faces))) > face:
            break
    else:
        if most:
            raise NoFaceError(f"{video.name} has no face {face}: at most {most} found at once, numbered from 0.")
        raise NoFaceError(f"No face was found in {video.name}.")
    first, seen = Glimpse.of(photo, faces[face], time), Observation(photo, faces[face], networks)
    follower, due = Follower(first, [seen], networks), time + INTERVAL
    best = {_side(seen): [(_merit(seen), seen)]}
    for time in times:
        if time > first.time + SPAN:
            break
        if time >= due:
            reached(time)
            due = time + INTERVAL
            if found := follower.find(photo := video.picture(), time):
                side = _side(seen := Observation(photo, found, networks))
                rivals = sorted([*best.get(side, []), (_merit(seen), seen)], key=lambda rival: -rival[0])
                best[side] = rivals[: 1 if side else FRONTS]
    return Survey(first, [seen for side in sorted(best, key=abs) for _, seen in best[side]])


def _side(seen: Observation) -> int:
    """0 from the front, and else -1 or 1."""
    across = seen.face.marks[16] - seen.face.marks[0]
    sine = across[2] / np.linalg.norm(across)
    return int(np.sign(sine)) if abs(sine) > SIDE_VIEW else 0


def _merit(seen: Observation) -> float:
    """High for a sharp face at rest, with its eyes open and its lips together."""
    marks, box = seen.face.marks, seen.face.box
    grey = cv2.cvtColor(box.cut(seen.photo, 96), cv2.COLOR_RGB2GRAY)
    sharpness = cv2.Laplacian(grey, cv2.CV_32F).std()
    gaps = np.linalg.norm(marks[[62, 37, 44]] - marks[[66, 41, 46]], axis=1) / box.side
    effort = sum(np.abs(expression).sum() for expression in seen.face.coefficients[1:])
    return float(np.log(sharpness + 1e-6) + gaps @ [-20, 20, 20] - effort / 2)
