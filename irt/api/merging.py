"""`irt.merge` as users call it. The method is in `irt.data.versions.merging`."""

from collections.abc import Iterable

import pandas as pd

from irt import data
from irt.data import ResponseMatrix
from irt.interface import public
from irt.readers.opening import read

Results = ResponseMatrix | pd.DataFrame


@public
def merge(
    matrices: ResponseMatrix | pd.DataFrame | Iterable[Results],
    *more: Results,
    suite: bool = False,
    comparable: bool = False,
) -> ResponseMatrix:
    """Join matrices, given one by one or as a list, on subject and item ids.

    A frame of results does for a matrix, and is read as by `irt.read`.

    Refuses when one id stands for different items or subjects, or when one trial has two
    outcomes. A response that stands unchanged in several matrices counts once. Logged runs of one
    model under different settings stay separate subjects, as if they had been built together.

    With `suite`, or if one of them is a suite, each name is a benchmark that keeps its own items
    and facts. Its items' ids become `<name>/<id>`.

    Results that were graded differently, or that may be on different items, are refused unless you
    say that they are `comparable`. The history records that you did.

    >>> matrix = irt.simulate(10, 40)
    >>> irt.merge(matrix.where(subject="sim-0"), matrix.where(subject="sim-1")).shape
    (2, 40)
    """
    is_single = isinstance(matrices, ResponseMatrix | pd.DataFrame | str)
    given = [matrices, *more] if is_single else [*matrices, *more]  # type: ignore[misc]
    parts = [read(part) if isinstance(part, pd.DataFrame) else part for part in given]
    return data.merge(parts, suite=suite, comparable=comparable)  # type: ignore[arg-type]
