import numpy  # noqa: F401  loads its BLAS
from threadpoolctl import ThreadpoolController

from lifemask.blas import one_blas_thread


def test_the_callers_threads_come_back_after_overlapping_work():
    blas = ThreadpoolController().select(user_api="blas")
    with blas.limit(limits=2):
        before, first, second = blas.info(), one_blas_thread(), one_blas_thread()
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None)
        assert not before or 1 in [library["num_threads"] for library in blas.info()]
        second.__exit__(None, None, None)
        assert blas.info() == before
