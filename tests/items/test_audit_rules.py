"""The audit's rules on either side of their thresholds, and its formulas worked out by hand."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import betabinom, median_abs_deviation, norm

import irt
from irt.items.audit.surprise import estimate_surprise
from tests.support import frame, matrix_of, noticed, simulate, write

ITEM = "q0000"


def ladder(n_subjects, n_steps=2):
    """Items that put the subjects in order, the first the weakest, and show none to be a copy."""
    return np.tri(n_subjects, n_subjects - 1, -1).repeat(n_steps, axis=1)


def with_first_item(outcomes):
    return np.column_stack([outcomes, ladder(len(outcomes))])


def flags_of(matrix, **options):
    return irt.audit(matrix, **options).loc[ITEM, "findings"]


@pytest.mark.parametrize(
    ("failing", "is_trivial"),
    [([20, 21], True), ([20, 21, 22], False), ([5], True), ([5, 6], False)],
)
def test_trivial_takes_95_percent_of_all_and_90_of_the_weakest(failing, is_trivial):
    outcomes = ~np.isin(np.arange(40), failing)
    assert flags_of(matrix_of(with_first_item(outcomes))) == [
        "trivial" if is_trivial else "outgrown"
    ]


@pytest.mark.parametrize(("n_subjects", "flags"), [(8, []), (12, ["outgrown"])])
def test_outgrown_takes_three_in_the_strongest_quarter(n_subjects, flags):
    assert flags_of(matrix_of(with_first_item(np.arange(n_subjects) >= 4))) == flags


def answered(answers, wrong_answers):
    """The first item has the key A and these answers, from the weakest subject up."""
    values = with_first_item([answer == "A" for answer in answers])
    rows = matrix_of(values).responses.copy()
    given = np.where(rows["response"], "A", np.resize(wrong_answers, len(rows))).astype(object)
    given[rows["item"] == ITEM] = list(answers)
    return irt.ResponseMatrix.from_long(rows.assign(answer=given))


@pytest.mark.parametrize(
    ("answers", "is_disputed"),
    [
        ("A" + "B" * 15 + "CCDD", True),
        ("A" + "B" * 14 + "CCDDD", False),
        ("AA" + "B" * 15 + "CCD", False),
        ("AA" + "B" * 18, True),
        ("AAC" + "B" * 17, False),
        ("B" * 18 + "AA", False),
        ("BBB", True),
        ("BB", False),
    ],
)
def test_a_choice_disputes_the_key_only_if_it_draws_more_than_a_distractor(answers, is_disputed):
    assert ("disputed_key" in flags_of(answered(answers, list("BCD")))) == is_disputed


@pytest.mark.parametrize(
    ("answers", "is_disputed"),
    [
        ("BBBBCD", True),  # 9 P(Binomial(6, 1/9) >= 4) = 0.017
        ("BBBCD", False),  # 9 P(Binomial(5, 1/9) >= 3) = 0.104
        ("BBBBBAA", True),
        ("BBBBAA", False),  # not over twice the passes
        ("BBBBBBCDEFGH", False),  # no majority
    ],
)
def test_an_open_answer_disputes_the_key_unless_it_may_be_chance(answers, is_disputed):
    matrix = answered(answers, [f"wrong {number}" for number in range(97)])
    assert ("disputed_key" in flags_of(matrix)) == is_disputed


@pytest.fixture
def by_test(tmp_path):
    """Build a matrix from each subject's results on the first item's tests: None, or a reason.

    On the other items, which have one test each, the first subject is the weakest.
    """

    def build(results):
        rows = [
            {"subject": f"s{subject:04}", "item": ITEM, "test": f"t{test}", "reason": reason}
            | {"response": int(reason is None)}
            for subject, reasons in enumerate(results)
            for test, reason in enumerate(reasons)
        ]
        others = frame(with_first_item(np.zeros(len(results)))).drop(columns=ITEM).stack()
        rows += [
            {"subject": subject, "item": item, "test": "t0", "response": int(passed)}
            for (subject, item), passed in others.items()
        ]
        pd.DataFrame(rows).to_parquet(tmp_path / "tests.parquet")
        return irt.read_table(tmp_path / "tests.parquet", test_column="test")

    return build


WRONG = "wrong answer"
NEAR_MISS = [None, None, None, WRONG]


@pytest.mark.parametrize(
    ("results", "suspect_tests"),
    [
        ([NEAR_MISS] * 3, ["t3"]),
        ([NEAR_MISS] * 2 + [[WRONG] * 4], []),
        ([NEAR_MISS] * 3 + [[None] * 4], []),
        ([[None] * 6 + [WRONG] * 2] * 3, ["t6", "t7"]),
        ([[None] * 5 + [WRONG] * 2] * 3, []),
        ([[None] * 3 + ["time-out"]] * 3, []),
        ([[None] * 3 + ["time-out"]] * 2 + [NEAR_MISS], ["t3"]),
        ([NEAR_MISS] * 3 + [[WRONG, WRONG, None, None]], ["t3"]),
        ([NEAR_MISS] * 3 + [[WRONG, None, None, None]], []),
    ],
    ids=[
        "three near misses",
        "two near misses",
        "somebody passes",
        "a quarter of the tests",
        "over a quarter",
        "all time-outs",
        "some time-outs",
        "the only deciding test",
        "two deciding tests",
    ],
)
def test_when_a_test_is_faulty(by_test, results, suspect_tests):
    assert irt.audit(by_test(results)).loc[ITEM, "suspect_tests"] == suspect_tests


@pytest.mark.parametrize(
    ("resemblances", "n_rejected", "is_flagged"),
    [
        ({6: "reordered", 7: "reordered"}, 0, True),
        ({7: "reordered"}, 0, False),
        ({0: "reordered", 1: "reordered"}, 0, False),
        (dict.fromkeys([4, 5, 6], "same shape"), 1, True),
        (dict.fromkeys([4, 5, 6], "same shape"), 0, False),
        (dict.fromkeys([5, 6], "same shape"), 1, False),
    ],
)
def test_several_outputs_takes_enough_strong_subjects_whose_outputs_resemble_the_expected(
    tmp_path, resemblances, n_rejected, is_flagged
):
    """Of eight subjects, one weak one passes the first problem. The last are the strongest."""
    for subject, outcomes in enumerate(with_first_item(np.arange(8) == 2)):
        results = {problem: [[bool(passed), True]] for problem, passed in enumerate(outcomes)}
        write(tmp_path / f"s{subject}/all_results.json", results)
        if subject in resemblances:
            failure = [WRONG, "an output", resemblances[subject]]
            write(tmp_path / f"s{subject}/failures.json", {0: [{1: failure}]})
    references = pd.DataFrame({"verdict": ["passes"], "n_rejected": [n_rejected]}, ["train/0000"])
    audited = irt.audit(irt.read_apps(tmp_path, split="train"), references=references)
    assert ("several_outputs" in audited.loc["train/0000", "findings"]) == is_flagged


def test_a_mistiered_item_is_past_the_next_tier_and_two_sds_out_in_its_own():
    truth = simulate(100, 200)
    is_hard = truth.difficulty + np.random.default_rng(1).normal(0, 2, 200) > 0
    matrix = matrix_of(truth.matrix.wide(), tier=np.where(is_hard, "hard", "easy"))
    fit = irt.fit(matrix)
    items = fit.items.assign(rate=matrix.wide().mean())
    expected = []
    for sign, tier, other in ((1, ~is_hard, is_hard), (-1, is_hard, ~is_hard)):
        difficulty = items["difficulty"][tier]
        sd = np.maximum(median_abs_deviation(difficulty, scale="normal"), items["se"][tier])
        gap = sign * (difficulty - items["difficulty"][other].median())
        is_past = (gap > 1.96 * items["se"][tier]) & (
            sign * (items["rate"][other].median() - items["rate"][tier]) > 0
        )
        is_outlier = sign * (difficulty - difficulty.median()) > 2 * sd
        expected += list(difficulty.index[is_past & is_outlier])
    findings = irt.audit(matrix, fit=fit)["findings"]
    assert expected
    assert {item for item, flags in findings.items() if "mistiered" in flags} == set(expected)


def test_suspicion_is_the_chance_that_the_best_fail_or_the_curve_falls():
    """The mixture of curves is worked out at each subject's ability, with no interpolation."""
    values = simulate(20, 40).matrix.wide().to_numpy(copy=True)
    values[:, :6] = 1 - values[:, :6]
    matrix = matrix_of(values)
    fit = irt.fit(matrix)
    items = fit.items
    abilities = np.append(fit.subjects["ability"], fit.subjects["ability"].quantile(0.95))
    slope_z, place_z = np.transpose(
        list(itertools.product(np.linspace(-2, 2, 5), np.linspace(-3.5, 3.5, 71)))
    )
    sd = np.sqrt(items["difficulty"].var(ddof=0) + (items["se"] ** 2).median())
    slopes = items["discrimination"].median() * np.exp(0.4 * slope_z)
    rise = expit(slopes * (abilities[:, None] - items["difficulty"].median() - sd * place_z))
    ends = [*itertools.product([0, 0.2], [1, 0.9, 0.7, 0.45]), (0, 0.2), (1, 0), (0.5, 0)]
    kinds = [
        (low + (high - low) * rise, norm.pdf(slope_z) * norm.pdf(place_z)) for low, high in ends
    ]
    kinds.append((np.tile(np.linspace(0.01, 0.99, 50), (21, 1)), np.ones(50)))
    prior = np.array([0.35, 0.035, 0.035, 0.035] * 2 + [0.035, 0.01, 0.01, 0.035])

    likelihood, top_failure = np.zeros((2, len(kinds), 40))
    for kind, (curves, weights) in enumerate(kinds):
        chance = curves.clip(0.001, 0.999)
        joint = np.where(values[..., None], chance[:-1, None], 1 - chance[:-1, None]).prod(axis=0)
        likelihood[kind] = np.average(joint, axis=1, weights=weights)
        top_failure[kind] = 1 - (joint * weights) @ chance[-1] / (joint @ weights)
    shares = prior
    for _ in range(200):
        membership = shares[:, None] * likelihood / (shares @ likelihood)
        shares = membership.sum(axis=1) + 50 * prior
    falling = membership[9:11].sum(axis=0)
    expected = 1 - (1 - (membership * top_failure).sum(axis=0)) * (1 - falling)
    suspicion = irt.audit(matrix, fit=fit)["suspicion"].sort_index()
    assert suspicion.to_numpy() == pytest.approx(expected, abs=5e-4)


def unlinked(**item_columns):
    """Two pairs of subjects that share no item, so that there is no fit.

    Of the 20 items, the first five are unsolved, and the rest have a solve rate of a half. The
    first pair's are too few for a block, which would get a fit of its own.
    """
    values = np.full((4, 20), np.nan)
    values[:2, :8] = [[0] * 8, [0] * 5 + [1] * 3]
    values[2:, 8:] = [[0] * 12, [1] * 12]
    return matrix_of(values, **item_columns)


def test_suspicion_is_lowered_by_the_tier_and_moved_toward_the_topic():
    tiers = ["easy", "medium", "hard", None] + ["easy"] * 16
    with noticed("solve rates alone"):
        audited = irt.audit(unlinked(tier=tiers, topic=["law"] * 10 + ["art"] * 10))
    base = np.array([1, 0.85, 0.7, 0.85, 1] + [0.5] * 15)
    excess = (base[:10].sum() - 10 * base.mean()) / (10 + 10)
    expected = base * np.repeat([1 + excess, 1 - excess], 10)
    assert audited["suspicion"].sort_index().to_numpy() == pytest.approx(expected, abs=1e-5)


def test_a_broken_item_gains_a_whole_point_of_suspicion():
    references = pd.DataFrame({"verdict": ["all fail"]}, ["q0019"])
    assert irt.audit(unlinked(), references=references).loc["q0019", "suspicion"] == 1.5


def test_before_any_verdict_the_judges_add_a_quarter_of_their_mean_opinion():
    opinions = pd.DataFrame(
        {"judge": ["a", "b", "a"], "flawed": [0.8, 0.2, 0.4]}, ["q0010", "q0010", "q0011"]
    )
    audited = irt.audit(unlinked(), opinions=opinions).loc[["q0010", "q0011", "q0012"]]
    assert audited["suspicion"].tolist() == pytest.approx([0.625, 0.6, 0.5])
    assert (audited["assessment"] == "suspect").tolist() == [True, False, False]


def test_a_judge_that_is_always_wrong_is_ignored_and_not_reversed():
    verdicts = pd.DataFrame({"verdict": ["keep", "drop"] * 6}, frame(np.zeros((1, 18))).columns[6:])
    said = [1.0, 0.0] * 7
    opinions = pd.DataFrame({"judge": "j", "flawed": said}, [*verdicts.index, "q0018", "q0019"])
    suspicion = irt.audit(unlinked(), verdicts=verdicts, opinions=opinions)["suspicion"]
    assert suspicion["q0018"] == suspicion["q0019"]


def test_an_item_that_a_revision_kept_is_a_suspect_once_it_is_found_flawed():
    matrix = irt.simulate(10, 30)
    item = matrix.items.index[0]
    kept = irt.revise(matrix, pd.DataFrame({"item": [item], "verdict": ["keep"]}))
    audited = irt.audit(kept, verdicts=pd.DataFrame({"item": [item], "verdict": ["drop"]}))
    assert audited.loc[item, ["verdict", "assessment"]].tolist() == ["drop", "suspect"]


def test_the_surprise_is_the_tail_of_a_beta_binomial_learnt_without_the_unsolved():
    passes = np.repeat([0, 1, 2, 3, 4], [12, 1, 3, 8, 16])
    shapes = list(itertools.product(np.geomspace(0.05, 20, 30), repeat=2))
    a, b = np.transpose(shapes)[:, :, None]
    chances = betabinom.pmf(np.arange(5), 4, a, b)
    posterior = (chances[:, passes[passes > 0]] / (1 - chances[:, :1])).prod(axis=1)
    tails = (posterior / posterior.sum() @ chances).cumsum()

    surprise = estimate_surprise(passes / 4, np.full(len(passes), 4))
    assert surprise.tail == pytest.approx(tails[passes])
    assert surprise.unsolved_share == pytest.approx(tails[0])


@pytest.mark.parametrize(("n_tests", "is_ok"), [(2, False), (3, True)])
def test_every_item_should_have_three_tests(tmp_path, n_tests, is_ok):
    write(tmp_path / "run/all_results.json", {0: [[True] * n_tests], 1: [[True, False, True]]})
    assert irt.audit_summary(irt.read_apps(tmp_path, split="train")).loc["tests", "ok"] == is_ok


@pytest.mark.parametrize(("n_flipped", "is_ok"), [(800, True), (1000, False)])
def test_a_subject_that_stands_apart_is_abnormal_only_past_an_infit_of_1_3(n_flipped, is_ok):
    values = simulate(20, 3000).matrix.wide().to_numpy(copy=True)
    values[0, :n_flipped] = 1 - values[0, :n_flipped]
    matrix = matrix_of(values)
    fit = irt.fit(matrix)
    infit = fit.subjects["infit"].iloc[0]
    assert infit == pytest.approx(1.25 if is_ok else 1.35, abs=0.049)
    assert irt.audit_summary(matrix, fit=fit).loc["patterns", "ok"] == is_ok


@pytest.mark.parametrize(("n_passes", "is_ok"), [(17, True), (18, False)])
def test_a_benchmark_is_saturated_once_the_best_reaches_90_percent(n_passes, is_ok):
    matrix = matrix_of([np.arange(20) < n_passes, np.arange(20) < 3])
    assert irt.audit_summary(matrix).loc["saturation", "ok"] == is_ok


@pytest.mark.parametrize(("n_mixed", "is_ok"), [(10, True), (9, False)])
def test_half_of_the_items_must_tell_subjects_apart(n_mixed, is_ok):
    matrix = matrix_of([np.arange(20) < n_mixed + 2, np.arange(20) < 2])
    assert irt.audit_summary(matrix).loc["information", "ok"] == is_ok


@pytest.mark.parametrize(("n_flagged", "rank", "is_ok"), [(5, 4, True), (7, 3, False)])
def test_flagged_items_may_move_a_subject_by_two_places(n_flagged, rank, is_ok):
    only_the_weakest_passes = np.tile(np.arange(6)[:, None] == 0, n_flagged)
    matrix = matrix_of(np.column_stack([only_the_weakest_passes, ladder(6)]))
    findings = [["inverted"]] * n_flagged + [[]] * 10
    audited = pd.DataFrame({"findings": findings}, matrix.items.index)
    check = irt.audit_summary(matrix, audited).loc["ranking"]
    assert check["finding"].endswith(f"s0000 moves most, from {rank} to 6.")
    assert check["ok"] == is_ok


def test_no_ranking_is_called_the_same_when_no_full_run_has_an_item_left():
    values = np.full((3, 21), np.nan)
    values[:2, :20] = [[1] * 20, [0] * 20]
    values[2, 19:] = 1
    matrix = matrix_of(values)
    audited = pd.DataFrame({"findings": [["inverted"]] * 20 + [[]]}, matrix.items.index)
    check = irt.audit_summary(matrix, audited).loc["ranking"]
    assert check["finding"].endswith("the ranking has no item left.")
    assert not check["ok"]


@pytest.mark.parametrize(("n_unsolved", "is_ok"), [(4, True), (5, False)])
def test_faults_cluster_if_a_topic_has_more_than_chance_would_give_it(n_unsolved, is_ok):
    """One of 4 topics needs p <= 0.05 / 4. P(Binomial(10, k / 40) >= k) is 0.0128 at k = 4."""
    matrix = matrix_of([np.arange(40) >= n_unsolved] * 2, topic=np.repeat(list("abcd"), 10))
    assert irt.audit_summary(matrix).loc["by topic", "ok"] == is_ok


def test_a_sample_meets_both_ends_and_prefers_text_between_them():
    rates = np.array([0, 4, 5, 10, 10])
    values = np.arange(10)[:, None] >= 10 - rates
    texts = [None, "near", None, None, "easiest"]
    sampled = irt.sample(matrix_of(values, text=texts), 3)
    assert sampled["solve_rate"].tolist() == [0, 0.5, 1]
    assert sampled["text"].iloc[-1] == "easiest"
    assert set(sampled["solved_by"].iloc[1]) == {f"s{number:04}" for number in range(5, 10)}
    assert sampled["solved_by"].iloc[1][-1] == "s0005"
