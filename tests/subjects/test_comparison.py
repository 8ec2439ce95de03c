"""`irt.compare`: its verdicts, its rate of false alarms, its summary and its errors."""

import numpy as np
import pytest
from markdown_it import MarkdownIt
from scipy.special import expit

import irt
from tests.support import matrix_of, refused

OLD, NEW = "s0000", "s0001"


def pair(lost, gained=0, n=400, **columns):
    old = np.arange(n) < n // 2
    return matrix_of([old, (np.arange(n) >= lost) & (np.arange(n) < n // 2 + gained)], **columns)


@pytest.mark.parametrize(
    ("lost", "gained", "max_drop", "verdict"),
    [
        (40, 0, 0.05, "regression"),
        (40, 0, 0.1, "ok"),
        (60, 50, 0.02, "inconclusive"),
        (4, 0, 0, "inconclusive"),
        (0, 40, 0, "ok"),
    ],
)
def test_the_gate(lost, gained, max_drop, verdict):
    result = irt.compare(pair(lost, gained), OLD, NEW, max_drop=max_drop)
    row = result.table.iloc[0]
    assert (row["verdict"], result.passed) == (verdict, verdict != "regression")
    assert (len(row["newly_failed"]), len(row["newly_solved"])) == (lost, gained)
    assert row["lower"] < row["difference"] == (gained - lost) / 400 < row["upper"]
    assert irt.compare(
        pair(lost, gained), OLD, NEW, max_drop=max_drop, fail_inconclusive=True
    ).passed == (verdict == "ok")


def test_a_drop_in_one_slice_fails_though_the_whole_holds():
    result = irt.compare(
        pair(30, 30, topic=np.arange(400) // 100), OLD, NEW, by="topic", max_drop=0.05
    )
    assert result.table["verdict"].tolist() == ["ok", "regression", "ok", "ok", "ok"]


def test_a_crashed_run_does_not_pass():
    matrix = matrix_of([[1, 0, 0], [1, np.nan, np.nan]])
    assert "lacks 2 items" in irt.compare(matrix, OLD, NEW, max_drop=0.5).conclusion
    assert irt.compare(matrix, OLD, NEW, max_drop=0.5, allow_missing=True).passed


def test_equal_subjects_fail_at_most_one_time_in_twenty():
    random, failures = np.random.default_rng(0), 0
    for _ in range(800):
        probability = expit(random.normal(size=80) + random.normal(0, 2, (2, 80))).repeat(3, axis=1)
        matrix = matrix_of(
            random.random((2, 240)) < probability,
            group=np.arange(240) // 3,
            topic=np.arange(240) // 60,
        )
        failures += not irt.compare(matrix, OLD, NEW, by="topic", max_drop=0).passed
    assert failures <= 40


def test_markdown_keeps_names_as_text():
    name = "<b>a|b</b> [x](y) @team"
    result = irt.compare(pair(4, topic=[name] * 400).rename({NEW: name}), OLD, name, by="topic")
    html = MarkdownIt().enable("table").render(result.to_markdown())
    assert (html.count("<tr>"), html.count("<td")) == (3, 16)
    assert not any(markup in html for markup in ("<b>", "<a ", "@team"))


def test_mistakes_are_explained():
    with refused("Its values are s0000 and s0001"):
        irt.compare(pair(1), OLD, "typo")
    with refused("0.02 for 2%"):
        irt.compare(pair(1), OLD, NEW, max_drop=2)
