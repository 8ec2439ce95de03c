"""Sharing a long calculation on arrays among the processor's cores.

    with threads.taken_from_blas():
        sums = threads.each(sum_of_block, blocks(n_items, 1000))

NumPy's library of linear algebra (BLAS) has threads of its own, but they serve only products of
matrices, and slow down any others. So BLAS is held to one thread, and as many as it had work on
whole blocks. `OMP_NUM_THREADS` limits them, as it does BLAS. No result depends on their number.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Part = TypeVar("Part")
Result = TypeVar("Result")

_MOST_THREADS = 8  # More would mostly wait for Python's lock.

_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)
_blas_is_held = threading.Lock()  # Its limit is global, so only one caller may set and restore it.


@contextmanager
def taken_from_blas() -> Iterator[None]:
    """Let `each` use BLAS's threads within the block, unless another block has them already."""
    n_threads = max((library.num_threads for library in _blas().lib_controllers), default=1)
    if n_threads == 1 or not _blas_is_held.acquire(blocking=False):
        yield
        return
    try:
        with _blas().limit(limits=1), ThreadPoolExecutor(min(n_threads, _MOST_THREADS)) as pool:
            token = _pool.set(pool)
            try:
                yield
            finally:
                _pool.reset(token)
    finally:
        _blas_is_held.release()


def each(function: Callable[[Part], Result], parts: Iterable[Part]) -> list[Result]:
    """Return the function's result for each part, in order."""
    parts = list(parts)
    pool = _pool.get()
    if pool is None or len(parts) == 1:
        return [function(part) for part in parts]
    error_state = np.geterr()  # Each thread has its own.

    def run(part: Part) -> Result:
        with np.errstate(**error_state):
            return function(part)

    return list(pool.map(run, parts))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
