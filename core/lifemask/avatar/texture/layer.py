"""What one photo tells of the head's own colours."""

from dataclasses import dataclass

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.texture.colour import flat, to_linear
from lifemask.avatar.texture.cover import find_cover
from lifemask.avatar.texture.delight import Lighting, evenness, glints, leftover_light
from lifemask.avatar.texture.detail import Detail, faded
from lifemask.avatar.texture.eyes import read_iris
from lifemask.avatar.texture.filters import blurred, feathered, grown, mean, mixed, quantile, resized
from lifemask.avatar.texture.hair import read_hair
from lifemask.avatar.texture.layout import COARSE, SMOOTH
from lifemask.avatar.texture.maps import Sighting
from lifemask.avatar.texture.pigments import LIGHTEST_HAIR, as_hair, under_white_light
from lifemask.avatar.texture.projection import project_photo
from lifemask.avatar.texture.zones import zones
from lifemask.geometry.mesh import smoothstep
from lifemask.model.morphable import MorphableModel
from lifemask.perception.landmark_sets import OUTER_EYE_CORNERS, OUTER_LIPS, among_features


@dataclass(frozen=True)
class Layer:
    """All but `skin` is relative to the skin, so that photos of any exposure and white balance agree."""

    tones: FloatArray  # (3, COARSE, COARSE)
    detail: Detail
    # These three are (SMOOTH, SMOOTH).
    trust: FloatArray  # 0..1 that the texel shows the head
    clarity: FloatArray  # how well: by angle, light and sharpness
    hairy: FloatArray  # 0..1 that it is hair from the scalp
    # These three are a tone and the weight of its evidence.
    skin: FloatArray
    hair: FloatArray
    iris: FloatArray


def read_layer(model: MorphableModel, sighting: Sighting, size: int) -> Layer:
    projection, zone = project_photo(model, sighting), zones()
    colours = to_linear(projection.picture)
    small = resized(colours, SMOOTH)
    cover = find_cover(sighting.seen, projection, small)
    lighting = Lighting.estimate(projection, small, cover.bare * (1 - 0.97 * cover.beard))
    hair, skin = read_hair(sighting.seen, lighting.skin), flat(under_white_light(lighting.skin))
    rough = lighting.removed_from(small)
    leftover = leftover_light(rough, cover.bare, cover.beard, lighting.shading)
    # Light that skin and hair share leaves some of its colour on the hair.
    rough += skin - leftover
    leftover += blurred((rough - as_hair(rough)) * np.maximum(cover.beard, cover.hair) * cover.trust, 2)
    tones = lighting.removed_from(colours) - resized(leftover, COARSE)

    lips = flat(quantile(resized(tones, SMOOTH), cover.trust * zone.lips)) * zone.lips
    ceiling = np.maximum(cover.hair * max(hair[0] + 0.7, 0), cover.beard * max(LIGHTEST_HAIR - lighting.skin[0], 0))
    shine = glints(tones[0], blurred(ceiling + (lips[0] + 0.15) * (1 - grown(1 - zone.lips, 1.5)), 1.5))
    folds = zone.folds * (1 - cover.beard) * _smile(model, sighting.surface)
    smoothed = np.maximum(shine, 0.7 * resized(folds, COARSE) * smoothstep(0, -0.1, tones[0]))
    tones = mixed(tones, resized(lips + flat(hair[:3]) * (1 - feathered(1 - cover.hair, 7)), COARSE), smoothed)

    light, sharpness = np.log(lighting.shading[1]) + leftover[0], _sharpness(colours, cover.trust)
    clarity = np.maximum(projection.directness, 0.01) * np.exp(np.minimum(light, 0) / 4) * evenness(light)
    clarity *= sharpness * (1 - 0.4 * folds)
    weight = sharpness * mean(cover.bare * projection.directness, zone.face) + 1e-6
    iris = read_iris(model, sighting, lighting.skin)
    iris[3] *= sharpness * smoothstep(0.02, 0.15, mean(cover.trust, grown(zone.eyes, 3)))
    detail = faded(projection.detail(size), 1 - smoothed)
    return Layer(tones, detail, cover.trust, clarity, cover.hair, np.append(lighting.skin, weight), hair, iris)


def _smile(model: MorphableModel, surface: FloatArray) -> FloatArray:
    """0..1, by how wide the mouth is for the eyes. Its folds would stay on the resting face."""
    corners = model.dense[among_features(np.r_[OUTER_LIPS[[0, 10]], OUTER_EYE_CORNERS])]
    mouth, eyes = np.linalg.norm(np.diff(corners.on(surface), axis=0)[::2], axis=1)
    return smoothstep(0.6, 0.68, mouth / eyes)


def _sharpness(colours: FloatArray, trust: FloatArray) -> float:
    """The fine contrast at brows, lids and lips, against a coarser one."""
    where, bands = resized(trust * zones().features, COARSE), [np.sqrt(colours[1])]
    bands += [blurred(bands[0], width) for width in (1, 3)]
    fine, coarse = mean(np.diff(bands, axis=0) ** 2, where)
    return float(np.sqrt(fine / (coarse + 1e-7))) + 0.01
