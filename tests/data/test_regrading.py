"""A new key scores again only the answers that can be held against it."""

import pandas as pd
import pytest

import irt
from tests.support import noticed

ITEMS = [f"sum {k:02}" for k in range(40)]
KEYS = pd.DataFrame({"key": "A", "split": ["public", "private"] * 20}, ITEMS)
# The first two keys are wrong, and every subject gives the right answer.
ANSWERS = ["B", "B", *["A"] * 38]
VERDICTS = pd.DataFrame(
    {"item": ITEMS[:2], "verdict": "rekey", "new_key": "B", "note": ["Shown.", "Held out."]}
)


def run(subject, answers=ANSWERS, items=KEYS):
    passed = [int(answer == "A") for answer in ANSWERS]
    rows = pd.DataFrame({"subject": subject, "item": ITEMS, "response": passed})
    return irt.ResponseMatrix.from_long(rows.assign(answer=answers) if answers else rows, items)


@pytest.mark.parametrize("merges_first", [True, False])
@pytest.mark.parametrize("answers", [None, [f"It is {answer}, surely" for answer in ANSWERS]])
def test_a_subject_that_cannot_be_scored_again_is_not_left_failing(answers, merges_first):
    plain = irt.merge([run(f"plain {k}") for k in range(30)])
    other = run("other", answers, items=None)
    with noticed("Left (unobserved|out of the new results)"):
        if merges_first:
            revised = irt.revise(irt.merge(plain, other), VERDICTS)
        else:
            revised = irt.merge(irt.revise(plain, VERDICTS), other)
    wide = revised.wide()
    assert wide.loc["other"].isna().to_list() == [True] * 2 + [False] * 38
    assert set(wide.mean(axis=1)) == {1}


def test_later_answers_in_the_keys_form_are_scored_by_the_new_keys():
    merged = irt.merge(irt.revise(run("first"), VERDICTS), run("later", items=None))
    assert merged.wide().loc["later"].to_list() == [1] * 40


def test_the_corrected_keys_of_items_that_are_held_out_are_not_published(tmp_path):
    revised = irt.revise(irt.merge(run("a"), run("b")), VERDICTS)
    irt.publish(revised.where(split="public"), "lab/sums", dry_run=tmp_path / "out")
    assert irt.read(tmp_path / "out").errata["note"].to_list() == ["Shown."]
    assert ITEMS[1] not in (tmp_path / "out/README.md").read_text()
