"""The counts, the surprise and the suspicion behind the audit, and the tables given beside it."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.stats import betabinom

import irt
from irt.data import cells_of
from irt.io.ids import TEXT
from irt.items.audit.case import Case
from irt.items.audit.findings import Finding, suggested_key
from irt.items.audit.opinions import read_opinions
from irt.items.audit.references import read_references
from irt.items.audit.rules.disputed_key import DisputedKey
from irt.items.audit.surprise import estimate_surprise
from irt.items.audit.suspicion import suspicion_of
from irt.items.audit.tallies import tally_cells
from tests.support import long, matrix_of, noticed, refused, write

ITEMS = pd.Index(["a", "b", "c", "d"], dtype=TEXT)
NAN = np.nan


def test_a_tally_counts_near_copies_once_and_can_lose_a_subset():
    values = [[1, 1, NAN], [0, NAN, NAN], [1, 1, NAN], [1, 0, 1], [0, 1, 1], [1, NAN, 0]]
    cells = cells_of(matrix_of(values))
    original = np.array([0, 1, 1, 3, 3, 3])
    is_partial = np.array([False, True, True])
    everyone = tally_cells(cells, original, is_partial)
    assert [everyone.on(item) for item in range(3)] == [
        (6, 4, 6, 3, False),
        (4, 3, 4, 3, True),
        (3, 2, 3, 1, True),
    ]
    rest = everyone.without(tally_cells(cells.take(cells.subject < 2), original, is_partial))
    assert rest.on(0) == (4, 3, 4, 1, False)
    assert rest.n_subjects.tolist() == [4, 3, 3]


def test_the_surprise_counts_at_most_twenty_subjects_and_needs_two():
    n_subjects = np.array([0, 1, 1, 2, 2, 5, 5, 30, 30, 30, 30] + [5] * 9)
    n = np.array([0, 1, 1, 2, 2, 5, 5, 20, 20, 20, 20] + [5] * 9)
    k = np.array([0, 0, 1, 0, 1, 1, 4, 0, 7, 18, 20] + [5, 4, 3] * 3)
    a, b = np.transpose(list(itertools.product(np.geomspace(0.05, 20, 30), repeat=2)))[:, :, None]
    chances = betabinom.pmf(k[k > 0], n[k > 0], a, b) / (1 - betabinom.pmf(0, n[k > 0], a, b))
    posterior = chances.prod(axis=1) / chances.prod(axis=1).sum()
    rates = k[1:] / n[1:]
    tails = [
        min(
            posterior @ betabinom.pmf(np.arange(passes + 1), size, a, b).sum(axis=1),
            np.mean(rates <= passes / size),
        )
        for passes, size in zip(k[3:], n[3:], strict=True)
    ]

    surprise = estimate_surprise(np.append(NAN, rates), n_subjects)
    assert surprise.tail == pytest.approx([1, 1, 1, *tails])
    assert surprise.unsolved_share == pytest.approx(
        (posterior @ betabinom.pmf(0, n[1:], a, b)).mean()
    )


def test_no_more_sound_items_are_taken_to_fail_than_fail_in_all():
    """So many items with one pass of four suggest many with none, but only 1 of 20 has none."""
    rates = np.array([NAN, 0] + [0.25] * 19)
    surprise = estimate_surprise(rates, np.array([0] + [4] * 20))
    assert surprise.tail[1] == pytest.approx(1 / 20)
    assert surprise.unsolved_share == pytest.approx(1 / 20)


def test_suspicion_gains_the_most_that_any_flag_adds_unless_nobody_ran_the_item():
    matrix = matrix_of([[1] * 5 + [NAN], [1] * 5 + [NAN], [0] * 5 + [NAN]])
    flags = [[], ["flaky"], ["faulty_test"], ["several_outputs"], ["faulty_test", "broken"]]
    suspicion = suspicion_of(Case(matrix, None), [*flags, ["broken"]])
    assert suspicion.tolist() == [0.33333, 0.33333, 0.83333, 0.83333, 1.33333, 0]


@pytest.mark.parametrize(
    ("tiers", "expected"), [(["easy", "hard", None], [1, 0.7, 0.85]), (["hard"] * 3, [1, 1, 1])]
)
def test_two_tiers_are_enough_to_lower_suspicion(tiers, expected):
    case = Case(matrix_of(np.zeros((2, 3)), tier=tiers), None)
    assert suspicion_of(case, [[]] * 3) == pytest.approx(expected)


def test_suspicion_is_averaged_with_agreement_wherever_an_answer_is_known():
    answers = {"a": ["X", "X", "Y"], "b": ["X", None, None], "c": [None] * 3}
    rows = [
        (f"s{subject}", item, int(subject == 2), answer)
        for item, given in answers.items()
        for subject, answer in enumerate(given)
    ]
    case = Case(long(*rows, columns=("subject", "item", "response", "answer")), None)
    assert suspicion_of(case, [[]] * 3) == pytest.approx([2 / 3, 5 / 6, 2 / 3], abs=1e-5)


def test_the_items_of_a_benchmark_that_nobody_ran_are_under_no_suspicion():
    values = np.column_stack([np.tri(4), np.full((4, 2), NAN)])
    audited = irt.audit(matrix_of(values, benchmark=["run"] * 4 + ["unrun"] * 2))
    assert audited.loc["q0005", ["suspicion", "findings", "assessment"]].tolist() == [0, [], "fine"]


@pytest.mark.parametrize(("matches_key", "suggested"), [(False, "B"), (True, None)])
def test_a_rival_is_suggested_unless_it_is_the_key_already(matches_key, suggested):
    evidence = DisputedKey("B", 9, 10, "A", matches_key, 0)
    assert suggested_key([Finding("disputed_key", evidence)]) == suggested


def test_an_opinion_may_be_a_word_and_the_last_of_a_judge_counts():
    flawed = ["0.1", "Yes", "0,25", None, "0", "1"]
    table = pd.DataFrame({"judge": "j", "flawed": flawed}, list("aabcdz"))
    with noticed("last of a judge's opinions on a"):
        opinions = read_opinions(table, ITEMS)
    assert opinions["flawed"].to_dict() == {"a": 1, "b": 0.25, "d": 0}


@pytest.mark.parametrize("flawed", ["1.01", "-0.01", "perhaps"])
def test_an_opinion_that_is_no_probability_is_refused(flawed):
    table = pd.DataFrame({"judge": "j", "flawed": ["0.5", flawed]}, ["a", "b"])
    with refused(f'flawed is "{flawed}" for b'):
        read_opinions(table, ITEMS)


def test_references_are_read_from_a_folder_and_an_items_first_row_counts(tmp_path):
    rows = (
        "item,verdict,n_rejected\na,Passes,2\na,all fail,5\nb,no tests,\nc,passes,1\nz,passes,7\n"
    )
    write(tmp_path / "references.csv", rows)
    with noticed("say nothing of 1 item"):
        references = read_references(tmp_path, ITEMS)
    assert references["verdict"].fillna("").tolist() == ["passes", "no tests", "passes", ""]
    assert references["n_rejected"].tolist() == [2, 0, 1, 0]


def test_references_for_other_items_are_refused():
    with refused("No id among the references"):
        read_references(pd.DataFrame({"verdict": ["passes"]}, ["z"]), ITEMS)
