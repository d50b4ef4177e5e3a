"""Array types, and the legend for the shapes that comments give.

V vertices, T triangles, Q quads, K identity modes, E expression keys, P points, H x W pixels.
Lengths are metres. Pixel coordinates run right and down from the picture's top-left corner, so the first pixel's
centre is (0.5, 0.5).
"""

from typing import Any

from numpy.typing import NDArray

# NumPy's stubs lose the dtype in most arithmetic, so the names only tell the reader what an array holds.
FloatArray = NDArray[Any]
IntArray = NDArray[Any]
BoolArray = NDArray[Any]
ByteArray = NDArray[Any]
