"""`blender --command lifemask`: the library's command, with .blend and .fbx as further outputs."""

import os
import tempfile
from collections.abc import Callable
from functools import partial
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
    return main(arguments, {".blend": partial(_encode, _save_blend), ".fbx": partial(_encode, _save_fbx)})


def _encode(save: Callable[[str], None], head: "Head", path: Path) -> dict[Path, bytes]:
    from lifemask.blender.convert import to_parcel

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    add_head(bpy.context, to_parcel(head, with_photos=False))
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, f"head{path.suffix.lower()}")
        save(str(draft))
        # Blender notes where it saved, which can hold the user's name. Both formats need the length kept.
        scratch = folder.encode()
        return {path: draft.read_bytes().replace(scratch, b".".ljust(len(scratch), b"/"))}


def _save_blend(path: str) -> None:
    bpy.ops.wm.save_as_mainfile(filepath=path, copy=True, compress=False, relative_remap=False)


def _save_fbx(path: str) -> None:
    bpy.ops.preferences.addon_enable(module="io_scene_fbx")
    bpy.ops.export_scene.fbx(
        filepath=path,
        object_types={"MESH"},
        apply_scale_options="FBX_SCALE_ALL",
        mesh_smooth_type="FACE",
        path_mode="COPY",
        embed_textures=True,
        bake_anim=False,
    )
