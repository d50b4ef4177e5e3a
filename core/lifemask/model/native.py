"""Another maker's model as its files give it, in our units, axes and winding. Its origin is still its own."""

from dataclasses import dataclass, field

from lifemask.arrays import FloatArray, IntArray

# `clear` is for tear films and lash cards, which would hide the eyes if they were drawn.
PARTS = ("skin", "eyes", "teeth", "gums", "tongue", "clear")
DEVIATIONS = (-3.0, 3.0)


@dataclass(frozen=True, eq=False)
class NativeModel:
    """Bases are C-ordered float32, with one standard deviation in each column."""

    name: str  # of the model, never of its file
    terms: str  # its licence, in a line
    mean: FloatArray  # (V, 3) metres
    quads: IntArray  # (Q, 4) counter-clockwise; a triangle repeats its last corner
    identity: FloatArray  # (V, 3, K)
    expressions: FloatArray  # (V, 3, E); E may be 0
    expression_names: tuple[str, ...] = ()  # where the model names them
    expression_range: tuple[float, float] = DEVIATIONS  # (0, 1) where they are poses at full strength
    arkit: dict[str, FloatArray] = field(default_factory=dict)  # (V, 3) those ARKit keys that it has already
    colours: FloatArray | None = None  # (V, 3) sRGB 0..1
    colour_basis: FloatArray | None = None  # (V, 3, C)
    uvs: FloatArray | None = None  # (Q, 4, 2) v up, as stored: parts may overlap, or leave the unit square
    quad_parts: IntArray | None = None  # (Q,) index into PARTS, where the files say
    landmarks: dict[int, FloatArray] = field(default_factory=dict)  # (3,) on the mean, by iBUG number, where known
    at_pivot: bool = False  # whether its origin is the neck's pivot already
