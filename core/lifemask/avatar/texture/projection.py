"""One photo laid onto the head's texture, with how far each texel can be trusted."""

from dataclasses import dataclass

import cv2
import numpy as np

from lifemask.arrays import BoolArray, ByteArray, FloatArray
from lifemask.avatar.atlas import atlas
from lifemask.fitting.camera import Camera
from lifemask.fitting.depth import DepthMap
from lifemask.fitting.landmark_term import seen_features
from lifemask.geometry.mesh import dot, smoothstep, unit, vertex_normals
from lifemask.geometry.warp import spread_shifts
from lifemask.model.morphable import MorphableModel
from lifemask.perception.classes import Material
from lifemask.perception.landmark_sets import LIDS_AND_LIPS, among_features
from lifemask.perception.observation import Observation

COARSE = 512  # weights and fills are smooth, so they are worked out at this size and enlarged
DEPTH_TOLERANCE = 0.003  # metres


@dataclass(frozen=True)
class Projection:
    colours: ByteArray  # (size, size, 3)
    trust: FloatArray  # (COARSE, COARSE) 0..1, on the skin only
    directness: FloatArray  # (COARSE, COARSE) cosine between normal and line of sight
    eyes_seen: BoolArray  # (COARSE, COARSE)


def project_photo(model: MorphableModel, posed: FloatArray, camera: Camera, seen: Observation, size: int) -> Projection:
    regions, photo = model.regions, seen.photo
    facing = dot(vertex_normals(posed, model.topology.triangles), unit(camera.position - posed))
    is_eye = np.isin(np.arange(len(posed)), model.topology.parts["eyes"])
    usable = regions["exterior"] * (1 - regions["margins"])
    values = np.column_stack(
        [_aligned_pixels(model, posed, camera, seen), camera.depths(posed), facing, usable, regions["face"], is_eye]
    )
    coarse = atlas(model.topology, COARSE)
    texels = coarse.paint(values)
    pixels, (depths, directness, usable, face, eyes) = texels[..., :2].copy(), np.moveaxis(texels[..., 2:], 2, 0)

    hidden_by = depths - DepthMap.render(posed, model.exterior, camera, 384).at(coarse.paint(camera.project(posed)))
    margin = np.minimum(pixels, np.array(photo.size, np.float32) - pixels)
    scale = camera.pixels_per_metre(model.face_centre)
    in_frame = smoothstep(0, 0.004 * scale, np.minimum(margin[..., 0], margin[..., 1]))
    unhidden = cv2.blur(cv2.erode((hidden_by < DEPTH_TOLERANCE).astype(np.float32), np.ones((3, 3))), (3, 3))
    person = smoothstep(0.6, 0.25, seen.dense.materials_at(pixels)[..., Material.OTHER])
    grazing = 0.3 - 0.15 * face
    trust = usable * unhidden * in_frame * person * smoothstep(0, 0.25, directness - grazing)

    # The face takes about a texture's width for each 0.4 m of skin.
    source, reduction = photo.reduced(0.4 * scale / size)
    low = np.clip(pixels.min(axis=(0, 1)) // reduction - 2, 0, np.array(source.shape[1::-1]) - 1).astype(int)
    high = np.maximum(pixels.max(axis=(0, 1)) // reduction + 3, low + 1).astype(int)
    window = source[low[1] : high[1], low[0] : high[0]]
    places = cv2.resize((pixels / reduction - low - 0.5).astype(np.float32), (size, size))
    colours = cv2.remap(window, places[..., 0], places[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    eyes_seen = (eyes > 0.5) & (hidden_by < 0) & (directness > 0.4) & (in_frame > 0)
    return Projection(colours, trust.astype(np.float32), directness, eyes_seen)


def _aligned_pixels(model: MorphableModel, posed: FloatArray, camera: Camera, seen: Observation) -> FloatArray:
    """Where each vertex takes its colour from.

    The fit may miss lids and lips by a millimetre, which is enough to paint teeth on a lip. So the projection is
    warped smoothly until those landmarks meet.
    """
    chosen = among_features(LIDS_AND_LIPS)
    anchors = model.dense[chosen].on(posed)
    misses = seen_features(seen, camera, model.face_centre)[chosen] - camera.project(anchors)
    return camera.project(posed) + spread_shifts(anchors, misses, posed)
