"""Bakes the photos into the head's maps."""

from collections.abc import Sequence

import numpy as np

from lifemask.avatar.texture.blend import blend_layers, with_other_side
from lifemask.avatar.texture.colour import flat, from_tones, to_pixels
from lifemask.avatar.texture.detail import with_detail
from lifemask.avatar.texture.fill import complete
from lifemask.avatar.texture.grain import combed, mottling
from lifemask.avatar.texture.lamps import lamps_around
from lifemask.avatar.texture.layer import read_layer
from lifemask.avatar.texture.layout import shelf_painter, shelf_rows
from lifemask.avatar.texture.maps import Maps, Sighting
from lifemask.avatar.texture.pigments import under_white_light
from lifemask.avatar.texture.relief import normal_map, roughness_map
from lifemask.avatar.texture.shelf import paint_shelf
from lifemask.avatar.texture.zones import zones
from lifemask.blas import one_blas_thread
from lifemask.model.morphable import MorphableModel


def make_tables() -> None:
    """Those that the first bake would make."""
    for table in (zones, lamps_around, combed, mottling, shelf_painter):
        table()


@one_blas_thread()
def bake_maps(model: MorphableModel, sightings: Sequence[Sighting], size: int) -> Maps:
    layer = blend_layers(read_layer(model, sighting, size) for sighting in sightings)
    tone = under_white_light(layer.skin[:3])
    skin = complete(with_other_side(layer), tone)
    colours = from_tones(skin.tones + flat(tone))
    albedo = with_detail(to_pixels(colours), skin.detail)
    albedo[: shelf_rows(size)] = paint_shelf(model, colours, layer.iris + np.r_[tone, 0], size)
    return Maps(albedo, normal_map(skin), roughness_map(model.topology, skin))
