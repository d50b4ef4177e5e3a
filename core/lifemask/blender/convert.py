"""Head -> parcel."""

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.head import Head
from lifemask.avatar.materials import ROUGHNESS, encode_picture
from lifemask.avatar.writers.coefficients import describe_fit
from lifemask.blender.parcel import Parcel, Shot
from lifemask.fitting.camera import Y_DOWN, Camera
from lifemask.perception.photo import shrunk

UP_IS_Z = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]], np.float32)
LONGEST_PHOTO_SIDE = 8192  # what every graphics card can show


def to_parcel(head: Head, with_photos: bool) -> Parcel:
    topology, own = head.model.topology, head.model.own
    photos = [shrunk(view.observation.photo.pixels, LONGEST_PHOTO_SIDE) for view in head.views if with_photos]
    return Parcel(
        vertices=head.vertices @ UP_IS_Z.T,
        quads=topology.quads,
        uvs=np.stack([topology.uvs, *([own.uvs] if own and own.uvs is not None else [])]),
        quad_parts=topology.quad_parts,
        roughness={part: ROUGHNESS[part] for part in topology.part_names},
        key_ranges=head.key_ranges,
        key_offsets=np.array([key @ UP_IS_Z.T for key in head.shape_keys.values()]),
        shots=[_shot(view.camera) for view in head.views],
        pictures=[encode_picture(pixels) for pixels in (head.texture, *photos)],
        fit=describe_fit(head),
        warnings=head.warnings,
    )


def camera_matrix(camera: Camera) -> FloatArray:
    return np.vstack([UP_IS_Z @ np.column_stack([camera.rotation.T, camera.position]), [0, 0, 0, 1]])


def _shot(camera: Camera) -> Shot:
    offset = (np.array(camera.image_size) / 2 - camera.principal_point) * Y_DOWN
    return Shot(camera_matrix(camera).tolist(), list(camera.image_size), float(camera.focal_length), offset.tolist())
