"""Choices and names that every interface shares. Importing this loads nothing heavy."""

METHODS = {
    "edges": "Every cue: dense points, landmarks and hard edges",
    "landmarks": "The classic 68 landmarks and the prior",
    "fast": "The regressor alone",
}
DEFAULT_METHOD = "edges"
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".heic", ".heif", ".avif", ".bmp")
HEAD_SUFFIXES = (".glb", ".obj", ".ply", ".json")
OVERLAY_SUFFIXES = (".png", ".jpg", ".jpeg")
BENCHMARKS = ("cg-heads", "aflw2000-3d", "fairface", "london-profiles")
FIT_FORMAT_VERSION = 1  # of the .json output, which .blend files hold too
