"""What covers the skin in one photo: the person's own hair and beard, and things that are not theirs."""

from dataclasses import dataclass

import numpy as np

from lifemask.arrays import FloatArray
from lifemask.avatar.texture.colour import flat
from lifemask.avatar.texture.delight import Lighting
from lifemask.avatar.texture.filters import blurred, feathered, grown, mean, mirrored, mixed, quantile
from lifemask.avatar.texture.glasses import glasses
from lifemask.avatar.texture.hair import read_hair, thickness
from lifemask.avatar.texture.occluders import loose_hairs, occluders, teeth_and_whites, uncovered
from lifemask.avatar.texture.pigments import dyed, under_white_light
from lifemask.avatar.texture.projection import Projection
from lifemask.avatar.texture.zones import zones
from lifemask.geometry.mesh import smoothstep
from lifemask.perception.observation import Observation


@dataclass(frozen=True)
class Cover:
    """(SMOOTH, SMOOTH) maps from 0 to 1, and one figure."""

    trust: FloatArray  # the photo shows the head itself
    bare: FloatArray  # and that is plain skin, or a beard
    hair: FloatArray
    beard: FloatArray
    palest: float  # by how much a white beard is brighter than the skin


def find_cover(observation: Observation, projection: Projection, colours: FloatArray) -> Cover:
    """Judges the linear `colours` under a rough estimate of the light, so that shade is not taken for a thing."""
    zone, seen = zones(), uncovered(projection)
    skin_like = (1 - zone.features) * (1 - projection.hair) * (1 - 0.9 * zone.beard)
    lighting = Lighting.estimate(projection, colours, seen * skin_like)
    if (worn := glasses(lighting.removed_from(colours), seen)).any():
        seen *= 1 - worn
        lighting = Lighting.estimate(projection, colours, seen * skin_like)
    tones, own_hair = lighting.removed_from(colours), read_hair(observation, lighting.skin)
    hair = smoothstep(0.2, 0.7, projection.hair) * zone.fringe * thickness(own_hair)
    near_hair, beard = grown(smoothstep(0, 0.4, hair), 2), _beard(tones, seen)
    cloth = dyed(blurred(tones, 2) + flat(under_white_light(lighting.skin)))
    cloth = np.maximum(cloth, dyed(own_hair[:3] + under_white_light(lighting.skin))) * near_hair
    things = occluders(tones, seen, grown(near_hair, 5) * zone.fringe, beard, projection.directness)
    strays = loose_hairs(projection, np.maximum(near_hair, 2 * beard))
    trust = seen * (1 - np.max([things, strays, feathered(cloth, 3), teeth_and_whites(tones, seen)], axis=0))
    bare = trust * (1 - zone.features) * (1 - near_hair)
    palest = quantile(tones[0], bare * beard * (projection.directness > 0.6) * (zone.x < 35), 0.8)
    return Cover(trust, bare, hair, beard, max(float(palest), 0))


def _beard(tones: FloatArray, seen: FloatArray) -> FloatArray:
    """(SMOOTH, SMOOTH) where a beard or a moustache may be what makes the skin dark or grey."""
    zone = zones()
    brightness, redness, yellowness = blurred(tones, 2)
    # Hair is darker and greyer than skin, or yellower if ginger. Shade is darker but redder; shine greyer but paler.
    ginger = 2 * np.maximum(yellowness - 0.3, 0) * smoothstep(-0.3, -0.6, brightness)
    signs = np.maximum(ginger - 0.6 * brightness - 2 * np.minimum(redness, 0.3), 0)
    signs = mixed(signs, np.minimum(signs, mirrored(signs)), mirrored(seen))
    front, upper = zone.beard * zone.face * seen * (1 - zone.features), (zone.y > -70) * (zone.x < 32)
    moustache, chin = (smoothstep(0.1, 0.25, mean(signs, front * where)) for where in (upper, zone.y < -85))
    worn = np.maximum(chin, moustache * blurred(upper.astype(np.float32), 3))
    return zone.beard * worn * (0.4 + 0.6 * smoothstep(0, 0.12, blurred(signs, 4)))
