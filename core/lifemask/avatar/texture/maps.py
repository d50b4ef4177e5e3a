"""What baking takes and gives."""

from dataclasses import dataclass

from lifemask.arrays import ByteArray, FloatArray
from lifemask.fitting.camera import Camera
from lifemask.perception.observation import Observation


@dataclass(frozen=True)
class Sighting:
    """The head as it was fitted to one photo."""

    surface: FloatArray  # (V, 3)
    camera: Camera
    seen: Observation


@dataclass(frozen=True)
class Maps:
    """Square pictures, top row first."""

    albedo: ByteArray  # (H, W, 3) sRGB
    normal: ByteArray | None = None  # (H, W, 3) in tangent space: red along u, green along v
    roughness: ByteArray | None = None  # (H, W) linear
