"""Thins a triangle mesh by collapsing vertices onto their neighbours, so that those left keep all their data.

A collapse costs how far the texture would move in space, in several poses (after Cohen et al. 1998).
"""

import heapq
from collections import defaultdict

import numpy as np

from lifemask.arrays import BoolArray, FloatArray, IntArray
from lifemask.geometry.mesh import dot, unit
from lifemask.geometry.nearest import nearest_in_triangles

LEAST_AGREEMENT = 0.4  # cosine between a triangle's normals before and after
LEAST_FATNESS = 0.06  # area over the sum of squared sides, 1 if equilateral


class Decimation:
    """Triangles are made of wedges: a vertex on a UV seam has one for each side."""

    def __init__(
        self, triangles: IntArray, owners: IntArray, uvs: FloatArray, poses: FloatArray, importance: FloatArray
    ) -> None:
        """For each wedge: its vertex, UV, (poses, 3) places, and importance, which is infinite where it must stay."""
        self.triangles, self.owners, self.uvs = triangles.copy(), owners, uvs
        self.poses, self.importance = poses, importance
        self.alive: BoolArray = np.ones(len(triangles), bool)
        self.covered: list[list[int]] = [[] for _ in triangles]  # the removed wedges that each stands in for
        self.fans: dict[int, set[int]] = defaultdict(set)
        for face, corners in enumerate(owners[triangles].tolist()):
            for vertex in corners:
                self.fans[vertex].add(face)

    def thin_to(self, count: int) -> None:
        queue: list[tuple[float, int, int]] = []

        def offer(vertex: int) -> None:
            plans = ((self._plan(vertex, onto), onto) for onto in self._neighbours(vertex))
            if costs := [(plan[0], vertex, onto) for plan, onto in plans if plan]:
                heapq.heappush(queue, min(costs))

        while (before := self.alive.sum()) > count:
            for vertex in list(self.fans):
                offer(vertex)
            while queue and self.alive.sum() > count:
                cost, vertex, onto = heapq.heappop(queue)
                if (plan := self._plan(vertex, onto)) and plan[0] <= cost:
                    self._collapse(vertex, onto, *plan[1:])
                else:
                    offer(vertex)
            if self.alive.sum() == before:
                raise ValueError(f"The mesh cannot be thinned below {before} triangles.")

    def _neighbours(self, vertex: int) -> dict[int, int]:
        """With the number of triangles that each shares with it."""
        others, counts = np.unique(self.owners[self.triangles[list(self.fans[vertex])]], return_counts=True)
        return {other: count for other, count in zip(others.tolist(), counts.tolist(), strict=True) if other != vertex}

    def _plan(self, vertex: int, onto: int) -> tuple[float, list[int], IntArray, IntArray, IntArray] | None:
        """The cost, the faces left and their new wedges, the removed wedges and the face of each. None if it tears."""
        lost, left = sorted(self.fans[vertex] & self.fans[onto]), sorted(self.fans[vertex] - self.fans[onto])
        around, beyond = self._neighbours(vertex), self._neighbours(onto)
        leaves_border = 1 in around.values() and len(lost) == 2
        if not lost or not left or leaves_border or len(around.keys() & beyond.keys()) != len(lost):
            return None
        if len(around.keys() | beyond.keys()) < 6:  # a closed piece would fold flat
            return None
        gone, old = self.triangles[lost], self.triangles[left]
        moves = set(zip(*(gone[self.owners[gone] == end].tolist() for end in (vertex, onto)), strict=True))
        new, wedges = old.copy(), {wedge for wedge, _ in moves}
        for wedge, replacement in moves:
            new[old == wedge] = replacement
        crosses_seam = len(wedges) < len(moves) or vertex in self.owners[new]
        if crosses_seam or np.isinf(self.importance[list(wedges)]).any() or self._folds(old, new):
            return None
        removed = np.array([*wedges, *(wedge for face in lost + left for wedge in self.covered[face])])
        weights, squared = nearest_in_triangles(self.uvs[removed, None], self.uvs[new])
        faces = squared.argmin(axis=1)
        stand_ins = np.einsum("rc,rcpd->rpd", weights[np.arange(len(removed)), faces], self.poses[new[faces]])
        misses = np.linalg.norm(stand_ins - self.poses[removed], axis=2).max(axis=1)
        return float((misses * self.importance[removed]).max()), left, new, removed, faces

    def _folds(self, old: IntArray, new: IntArray) -> bool:
        both = np.stack([old, new])
        flat = self.uvs[both[..., 1:]] - self.uvs[both[..., :1]]
        if (np.linalg.det(flat).prod(axis=0) <= 0).any():
            return True
        sides = self.poses[both[..., [1, 2, 0]]] - self.poses[both]
        normals = np.cross(sides[:, :, 0], sides[:, :, 1])
        fatness = 2 * np.sqrt(3 * dot(normals, normals)[..., 0]) / dot(sides, sides)[..., 0].sum(axis=2)
        thin = fatness[1].min() < min(LEAST_FATNESS, fatness[0].min())
        return bool(thin or dot(*unit(normals)).min() < LEAST_AGREEMENT)

    def _collapse(
        self, vertex: int, onto: int, left: list[int], new: IntArray, removed: IntArray, faces: IntArray
    ) -> None:
        for face in self.fans[vertex] & self.fans[onto]:
            self.alive[face] = False
            for corner in self.owners[self.triangles[face]].tolist():
                self.fans[corner].remove(face)
        self.fans[onto] |= self.fans.pop(vertex)
        self.triangles[left] = new
        for index, face in enumerate(left):
            self.covered[face] = removed[faces == index].tolist()
