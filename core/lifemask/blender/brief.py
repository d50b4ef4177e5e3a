"""What a head in a .blend keeps, besides its fit and its photos, so that it can be fitted again. Imports no NumPy."""

from dataclasses import dataclass, field, replace
from typing import Any

from lifemask.options import Finish

BRIEF_VERSION = 1
FIRST_LIGHT_MESH = 2860  # vertices, when heads kept no brief
STATED_LENS_SPREAD = 0.03


@dataclass(frozen=True)
class PhotoBrief:
    box: list[float] | None = None  # the face's centre, side and angle; without one, the photo's camera gives it
    lens: list[float] | None = None  # focal length in pixels, and the spread of its logarithm
    pins_alone: bool = False
    pins: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Brief:
    photos: list[PhotoBrief]
    likeness: float = 1.0
    texture: str = Finish.texture
    texture_size: int = Finish.texture_size
    light: bool = False
    regressed: bool = False  # the head is the regressor's own
    stale_texture: bool = False  # pins have moved the head since it was baked
    version: int = BRIEF_VERSION

    @classmethod
    def read(cls, fields: dict[str, Any]) -> "Brief":
        return replace(cls(**fields), photos=[PhotoBrief(**photo) for photo in fields["photos"]])

    @classmethod
    def inferred(cls, fit: dict[str, Any], vertices: int, maps: dict[str, int]) -> "Brief":
        """For a head that has none, from its number of vertices and the size of each map."""
        return cls(
            [PhotoBrief(lens=_stated_lens(view["camera"])) for view in fit["views"]],
            texture="model" if "colour" in fit and "normal" not in maps else "photos",
            texture_size=min(max(maps.get("albedo") or Finish.texture_size, 512), 4096),
            light=vertices == FIRST_LIGHT_MESH,
        )

    def with_photo(self, index: int, **changes: Any) -> "Brief":
        photos = [replace(photo, **changes) if place == index else photo for place, photo in enumerate(self.photos)]
        return replace(self, photos=photos, stale_texture=True)


def _stated_lens(camera: dict[str, Any]) -> list[float] | None:
    """Only a camera with a stated lens aims at the middle of its photo."""
    centred = [2 * place for place in camera["principal_point"]] == camera["image_size"]
    return [camera["focal_length"], STATED_LENS_SPREAD] if centred else None
