"""Tells apart the two models that come as pickles."""

from collections.abc import Callable
from pathlib import Path

from lifemask.model.native import NativeModel
from lifemask.model.readers.bfm_noneck import read_noneck
from lifemask.model.readers.contents import Contents
from lifemask.model.readers.flame import read_flame
from lifemask.model.readers.flaws import Flaw, reading
from lifemask.model.readers.names import FROM_3DDFA_V2, FROM_FLAME
from lifemask.model.readers.pickles import unpickle


def read(path: Path, progress: Callable[[float], None]) -> NativeModel:
    values = unpickle(path)
    progress(0.6)
    if isinstance(values, dict) and values.keys() & {"v_template", "shapedirs"}:
        with reading(path, FROM_FLAME):
            return read_flame(path, values)
    if isinstance(values, dict) and values.keys() & {"u", "w_shp"}:
        with reading(path, FROM_3DDFA_V2):
            return read_noneck(path, Contents.of(values))
    raise Flaw("it has neither FLAME's v_template nor 3DDFA_V2's w_shp")
