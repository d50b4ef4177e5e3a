"""Fields on the graph of a mesh's edges."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from lifemask.arrays import BoolArray, FloatArray, IntArray

LEAK = 1e-9  # lets a piece that touches nothing known settle at zero
COLUMNS = 4  # SuperLU is twice as fast on a few at a time


def differences(pairs: IntArray, size: int) -> sparse.csr_array:
    """Times (V, N) values, each edge's first less its second."""
    rows = np.repeat(np.arange(len(pairs)), 2)
    return sparse.csr_array((np.tile([1.0, -1.0], len(pairs)), (rows, pairs.ravel())), (len(pairs), size))


def laplacian(pairs: IntArray, size: int, weights: FloatArray) -> sparse.csr_array:
    steps = differences(pairs, size)
    return (steps.T @ steps.multiply(weights[:, None])).tocsr()


def solve_symmetric(matrix: sparse.csr_array, diagonal: FloatArray, right: FloatArray) -> FloatArray:
    system = sparse.csc_matrix(matrix + sparse.diags(diagonal))
    factors, solved = splu(system, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True}), right.astype(float)
    for start in range(0, right.shape[1], COLUMNS):
        solved[:, start : start + COLUMNS] = factors.solve(solved[:, start : start + COLUMNS])
    return solved


def fill_in(values: FloatArray, known: BoolArray, pairs: IntArray, weights: FloatArray | None = None) -> FloatArray:
    """(V, ...) values, with each that is not known made the weighted mean of its neighbours'."""
    filled = np.where(known[:, None], values.reshape(len(values), -1), 0)
    if not known.all():
        rows = laplacian(pairs, len(values), np.ones(len(pairs)) if weights is None else weights)[~known]
        filled[~known] = solve_symmetric(
            rows[:, ~known], np.full(rows.shape[0], LEAK), -(rows.astype(filled.dtype) @ filled)
        )
    return filled.reshape(values.shape)


def pieces(pairs: IntArray, size: int) -> IntArray:
    """(V,) a number for each connected piece."""
    return connected_components(sparse.coo_array((np.ones(len(pairs)), pairs.T), (size, size)), directed=False)[1]
