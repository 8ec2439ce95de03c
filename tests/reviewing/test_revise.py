"""Verdicts, and the next version that they make."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import irt
from irt.present.study import Study
from tests.support import contents, long, matrix_of, noticed, refused, simulate, write
from tests.support.quizzes import quiz, verdicts


@pytest.mark.parametrize("trials", [1, 3])
def test_a_revision_rescores_and_drops_and_leaves_the_rest(trials):
    matrix = quiz(trials=trials)
    revised = irt.revise(matrix, verdicts(("q00", "Rekey", "b"), ("q01", "drop"), ("q02", "keep")))
    pd.testing.assert_frame_equal(revised.wide(), matrix.wide().drop(columns="q01").assign(q00=1.0))
    assert (matrix.items.loc["q00", "key"], revised.items.loc["q00", "key"]) == ("D", "B")
    assert not matrix.wide()["q00"].any()
    assert irt.audit(revised)["verdict"].dropna().to_dict() == {"q00": "rekey", "q02": "keep"}


@pytest.mark.parametrize("heading", ["item", "item_id", "Task ID", "id"])
def test_a_frame_of_verdicts_names_its_items_as_a_file_does(heading):
    numbered = pd.DataFrame(np.eye(4), columns=["0", "1", "2", "3"])
    matrix = irt.ResponseMatrix.from_wide(numbered)
    revised = irt.revise(matrix, pd.DataFrame({heading: [3], "verdict": ["drop"]}))
    assert list(revised.items.index) == ["0", "1", "2"]


def test_a_frame_indexed_by_item_may_have_a_column_called_task():
    by_item = pd.DataFrame({"task": ["q02"], "verdict": ["drop"]}, index=["q01"])
    left = irt.revise(quiz(), by_item).items.index
    assert ("q01" in left, "q02" in left) == (False, True)


@pytest.mark.parametrize("typed", ["A|C", "c, a", "A or C", "north | east"])
def test_several_keys_may_be_accepted(typed):
    revised = irt.revise(quiz(), verdicts(("q01", "rekey", typed)))
    own = revised.responses.query("item == 'q01'")
    assert revised.items.loc["q01", "key"] == "A | C"
    assert list(own["response"]) == list(own["answer"] != "D")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("q00", "fix"), "Write keep, rekey or drop"),
        (("q00", "rekey"), "Give its new_key"),
        (("q00", "keep", "B"), "It has a new_key, so write rekey"),
        (("q00", "rekey", "F"), "Give one of A, B, C or D"),
        (("q00", "rekey", "D"), "is its old one"),
        (("q99", "drop"), "the matrix lacks: q99"),
        (("q00", ""), "no new verdict"),
    ],
)
def test_verdicts_that_cannot_be_applied(row, message):
    with refused(message):
        irt.revise(quiz(), verdicts(row))


def test_a_key_is_changed_only_where_answers_explain_the_responses():
    matrix, change = quiz(), verdicts(("q00", "rekey", "B"))
    with refused("no answers"):
        irt.revise(replace(matrix, responses=matrix.responses.drop(columns="answer")), change)
    with refused("does not give back 12 of its 12"):
        irt.revise(
            replace(matrix, items=matrix.items.assign(key="B")), verdicts(("q00", "rekey", "A"))
        )
    with refused("the grader did more than compare"):
        irt.revise(replace(matrix, items=matrix.items.assign(key="D")), change)


def test_reviewers_combine_and_a_disagreement_is_left_open(tmp_path):
    files = [
        write(tmp_path / "ann.csv", "item,verdict\nq00,keep\nq01,drop\n"),
        write(tmp_path / "bo.csv", "Item;Verdict;New key\nq00;rekey;B\nq01;DROP;\n"),
    ]
    with noticed(r"disagree on q00: keep \(ann\) and rekey to B \(bo\)"):
        revised = irt.revise(quiz(), files)
    assert revised.errata[["item", "reviewer"]].to_numpy().tolist() == [["q01", "ann, bo"]]
    assert "1 item left undecided" in str(revised.benchmark.history[-1])
    assert irt.audit(quiz(), verdicts=files).index[0] == "q00"


def test_the_record_travels_and_a_revision_can_be_revised(cli, tmp_path):
    quiz().save(tmp_path / "v1")
    before, text = contents(tmp_path / "v1"), "item,verdict,new_key,note\nq00,rekey,B,<b>why</b>\n"
    write(tmp_path / "v.csv", text)
    assert "is an input" in cli("revise", "v1", "v.csv", "-o", "v1", status=2).err
    table = cli("revise", "v1", "v.csv", "-o", "v2", "--format", "json").table
    assert np.allclose(table["accuracy_after"] - table["accuracy_before"], 1 / 30)
    write(tmp_path / "v.csv", text + "q01,drop,,\n")
    assert "revision 2 to v3: 1 item dropped." in cli("revise", "v2", "v.csv", "-o", "v3").out
    assert contents(tmp_path / "v1") == before
    cli("publish", "v3", "a/b", "--dry-run", "out")
    assert "| q00 | 1 | key D → B | \\<b\\>why" in (tmp_path / "out/README.md").read_text()
    assert "\\u003cb>why" in (tmp_path / "out/report.html").read_text()
    assert list(irt.read(tmp_path / "out").errata["revision"]) == [1, 2]
    cli("export", "v3", "--to", "items", "-o", "items.jsonl")
    first, *rest = map(json.loads, (tmp_path / "items.jsonl").read_text().splitlines())
    assert (first["key"], first["choices"][1], len(rest)) == ("B", "south", 28)


def test_protected_text_stays_out_of_what_is_shared(tmp_path):
    revised = irt.revise(quiz(protected=True), verdicts(("q00", "rekey", "B", "it says south")))
    opinions = pd.DataFrame({"item": ["q01"], "judge": "j", "flawed": 1, "reason": "south"})
    irt.publish(revised, "a/b", dry_run=tmp_path / "out")
    irt.report(revised, tmp_path / "r.html", opinions=opinions)
    irt.export(revised, "items", tmp_path / "items.csv")
    assert not any(b"south" in content for content in contents(tmp_path).values())
    assert irt.read(tmp_path / "out").errata[["item", "new_key", "note"]].to_numpy().tolist() == [
        ["q00", "", ""]
    ]


@pytest.mark.parametrize(
    "columns",
    [
        {"choices": '["it\'s", "b"]'},
        {"choices": "[\"it's\" 'b']"},
        {"options": '{"text": ["it\'s", "b"], "label": ["A", "B"]}'},
        {"A": "it's", "B": "b", "C": None},
    ],
)
def test_choices_however_they_were_written(columns):
    view = Study(matrix_of([[0], [1]], text="Q?", key="B", **columns)).view("q0000")
    assert [(one.title, one.is_key) for one in view.answers] == [("A. it's", False), ("B. b", True)]


def test_the_audit_shows_the_question_and_the_votes(cli, tmp_path):
    quiz().save(tmp_path / "m")
    out = cli("audit", "m", "-n", 1).out
    assert "| Which way?" in out
    assert "12  B. south  <- m" in out
    assert "0  D. west (key)" in out


def test_verdicts_raise_the_topic_where_the_flaws_are():
    matrix = simulate(20, 400).matrix
    topics = pd.DataFrame({"topic": np.resize(list("abcd"), 400)}, matrix.items.index)
    matrix = matrix.with_columns(items=topics)
    seen = irt.audit(matrix).index[:60]
    said = pd.DataFrame(
        {"verdict": np.where(topics.loc[seen, "topic"] == "c", "drop", "keep")}, seen
    )
    order = irt.audit(matrix, verdicts=said).index
    assert set(order[-60:]) == set(seen)
    assert (topics.loc[order[:20], "topic"] == "c").all()


def test_opinions_add_to_suspicion_and_trust_is_learnt():
    matrix = simulate(20, 200).matrix
    first = irt.audit(matrix)["suspicion"]
    said = pd.DataFrame({"judge": "j", "flawed": np.resize([1, 0], 100)}, first.index[:100])
    judged = irt.audit(matrix, opinions=said)
    assert np.allclose(
        (judged["suspicion"] - first)[first.index],
        said["flawed"].reindex(first.index).fillna(0) / 4,
    )
    assert "verdict" not in judged

    def gap(words):
        decided = pd.DataFrame({"verdict": np.resize(words, 60)}, first.index[:60])
        study = Study(matrix, given_verdicts=decided, given_opinions=said)
        moved = (study.audited["suspicion"] - first)[first.index[60:100]]
        return moved[::2].mean() - moved[1::2].mean(), study.checks.loc["judge j", "finding"]

    (trusted, right), (ignored, wrong) = gap(["drop", "keep"]), gap(["keep", "drop"])
    assert trusted > 0.5
    assert abs(ignored) < 0.02
    assert "agreed with 60 of 60" in right
    assert "agreed with 0 of 60" in wrong


def test_an_old_file_does_not_undo_a_later_revision():
    first = verdicts(("q00", "rekey", "B"), ("q05", "keep"))
    back = irt.revise(irt.revise(quiz(), first), verdicts(("q00", "rekey", "D", "It was right.")))
    with noticed("on q00, which a later revision overturned"):
        again = irt.revise(back, pd.concat([first, verdicts(("q01", "drop"))]))
    assert again.items.loc["q00", "key"] == "D"
    kept = irt.revise(back, verdicts(("q00", "keep")))
    assert kept.items.loc["q00", "key"] == "D"
    assert kept.errata["verdict"].tolist() == ["rekey", "keep", "rekey", "keep"]


def test_a_key_is_written_as_the_answers_are():
    rows = [(s, "q", 0, "1800") for s in "ab"] + [("a", "r", 1, "7")]
    items = pd.DataFrame({"key": ["18", "7"]}, ["q", "r"])
    matrix = long(*rows, columns=["subject", "item", "response", "answer"], items=items)
    with refused('but some are "1800"'):
        irt.revise(matrix, verdicts(("q", "rekey", "$1,800")))
    with refused('No answer to q matches its new key "1080".*allow_unmatched=True'):
        irt.revise(matrix, verdicts(("q", "rekey", "1080")))
    revised = irt.revise(matrix, verdicts(("q", "rekey", "1080")), allow_unmatched=True)
    assert revised.items.loc["q", "key"] == "1080"


def test_a_choice_that_nobody_took_may_be_the_key():
    assert not irt.revise(quiz(), verdicts(("q00", "rekey", "C"))).wide()["q00"].any()


def test_dropping_a_test_does_not_keep_only_the_passes_of_a_run_without_tests(tmp_path):
    write(tmp_path / "a/all_results.json", {k: [[True, True, False]] for k in (70, 71, 72)})
    overall = long(("b", "test/0070", 1), ("b", "test/0071", 0), ("b", "test/0072", 0))
    dropped = pd.DataFrame({"item": ["test/0070", "test/0071"], "verdict": "drop", "test": "3"})
    revised = irt.revise(irt.merge(irt.read_apps(tmp_path), overall), dropped)
    assert revised.wide().loc["a"].tolist() == [1, 1, 0]
    assert revised.wide().loc["b"].dropna().to_dict() == {"test/0072": 0}


def test_a_revision_replaces_only_its_own_draft(cli, tmp_path):
    for name in ("m", "other"):
        quiz().save(tmp_path / name)
    verdicts(("q01", "drop")).to_csv(tmp_path / "v.csv", index=False)
    cli("revise", "m", "v.csv", "-o", "next")
    verdicts(("q01", "drop"), ("q02", "drop")).to_csv(tmp_path / "v.csv", index=False)
    cli("revise", "m", "v.csv", "-o", "next")
    verdicts(("q01", "drop")).to_csv(tmp_path / "others.csv", index=False)
    for target in ("next", "other"):
        assert "left alone" in cli("revise", "m", "others.csv", "-o", target, status=2).err
    assert len(irt.read(tmp_path / "next").errata) == 2


def test_a_verdict_finds_its_item_in_either_unicode_form():
    matrix = long(("a", "caf\u00e9", 1), ("a", "tea", 0))
    dropped = pd.DataFrame({"item": ["cafe\u0301"], "verdict": "drop"})
    assert list(irt.revise(matrix, dropped).items.index) == ["tea"]


@pytest.mark.parametrize(
    ("answer", "key"), [("0.50.", "0.5"), ("12.0.", "12"), ("(B).", "b"), ("7.", "7.00")]
)
def test_a_full_stop_after_an_answer_does_not_keep_it_from_a_new_key(answer, key):
    rows = [("a", "q", 0, answer), ("b", "q", 1, "9")]
    items = pd.DataFrame({"key": ["9"]}, ["q"])
    matrix = long(*rows, columns=("subject", "item", "response", "answer"), items=items)
    assert irt.revise(matrix, verdicts(("q", "rekey", key))).wide()["q"].tolist() == [1, 0]
