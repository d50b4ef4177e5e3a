"""The bones, and each vertex's share in them."""

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.avatar.rig.skeleton import Skeleton
from lifemask.avatar.writers.container import Container


def add_skin(file: Container, skeleton: Skeleton) -> tuple[int, int]:
    """The skin, and its root's node. No bone is turned at rest, so each one's axes are the head's."""
    joints: list[int] = []
    for name, place, parent in zip(skeleton.names, skeleton.heads, skeleton.parents, strict=True):
        start = skeleton.heads[parent] if parent >= 0 else 0
        joints.append(file.add("nodes", name=name, translation=(place - start).tolist()))
        if parent >= 0:
            file.lists["nodes"][joints[parent]].setdefault("children", []).append(joints[-1])
    unbind = np.tile(np.eye(4), (len(joints), 1, 1))
    unbind[:, 3, :3] = -skeleton.heads  # column by column
    root = joints[0]
    return file.add("skins", name="Rig", joints=joints, skeleton=root, inverseBindMatrices=file.array(unbind)), root


def strongest_four(weights: FloatArray) -> tuple[IntArray, FloatArray]:
    """(V, 4) joints and their weights. A loaded model's vertex lies between several of ours, so it can have five."""
    joints = np.argsort(-weights, axis=1)[:, :4]
    shares = np.take_along_axis(weights, joints, axis=1).astype(float)
    shares[shares < 1e-6] = 0
    return joints * (shares > 0), shares / shares.sum(axis=1, keepdims=True)
