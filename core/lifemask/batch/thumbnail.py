"""A small picture of a head, quick enough to draw for every photo."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.avatar.head import Head
from lifemask.avatar.materials import encode_picture
from lifemask.avatar.rig.light import light_mesh
from lifemask.evaluation.render import CARDS, GAMMA, SUPERSAMPLING, portrait_camera
from lifemask.geometry.mesh import triangles_in, unit, vertex_normals
from lifemask.geometry.raster import rasterize
from lifemask.model.morphable import MorphableModel
from lifemask.perception.crop import sample
from lifemask.perception.photo import shrunk

SIZE, CLAY_SIZE = 160, 80  # pixels
CLAY_MODES = 40  # the later ones hardly show at that size
FIELD, YAW = 0.29, 20  # metres, degrees
BACKDROP = 48
AVERTED = -0.2  # the cosine beyond which the mean head's surface faces away on any head
LAMP = unit(np.array([-0.1, 0.35, 1.0]))
TEXTURE_SIDE = 512  # more would alias

_camera = lru_cache(maxsize=3)(portrait_camera)


def draw_thumbnail(head: Head, textured: bool) -> bytes:
    """A JPEG of the light mesh, with the first photo's expression. Untextured, it needs nothing baked or rigged."""
    model, view = head.model.working, head.views[0]
    originals, uvs, triangles = _mesh(model)
    if textured:
        vertices, side, ambient = view.working_surface[originals], SUPERSAMPLING * SIZE, 0.55
    else:
        vertices = _thinned(model).shape(head.identity[:CLAY_MODES], view.fit.expression)
        side, ambient = CLAY_SIZE, 0.05
    camera = _camera(model, YAW, FIELD, side)
    lit = (ambient + (1 - ambient) * np.maximum(vertex_normals(vertices, triangles) @ LAMP, 0)) ** (1 / GAMMA)
    raster = rasterize(camera.project(vertices), triangles, (side, side), camera.depths(vertices))
    if not textured:
        return encode_picture(cv2.convertScaleAbs(raster.paint(220 * lit, BACKDROP)))
    shading = raster.paint(lit)[..., None]
    colours = sample(shrunk(head.texture, TEXTURE_SIDE), raster.paint(uvs))
    picture = np.where(shading > 0, colours * shading, BACKDROP).astype(np.uint8)
    return encode_picture(shrunk(picture, SIZE))


@lru_cache(maxsize=1)
def _mesh(model: MorphableModel) -> tuple[IntArray, FloatArray, IntArray]:
    """The light mesh's near side, split at seams: each vertex's number in the model, its UV, v down, and triangles."""
    topology, kept = light_mesh(model)
    originals, uvs, quads = topology.unwelded
    solid = np.isin(topology.part_names, CARDS, invert=True)[topology.quad_parts]
    vertices, triangles = kept[originals], triangles_in(quads[solid])
    facing = vertex_normals(model.mean[vertices], triangles) @ _camera(model, YAW, FIELD, SIZE).rotation[2] > AVERTED
    used, corners = np.unique(triangles[facing[triangles].any(axis=1)], return_inverse=True)
    return vertices[used], uvs[used] * [1, -1] + [0, 1], corners.reshape(-1, 3)


@lru_cache(maxsize=1)
def _thinned(model: MorphableModel) -> MorphableModel:
    """Good only for its `shape`, at the vertices of `_mesh`."""
    kept = _mesh(model)[0]
    identity = model.identity[kept, :, :CLAY_MODES].copy()
    return replace(model, mean=model.mean[kept], identity=identity, expressions=model.expressions[kept])
