"""Work that is shared among threads gives the same results, and leaves BLAS as it was."""

import threading

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import irt
from irt import threads
from tests.support import simulate


def blas_threads():
    return {info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas"}


@pytest.fixture
def two_threads():
    threads._blas.cache_clear()  # SciPy may have loaded a second BLAS since.
    with threadpool_limits(2, "blas"):
        if blas_threads() != {2}:
            pytest.skip("this BLAS has no threads to lend")
        yield


def test_outside_a_block_the_parts_run_in_the_callers_thread():
    assert set(threads.each(lambda _: threading.get_ident(), range(3))) == {threading.get_ident()}


def test_blas_lends_its_threads_and_gets_them_back_after_an_error(two_threads):
    both_are_running = threading.Barrier(2, timeout=20)

    def work(part):
        both_are_running.wait()
        return 1 / part

    with threads.taken_from_blas(), threads.taken_from_blas():
        assert blas_threads() == {1}
        assert threads.each(work, [4, 2]) == [0.25, 0.5]
    with pytest.raises(ZeroDivisionError), threads.taken_from_blas():
        threads.each(work, [1, 0])
    assert blas_threads() == {2}


def test_the_callers_handling_of_invalid_numbers_holds_in_every_thread(two_threads):
    with threads.taken_from_blas(), np.errstate(divide="ignore"):
        assert threads.each(np.log, [0.0, 1.0]) == [-np.inf, 0]


@pytest.mark.parametrize("shape", [(30, 3000), (300, 6000)])
def test_a_fit_does_not_depend_on_the_number_of_threads(shape, two_threads):
    matrix = simulate(*shape).matrix
    with threadpool_limits(1, "blas"):
        alone = irt.fit(matrix)
    pd.testing.assert_frame_equal(irt.fit(matrix).items, alone.items, check_exact=True)
