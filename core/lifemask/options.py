"""Choices and names that every interface shares. Importing this loads nothing heavy."""

METHODS = {
    "edges": "Every cue: dense points, hard edges and shading",
    "landmarks": "The classic 68 landmarks and the prior",
    "fast": "The regressor alone",
}
DEFAULT_METHOD = "edges"
# For the ablation. The first four are Ding and Mok's, and each adds one kind of edge to `landmarks`.
VARIANTS = {
    "soft": "The boundary heatmaps as they are",
    "hard": "The heatmaps thinned to lines",
    "canny": "Canny's edges",
    "blended": "Thinned heatmaps and Canny's edges",
    "dense": "The dense points alone",
    "unshaded": "The default method without its shading",
    "edgeless": "The default method without its edges",
}
TEXTURE_SIZE = 2048
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".heic", ".heif", ".avif", ".bmp")
HEAD_SUFFIXES = (".glb", ".obj", ".ply", ".json")
OVERLAY_SUFFIXES = (".png", ".jpg", ".jpeg")
BENCHMARKS = ("cg-heads", "aflw2000-3d", "fairface", "london-profiles", "london", "ding-mok", "wflw", "now")
FIT_FORMAT_VERSION = 1  # of the .json output, which .blend files hold too
