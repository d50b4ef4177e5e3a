"""Head -> parcel."""

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.head import Head
from lifemask.avatar.materials import ROUGHNESS, encode_maps, encode_picture
from lifemask.avatar.rig.skeleton import Skeleton
from lifemask.avatar.writers.coefficients import describe_fit
from lifemask.blender.parcel import Joint, Parcel, Shot
from lifemask.fitting.camera import Y_DOWN, Camera
from lifemask.perception.photo import shrunk

UP_IS_Z = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]], np.float32)
LONGEST_PHOTO_SIDE = 8192  # what every graphics card can show


def to_parcel(head: Head, with_photos: bool) -> Parcel:
    topology, skeleton, maps = head.topology, head.skeleton, encode_maps(head.maps)
    photos = [shrunk(view.observation.photo.pixels, LONGEST_PHOTO_SIDE) for view in head.views if with_photos]
    return Parcel(
        vertices=head.vertices @ UP_IS_Z.T,
        quads=topology.quads,
        uvs=np.stack([uvs for uvs in (topology.uvs, head.model_uvs) if uvs is not None]),
        quad_parts=topology.quad_parts,
        roughness={part: ROUGHNESS[part] for part in topology.part_names},
        key_ranges=head.key_ranges,
        key_offsets=np.array([key @ UP_IS_Z.T for key in head.shape_keys.values()]),
        joints=_joints(skeleton),
        weights=skeleton.weights.astype("f"),
        target=(UP_IS_Z @ skeleton.target).tolist(),
        shots=[_shot(view.camera) for view in head.views],
        maps=list(maps),
        pictures=[*maps.values(), *map(encode_picture, photos)],
        fit=describe_fit(head),
        warnings=head.warnings,
    )


def camera_matrix(camera: Camera) -> FloatArray:
    return np.vstack([UP_IS_Z @ np.column_stack([camera.rotation.T, camera.position]), [0, 0, 0, 1]])


def _joints(skeleton: Skeleton) -> list[Joint]:
    parents = [skeleton.names[parent] if parent >= 0 else "" for parent in skeleton.parents]
    heads, tails = ((ends @ UP_IS_Z.T).tolist() for ends in (skeleton.heads, skeleton.tails))
    return [Joint(*fields) for fields in zip(skeleton.names, parents, heads, tails, strict=True)]


def _shot(camera: Camera) -> Shot:
    offset = (np.array(camera.image_size) / 2 - camera.principal_point) * Y_DOWN
    return Shot(camera_matrix(camera).tolist(), list(camera.image_size), float(camera.focal_length), offset.tolist())
