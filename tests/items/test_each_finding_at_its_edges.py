"""Each flag's rule, with the figures that it reads set by hand on either side of its thresholds."""

import itertools
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta, binom, false_discovery_control

import irt
from irt.data.columns import WRONG_ANSWER
from irt.data.columns.answers import Votes
from irt.data.storage.tests import REJECTED, REORDERED, ROW, SAME_SHAPE
from irt.items.audit import tallies
from irt.items.audit.case import Case
from irt.items.audit.curve_shapes import CurveShapes
from irt.items.audit.rules import (
    broken,
    disputed_key,
    duplicate,
    failed_by_the_best,
    faulty_test,
    flaky,
    inverted,
    mistiered,
    outgrown,
    several_outputs,
    trivial,
    unsolved,
)
from irt.items.audit.surprise import Surprise
from tests.support import long, matrix_of, with_trials


def case_of(matrix, fit=None, references=None, **figures):
    """Make a case that takes these figures as known, in place of working them out."""
    case = Case(matrix, fit, references)
    vars(case).update(figures)
    return case


def blank(n_items, **item_columns):
    return matrix_of(np.zeros((2, n_items)), **item_columns)


def passing(rates, n_distinct=3):
    """Tally subjects that pass these shares of their 100 attempts at each item."""
    hundreds = np.full(len(rates), 100)
    distinct = np.broadcast_to(n_distinct, len(rates))
    return tallies.Tallies(hundreds, np.multiply(rates, 100), hundreds, distinct, 0 * hundreds)


def test_a_broken_item_says_whether_it_has_tests():
    references = pd.DataFrame({"verdict": ["passes", "all fail", "no tests", None]})
    assert broken.find(case_of(blank(4), references=references)) == {1: (True,), 2: (False,)}


def votes_of(counts, n_distinct, is_multiple_choice):
    """Each row has an item's rivals, the near copies among them, its passes and other failures."""
    n_rival, n_copies, n_passes, n_elsewhere = np.transpose(counts)
    return Votes(
        n_answers=n_rival + n_passes + n_elsewhere,
        n_passes=n_passes,
        rival=pd.Index(["B"] * len(counts)),
        n_rival=n_rival,
        n_rival_subjects=n_rival - n_copies,
        n_rival_copies=n_copies,
        n_distinct=n_distinct,
        is_multiple_choice=is_multiple_choice,
    )


@pytest.mark.parametrize(("n_distinct", "n_errors"), [(2, 1), (3, 2), (5, 4), (400, 9)])
def test_an_open_rival_needs_under_a_5_percent_chance_or_nine_tenths(n_distinct, n_errors):
    counts = list(itertools.product(range(3, 24), [0, 2, 3], range(4), range(12)))
    expected = set()
    for item, (n_rival, n_copies, n_passes, n_elsewhere) in enumerate(counts):
        share = n_rival / (n_rival + n_passes + n_elsewhere)
        n_subjects = n_rival - n_copies
        chance = n_errors * binom.sf(n_subjects - 1, n_subjects + n_elsewhere, 1 / n_errors)
        is_popular = share > 0.5 and n_rival > 2 * n_passes and n_subjects >= 3
        if is_popular and (chance < 0.05 or share >= 0.9):
            expected.add(item)
    case = case_of(blank(len(counts)), votes=votes_of(counts, n_distinct, False))
    assert set(disputed_key.find(case)) == expected


@pytest.mark.parametrize(
    ("counts", "rate_of_strongest", "is_disputed"),
    [
        ((76, 0, 4, 20), 0.5, True),
        ((74, 0, 4, 22), 0.0, False),
        ((76, 0, 6, 18), 0.0, False),
        ((91, 0, 9, 0), 0.04, True),
        ((91, 0, 9, 0), 0.06, False),
        ((91, 0, 9, 0), np.nan, True),
        ((89, 0, 9, 2), 0.0, False),
    ],
)
def test_a_rival_choice_needs_the_key_shunned_by_all_or_by_the_strongest(
    counts, rate_of_strongest, is_disputed
):
    votes = votes_of([counts], 4, True)
    case = case_of(blank(1), votes=votes, strongest=passing([rate_of_strongest]))
    assert bool(disputed_key.find(case)) == is_disputed


def test_a_dispute_gives_the_key_and_says_if_the_rival_is_that_key():
    matrix = blank(3, key=["A", "(b)", None])
    case = case_of(matrix, votes=votes_of([(12, 2, 1, 0)] * 3, 50, False))
    assert disputed_key.find(case) == {
        0: ("B", 12, 13, "A", False, 2, None),
        1: ("B", 12, 13, "(b)", True, 2, None),
        2: ("B", 12, 13, None, False, 2, None),
    }


def test_a_duplicate_names_the_first_twin_outside_its_group_and_counts_the_rest():
    texts = ["a b", "a  b", "a b", "a b", "c", "c", None, None]
    matrix = blank(8, text=texts, group=list("gghijjkl"))
    assert duplicate.find(case_of(matrix)) == {
        0: ("q0002", 1),
        1: ("q0002", 1),
        2: ("q0000", 2),
        3: ("q0000", 2),
    }


def test_the_best_must_fail_both_by_the_curve_and_by_the_count():
    shapes = CurveShapes(top_failure=np.array([0.51, 0.49, 0.9, 0.9]), falling=np.zeros(4))
    case = case_of(blank(4), shapes=shapes, strongest=passing([0.5, 0, 0.51, np.nan]))
    assert list(failed_by_the_best.find(case)) == [0]


@pytest.mark.parametrize(
    ("falling", "flagged"),
    [
        ([0.87, 0.2, 0.99, 1], {0, 2, 3}),  # (0.13 + 0.01 + 0) / 3 is under 0.05.
        ([0.84, 0.2, 0.99, 1], {2, 3}),
        ([0.96], {0}),
        ([0.94], set()),
        ([1] * 30 + [0.49, 0.51], {*range(30), 31}),
    ],
)
def test_falling_items_are_taken_while_at_most_5_percent_may_be_false(falling, flagged):
    n_items = len(falling)
    shapes = CurveShapes(top_failure=np.zeros(n_items), falling=np.array(falling))
    weakest = passing([0.6] * n_items)
    case = case_of(blank(n_items), shapes=shapes, weakest=weakest, strongest=passing([0] * n_items))
    assert set(inverted.find(case)) == flagged


def test_trivial_needs_two_distinct_subjects_and_outgrown_needs_three():
    case = case_of(
        blank(5),
        everyone=passing([1, 1, 0.5, 0.5, 0.5], n_distinct=[2, 1, 9, 9, 9]),
        weakest=passing([1, 1, 0, 0, 0]),
        strongest=passing([1, 1, 1, 1, 0.99], n_distinct=[1, 1, 3, 2, 3]),
    )
    assert list(trivial.find(case)) == [0]
    assert list(outgrown.find(case)) == [2]


@pytest.mark.parametrize(
    ("tiers", "expected"),
    [
        (["hard", "easy"], [False, True]),
        (["easy", "easy"], [False, False]),
        (["red", "blue"], [False, False]),
    ],
)
def test_the_easiest_tier_is_the_first_of_two_or_more_in_a_known_order(tiers, expected):
    evidence = unsolved.find(case_of(blank(2, tier=tiers)))
    assert [item.in_easiest_tier for item in evidence.values()] == expected


@pytest.mark.parametrize("sign", [1, -1], ids=["too hard", "too easy"])
@pytest.mark.parametrize(
    ("spread", "se", "rate", "is_flagged"),
    [
        (1.3, 0.1, 0.1, True),  # 4 / (1.4826 x 1.3) is 2.08 sds.
        (1.4, 0.1, 0.1, False),
        (0.1, 0.9, 0.1, True),
        (0.1, 1.1, 0.1, False),  # The interval reaches back past 2.
        (0.1, 0.1, 0.35, False),
    ],
)
def test_a_mistiered_item_meets_all_three_conditions(sign, spread, se, rate, is_flagged):
    """The first lies at 4, in a tier of median 0 and rate 0.8. The next has 2 and 0.3."""
    difficulty = sign * np.array([4, -spread, -spread, 0, spread] + [2] * 5)
    rates = 0.5 + sign * (np.array([rate] + [0.8] * 4 + [0.3] * 5) - 0.5)
    own, other = ["easy", "hard"][::sign]
    matrix = matrix_of(np.tile(rates, (2, 1)), tier=[own] * 5 + [other] * 5)
    items = pd.DataFrame({"difficulty": difficulty, "se": se}, matrix.items.index)
    items = items.assign(lower=difficulty - 1.96 * se, upper=difficulty + 1.96 * se)

    flagged = mistiered.find(case_of(matrix, SimpleNamespace(items=items)))
    assert list(flagged) == ([0] if is_flagged else [])
    if is_flagged:
        assert flagged[0] == pytest.approx((own, rates[:5].mean(), rates[0], other, sign == 1))


def repeated_trials(n_subjects, n_trials, on_scores):
    """Of 120 items, the later are ever more likely to give a subject's trials apart."""
    random = np.random.default_rng(0)
    shape = (n_subjects, 120, n_trials)
    draws = random.uniform(0.2, 0.7, shape) if on_scores else random.random(shape) < 0.5
    is_noisy = random.random(shape[:2]) < np.linspace(0, 1, 120) ** 2
    return np.where(is_noisy[..., None], draws, draws[..., :1]).astype(float)


@pytest.mark.parametrize(
    ("n_subjects", "n_trials", "on_scores"),
    [(10, 4, False), (14, 2, False), (20, 3, False), (150, 5, False), (100, 4, True)],
)
def test_a_flaky_item_has_half_again_its_expected_splits_beyond_chance(
    n_subjects, n_trials, on_scores
):
    outcomes = repeated_trials(n_subjects, n_trials, on_scores)
    matrix = with_trials(outcomes)
    fit = irt.fit(matrix, "rasch")
    chance = fit.predict().to_numpy(float)
    splits = n_trials**2 * outcomes.var(axis=2) / (n_trials // 2 * ((n_trials + 1) // 2))
    if on_scores:
        splits /= splits.max()
    observed = splits.sum(axis=0)
    expected = (chance * (1 - chance)).sum(axis=0)
    expected *= observed.sum() / expected.sum()
    p = beta.cdf(expected / n_subjects, observed + 1e-9, n_subjects - observed + 1)
    is_flaky = (false_discovery_control(p) <= 0.05) & (observed >= 1.5 * expected)

    flagged = flaky.find(case_of(matrix, fit))
    assert flagged
    assert list(flagged) == np.flatnonzero(is_flaky).tolist()
    for item, evidence in flagged.items():
        n_mixed = (np.ptp(outcomes[:, item], axis=1) > 0).sum()
        excess = observed[item] / expected[item]
        assert evidence == pytest.approx((n_mixed, n_subjects, excess), rel=1e-4)


def test_a_cell_with_more_trials_is_expected_to_split_by_its_own_number():
    """The first 20 items have 2 trials, the next 20 have 5, and the last has only one."""
    random = np.random.default_rng(0)
    outcomes = (random.random((40, 41, 1)) < 0.5).repeat(5, axis=2)
    outcomes[:, [0, 20], 0] ^= True
    n_trials = np.repeat([2, 5, 1], [20, 20, 1])
    rows = with_trials(outcomes).responses
    matrix = irt.ResponseMatrix.from_long(rows[rows["trial"] <= n_trials[rows["item"].cat.codes]])
    fit = irt.fit(matrix, "rasch")
    chance = fit.predict().to_numpy(float)
    expected = (chance * (1 - chance)).sum(axis=0) * np.repeat([2, 20 / 6, 0], [20, 20, 1])
    observed = 40 * np.array([1, 4 / 6])
    excess = observed / expected[[0, 20]] * expected.sum() / observed.sum()

    flagged = flaky.find(case_of(matrix, fit))
    assert list(flagged) == [0, 20]
    assert [item.excess for item in flagged.values()] == pytest.approx(excess, rel=1e-4)


def graded(attempts, text="A problem.", status=WRONG_ANSWER, **figures):
    """Make a case of one item. An attempt is a list with None, or the details, for each test."""
    subjects = [f"s{number:02}" for number in range(len(attempts))]
    matrix = long(
        *[(subject, "q", 0, status) for subject in subjects],
        columns=("subject", "item", "response", "status"),
        items=pd.DataFrame({"text": [text]}, ["q"]),
    )
    results = pd.DataFrame(
        {"subject": subjects[row], "item": "q", ROW: row, "test": f"t{test}"}
        | {"passed": failure is None}
        | (failure or {})
        for row, attempt in enumerate(attempts)
        for test, failure in enumerate(attempt)
    )
    results = results.astype(dict.fromkeys(["subject", "item", "test"], "category"))
    return case_of(matrix, tests=tallies.TestTallies.of(results), **figures)


def test_a_faulty_test_is_shown_with_its_three_commonest_outputs():
    first = {"reason": "wrong", "text": "2 + 2", "expected": "5"}
    second = {"reason": "wrong", "text": "1 + 1", "expected": "3", "output": "z"}
    outputs = [*"dccbbbaaaa", *[None] * 5]
    attempts = [[None] * 7 + [first | {"output": output}, second] for output in outputs]
    assert faulty_test.find(graded(attempts)) == {
        0: (("t7", "t8"), 15, 7, "2 + 2", "5", (("a", 4), ("b", 3), ("c", 2)))
    }


@pytest.mark.parametrize(("original", "is_flagged"), [([0, 0, 2, 3], True), ([0, 0, 2, 2], False)])
def test_near_copies_make_one_near_miss(original, is_flagged):
    case = graded([[None] * 3 + [{"reason": "wrong"}]] * 4, original=np.array(original))
    assert bool(faulty_test.find(case)) == is_flagged


UNLIKE = {"reason": "wrong"}
ALIKE = UNLIKE | {"resemblance": SAME_SHAPE}
SHUFFLED = UNLIKE | {"resemblance": REORDERED}
UNDESCRIBED = {}


def resembling(attempt, tail=0.1, rate_of_strongest=0.0, **options):
    """Find the flag where the stronger three of six subjects make this attempt, and none passes."""
    case = graded(
        [[SHUFFLED]] * 3 + [attempt] * 3,
        strength=np.arange(6.0),
        strongest=passing([rate_of_strongest]),
        surprise=Surprise(np.array([tail]), 0.0),
        **options,
    )
    return several_outputs.find(case).get(0)


@pytest.mark.parametrize(
    ("attempt", "evidence"),
    [
        ([ALIKE] * 10 + [UNLIKE], (3, 0, False, 0)),
        ([ALIKE] * 8 + [UNLIKE], None),
        ([ALIKE, UNDESCRIBED, None], (3, 0, False, 0)),
        ([SHUFFLED] * 3 + [UNLIKE] * 2, (0, 3, False, 0)),
        ([SHUFFLED] * 2 + [UNLIKE] * 2, None),
        ([SHUFFLED] * 3 + [{"reason": REJECTED}], None),
    ],
)
def test_an_attempt_is_alike_by_nine_tenths_of_its_failures_and_reordered_by_most(
    attempt, evidence
):
    assert resembling(attempt) == evidence


def test_outputs_of_one_shape_count_only_if_the_failure_is_a_surprise():
    assert resembling([ALIKE], tail=0.19)
    assert not resembling([ALIKE], tail=0.21)


def test_reordered_outputs_count_only_if_the_strongest_pass_at_most_half():
    assert resembling([SHUFFLED], rate_of_strongest=0.5)
    assert not resembling([SHUFFLED], rate_of_strongest=0.51)


def test_near_copies_give_one_reordered_output():
    assert resembling([SHUFFLED], original=np.array([0, 1, 2, 3, 3, 5])).n_reordered == 2
    assert not resembling([SHUFFLED], original=np.array([0, 1, 2, 3, 3, 3]))


def test_a_statement_that_allows_a_choice_needs_only_one_wrong_answer():
    text = "If there are several, Print any of them."
    assert several_outputs.find(graded([[UNDESCRIBED]], text)) == {0: (0, 0, True, 0)}
    assert not several_outputs.find(graded([[UNDESCRIBED]], text, status="time-out"))
    assert not several_outputs.find(graded([[UNDESCRIBED]], "Print the sum."))
