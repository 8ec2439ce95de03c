"""Each sentence is read back, and its numbers are held against the matrix."""

import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import irt
from irt.present.study import Study
from irt.text.phrases import percent
from tests.support import matrix_of, with_trials

_WHO = r"the (?:(?P<n>\d+) |only )?(?P<who>weakest |strongest |other |)models?(?: that ran it)?"
_CLAIM = re.compile(
    rf"(?:(?P<heads>\d+) of )?{_WHO} (?:all |both )?(?P<verb>pass|fail)e?s? "
    r"(?:it|(?P<passes>\w+) of (?P<attempts>\d+) attempts)"
)


@st.composite
def matrices(draw):
    """With or without trials and gaps, and with items of every kind."""
    random = np.random.default_rng(draw(st.integers(0, 10_000)))
    n_subjects, n_items = draw(st.sampled_from([1, 2, 3, 9, 24])), draw(st.sampled_from([2, 40]))
    slope = random.choice([-4, 0, 2, 2, 2], n_items)
    logits = slope * random.normal(size=(n_subjects, 1)) + random.normal(0, 3, n_items)
    shape = n_subjects, n_items, draw(st.sampled_from([1, 3]))
    outcomes = (random.logistic(size=shape) < logits[..., None]).astype(float)
    outcomes[random.random(shape) < draw(st.sampled_from([0, 0.3]))] = np.nan
    outcomes[0, 0, 0] = 1
    return with_trials(outcomes)


def claims(sentence):
    """Who, how many of them, their passes and their attempts."""
    for claim in _CLAIM.finditer(sentence.lower()):
        n = int(claim["n"] or 1)
        if claim["attempts"]:
            attempts = int(claim["attempts"])
            passes = int({"none": 0, "all": attempts}.get(claim["passes"], claim["passes"]))
        else:
            attempts, passes = n, int(claim["heads"] or n * (claim["verb"] == "pass"))
        yield claim["who"].strip(), n, passes, attempts


def strength_of(matrix):
    """Each subject's ability or, if the matrix allows no fit, its accuracy."""
    try:
        return irt.fit(matrix).subjects["ability"]
    except irt.IrtError:
        return irt.rank(matrix)["accuracy"].sort_index()


@given(matrices())
def test_every_reason_agrees_with_the_responses(matrix):
    strength = strength_of(matrix)
    for item, row in irt.audit(matrix).iterrows():
        own = matrix.responses[matrix.responses["item"] == item].astype({"subject": str})
        tally = own.groupby("subject")["response"].agg(["sum", "size"])
        found = list(claims(row["reason"]))
        assert found or row["findings"] == ["flaky"] or not row["reason"]
        for who, n, passes, attempts in found:
            order = strength[tally.index].sort_values(ascending=who == "weakest", kind="stable")
            named = order.index[-n:] if who == "other" else order.index[:n]
            assert who or n == len(tally)
            assert tally.loc[named].sum().tolist() == [passes, attempts], row["reason"]


@given(matrices())
def test_the_summary_and_the_headlines_agree_with_the_responses(matrix):
    # Outside a study the headlines are only in a page, which is too slow to write so often.
    study = Study(matrix)
    wide = matrix.wide().dropna(axis=1, how="all")
    text = " ".join([*study.headlines, *study.checks["finding"]])
    is_mixed = (wide.max() > 0) & (wide.min() < 1)
    [contest] = study.contests.by_block.values()
    means = wide.mean(axis=1).round(12)
    full = means[wide.notna().mean(axis=1) >= 0.95]
    assert contest.is_ragged == (len(full) < means.count() / 2)
    if contest.is_ragged:
        leaders = contest.leaders
        n_partial = (wide.count(axis=1).between(1, wide.count(axis=1).median() / 4, "left")).sum()
    else:
        leaders = list(full.index[full == full.max()])
        n_partial = means.count() - len(full)
    expected = {
        r"failures on (\d+) of (\d+) item": (is_mixed.sum(), wide.shape[1]),
        r"is in \d+ of the (\d+)": (is_mixed.sum(),),
        r"(\w+) went unsolved, and (\w+) passed": tuple(
            n or "none" for n in ((wide.max() == 0).sum(), (wide.min() == 1).sum())
        ),
        r"(?:leads at|first at|passes) ([\d.]+%)": (percent(means[leaders[0]]),),
        r"(s\d+) (?:leads|passes)": tuple(leaders),
        r"leaves out (\d+) partial": (n_partial,),
        r"Without the (\d+) flagged": (
            (
                is_mixed
                & (study.audited["findings"].map(lambda flags: bool({*flags} - {"outgrown"})))
            ).sum(),
        ),
    }
    for pattern, values in expected.items():
        for match in re.finditer(pattern, text):
            assert match.groups() == tuple(map(str, values)), text
    assert all(int(a) <= int(b) for a, b in re.findall(r"(\d+) of (?:the )?(\d+)", text))


@given(st.floats(0, 1), st.integers(0, 1))
def test_only_all_is_100_percent_and_only_none_is_0(share, places):
    text = percent(share, places)
    assert (text == percent(1, places)) == (share >= 1 - 1e-12)
    assert (text == percent(0, places)) == (share <= 1e-12)


def test_a_partial_run_takes_no_headline_and_a_tie_names_both(tmp_path):
    values = np.array([[1] * 3 + [np.nan] * 37, [1, 0] * 20, [0, 1] * 20, [0] * 40])
    matrix = matrix_of(values)
    report = irt.report(matrix, tmp_path / "report.html").read_text("utf-8")
    first_headline = re.search(r'aria-label="Conclusions">\s*<li>(.*?)</li>', report)[1]
    assert first_headline == (
        "s0001 and s0002 tie for first at 50.0%. That leaves out 1 partial run: s0000. s0000 heads "
        "the ranking, on only 3 items."
    )
    assert irt.audit_summary(matrix).loc["saturation", "ok"]
    page = irt.gallery([matrix], tmp_path / "site").read_text()
    assert "There is no clear leader among the full runs: s0001 or s0002 may be first." in page


def test_a_check_that_could_not_have_failed_says_so():
    checks = irt.audit_summary(matrix_of([[0, 1, 1], [0, 0, 1], [0, 0, 0]]))
    assert checks.loc["ranking", ["ok", "tested"]].tolist() == [True, False]
