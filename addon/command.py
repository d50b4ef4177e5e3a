"""`blender --command lifemask`: the library's command, with .blend and .fbx as further outputs."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import bpy

from lifemask.options import CACHE_VARIABLE

from .scene import add_head
from .worker import cache_folder

if TYPE_CHECKING:
    from lifemask import Head


def run(arguments: list[str]) -> int:
    from lifemask.cli import main

    os.environ[CACHE_VARIABLE] = cache_folder()
    return main(arguments, {".blend": _encode, ".fbx": _encode})


def _encode(head: "Head", path: Path) -> dict[Path, bytes]:
    from lifemask.blender.convert import to_parcel

    from .writers import encode

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return encode(bpy.context, add_head(bpy.context, to_parcel(head, with_photos=False)), path)
