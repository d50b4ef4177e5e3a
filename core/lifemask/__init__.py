"""Photos of a person -> a textured 3D head with ARKit shape keys.

head = lifemask.reconstruct("me.jpg")
head.save("me.glb")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lifemask.errors import LifemaskError, ModelError, NoFaceError, OutputError, PhotoError, TakeError, VideoError

if TYPE_CHECKING:
    from lifemask.avatar.head import Head
    from lifemask.avatar.view import View
    from lifemask.fitting.camera import Camera
    from lifemask.fitting.pins import Pin
    from lifemask.model.loading import load_model
    from lifemask.perception.face_alignment import FaceAlignment
    from lifemask.perception.networks import load_networks
    from lifemask.pipeline import reconstruct
    from lifemask.tracking.live_link import load_take
    from lifemask.tracking.take import Take
    from lifemask.tracking.tracker import track

__all__ = [
    "Camera",
    "FaceAlignment",
    "Head",
    "LifemaskError",
    "ModelError",
    "NoFaceError",
    "OutputError",
    "PhotoError",
    "Pin",
    "Take",
    "TakeError",
    "VideoError",
    "View",
    "load_model",
    "load_networks",
    "load_take",
    "reconstruct",
    "track",
]

# Loaded on first use, so that Blender and `--help` do not wait for OpenCV and onnxruntime.
_HOMES = {
    "Camera": "fitting.camera",
    "Pin": "fitting.pins",
    "FaceAlignment": "perception.face_alignment",
    "load_networks": "perception.networks",
    "Head": "avatar.head",
    "View": "avatar.view",
    "load_model": "model.loading",
    "reconstruct": "pipeline",
    "Take": "tracking.take",
    "load_take": "tracking.live_link",
    "track": "tracking.tracker",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lifemask' has no attribute {name!r}")
    try:
        return getattr(import_module(f"lifemask.{_HOMES[name]}"), name)
    except ImportError as error:
        raise LifemaskError(
            f"A library that Lifemask needs would not load ({error}). Install Lifemask again; on Windows, also "
            "install the current Microsoft Visual C++ Redistributable."
        ) from error
