"""The names that models' files go by, and where people get them."""

from pathlib import Path

from lifemask.model.readers.flaws import accessing

EXPRESSION_MATS = ("Model_Expression.mat", "Model_Exp.mat")
EXPRESSION_BIN, EXPRESSION_DEVIATIONS = "Exp_Pca.bin", "std_exp.txt"
# The key and base of each list of vertices: the 53215 among the 53490, then smaller faces among those.
TRIMS = {
    "BFM_exp_idx.mat": ("trimIndex", 1),
    "model_info.mat": ("trimIndex", 1),
    "map_tddfa_to_basel.mat": ("map_tddfa_to_basel", 0),
}
CROPS = {"BFM_front_idx.mat": ("idx", 1), "indices.npy": ("indices", 0)}
UVS, TRIANGLES, STATISTICS = "BFM_UV.mat", "tri.pkl", "param_mean_std_62d_120x120.pkl"
COMPANIONS = {
    ".mat": (*EXPRESSION_MATS, EXPRESSION_BIN, EXPRESSION_DEVIATIONS, STATISTICS, *TRIMS, *CROPS, UVS),
    ".pkl": (TRIANGLES, STATISTICS, *TRIMS, *CROPS, UVS),
}
KIT_FOLDER, KIT_MESH, KIT_INDEX = "FaceXModel", "generic_neutral_mesh.obj", "vertex_indices.json"
KIT_DELTAS = "deltas.npz"

FROM_BASEL = "The Basel Face Model is at faces.dmi.unibas.ch/bfm."
FROM_3DDFA = "It comes with 3DDFA's MATLAB code and with 300W-LP."
FROM_3DDFA_V2 = "3DDFA_V2's files are in configs/ at github.com/cleardusk/3DDFA_V2."
FROM_GUO = f"{EXPRESSION_BIN} is linked from github.com/Juyong/3DFace."
FROM_DEEP3D = "The index files and std_exp.txt are in BFM/ at github.com/microsoft/Deep3DFaceReconstruction."
FROM_FACE3D = f"{UVS} is at github.com/yfeng95/face3d."
FROM_FLAME = "FLAME is at flame.is.tue.mpg.de."
FROM_GNM = "GNM Head is at huggingface.co/google/gnm-v3."
FROM_ICT = "ICT-FaceKit is at github.com/USC-ICT/ICT-FaceKit."


def listing(folder: Path) -> dict[str, Path]:
    """What a folder holds, in order, by name in lower case. Hidden files are left out."""
    with accessing(folder):
        paths = sorted(folder.iterdir(), key=lambda path: (path.name.lower(), path.name))
    return {path.name.lower(): path for path in paths if not path.name.startswith(".")}


def beside(path: Path, *names: str) -> dict[str, Path]:
    """Those of these files that share the path's folder, whatever their case."""
    found = listing(path.parent)
    return {name: found[name.lower()] for name in names if name.lower() in found}
