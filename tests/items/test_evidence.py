"""A suspect rests on a flag: a surprising failure, disputed keys in a topic, or labels."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import irt
from tests.support import frame, long, matrix_of, refused, write

ONLY_DESCRIBE = {"unsolved", "mistiered", "trivial", "outgrown"}


def flagged(audited, flag):
    return sorted(item for item, flags in audited["findings"].items() if flag in flags)


def assert_finds(found, planted):
    """All are found, within the stated 25% of false discoveries."""
    assert set(planted) <= set(found)
    assert len(planted) >= 0.75 * len(found)


def passes(n_subjects, difficulty, seed=0):
    random = np.random.default_rng(seed)
    chance = expit(random.normal(0, 0.7, (n_subjects, 1)) - difficulty)
    return (random.random(chance.shape) < chance).astype(float)


def difficulties(mean, sd, n_items=600):
    return np.random.default_rng(1).normal(mean, sd, n_items)


def test_failure_on_an_easy_benchmark_is_evidence_and_is_put_in_numbers():
    values = passes(24, difficulties(-2.5, 1))
    values[:, :12] = 0
    audited = irt.audit(matrix_of(values))
    planted = list(frame(values).columns[:12])
    found = flagged(audited, "surprising_failure")
    assert_finds(found, planted)
    assert sorted(audited.index[audited["assessment"] == "suspect"]) == found
    assert audited.loc["q0000", "reason"] == (
        "The 6 strongest models all fail it, which is a surprise. They do as badly on 12 items in "
        "all, where none would be normal for a benchmark this hard."
    )


@pytest.mark.parametrize(("mean", "sd"), [(-2.5, 1), (0, 4), (2, 1.5), (1.5, 5)])
@pytest.mark.parametrize("n_subjects", [8, 14, 30])
def test_a_sound_benchmark_has_no_suspect_however_hard(n_subjects, mean, sd):
    audited = irt.audit(matrix_of(passes(n_subjects, difficulties(mean, sd))))
    assert not (audited["assessment"] == "suspect").any()
    assert (audited["assessment"][audited["solve_rate"] == 0] == "hard").all()


def test_failure_by_under_eight_subjects_is_no_evidence():
    values = passes(7, difficulties(-3, 0.5))
    values[:, :12] = 0
    assert not flagged(irt.audit(matrix_of(values)), "surprising_failure")


def test_a_hard_topic_does_not_hide_the_flaws_of_an_easy_one():
    values = passes(24, np.append(difficulties(-2.5, 1), difficulties(2, 1.5)))
    values[:, :12] = 0
    assert not flagged(irt.audit(matrix_of(values)), "surprising_failure")
    audited = irt.audit(matrix_of(values, topic=["sums"] * 600 + ["proofs"] * 600))
    assert_finds(flagged(audited, "surprising_failure"), frame(values).columns[:12])
    assert "on 12 items in sums" in audited.loc["q0000", "reason"]


def test_a_wrong_tier_makes_no_suspect():
    difficulty = np.repeat([0.0, 3.0], 60)
    difficulty[-1] = -2
    audited = irt.audit(matrix_of(passes(60, difficulty), tier=["easy"] * 60 + ["hard"] * 60))
    assert "mistiered" in audited.loc["q0119", "findings"]
    assert audited.loc["q0119", "assessment"] == "fine"


def test_a_majority_disputes_a_key_only_in_a_topic_where_many_are_disputed():
    rows = []
    for topic in range(10):
        for number in range(20):
            n_dissenting = 12 if topic == 0 and 0 < number < 10 else 9 * (number == 0)
            answers = ["B"] * n_dissenting + ["A"] * (12 - n_dissenting)
            item = f"{topic}/{number}"
            rows += [(f"m{k}", item, said == "A", said) for k, said in enumerate(answers)]
    matrix = long(*rows, columns=("subject", "item", "response", "answer"))
    topics = pd.DataFrame(
        {"topic": "t" + matrix.items.index.str[0], "key": "A"}, matrix.items.index
    )
    audited = irt.audit(matrix.with_columns(items=topics))
    assert flagged(audited, "disputed_key") == [f"0/{number}" for number in range(10)]
    assert 'while the key is "A", and many keys in t0 are disputed' in audited.loc["0/0", "reason"]


def test_suspects_by_a_judge_or_a_reviewer_have_a_flag_and_a_sentence():
    matrix = matrix_of(passes(10, difficulties(0, 1, 40)))
    opinions = pd.DataFrame({"item": ["q0001", "q0002"], "judge": "j", "flawed": [0.8, 0.4]})
    verdicts = pd.DataFrame({"item": ["q0003"], "verdict": "drop"})
    audited = irt.audit(matrix, opinions=opinions, verdicts=verdicts)
    suspects = audited[audited["assessment"] == "suspect"]
    assert suspects["findings"].map(lambda flags: set(flags) - ONLY_DESCRIBE).to_dict() == {
        "q0001": {"judged_flawed"},
        "q0003": {"unrevised"},
    }
    assert suspects.loc["q0001", "reason"].endswith(
        "In the opinion of j, it is 80% likely to be flawed (model-labelled)."
    )
    assert (
        suspects.loc["q0003", "reason"] == "Its verdict is drop, which no revision has applied yet."
    )


def labels_of(values):
    return frame(values).stack().rename_axis(["subject", "item"]).reset_index(name="label")


@pytest.fixture
def graded():
    """Passes and failures, and labels that overturn 5% at random and all of two items' results."""
    values = passes(20, difficulties(0, 0.5, 200))
    truth = np.where(np.random.default_rng(2).random(values.shape) < 0.05, 1 - values, values)
    truth[:, 0] = 0
    truth[:, 1] = 1
    return values, truth


def test_labels_show_false_passes_and_false_failures(graded):
    values, truth = graded
    audited = irt.audit(matrix_of(values), labels=labels_of(truth))
    assert flagged(audited, "misgraded") == sorted(audited.index[:2]) == ["q0000", "q0001"]
    n_passes = int(values[:, 0].sum())
    elsewhere = 1 - truth[:, 1:][values[:, 1:] == 1].mean()
    assert audited.loc["q0000", "reason"].startswith(
        f"Labels overturn {n_passes} of the {n_passes} passes that were checked, against "
        f"{elsewhere:.0%} on other items"
    )
    assert "failures that were checked" in audited.loc["q0001", "reason"]


@pytest.mark.parametrize("n_subjects", [3, 5, 20])
@pytest.mark.parametrize("error_rate", [0.1, 0.4])
def test_a_grader_that_errs_evenly_misgrades_no_item(n_subjects, error_rate):
    values = passes(n_subjects, difficulties(0, 0.5))
    is_overturned = np.random.default_rng(3).random(values.shape) < error_rate
    labels = labels_of(np.where(is_overturned, 1 - values, values))
    assert not flagged(irt.audit(matrix_of(values), labels=labels), "misgraded")


def test_labels_work_on_scores_in_a_suite_and_in_blocks(graded):
    values, truth = graded
    scores = matrix_of(0.1 + 0.8 * values).with_facts(name="essays")
    in_blocks = values.copy()
    in_blocks[:8, 100:] = np.nan
    suite = irt.merge([scores, matrix_of(in_blocks).with_facts(name="quiz")], suite=True)
    labels = pd.concat(
        table.assign(item=f"{name}/" + table["item"]).dropna()
        for name, table in {
            "essays": labels_of(0.1 + 0.8 * truth),
            "quiz": labels_of(truth + 0 * in_blocks),
        }.items()
    )
    audited = irt.audit(suite, labels=labels)
    planted = [f"{name}/q000{k}" for name in ("essays", "quiz") for k in (0, 1)]
    assert_finds(flagged(audited, "misgraded"), planted)
    assert "good scores that were checked" in audited.loc["essays/q0000", "reason"]


def test_the_commands_take_labels_and_name_a_bad_one(graded, cli, tmp_path):
    values, truth = graded
    matrix_of(values).save(tmp_path / "m")
    labels = write(tmp_path / "labels.csv", labels_of(truth).to_csv(index=False))
    listed = cli("audit", tmp_path / "m", "--labels", labels, "--format", "json", "-n", 2).table
    assert set(listed["item"]) == {"q0000", "q0001"}
    cli("review", tmp_path / "m", "--labels", labels, "--sheet", 2, "-o", tmp_path / "v.csv")
    assert pd.read_csv(tmp_path / "v.csv")["reason"].str.startswith("Labels overturn").all()
    with refused('s0000 on q0000 is "perhaps"'):
        bad = pd.DataFrame({"subject": ["s0000"], "item": "q0000", "label": "perhaps"})
        irt.audit(matrix_of(values), labels=bad)


@pytest.mark.parametrize("metric", ["base", "plus"])
def test_extended_tests_need_no_labels(tmp_path, metric):
    for model in "abcd":
        attempts = {
            f"P/{k}": [{"base_status": "pass", "plus_status": "pass" if k else "fail"}]
            for k in range(30)
        }
        attempts["P/30"] = [{"base_status": "fail", "plus_status": "fail"}]
        write(tmp_path / f"logs/{model}_eval_results.json", {"eval": attempts})
    irt.read_logs(tmp_path / "logs", metric=metric).save(tmp_path / "m")
    audited = irt.audit(irt.read(tmp_path / "m"))
    assert flagged(audited, "misgraded") == ["P/0"]
    assert audited.loc["P/0", "reason"].startswith(
        "The extended tests fail 4 of the 4 programs that pass the base tests, against 0% on other"
    )
