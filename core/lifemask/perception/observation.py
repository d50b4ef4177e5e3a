"""Everything that later stages know about one face in one photo."""

from dataclasses import dataclass
from functools import cached_property

from lifemask.perception.edges import EdgeMap, PersonMask, find_edges, segment_person
from lifemask.perception.landmarks import Landmarks
from lifemask.perception.photo import Photo


@dataclass(frozen=True)
class Observation:
    """The mask and the edges are computed when first asked for, since not every method needs them."""

    photo: Photo
    landmarks: Landmarks

    @cached_property
    def person(self) -> PersonMask:
        return segment_person(self.photo, self.landmarks.box)

    @cached_property
    def edges(self) -> EdgeMap:
        return find_edges(self.photo, self.landmarks.box)
