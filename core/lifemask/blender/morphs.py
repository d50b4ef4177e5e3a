"""Completes a .glb from Blender's exporter, which would take a minute over a large head's morph normals."""

import numpy as np

from lifemask.avatar.writers.container import Container
from lifemask.avatar.writers.shading import Normals
from lifemask.avatar.writers.targets import RECIPES, add_turns


def with_morph_normals(glb: bytes) -> bytes:
    """And with the mixes' recipes."""
    file, fields = Container.decode(glb)
    for mesh in file.lists.get("meshes", ()):
        primitives = [each for each in mesh["primitives"] if each.get("targets")]
        if not primitives:
            continue
        mesh["extras"] = mesh.get("extras", {}) | RECIPES
        corners = [
            np.hstack([file.read(each["attributes"][name]) for name in ("POSITION", "NORMAL")]) for each in primitives
        ]
        # Copies along a seam are welded again, and those along a sharp edge are not.
        welded, firsts, places = np.unique(np.vstack(corners), axis=0, return_index=True, return_inverse=True)
        members = np.split(places.ravel(), np.cumsum([len(each) for each in corners])[:-1])
        triangles = [rows[file.read(each["indices"])] for rows, each in zip(members, primitives, strict=True)]
        normals = Normals(welded[:, :3], np.concatenate(triangles).reshape(-1, 3))
        for targets in zip(*(each["targets"] for each in primitives), strict=True):
            key = np.vstack([file.read(target["POSITION"]) for target in targets]).take(firsts, axis=0)
            for target, accessor in zip(targets, add_turns(file, key, normals, members), strict=True):
                target["NORMAL"] = accessor
    return file.encode(**fields)
