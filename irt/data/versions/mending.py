"""Which of reviewers' verdicts a revision of the matrix has carried out already.

An item is mended if it was given the new key, or lost the tests, that its verdict asks for. A
verdict to drop a whole item mends nothing, since the item is flawed for as long as it is there.
"""

from collections import defaultdict

import numpy as np
import pandas as pd

from irt.arrays import Bools
from irt.data.benchmark import Erratum
from irt.data.columns.answers import normal_form
from irt.data.response_matrix import ResponseMatrix
from irt.data.versions.dropping_tests import tests_named
from irt.data.versions.new_keys import checked_key
from irt.data.versions.verdicts import TEST
from irt.errors import IrtError


def is_mended(verdicts: pd.DataFrame, matrix: ResponseMatrix) -> Bools:
    """Mark the rows of a table of verdicts whose remedy some revision has applied to their item."""
    errata_by_item = defaultdict(list)
    for erratum in matrix.benchmark.errata:
        errata_by_item[erratum.item].append(erratum)

    marks = np.zeros(len(verdicts), bool)
    for row, (item, typed_key, typed_tests) in enumerate(verdicts[["new_key", TEST]].itertuples()):
        errata = errata_by_item[item]
        if typed_tests:
            gone = [erratum.test for erratum in errata if erratum.test]
            marks[row] = set(tests_named(typed_tests, gone)) <= set(gone)
        elif typed_key:
            marks[row] = _was_given_key(matrix, item, typed_key, errata)
    return marks


def _was_given_key(matrix: ResponseMatrix, item: str, typed: str, errata: list[Erratum]) -> bool:
    new_keys = {normal_form(erratum.new_key) for erratum in errata if erratum.new_key}
    if normal_form(typed) in new_keys:
        return True
    if not new_keys or item not in matrix.items.index:
        return False
    try:  # A reviewer may have typed a choice's text, where the erratum has its label.
        return normal_form(checked_key(matrix, item, typed)) in new_keys
    except IrtError:
        return False
