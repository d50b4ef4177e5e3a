"""Finds a model's files from whichever of them the user chose, and the reader for them."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path

import numpy as np

from lifemask.errors import ModelError
from lifemask.model.native import NativeModel
from lifemask.model.readers import names
from lifemask.model.readers.flaws import MAX_BYTES, Flaw, accessing, check_limit, reading
from lifemask.model.readers.names import beside, listing

# The module that reads each kind of main file, and where people get such files.
READERS = {
    ".mat": ("bfm_mat", names.FROM_BASEL),
    ".h5": ("bfm_h5", names.FROM_BASEL),
    ".hdf5": ("bfm_h5", names.FROM_BASEL),
    ".pkl": ("pickled_models", f"{names.FROM_FLAME} {names.FROM_3DDFA_V2}"),
    ".npz": ("gnm", f"An .npz must be Lifemask's own or GNM Head's. {names.FROM_GNM}"),
    ".obj": ("facekit", names.FROM_ICT),
}
# Downloads hold other files with the same suffixes, so in a folder these go first.
USUAL_NAMES = (
    *("01_morphablemodel.mat", "bfm.mat", "bfm_model_front.mat", "model_shape.mat", "model20*.h5"),
    *("bfm_noneck*.pkl", "*_model.pkl", "flame20*.pkl", "gnm_*.npz"),
)
# Kept beside models and not needed, but easily taken for one.
BYSTANDERS = {".mat": ("facemodel_info.mat", "sigma_exp.mat"), ".pkl": ("param_whitening.pkl", "ncc_code.npy")}
EXAMPLES = {".mat": ("01_MorphableModel.mat", names.FROM_BASEL), ".pkl": ("bfm_noneck_v3.pkl", names.FROM_3DDFA_V2)}
SUPPORTED = (
    "Lifemask reads its own .npz, the Basel Face Model (.mat, .h5, or 3DDFA_V2's .pkl), FLAME (.pkl), GNM Head (.npz) "
    "and ICT-FaceKit's folder."
)
HEAD_SIZES = (0.02, 2.0)  # metres


def model_files(path: Path) -> list[Path]:
    """Every file that reading this model may open, the main one first. None is parsed."""
    with accessing(path):
        path.stat()
        main = _facekit_mesh(path.absolute()) or _main_file(path)
        if main.suffix.lower() == ".obj":
            files = [main, *_facekit_companions(main)]
        else:
            files = [main, *beside(main, *names.COMPANIONS.get(main.suffix.lower(), ())).values()]
        size = sum(file.stat().st_size for file in files)
    if size > MAX_BYTES:  # here, so that nobody hashes them first
        with reading(main, READERS[main.suffix.lower()][1]):
            check_limit(size, MAX_BYTES, "bytes with its companions")
    return files


def read_model(path: Path, progress: Callable[[float], None]) -> NativeModel:
    """`path` is a model's main file, one of its companions or its folder. `progress` hears shares from 0 to 1."""
    main = model_files(path)[0]
    module, source = READERS[main.suffix.lower()]
    progress(0.0)
    with reading(main, source), np.errstate(all="ignore"):
        model: NativeModel = import_module(f"{__package__}.{module}").read(main, progress)
        size = np.ptp(model.mean, axis=0).max()
        if not HEAD_SIZES[0] < size < HEAD_SIZES[1]:
            raise Flaw(f"in this format's unit its head would be {size:.2g} m across")
        if not model.identity.shape[2]:
            raise Flaw("it has no identity modes")
    progress(1.0)
    return model


def _facekit_mesh(path: Path) -> Path | None:
    """ICT-FaceKit's neutral mesh, if the path is in that model or holds it."""
    folder = path if path.is_dir() else path.parent
    is_anothers = path.suffix.lower() in READERS.keys() - {".obj"} or _served_by(path.name)
    if folder != path and is_anothers and path.name.lower() != names.KIT_DELTAS:
        return None
    folder = listing(folder).get(names.KIT_FOLDER.lower(), folder)
    mesh = listing(folder).get(names.KIT_MESH)
    in_kit = folder.name.lower() == names.KIT_FOLDER.lower()
    if mesh is None and (in_kit or path.suffix.lower() == ".obj" or path.name.lower() == names.KIT_DELTAS):
        raise ModelError(
            f"Cannot load {path.name}: there is no {names.KIT_FOLDER}/{names.KIT_MESH} with it. {names.FROM_ICT}"
        )
    return mesh


def _facekit_companions(mesh: Path) -> list[Path]:
    shapes = [path for name, path in listing(mesh.parent).items() if name.endswith(".obj") and path != mesh]
    return [*beside(mesh, names.KIT_INDEX).values(), *(beside(mesh.parent, names.KIT_DELTAS).values() or shapes)]


def _main_file(path: Path) -> Path:
    if path.is_dir():
        folder, suffixes, flaw = path, READERS.keys() - {".obj"}, f"there is no model in this folder. {SUPPORTED}"
    elif suffixes := _served_by(path.name):
        example, source = EXAMPLES[min(suffixes)]
        folder, flaw = path.parent, f"it only goes with a model such as {example}, and none is beside it. {source}"
    elif path.suffix.lower() in READERS:
        return path
    else:
        with reading(path, SUPPORTED):
            raise Flaw("it is not a kind of file that holds a model")
    files = {name: file for name, file in listing(folder).items() if file.suffix.lower() in suffixes}
    files = {name: file for name, file in files.items() if not _served_by(name)}
    usual = [file for name, file in files.items() if any(fnmatchcase(name, pattern) for pattern in USUAL_NAMES)]
    found = usual or list(files.values())
    if not found:
        raise ModelError(f"Cannot load {path.name or path}: {flaw}")
    if len(found) > 1:
        raise ModelError(f"{folder} holds several models. Choose one: {', '.join(file.name for file in found)}.")
    return found[0]


def _served_by(name: str) -> set[str]:
    """The suffixes of the main files that a file of this name is kept beside."""
    return {
        suffix
        for suffix, companions in names.COMPANIONS.items()
        if name.lower() in map(str.lower, companions + BYSTANDERS[suffix])
    }
