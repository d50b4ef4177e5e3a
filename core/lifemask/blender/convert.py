"""A head, or the change from one to another, in Blender's terms."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.head import Head
from lifemask.avatar.materials import ROUGHNESS, encode_maps, encode_picture
from lifemask.avatar.rig.skeleton import Skeleton
from lifemask.avatar.view import View
from lifemask.avatar.writers.coefficients import describe_fit
from lifemask.blender.brief import Brief
from lifemask.blender.mesh_map import MeshMap
from lifemask.blender.parcel import Change, Joint, Parcel, Shot
from lifemask.blender.sitting import brief_of
from lifemask.fitting.camera import Y_DOWN, Camera
from lifemask.perception.photo import shrunk

Z_UP_FRAME = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]], np.float32)
UP_IS_Z = Z_UP_FRAME[:3, :3]
LONGEST_PHOTO_SIDE = 8192  # what every graphics card can show


def to_parcel(head: Head, with_photos: bool) -> Parcel:
    topology, skeleton, maps = head.topology, head.skeleton, encode_maps(head.maps)
    finish, photos = head.finish, [brief_of(view.observation) for view in head.views]
    brief = Brief(photos, 1.0, finish.texture, int(finish.texture_size), bool(finish.light), head.regressed)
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
        shots=[_shot(view.camera, camera_matrix(view.camera)) for view in head.views],
        maps=list(maps),
        pictures=[*maps.values(), *_photos(head.views if with_photos else [])],
        places=head.places,
        fit=describe_fit(head),
        brief=asdict(brief),
        warnings=head.warnings,
    )


def to_change(before: Head, after: Head, mesh: MeshMap, brief: Brief, added: int, bake: bool) -> Change:
    """The last photos are the `added` ones. A model's own keys and identity keys are the same for every head."""
    maps, axes, old, new = encode_maps(after.maps) if bake else {}, mesh.frame[:3, :3], before.skeleton, after.skeleton
    names = [name for name in after.shape_keys if not name.startswith("exp_")]
    return Change(
        moves=mesh.moves(after.vertices - before.vertices),
        key_names=names,
        key_moves=np.array([mesh.moves(after.shape_keys[name] - before.shape_keys[name]) for name in names]),
        joint_moves=dict(zip(new.names, ((new.heads - old.heads) @ axes.T).tolist(), strict=True)),
        target_move=(axes @ (new.target - old.target)).tolist(),
        shots=[_shot(view.camera, camera_matrix(view.camera, mesh.frame)) for view in after.views],
        maps=list(maps),
        pictures=[*maps.values(), *_photos(after.views[len(after.views) - added :])],
        places=after.places,
        fit=describe_fit(after),
        brief=asdict(brief),
        warnings=after.warnings,
    )


def camera_matrix(camera: Camera, frame: FloatArray = Z_UP_FRAME) -> FloatArray:
    return frame @ np.vstack([np.column_stack([camera.rotation.T, camera.position]), [0, 0, 0, 1]])


def _photos(views: Sequence[View]) -> list[bytes]:
    return [encode_picture(shrunk(view.observation.photo.pixels, LONGEST_PHOTO_SIDE)) for view in views]


def _joints(skeleton: Skeleton) -> list[Joint]:
    parents = [skeleton.names[parent] if parent >= 0 else "" for parent in skeleton.parents]
    ends = ((each @ UP_IS_Z.T).tolist() for each in (skeleton.heads, skeleton.tails))
    return [Joint(*fields) for fields in zip(skeleton.names, parents, *ends, strict=True)]


def _shot(camera: Camera, matrix: FloatArray) -> Shot:
    offset = (np.array(camera.image_size) / 2 - camera.principal_point) * Y_DOWN
    return Shot(matrix.tolist(), list(camera.image_size), float(camera.focal_length), offset.tolist())
