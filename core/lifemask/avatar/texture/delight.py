"""Takes the light out of a projected photo: first what lamps explain, then what they leave over on bare skin."""

from dataclasses import dataclass

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.texture.colour import flat, to_tones
from lifemask.avatar.texture.filters import blurred, grown, mean, median, mirrored, mixed, resized, spread, texels
from lifemask.avatar.texture.lamps import estimate_light
from lifemask.avatar.texture.layout import SMOOTH, at_vertices, skin_painter
from lifemask.avatar.texture.projection import Projection
from lifemask.avatar.texture.zones import zones

DEEPEST_SHADE = 0.06
STEEP_LIGHT = 0.14  # logarithms a millimetre
MOST_SHINE = 0.4  # of a texel's weakest channel
# How much is kept of what both sides of the face share, beyond the lamps: of its brightness, and of its hue.
OWN_BRIGHTNESS, OWN_HUE = 0.25, 0.7
OWN_FEATURES = 0.6  # and of what seems to be shade on lids and lips


@dataclass(frozen=True)
class Lighting:
    skin: FloatArray  # (3,) tone
    shading: FloatArray  # (3, SMOOTH, SMOOTH) linear
    shine: FloatArray  # (SMOOTH, SMOOTH)

    @classmethod
    def estimate(cls, projection: Projection, colours: FloatArray, bare: FloatArray) -> "Lighting":
        zone = zones()
        samples = at_vertices(np.vstack([blurred(colours, 1.5), [bare * (1 - zone.ears)]]))
        light = estimate_light(projection.normals, projection.sights, samples[:3], samples[3])
        painted = skin_painter(SMOOTH)(np.vstack([light.shading, light.shine]))
        # The folds of lids, lips and ears are never quite where the model has them.
        solid = 1.01 - np.maximum(zone.margins, zone.nostrils)
        broad = blurred(painted * solid, 5) / blurred(solid, 5)
        painted = mixed(blurred(painted, 1.5), broad, np.maximum(zone.features, zone.ears))
        shading = np.hypot(painted[:3], DEEPEST_SHADE)
        return cls(to_tones(light.skin), shading, painted[3])

    def removed_from(self, colours: FloatArray) -> FloatArray:
        """(3, H, W) linear colours -> tones of the albedo, less the skin's."""
        shine = np.minimum(resized(self.shine, colours.shape[1]), MOST_SHINE * colours.min(axis=0))
        return to_tones((colours - shine) / resized(self.shading, colours.shape[1])) - flat(self.skin)


def leftover_light(
    tones: FloatArray, shading: FloatArray, bare: FloatArray, beard: FloatArray, palest: float
) -> FloatArray:
    """(3, SMOOTH, SMOOTH) tones that are broad on bare skin, and so are shadows and shine rather than the person's.

    A `beard` is told from a shadow by being on both sides. Only it may be lighter than the skin, by `palest`.
    """
    levels = np.stack([median(one, 5) for one in spread(tones, bare, 30)])
    brightness = blurred(levels[0], 1.2)
    # Shine is pale and shadows are deep in hue, by as much as this camera makes them.
    causes = np.stack([np.maximum(brightness, 0), np.minimum(brightness, 0), np.log(shading[1])])
    causes[2] -= mean(causes[2], bare * zones().face)
    rows, weights = causes[:, ::2, ::2].reshape(3, -1), (bare * (1 - beard))[::2, ::2].ravel()
    effects = np.linalg.solve(
        (rows * weights) @ rows.T + 2 * np.eye(3), (rows * weights) @ levels[1:, ::2, ::2].reshape(2, -1).T
    )
    causes[:2] *= 1 - beard
    hues = np.tensordot(effects.T.astype(np.float32), causes, 1)
    own = blurred(np.vstack([brightness[None], levels[1:] - hues]), 2.5)
    seen = blurred(bare, 4) + 0.01
    shared = mixed(own, mirrored(own), mirrored(seen) / (seen + mirrored(seen)))
    # Of two cheeks, the lighter is the one without a shadow.
    shared[0] = mixed(shared[0], np.maximum(own[0], mirrored(own[0])), beard * np.minimum(mirrored(seen), 1) / 2)
    kept = mixed(flat(np.array([OWN_BRIGHTNESS, OWN_HUE, OWN_HUE])), np.ones_like(own), beard)
    light = np.vstack([brightness[None], hues + blurred(own[1:], 4)])
    light -= kept * np.vstack([np.minimum(shared[:1], beard * palest + 0.03), blurred(shared[1:], 4)])
    # Lids and lips are darker than cheeks, which the lamps take for shade. Without some of it they look washed out.
    features = np.maximum(blurred(grown(zones().eyes, 9), 4), blurred(zones().lips, 1.5))
    shade = causes[2] + brightness
    light[0] -= OWN_FEATURES * np.maximum(shade, mirrored(shade)).clip(-0.6, 0) * features
    return light


def evenness(light: FloatArray) -> FloatArray:
    """1 where this logarithm of the light changes slowly. A shadow's edge always leaves a trace."""
    slopes = np.hypot(*np.gradient(light)) * texels(1, light)
    return 1 / (1 + (blurred(grown(slopes, 2), 2) / STEEP_LIGHT) ** 2)
