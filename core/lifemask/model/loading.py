"""A path that the user chose -> a model."""

import os
from collections.abc import Callable
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np

from lifemask.errors import ModelError
from lifemask.model.cache import entry_for, recall, remember
from lifemask.model.morphable import MorphableModel
from lifemask.model.native import PARTS, NativeModel
from lifemask.model.readers import model_files, read_model
from lifemask.model.readers.flaws import accessing
from lifemask.model.storage import embedded_model, is_own_format, read_own_format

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
    files = [path] if is_own_format(path) else model_files(path)
    stored = read_own_format(files[0]) if is_own_format(files[0]) else None
    if stored and _has_our_mesh(stored):
        return stored
    with accessing(path):
        entry = entry_for(files)
    model = _in_use.get(entry) or recall(entry)
    if model is None:
        from lifemask.model.pairing.adopt import adopt  # slow to import

        def reading(share: float) -> None:
            progress(READING_SHARE * share, "Reading the model")

        native = _as_native(stored) if stored else read_model(path, reading)
        try:
            model = adopt(native, lambda share, step: progress(READING_SHARE + (1 - READING_SHARE) * share, step))
        except ModelError as error:
            raise ModelError(f"Cannot use {files[0].name}: {error}") from error
        remember(entry, model)
        model = recall(entry) or model  # mapped, it frees the memory
    _in_use[entry] = model
    return model


def _has_our_mesh(model: MorphableModel) -> bool:
    ours = embedded_model()
    return np.array_equal(model.topology.quads, ours.topology.quads) and model.expression_names == ours.expression_names


def _as_native(model: MorphableModel) -> NativeModel:
    """Baking and rigging need the embedded head's mesh, so one of our files with another is paired like any model."""
    topology, keys = (
        model.topology,
        dict(zip(model.expression_names, model.expressions.transpose(2, 0, 1), strict=True)),
    )
    others = [index for index, name in enumerate(keys) if name not in embedded_model().expression_names]
    parts = np.array([PARTS.index(name) if name in PARTS else 0 for name in topology.part_names])
    return NativeModel(
        name=model.name,
        terms="",
        mean=model.mean,
        quads=topology.quads,
        identity=model.identity,
        expressions=model.expressions[:, :, others].copy(),
        expression_names=tuple(model.expression_names[index] for index in others),
        expression_range=(0, 1),
        arkit=keys,
        colours=model.colours,
        uvs=topology.uvs,
        quad_parts=parts[topology.quad_parts],
        at_pivot=True,
    )
