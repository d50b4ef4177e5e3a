"""Visemes and VRM's expressions as mixes of the ARKit keys. Importing this loads nothing heavy."""

Mix = dict[str, float]


def _mix(both: Mix | None = None, **single: float) -> Mix:
    """`both` names pairs of keys without their side."""
    return single | {name + side: weight for name, weight in (both or {}).items() for side in ("Left", "Right")}


# Oculus's names for MPEG-4's visemes.
VISEMES: dict[str, Mix] = {
    "viseme_sil": {},
    "viseme_PP": _mix({"mouthPress": 0.3}, mouthRollLower=0.15, mouthRollUpper=0.25, mouthShrugLower=0.4),
    "viseme_FF": _mix({"mouthUpperUp": 0.45}, jawOpen=0.06, mouthRollLower=0.7),
    "viseme_TH": _mix({"mouthUpperUp": 0.3, "mouthLowerDown": 0.2}, jawOpen=0.22, tongueOut=0.6),
    "viseme_DD": _mix({"mouthUpperUp": 0.25, "mouthLowerDown": 0.35}, jawOpen=0.14, tongueOut=0.12),
    "viseme_kk": _mix({"mouthUpperUp": 0.2, "mouthLowerDown": 0.3, "mouthStretch": 0.2}, jawOpen=0.22),
    "viseme_CH": _mix({"mouthUpperUp": 0.4, "mouthLowerDown": 0.4}, jawOpen=0.04, mouthFunnel=0.6, mouthPucker=0.2),
    "viseme_SS": _mix({"mouthUpperUp": 0.3, "mouthLowerDown": 0.6, "mouthSmile": 0.15}, jawOpen=0.03),
    "viseme_nn": _mix({"mouthUpperUp": 0.15, "mouthLowerDown": 0.2}, jawOpen=0.13, tongueOut=0.2),
    "viseme_RR": _mix({"mouthUpperUp": 0.15}, jawOpen=0.1, mouthFunnel=0.4, mouthPucker=0.45),
    "viseme_aa": _mix({"mouthUpperUp": 0.2, "mouthLowerDown": 0.3}, jawOpen=0.55),
    "viseme_E": _mix(
        {"mouthUpperUp": 0.3, "mouthLowerDown": 0.4, "mouthStretch": 0.3, "mouthSmile": 0.15}, jawOpen=0.27
    ),
    "viseme_I": _mix(
        {"mouthUpperUp": 0.25, "mouthLowerDown": 0.45, "mouthStretch": 0.2, "mouthSmile": 0.3}, jawOpen=0.12
    ),
    "viseme_O": _mix(jawOpen=0.38, mouthFunnel=0.5, mouthPucker=0.55),
    "viseme_U": _mix(jawOpen=0.12, mouthFunnel=0.4, mouthPucker=1.0),
}

# VRM 1.0's presets. Left and right are the subject's own.
VRM_PRESETS: dict[str, Mix] = {
    "happy": _mix({"mouthSmile": 0.75, "cheekSquint": 0.3, "eyeSquint": 0.3}, jawOpen=0.3),
    "angry": _mix({"browDown": 1.0, "eyeSquint": 0.5, "noseSneer": 0.5, "mouthFrown": 0.4, "mouthPress": 0.3}),
    "sad": _mix({"mouthFrown": 0.9, "browDown": 0.25, "eyeBlink": 0.15}, browInnerUp=1.0, mouthShrugLower=0.4),
    "relaxed": _mix({"mouthSmile": 0.3, "eyeBlink": 0.3, "browOuterUp": 0.15}),
    "surprised": _mix({"eyeWide": 0.8, "browOuterUp": 0.9}, browInnerUp=0.9, jawOpen=0.4, mouthFunnel=0.2),
    "aa": VISEMES["viseme_aa"],
    "ih": VISEMES["viseme_I"],
    "ou": VISEMES["viseme_U"],
    "ee": VISEMES["viseme_E"],
    "oh": VISEMES["viseme_O"],
    "blink": _mix({"eyeBlink": 1.0}),
    "blinkLeft": _mix(eyeBlinkLeft=1.0),
    "blinkRight": _mix(eyeBlinkRight=1.0),
    "lookUp": _mix({"eyeLookUp": 1.0}),
    "lookDown": _mix({"eyeLookDown": 1.0}),
    "lookLeft": _mix(eyeLookOutLeft=1.0, eyeLookInRight=1.0),
    "lookRight": _mix(eyeLookInLeft=1.0, eyeLookOutRight=1.0),
    "neutral": {},
}
