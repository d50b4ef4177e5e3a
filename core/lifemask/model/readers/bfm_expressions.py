"""The expression files that people keep beside the 2009 Basel Face Model, which has none of its own."""

from pathlib import Path

import numpy as np

from lifemask.arrays import FloatArray, IntArray
from lifemask.model.readers import names
from lifemask.model.readers.bfm_spreads import expression_spreads
from lifemask.model.readers.bfm_subsets import TRIMMED, WHOLE, carried
from lifemask.model.readers.contents import Contents, no_modes
from lifemask.model.readers.flaws import MAX_MODES, MAX_VERTICES, Flaw, check_limit, parsing, reading
from lifemask.model.readers.matlab import open_mat
from lifemask.model.readers.names import EXPRESSION_BIN, EXPRESSION_DEVIATIONS, EXPRESSION_MATS, beside

UNIT = 1e-6


def read_expressions(main: Path, quads: IntArray, vertices: int) -> tuple[FloatArray, FloatArray]:
    """The offset of the mean, and the basis: 3DDFA's modes, then those of Guo et al., as far as they are there."""

    def on_mesh(values: FloatArray) -> FloatArray:
        if (result := carried(values, main, quads, vertices)) is not None:
            return result
        flaw = f"it covers {len(values):,} vertices and {main.name} has {vertices:,}"
        if (len(values), vertices) == (TRIMMED, WHOLE):
            raise Flaw(f"{flaw}, so it needs a matching {' or '.join(names.TRIMS)} beside it")
        raise Flaw(f"{flaw}, and no index file beside it relates the two")

    offset, bases = np.zeros((vertices, 3)), [no_modes(vertices)]
    if path := next(iter(beside(main, *EXPRESSION_MATS).values()), None):
        with reading(path, f"{names.FROM_3DDFA} {names.FROM_DEEP3D}"):
            centre, basis = read_3ddfa_expressions(main, open_mat(path), "mu_exp", "w_exp")
            offset = on_mesh(centre)
            bases.append(on_mesh(basis))
    if pair := beside(main, EXPRESSION_BIN, EXPRESSION_DEVIATIONS):
        with reading(next(iter(pair.values())), f"{names.FROM_GUO} {names.FROM_DEEP3D}"):
            if missing := {EXPRESSION_BIN, EXPRESSION_DEVIATIONS} - pair.keys():
                raise Flaw(f"it needs {missing.pop()} beside it")
            bases.append(on_mesh(_read_bin(pair[EXPRESSION_BIN], pair[EXPRESSION_DEVIATIONS])))
    return offset, np.concatenate(bases, axis=2)


def read_3ddfa_expressions(
    main: Path, contents: Contents, mean_key: str, basis_key: str, vertices: int | None = None
) -> tuple[FloatArray, FloatArray]:
    """`sigma_exp` is not used: coefficients multiply this basis directly, and spread otherwise."""
    offset = contents.points(mean_key, vertices) * UNIT
    spreads = expression_spreads(main, contents.modes(basis_key, offset.size, None))
    return offset, contents.basis(basis_key, len(offset), UNIT * spreads)


def _read_bin(path: Path, deviations_path: Path) -> FloatArray:
    """A count, then a mean that is not used, then one whole mode after another."""
    with path.open("rb") as file:
        modes = int.from_bytes(file.read(4), "little")
    vertices, rest = divmod(path.stat().st_size - 4, 12 * (modes + 1))
    if rest or vertices < 1 or not modes:
        raise Flaw("its length does not suit its count of modes, so it is cut off or something else")
    check_limit(vertices, MAX_VERTICES, "vertices")
    check_limit(modes, MAX_MODES, "modes")
    with reading(deviations_path, names.FROM_DEEP3D):
        with parsing("a list of numbers"):
            listed = np.array(deviations_path.read_text("utf-8-sig").split(), float)
        deviations = Contents.of({"the list": listed}).deviations("the list", modes)
    with parsing("a list of modes"):
        stored = np.fromfile(path, "<f4", offset=4 + 12 * vertices).reshape(modes, -1)
    return Contents.of({"the basis": stored.T}).basis("the basis", vertices, UNIT * deviations)
