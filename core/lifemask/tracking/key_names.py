"""ARKit's keys, and the ways in which meshes spell them. Importing this loads nothing heavy."""

import re
from functools import lru_cache


def _both(*keys: str) -> list[str]:
    return [key + side for key in keys for side in ("Left", "Right")]


_EYE = ("Blink", "LookDown", "LookIn", "LookOut", "LookUp", "Squint", "Wide")
KEYS = (  # in Live Link Face's order
    *(f"eye{key}{side}" for side in ("Left", "Right") for key in _EYE),
    *("jawForward", "jawRight", "jawLeft", "jawOpen"),
    *("mouthClose", "mouthFunnel", "mouthPucker", "mouthRight", "mouthLeft"),
    *_both("mouthSmile", "mouthFrown", "mouthDimple", "mouthStretch"),
    *("mouthRollLower", "mouthRollUpper", "mouthShrugLower", "mouthShrugUpper"),
    *_both("mouthPress", "mouthLowerDown", "mouthUpperUp", "browDown"),
    *("browInnerUp", *_both("browOuterUp"), "cheekPuff", *_both("cheekSquint", "noseSneer"), "tongueOut"),
)
SIDES = {"l": "left", "r": "right"}


@lru_cache(maxsize=64)
def match_keys(names: tuple[str, ...]) -> dict[str, str]:
    """Those of a mesh's shape keys that stand for an ARKit key, each with that key.

    Of two spellings, the one with the shorter prefix counts. ICT-FaceKit splits two keys into a left and a right half.
    """
    endings = [(skipped, ending, name) for name in names for skipped, ending in enumerate(_endings(name))]
    found = {ending: name for _, ending, name in sorted(endings, reverse=True)}
    matches: dict[str, str] = {}
    for key in KEYS:
        spellings = [key.lower()] if key.lower() in found else [key.lower() + side for side in SIDES.values()]
        matches |= {found[spelling]: key for spelling in spellings if spelling in found}
    return matches


def _endings(name: str) -> list[str]:
    """Of "face.eyeBlink_L", "faceeyeblinkleft" and "eyeblinkleft"."""
    words = re.split(r"[\W_]+", re.sub(r"(?<=[a-z])(?=[LR]$)", "_", name).lower())
    words[-1] = SIDES.get(words[-1], words[-1])
    return ["".join(words[start:]) for start in range(len(words))]
