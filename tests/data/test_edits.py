"""An edit in place to a matrix's frames is followed or refused, and never gives a stale figure."""

import numpy as np
import pandas as pd
import pytest

import irt
from tests.support import matrix_of, refused, with_trials
from tests.support.kinds import KINDS

pytestmark = pytest.mark.filterwarnings("ignore:The inplace keyword")


def test_a_write_into_the_frames_own_memory_is_followed():
    """This is how pandas 2 edits a cell."""
    matrix = with_trials(np.ones((2, 2, 2)))
    assert matrix.wide().to_numpy().sum() == 4
    values = matrix.responses["response"].to_numpy()
    values.flags.writeable = True
    values[0] = 0
    assert matrix.wide().to_numpy().tolist() == [[0.5, 1], [1, 1]]


def test_an_edit_that_keeps_every_total_is_followed():
    matrix = with_trials(np.eye(2)[:, :, None].repeat(2, axis=2))
    assert matrix.wide().to_numpy().tolist() == [[1, 0], [0, 1]]
    matrix.responses["response"] = 1 - matrix.responses["response"]
    assert matrix.wide().to_numpy().tolist() == [[0, 1], [1, 0]]


def test_rows_that_are_removed_become_unobserved():
    matrix = matrix_of(np.ones((2, 2)))
    assert matrix.share_observed == 1
    matrix.responses.drop(index=0, inplace=True)
    assert matrix.share_observed == 0.75


def test_a_subject_that_is_added_to_both_tables_is_followed():
    matrix = matrix_of(np.ones((2, 2)))
    assert matrix.wide().shape == (2, 2)
    matrix.subjects.loc["s0002", "team"] = "new"
    matrix.responses["subject"] = matrix.responses["subject"].cat.add_categories("s0002")
    assert matrix.wide().count(axis=1).tolist() == [2, 2, 0]


def test_tests_follow_removed_rows_once_those_left_are_numbered_again():
    matrix = KINDS["tests"](np.zeros(2), 0)
    n_tests = len(matrix.tests)
    matrix.responses.drop(index=0, inplace=True)
    with refused("edited in place"):
        matrix.on_tests()
    matrix.responses.reset_index(drop=True, inplace=True)
    assert len(matrix.tests) == n_tests - 4


BAD_COLUMNS = {
    "off the scale": ("response", 2),
    "a score": ("response", 0.5),
    "a gap": ("response", np.nan),
    "words": ("response", "yes"),
    "a repeated trial": ("trial", 1),
    "plain ids": ("subject", "a"),
}
USES = {
    "wide": lambda matrix: matrix.wide(),
    "new facts": lambda matrix: matrix.with_facts(name="other").wide(),
    "rename": lambda matrix: matrix.rename({"s0000": "a"}),
    "merge": lambda matrix: irt.merge(matrix),
    "without": lambda matrix: matrix.without(["q0000"]),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("edit", BAD_COLUMNS)
def test_an_edit_that_leaves_no_valid_matrix_is_refused(edit, use):
    matrix = with_trials(np.ones((2, 2, 2)))
    name, value = BAD_COLUMNS[edit]
    matrix.responses[name] = value
    with refused("edited in place"):
        USES[use](matrix)


def test_new_ids_in_one_table_alone_are_refused():
    matrix = matrix_of(np.ones((2, 2)))
    matrix.items.index = pd.Index(["a", "b"], name="item")
    with refused("edited in place"):
        matrix.wide()
