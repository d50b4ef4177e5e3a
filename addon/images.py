"""Pictures that live inside the .blend."""

import bpy
from bpy.types import Image


def packed_image(name: str, jpeg: bytes) -> Image:
    image = bpy.data.images.new(name, 1, 1)
    image.pack(data=jpeg, data_len=len(jpeg))
    # No such file exists. Unpacking and Blender's exporters take their file name and format from it.
    image.filepath_raw = f"//textures/{bpy.path.clean_name(image.name)}.jpg"
    image.source, image.file_format = "FILE", "JPEG"
    return image
