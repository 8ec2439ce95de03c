"""The sentence on how ranks moved between two versions of a matrix."""

import pandas as pd

import irt
from irt.present.subjects.moves import rank_moves


def matrix_of(**n_passed):
    rows = {subject: [1] * n + [0] * (10 - n) for subject, n in n_passed.items()}
    return irt.ResponseMatrix.from_wide(pd.DataFrame(rows, list("qrstuvwxyz")).T)


def test_a_subject_that_takes_the_lead_is_named():
    assert rank_moves(matrix_of(a=7, b=5), matrix_of(a=3, b=5)).endswith(" b is now first.")


def test_nobody_is_called_first_who_is_behind_a_newcomer():
    sentence = rank_moves(matrix_of(a=7, b=5), matrix_of(a=3, b=5, c=9))
    assert sentence.endswith(": a from 1 to 3.")
