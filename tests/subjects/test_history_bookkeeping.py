"""Which runs make a series, which of them a gate looks at, and what it finds missing."""

import numpy as np
import pandas as pd
import pytest

import irt
from irt.subjects.gates import reasons
from irt.subjects.trend.history import history_of, with_accepted
from irt.subjects.trend.rounds import absent_series
from tests.support import frame, matrix_of, refused, with_trials


def passing(counts, n_items=100):
    return (np.arange(n_items) < np.c_[counts]).astype(float)


def described(matrix, **columns):
    columns.setdefault("night", range(1, len(matrix.subjects) + 1))
    return matrix.with_columns(subjects=pd.DataFrame(columns, matrix.subjects.index))


def runs(values, **columns):
    return described(matrix_of(values), **columns)


def gate_of(matrix, max_drop=0.02, **options):
    return irt.trend(matrix, "night", max_drop=max_drop, **options).analysis.gate


def reasons_of(findings):
    return [finding.reason for finding in findings]


def history(is_gate=False, **columns):
    n_runs = len(next(iter(columns.values())))
    return history_of(runs(passing([1] * n_runs, 2), **columns), "night", None, False, is_gate)


TWO_MODELS = {"model": list("aba"), "night": [1, 2, 2]}


def test_a_models_first_run_is_a_doubt_that_fails_only_on_request():
    matrix = runs(passing([50] * 3), **TWO_MODELS)
    gate = gate_of(matrix)
    assert (gate.failures, reasons_of(gate.doubts)) == ([], [reasons.FirstRun("s0001")])
    gate = gate_of(matrix, fail_inconclusive=True)
    assert (gate.doubts, reasons_of(gate.failures)) == ([], [reasons.FirstRun("s0001")])


def test_a_single_run_before_the_accepted_date_is_no_doubt():
    matrix = runs(passing([50] * 4), model=list("abaa"), night=[1, 2, 3, 4])
    gate = gate_of(matrix, accept="3", allow_missing=True)
    assert gate.doubts == []
    assert gate.allowed == [reasons.AbsentSeries("b", "s0001", ("model",))]


def test_an_absent_series_is_named_with_its_last_run():
    matrix = runs(passing([50] * 7), model=list("abababa"), night=[1, 1, 2, 2, 3, 3, 4])
    assert reasons_of(gate_of(matrix).failures) == [reasons.AbsentSeries("b", "s0005", ("model",))]


def test_it_takes_two_runs_with_no_pass_to_be_never_sound():
    assert reasons_of(gate_of(runs(passing([0, 0]))).failures) == [reasons.NeverSound()]
    assert gate_of(runs(passing([50, 0, 50]), **TWO_MODELS)).failures == []


def test_missing_items_are_those_that_any_earlier_run_had():
    values = passing([50] * 3)
    values[0, :2] = np.nan
    values[1, 2:5] = np.nan
    values[:2, 99] = np.nan
    values[2, :7] = np.nan
    assert reasons_of(gate_of(runs(values)).failures) == [reasons.MissingItems("s0002", 7)]


def test_lost_trials_are_held_against_the_run_just_before_too():
    outcomes = np.repeat(passing([50] * 3)[:, :, None], 2, axis=2)
    outcomes[[0, 2], 60:63, 1] = np.nan
    gate = gate_of(described(with_trials(outcomes)))
    assert reasons_of(gate.failures) == [reasons.LostTrials("s0002", 3)]


@pytest.mark.parametrize("n_runs", [2, 3])
def test_a_last_run_must_share_an_item_unless_it_is_accepted(n_runs):
    values = passing([70] * n_runs)
    values[:-1, 50:] = np.nan
    values[-1, :50] = np.nan
    last_run = f"s{n_runs - 1:04}"
    with refused(f"^{last_run} has no item in common"):
        gate_of(runs(values), allow_missing=True)
    assert gate_of(runs(values), accept=last_run).failures == []
    values[-1, 0] = 1
    assert gate_of(runs(values), allow_missing=True).failures == []


def test_one_shared_benchmark_is_enough_to_compare():
    parts = [matrix_of(passing(counts)) for counts in ([50, 50], [50])]
    named = [part.with_facts(name=name) for part, name in zip(parts, "ab", strict=True)]
    gate = gate_of(described(irt.merge(named, suite=True)), allow_missing=True)
    assert (gate.failures, gate.allowed) == ([], [reasons.MissingItems("s0001", 100)])


@pytest.mark.parametrize(("n_lost", "verdict"), [(13, "inconclusive"), (14, "regression")])
def test_the_gate_shares_its_level_among_slices_and_not_among_series(n_lost, verdict):
    """Two slices leave 0.05 / 2 / 40 = 0.00063. McNemar's p is 0.00087 at 13, and 0.00051 at 14."""
    values = np.hstack([passing([80, 80, 80 - n_lost, 80]), passing([50] * 4)])
    matrix = matrix_of(values, topic=np.repeat(["law", "art"], 100))
    matrix = described(matrix, model=list("abab"), night=[1, 1, 2, 2])
    gate = gate_of(matrix, {"overall": 0.5, "law": 0.02}, by="topic")
    assert gate.verdict_on_slice("law", "a") == verdict


@pytest.mark.parametrize(("n_lost", "n_changes"), [(7, 0), (8, 1)])
def test_the_list_of_changes_shares_its_level_among_series(n_lost, n_changes):
    """Two series leave the level 0.015. McNemar's p is 0.023 at 7, and 0.0133 at 8."""
    matrix = runs(passing([80, 80, 80 - n_lost, 80]), model=list("abab"), night=[1, 1, 2, 2])
    assert len(irt.trend(matrix, "night").changes) == n_changes


@pytest.mark.parametrize(
    ("accept", "expected"),
    [
        (["s0002"], {"a": 1}),
        (["s0000"], {"a": 0}),
        (["2"], {"a": 1, "b": 1}),
        (["3"], {"a": 2, "b": 2}),
        (["s0005", "2"], {"a": 3, "b": 1}),
        (["2", "s0005"], {"a": 3, "b": 1}),
    ],
)
def test_an_id_is_accepted_for_its_series_and_a_date_for_all(accept, expected):
    matrix = runs(passing([1] * 6), model=list("ababaa"), night=[1, 1, 2, 2, 3, 4])
    whole = history_of(matrix, "night", None, False, True)
    accepted = with_accepted(whole, matrix.subjects["night"], accept)
    assert accepted.accepted == expected
    assert accepted.gated_positions["a"].tolist() == [0, 2, 4, 5][expected["a"] :]
    assert accepted.gated_positions["b"].tolist() == [1, 3][expected.get("b", 0) :]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"over": "day"}, "no column .day. for .*over.*They have model and night"),
        ({"over": "night", "within": "team"}, "no column .team. for .*within"),
        ({"over": "night", "within": "model", "one_series": True}, "one_series=True.*not both"),
        ({"over": "night", "max_drop": 0.1, "accept": "3"}, "after every run"),
    ],
)
def test_options_that_name_nothing_or_clash_are_refused(options, message):
    with refused(message):
        irt.trend(runs(passing([50] * 3), **TWO_MODELS), **options)


@pytest.mark.parametrize(
    ("hosts", "is_refused"), [("xyxy", True), ("xyzxyz", True), ("xyzxy", False), ("xxyy", False)]
)
def test_a_gate_stops_at_turns_in_a_column_with_two_runs_to_a_value(hosts, is_refused):
    if is_refused:
        with refused("take turns in .host."):
            history(is_gate=True, host=list(hosts))
    else:
        assert history(is_gate=True, host=list(hosts)).within == ()


@pytest.mark.parametrize(
    ("models", "is_gate", "within"),
    [("abac", False, ("model",)), ("abacd", True, ("model",))],
)
def test_models_that_run_again_or_are_gated_each_have_a_series(models, is_gate, within):
    assert history(is_gate, model=list(models)).within == within


def test_a_leaderboard_has_mostly_lone_runs():
    with refused("different models, as on a leaderboard"):
        history(model=list("abacd"))


def test_an_agent_has_other_runs_only_with_the_same_scaffold():
    assert history(llm=list("abab"), scaffold=list("xxxx")).within == ("llm",)
    with refused("different models, as on a leaderboard"):
        history(llm=list("abab"), scaffold=list("xxyz"))


@pytest.mark.parametrize(
    ("models", "nights", "within"),
    [
        ("aabb", [1, 2, 2, 3], ("model",)),
        ("aabb", [1, 2, 3, 4], ()),
        ("bbaa", [1, 2, 3, 4], ()),
        ("aaaa", [1, 2, 3, 4], ("model",)),
        ("aabbcbcb", range(8), ("model",)),
    ],
)
def test_models_are_side_by_side_if_one_starts_by_the_time_another_ends(models, nights, within):
    assert history(model=list(models), night=nights).within == within


def test_only_the_most_telling_column_names_a_lone_series():
    assert history(llm=["x"] * 2, model=["a"] * 2).within == ("model",)
    assert history(llm=["x"] * 2, model=["a", "b"]).within == ()


def test_a_second_column_counts_if_it_parts_the_runs_of_any_one_series():
    parted = history(llm=list("abababab"), scaffold=list("xxyxxxyx"))
    assert sorted(parted.positions) == ["a / x", "a / y", "b / x"]


def dated(dates_by_id):
    wide = frame(passing([1] * len(dates_by_id), 2)).set_axis(list(dates_by_id))
    subjects = pd.DataFrame({"date": dates_by_id, "model": "m"})
    return irt.ResponseMatrix.from_wide(wide, subjects=subjects)


@pytest.mark.parametrize(
    ("dates_by_id", "is_refused"),
    [
        ({"x": "2026-01-01", "y": "2026-01-01", "z": "2026-01-02"}, False),
        ({"x": "2026-01-01", "y": "2026-01-02", "z": "2026-01-02"}, True),
        ({"m@2026-01-02T01:00": "2026-01-02", "m@2026-01-02T02:00": "2026-01-02"}, False),
        ({"m@2026-01-02T01:00": "2026-01-02", "z": "2026-01-02"}, True),
        ({"m@2026-01-02": "2026-01-02", "z": "2026-01-02T02:00"}, True),
        ({"m@2026-01-01": "2026-01-01", "z": "2026-01-02T02:00"}, False),
        ({"y": "2026-01-02", "z": "2026-01-02T02:00"}, False),
        ({"m@2026-01-01": "2026-01-01", "y": "2026-01-01T02:00", "z": "2026-01-02"}, False),
    ],
)
def test_a_gate_stops_only_where_the_last_run_is_in_doubt(dates_by_id, is_refused):
    matrix = dated(dates_by_id)
    if is_refused:
        with refused("share a date"):
            history_of(matrix, "date", None, False, is_gate=True)
    else:
        ordered = history_of(matrix, "date", None, False, is_gate=True)
        assert list(ordered.runs.index) == list(dates_by_id)


def absent(**times_by_series):
    rows = [(name, when) for name, times in times_by_series.items() for when in times]
    return absent_series(pd.DataFrame(rows, columns=["series", "when"]).sort_values("when"))


@pytest.mark.parametrize(
    ("rounds_ago", "is_absent"),
    [
        ([0], False),
        ([1], True),
        ([2, 5, 8], False),
        ([3, 6, 9], True),
        ([1, 2, 5], True),  # The lower median of the gaps 1 and 3 is 1.
        ([1, 2, 4, 7], False),
        ([2, 3, 5, 8], True),
        ([1, 2, 3, 5, 7, 9, 10, 11], False),  # The latest four gaps, or six, would give 1.
    ],
)
def test_a_series_is_absent_after_the_lower_median_of_its_latest_five_gaps(rounds_ago, is_absent):
    expected = {"b"} if is_absent else set()
    assert absent(a=-10 * np.arange(12), b=-10 * np.array(rounds_ago)) == expected


def at_hours(*hours):
    return pd.Timestamp("2026-01-10") + pd.to_timedelta(list(hours), unit="h")


@pytest.mark.parametrize(
    ("a", "b", "is_absent"),
    [
        ([2], -15.9, False),
        ([2], -16.1, True),
        ([23], 0.1, False),
        ([23], -0.1, True),
        ([4, 8, 12], 9.1, False),
        ([4, 8, 12], 8.9, True),
        ([-5, 12], -1, True),
        ([-7, 12], -1, False),
        ([-200, -150, -100, -50, 0, 4, 8, 12], 8.9, True),
    ],
)
def test_a_round_is_a_date_and_18_hours_or_three_quarters_of_a_shorter_gap(a, b, is_absent):
    assert absent(a=at_hours(*a), b=at_hours(b)) == ({"b"} if is_absent else set())


def test_the_least_frequent_series_sets_the_length_of_a_round():
    assert absent(a=at_hours(10, 11, 12), b=at_hours(-1, 7)) == set()
    assert absent(a=at_hours(10, 11, 12), b=at_hours(-3, 5)) == {"b"}


def test_rounds_that_are_dates_are_counted_one_by_one():
    nightly = at_hours(*range(-24 * 8, 1, 24))
    assert absent(a=nightly, b=nightly[[0, 3, 6]]) == set()
    assert absent(a=nightly, b=nightly[[2, 5]]) == {"b"}


def test_a_runs_interval_weighs_the_benchmarks_that_it_ran():
    a = matrix_of(passing([30, 20], 40)).with_facts(name="a")
    b = matrix_of(passing([5], 25)).with_facts(name="b")
    table = irt.trend(described(irt.merge(a, b, suite=True)), "night", weight={"a": 3}).table
    alone = pd.concat([irt.rank(a), irt.rank(b)], keys=["a", "b"])
    weights = np.array([[0.75, 0.25], [1, 0]])
    for run, weight in zip(table.index, weights, strict=True):
        own = alone.loc[[("a", run), ("b", "s0000")]]
        row = table.loc[run]
        assert row["unadjusted"] == pytest.approx(weight @ own["accuracy"])
        for end in ("lower", "upper"):
            arm = np.linalg.norm(weight * (own[end] - own["accuracy"]))
            assert abs(row[end] - row["accuracy"]) == pytest.approx(arm, abs=1e-6)


@pytest.mark.parametrize(("rest", "end"), [(1, "upper"), (0, "lower")])
def test_an_interval_that_is_moved_to_a_runs_level_stays_within_the_scale(rest, end):
    values = np.full((2, 50), float(rest))
    values[:, :2] = 1 - rest
    values[1, 4:] = np.nan
    row = irt.trend(runs(values), "night").table.loc["s0001"]
    assert row["unadjusted"] == 0.5
    assert row[end] == rest


def test_a_run_is_unlinked_only_if_no_earlier_run_has_any_of_its_items():
    values = np.full((4, 30), np.nan)
    for run, start in enumerate([0, 10, 0, 19]):
        values[run, start : start + 10] = np.arange(10) % 2
    assert irt.trend(runs(values), "night").table["unlinked"].tolist() == [0, 1, 0, 0]
