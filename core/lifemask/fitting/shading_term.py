"""Shape from shading: turns patches of bare skin so that one light explains their colours.

The light is solved for within the term (variable projection), so the solver never sees it.
"""

from dataclasses import dataclass

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.fitting.depth import DepthMap
from lifemask.fitting.light import PRIOR, colour_slopes, light_design, light_solver
from lifemask.fitting.patches import Patches
from lifemask.fitting.pose import POSE_PARAMETERS
from lifemask.fitting.terms import PosedHead, Residuals
from lifemask.geometry.mesh import dot, smoothstep, unit
from lifemask.perception.classes import Material
from lifemask.perception.crop import sample
from lifemask.perception.observation import Observation

CAUTION = 1.7  # neighbouring patches err together
# Skin's own colour is alike on both sides, so what a patch shares with its twin is discounted by this much.
# Taken for shape, it pushes the mouth of a face that is lit from the front 3 mm forward.
SYMMETRY_DOUBT = 0.6
LEAST_SPREAD, OUTLIER, ROBUST_ROUNDS = 0.01, 1.5, 2
BLACK = 10  # added to each level, so that noise in the dark does not swell
CREASING = 0.07  # the strain at which an expression folds the skin in ways that the keys do not show
HIDDEN = 0.005  # metres behind the z-buffer


@dataclass(frozen=True)
class SeenSkin:
    patches: Patches
    normals: FloatArray  # (P, 3)
    colours: FloatArray  # (P, 3) logarithms, less their mean
    trust: FloatArray  # (P, 1) 0..1

    @classmethod
    def read(
        cls, patches: Patches, view: PosedHead, vertices: FloatArray, depth: DepthMap, seen: Observation
    ) -> "SeenSkin":
        camera, places = view.pose.camera, patches.centres.on(vertices)
        pixels, normals = camera.project(places), unit(np.cross(*patches.diagonals(view)))
        trust = smoothstep(0.2, 0.5, dot(normals, unit(camera.position - places)))
        trust *= smoothstep(0.6, 0.9, seen.dense.materials_at(pixels[None])[0, :, Material.SKIN])
        trust /= 1 + (patches.strains(view) / CREASING) ** 2
        kept = (trust > 0.1) & np.all((pixels > 0) & (pixels < seen.photo.size), axis=1)
        kept &= camera.depths(places) < depth.at(pixels) + HIDDEN
        colours = np.log(sample(seen.edges.colours, seen.edges.crop.from_photo(pixels[None]))[0, kept] + BLACK)
        return cls(patches[kept], normals[kept], colours - colours.sum(axis=0) / max(kept.sum(), 1), trust[kept, None])

    def unexplained(self, trust: FloatArray) -> FloatArray:
        """(P, 3) the colours less what the best light gives."""
        design, weights = light_design(self.normals, self.patches), np.sqrt(trust)
        return self.colours - design @ (light_solver(weights * design) @ (weights * self.colours))


@dataclass(frozen=True)
class ShadingTerm:
    patches: Patches
    colours: FloatArray  # (P, 3) mixed, so that their errors are independent standard deviations
    own: FloatArray  # (P, 1) the weight of each patch in its residual
    opposite: FloatArray  # (P, 1) and that of its twin

    @classmethod
    def build(cls, skin: SeenSkin) -> "ShadingTerm":
        """What the light does not explain sets the spread, so blotchy skin and hard shadows count for little."""
        trust, twins = skin.trust, skin.patches.twins
        for _ in range(ROBUST_ROUNDS):
            misses = skin.unexplained(trust)
            scatter = misses.T @ (trust * misses) / (trust.sum() + 1) + LEAST_SPREAD**2 * (1 + np.eye(3) / 2)
            whitening = np.linalg.cholesky(np.linalg.inv(scatter))
            trust = skin.trust / (1 + np.square(misses @ whitening).mean(axis=1, keepdims=True) / OUTLIER**2)
        others = trust[twins] * (twins != np.arange(len(twins)))[:, None]
        discount = SYMMETRY_DOUBT * np.sqrt(np.minimum(trust, others) / np.maximum(trust, others)) / (trust + others)
        weights = np.sqrt(trust)
        colours = skin.colours @ whitening / CAUTION
        return cls(skin.patches, colours, weights * (1 - discount * trust), -weights * discount * others)

    def linearize(self, view: PosedHead) -> Residuals:
        first, second = self.patches.diagonals(view)
        areas = np.linalg.norm(across := np.cross(first, second), axis=1, keepdims=True)
        normals, basis = across / areas, self.patches.basis
        design, colours = self._weighted(light_design(normals, self.patches)), self._weighted(self.colours)
        solver = light_solver(design)
        light = solver @ colours
        slopes = colour_slopes(normals, light) / areas[..., None]
        slopes -= normals[:, None] * dot(slopes, normals[:, None])[..., None]
        by_diagonals = np.dstack([np.cross(second[:, None], slopes), np.cross(slopes, first[:, None])])
        jacobian = self._weighted((by_diagonals.astype(np.float32) @ basis).reshape(len(basis), 3 * basis.shape[2]))
        # The light follows the normals, and its prior has residuals too.
        following = solver.astype(np.float32) @ jacobian
        jacobian = np.vstack([jacobian - design.astype(np.float32) @ following, -(PRIOR**0.5) * following])
        values = np.vstack([design @ light - colours, PRIOR**0.5 * light]).ravel()
        return Residuals(values, np.pad(jacobian.reshape(len(values), -1), ((0, 0), (0, POSE_PARAMETERS))))

    def _weighted(self, rows: FloatArray) -> FloatArray:
        return self.own.astype(rows.dtype) * rows + self.opposite.astype(rows.dtype) * rows[self.patches.twins]
