"""Pictures that live inside the .blend."""

from typing import TYPE_CHECKING
from zlib import crc32

import bpy
from bpy.types import Image

if TYPE_CHECKING:
    from lifemask.arrays import FloatArray

CHECKSUM, MAP, BAKED = "lifemask_checksum", "lifemask_map", "_lifemask_baked"


def packed_image(name: str, data: bytes, is_colour: bool = True) -> Image:
    """`data` is a JPEG or PNG without metadata."""
    image, is_png = bpy.data.images.new(name, 1, 1, is_data=not is_colour), data.startswith(b"\x89PNG")
    image.pack(data=data, data_len=len(data))
    for path in " " * 1023, "":  # Blender leaves stale memory in this field, and would save it
        image.packed_files[0].filepath = path
    # No such file exists. Unpacking and Blender's exporters take their file name and format from it.
    image.filepath_raw = f"//textures/{bpy.path.clean_name(image.name)}.{'png' if is_png else 'jpg'}"
    image.source, image.file_format = "FILE", "PNG" if is_png else "JPEG"
    image[CHECKSUM] = f"{crc32(data):x}"
    return image


def baked_image(title: str, name: str, baked: bytes, painted: bytes | None = None) -> Image:
    """One of a head's maps. It keeps a copy of the bake, by which a refit tells what has been painted since."""
    image = packed_image(title, painted or baked, is_colour=name == "albedo")
    image[MAP], image[BAKED] = name, baked
    return image


def _own_file(image: Image) -> bytes | None:
    data = image.packed_file.data if image.packed_file and not image.is_dirty else None
    return data if data and image.get(CHECKSUM) == f"{crc32(data):x}" else None


def is_untouched(image: Image) -> bool:
    """Whether it is a bake of ours and nothing else."""
    data = _own_file(image)
    return data is not None and data == image.get(BAKED, data)


def without_metadata(image: Image) -> bytes:
    """Our own file while it is untouched, and otherwise the pixels alone."""
    from lifemask.blender.pixels import encode_png

    return _own_file(image) or encode_png(pixels_of(image))


def pixels_of(image: Image) -> "FloatArray":
    """(H, W, 4) as a file would hold them, bottom row first."""
    import numpy as np

    from lifemask.blender.pixels import to_srgb
    from lifemask.errors import OutputError

    if not all(image.size):
        raise OutputError(f"The head uses the image {image.name}, whose file is missing.")
    pixels = np.empty((image.size[1], image.size[0], image.channels), "f")
    image.pixels.foreach_get(pixels.ravel())
    if image.channels < 4:
        pixels = np.dstack([np.broadcast_to(pixels, (*pixels.shape[:2], 3)), np.ones(pixels.shape[:2], "f")])
    if image.is_float and not image.colorspace_settings.is_data:
        pixels[..., :3] = to_srgb(pixels[..., :3])
    return pixels
