"""A path that the user chose -> a model."""

import os
from collections.abc import Callable
from pathlib import Path
from weakref import WeakValueDictionary

from lifemask.errors import ModelError
from lifemask.model.cache import entry_for, recall, remember
from lifemask.model.morphable import MorphableModel
from lifemask.model.readers import model_files, read_model
from lifemask.model.readers.flaws import accessing
from lifemask.model.storage import is_own_format, read_own_format

READING_SHARE = 0.2
# Much is worked out once for each model object, so a model that is loaded again stays the same one.
_in_use: WeakValueDictionary[Path, MorphableModel] = WeakValueDictionary()


def load_model(
    path: str | os.PathLike[str], progress: Callable[[float, str], None] = lambda share, step: None
) -> MorphableModel:
    """Loads a Basel Face Model, FLAME, GNM Head, ICT-FaceKit's folder, or Lifemask's own .npz.

    Another maker's model is paired with the embedded head the first time, and `progress` is then told the share done
    and the step that begins. The result is cached.
    """
    path = Path(path)
    if is_own_format(path):
        return read_own_format(path)
    if is_own_format((files := model_files(path))[0]):
        return read_own_format(files[0])
    with accessing(path):
        entry = entry_for(files)
    model = _in_use.get(entry) or recall(entry)
    if model is None:
        from lifemask.model.pairing.adopt import adopt  # slow to import

        native = read_model(path, lambda share: progress(READING_SHARE * share, "Reading the model"))
        try:
            model = adopt(native, lambda share, step: progress(READING_SHARE + (1 - READING_SHARE) * share, step))
        except ModelError as error:
            raise ModelError(f"Cannot use {files[0].name}: {error}") from error
        remember(entry, model)
        model = recall(entry) or model  # mapped, it frees the memory
    _in_use[entry] = model
    return model
