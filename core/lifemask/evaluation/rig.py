"""Whether the keys close lids and lips, and keep eyeballs and teeth under the skin, on random heads.

It looks at the posed mesh alone, and shares none of the geometry that adapts the keys.
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import cKDTree

from lifemask.arrays import FloatArray, IntArray
from lifemask.evaluation.protocol import Run, counted, table
from lifemask.geometry.mesh import area_normals, dot, edges, unit
from lifemask.geometry.raster import rasterize
from lifemask.geometry.rigid import rotation_from_vector
from lifemask.model.morphable import MorphableModel

PIXEL = np.array([0.0003, 0.00005])  # metres, across and down
EYE_WINDOWS, MOUTH_WINDOW = (np.arange(36, 42), np.arange(42, 48)), np.arange(60, 68)  # among the 68 landmarks
PITCHES = (-15, 0, 15)
REACH = 0.008  # between the middles of an edge and a triangle that may cross


class Inspector:
    """Measures poses of one model's mesh, in metres."""

    def __init__(self, model: MorphableModel) -> None:
        self.model, topology, regions = model, model.topology, model.regions
        self.solid = topology.triangles_of("skin", "eyes", "teeth", "tongue")
        self.inside = (regions["exterior"] == 0)
        # An eyeball rests against the wet edges of its lids, and teeth against those of the lips.
        dry = (regions["margins"] == 0) & (regions["face"] + regions["neck"] > 0.5)
        self.outer = model.exterior[dry[model.exterior].all(axis=1)]
        self.edges = {part: edges(topology.triangles_of(part))[0] for part in ("eyes", "teeth", "skin")}
        self.edges["lining"] = (skin := self.edges.pop("skin"))[self.inside[skin].all(axis=1)]

    def slit(self, vertices: FloatArray, window: IntArray, pitch: float = 0) -> float:
        """The tallest run of pixels in which anything shows that lies behind lids or lips."""
        turned = vertices @ rotation_from_vector(np.radians([pitch, 0, 0])).T
        marks = self.model.landmarks[window].on(turned)[:, :2]
        low, high = marks.min(axis=0) - 0.005, marks.max(axis=0) + 0.005
        width, height = ((high - low) / PIXEL).astype(int)
        near = ((turned[:, :2] > low - 0.02) & (turned[:, :2] < high + 0.02)).all(axis=1)
        triangles = self.solid[near[self.solid].any(axis=1)]
        raster = rasterize((turned[:, :2] - low) / PIXEL, triangles, (height, width), 10 - turned[:, 2])
        return float((raster.paint(self.inside) > 0).sum(axis=0).max() * PIXEL[1])

    def poke(self, vertices: FloatArray, part: str) -> float:
        """How far an edge of this part runs on after it has crossed the skin, at right angles to the skin."""
        ends, corners = vertices[self.edges[part]], vertices[self.outer]
        trees = (cKDTree(points.mean(axis=1), balanced_tree=False) for points in (ends, corners))
        pairs = next(trees).sparse_distance_matrix(next(trees), REACH, output_type="ndarray")
        edge, face, normals = pairs["i"], pairs["j"], unit(area_normals(vertices, self.outer))
        heights = dot(ends[edge], normals[face, None]) - dot(normals, corners[:, 0])[face, None]
        crossing = heights[:, 0] * heights[:, 1] < 0
        ends, corners, normals, heights = ends[edge[crossing]], corners[face[crossing]], normals[face[crossing]], heights[crossing]
        hits = ends[:, 0] + (ends[:, 1] - ends[:, 0]) * heights[:, :1] / (heights[:, :1] - heights[:, 1:])
        turns = np.cross(np.roll(corners, -1, axis=1) - corners, hits[:, None] - corners)
        return float(heights[(dot(turns, normals[:, None]) >= 0).all(axis=1)].max(initial=0))
