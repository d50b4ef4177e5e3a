"""5,000 triangles on some of the full mesh's vertices, which scripts/build_light_mesh.py chooses."""

from functools import lru_cache

import numpy as np

from lifemask.arrays import IntArray
from lifemask.model.morphable import MorphableModel, Topology
from lifemask.resources import ASSETS

PATH = ASSETS / "light_mesh.npy"  # (Q, 4) indices among the corners of the full mesh's quads


@lru_cache(maxsize=4)
def light_mesh(model: MorphableModel) -> tuple[Topology, IntArray]:
    """The mesh, and `kept`: its vertices, keys and weights are the full mesh's `array[kept]`. The texture is shared."""
    full, corners = model.topology, np.load(PATH)
    kept, quads = np.unique(full.quads.ravel()[corners], return_inverse=True)
    uvs, parts = full.uvs.reshape(-1, 2)[corners], full.quad_parts[corners[:, 0] // 4]
    return Topology(quads.reshape(-1, 4), uvs, parts, full.part_names), kept
