"""What one photo tells of the head's own colours."""

from dataclasses import dataclass

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.texture.colour import flat, to_linear
from lifemask.avatar.texture.cover import find_cover
from lifemask.avatar.texture.delight import Lighting, evenness, leftover_light
from lifemask.avatar.texture.detail import Detail
from lifemask.avatar.texture.eyes import read_iris
from lifemask.avatar.texture.filters import blurred, grown, mean, resized
from lifemask.avatar.texture.hair import read_hair
from lifemask.avatar.texture.layout import COARSE, SMOOTH
from lifemask.avatar.texture.maps import Sighting
from lifemask.avatar.texture.pigments import as_hair, under_white_light
from lifemask.avatar.texture.projection import project_photo
from lifemask.avatar.texture.retouch import retouched, smile
from lifemask.avatar.texture.zones import zones
from lifemask.geometry.mesh import smoothstep
from lifemask.model.morphable import MorphableModel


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
    leftover = leftover_light(rough, lighting.shading, cover.bare, cover.beard, cover.palest)
    # A hue that no hair has is the light's.
    rough += skin - leftover
    leftover += blurred((rough - as_hair(rough)) * np.maximum(cover.beard, cover.hair) * cover.trust, 2)
    folds = zone.folds * (1 - cover.beard) * smile(model, sighting.surface)
    tones = lighting.removed_from(colours) - resized(leftover, COARSE)
    tones, smoothed = retouched(tones, cover, lighting.skin, hair[:3], folds)

    light, sharpness = np.log(lighting.shading[1]) + leftover[0], _sharpness(colours, cover.trust)
    clarity = np.maximum(projection.directness, 0.01) * np.exp(np.minimum(light, 0) / 4) * evenness(light)
    # A black-and-white photo gives way to any in colour.
    coloured = 0.01 + smoothstep(0.02, 0.1, np.hypot(*lighting.skin[1:]))
    clarity *= sharpness * coloured**0.25 * (1 - 0.4 * folds)
    weight = sharpness * coloured * mean(cover.bare * projection.directness, zone.face) + 1e-6
    iris = read_iris(model, sighting, lighting.skin)
    iris[3] *= sharpness * coloured**0.5 * smoothstep(0.02, 0.15, mean(cover.trust, grown(zone.eyes, 3)))
    detail = projection.detail(size, (1 - smoothed) * resized(smoothstep(0, 0.2, cover.trust), COARSE))
    return Layer(tones, detail, cover.trust, clarity, cover.hair, np.append(lighting.skin, weight), hair, iris)


def _sharpness(colours: FloatArray, trust: FloatArray) -> float:
    """The fine contrast at brows, lids and lips, against a coarser one."""
    where, bands = resized(trust * zones().features, COARSE), [np.sqrt(colours[1])]
    bands += [blurred(bands[0], width) for width in (1, 3)]
    fine, coarse = mean(np.diff(bands, axis=0) ** 2, where)
    return float(np.sqrt(fine / (coarse + 1e-7))) + 0.01
