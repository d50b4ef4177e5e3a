"""Choices and names that every interface shares. Importing this loads nothing heavy."""

from dataclasses import dataclass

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
TEXTURES = {"photos": "Baked from the photos", "model": "The model's own colour basis, fitted to the photos"}
TEXTURE_SIZE, TEXTURE_SIZES = 2048, range(512, 4097)
INVISIBLE = "clear"  # the part that holds a model's tear films and lash cards
CACHE_VARIABLE = "LIFEMASK_CACHE"
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".heic", ".heif", ".avif", ".bmp")
MODEL_SUFFIXES = (".mat", ".h5", ".hdf5", ".pkl", ".npz", ".obj")
HEAD_SUFFIXES = (".glb", ".obj", ".ply", ".json")
TAKE_SUFFIXES = (".csv",)
OVERLAY_SUFFIXES = (".png", ".jpg", ".jpeg")
BENCHMARKS = (
    "cg-heads",
    "aflw2000-3d",
    "fairface",
    "london-profiles",
    "london",
    "ding-mok",
    "wflw",
    "now",
    "rig",
    "texture",
    "video",
)
FIT_FORMAT_VERSION = 1  # of the .json output, which .blend files hold too


@dataclass(frozen=True)
class Finish:
    """What a head gets once it is fitted. `reconstruct` takes each as a keyword."""

    texture: str = "photos"
    texture_size: int = TEXTURE_SIZE
    identity_keys: int = 0
    light: bool = False
    mixes: bool = False
