"""Confidence and transcripts, from tables and logs, and on their way to a dataset."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import irt
from tests.support import long, noticed, refused, write, write_lines

TIME = "2025-01-01T00-00-00.000000"


def from_cells(tmp_path, heading, cells):
    rows = "".join(f"m;q{number};1;{cell}\n" for number, cell in enumerate(cells))
    return irt.read(write(tmp_path / "t.csv", f"model;item;correct;{heading}\n{rows}"))


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("confidence", ["0.9999999991", "", ".25"]),
        ("Confidence", ["0,9999999991", "NA", "2.5E-01"]),
        ("max_prob", ["99.99999991%", "-", "25 %"]),
        ("confidence", ["99.99999991", "", "25"]),
    ],
)
def test_a_probability_is_read_however_it_is_written_and_is_not_rounded(tmp_path, heading, cells):
    from_cells(tmp_path, heading, cells).save(tmp_path / "m")
    confidence = irt.read(tmp_path / "m").responses["confidence"]
    assert confidence.tolist() == pytest.approx([0.9999999991, np.nan, 0.25], 1e-14, nan_ok=True)


@pytest.mark.parametrize("stray", ["1.2", "sure", "-0.1"])
def test_a_stray_value_is_refused_by_its_place(tmp_path, stray):
    with refused(f'item "q2": confidence "{stray}" is not a probability'):
        from_cells(tmp_path, "confidence", ["0.9", "0.8", stray])


@pytest.mark.parametrize("cells", [["high", "low"], ["4", "5"], ["-0.1", "-2.3"]])
def test_words_ratings_and_logarithms_are_kept_and_not_used(tmp_path, cells):
    with noticed("audit needs probabilities"):
        matrix = from_cells(tmp_path, "confidence", cells)
    assert matrix.responses["confidence (as given)"].astype(str).tolist() == cells
    assert "confidence" not in irt.audit_summary(matrix).index


def test_words_that_an_earlier_version_saved_as_confidence_are_neither_used_nor_shared():
    matrix = long(("m", "p", 0), ("m", "q", 1)).with_facts(protected=True)
    matrix = replace(
        matrix, responses=matrix.responses.assign(confidence=pd.Categorical(["a", "b"]))
    )
    assert "confidence" not in irt.audit_summary(matrix).index
    assert "confidence" not in matrix.without_protected_text().responses


def lm_eval_run(tmp_path, probabilities, **scores):
    choices = ["no", "by no means", "yes"]
    row = {
        "doc_id": 0,
        "doc": {"question": "Is it?", "choices": choices},
        "target": "2",
        "arguments": {f"gen_args_{k}": {"arg_1": f" {text}"} for k, text in enumerate(choices)},
        "filtered_resps": [[str(math.log(share)), "False"] for share in probabilities],
    }
    return write_lines(tmp_path / f"m/samples_quiz_{TIME}.jsonl", [row | scores])


def reading_of(matrix):
    [row] = matrix.responses.reindex(columns=["answer", "confidence", "key_probability"]).to_numpy()
    return list(row)


def test_lm_eval_gives_the_probability_of_each_metrics_own_answer(tmp_path):
    path = lm_eval_run(tmp_path, [0.06, 0.03, 0.01], acc=0, acc_norm=0)
    assert reading_of(irt.read_logs(path, metric="acc")) == pytest.approx(["A", 0.6, 0.1])
    assert reading_of(irt.read_logs(path, metric="acc_norm")) == pytest.approx(["B", 0.3, 0.1])


def test_a_choice_that_does_not_explain_the_score_is_not_given(tmp_path):
    path = lm_eval_run(tmp_path, [0.06, 0.03, 0.01], acc_norm=1)
    assert pd.isna(reading_of(irt.read_logs(path))).all()


def test_likelihoods_without_the_question_are_no_choices(tmp_path):
    path = lm_eval_run(tmp_path, [0.06, 0.03, 0.01, 0.1, 0.1, 0.7], acc=0, acc_mutual_info=0)
    assert reading_of(irt.read_logs(path, metric="acc")) == pytest.approx(["A", 0.6, 0.1])


def test_lighteval_gives_confidence_from_its_logprobs(tmp_path):
    row = {
        "doc": {"id": "0", "query": "Is it?", "choices": [" no", " yes"], "gold_index": 1},
        "metric": {"acc": 0},
        "model_response": {"input": "Is it?", "logprobs": [math.log(0.3), math.log(0.1)]},
    }
    path = tmp_path / f"details/m/{TIME}/details_quiz|0_{TIME}.parquet"
    path.parent.mkdir(parents=True)
    pq.write_table(pa.Table.from_pylist([row]), path)
    assert reading_of(irt.read_logs(tmp_path)) == pytest.approx(["no", 0.75, 0.25])


@pytest.mark.parametrize(
    ("words", "probabilities"),
    [
        (["ANSWER", ":", " C", "."], [0.9, 0.05]),
        (["C", ".", " Paris"], [0.9, 0.05]),
        (["Not", " C", " I", " fear"], [np.nan, np.nan]),
    ],
)
def test_inspect_gives_the_probability_of_the_answers_token(tmp_path, words, probabilities):
    rivals = [{"token": " D", "logprob": math.log(0.05)}]
    tokens = [
        {"token": word, "logprob": math.log(0.9 if "C" in word else 0.5), "top_logprobs": rivals}
        for word in words
    ]
    sample = {
        "id": 1,
        "epoch": 1,
        "input": "Which?",
        "target": "D",
        "scores": {"choice": {"value": "I", "answer": "C"}},
        "output": {"choices": [{"logprobs": {"content": tokens}}]},
    }
    log = {"status": "success", "eval": {"task": "quiz", "model": "m"}, "samples": [sample]}
    found = reading_of(irt.read_logs(write(tmp_path / "log.json", log)))
    assert found == pytest.approx(["C", *probabilities], nan_ok=True)


@pytest.mark.parametrize(("logged", "read"), [([1.0, 0.4], [1.0, 0.4]), ([1.0, 1.0], [])])
def test_helm_gives_confidence_unless_it_is_always_one(tmp_path, logged, read):
    entries = [
        {
            "instance_id": f"id{number}",
            "train_trial_index": 0,
            "stats": [
                {"name": {"name": "max_prob"}, "mean": confidence},
                {"name": {"name": "exact_match"}, "mean": 1},
            ],
        }
        for number, confidence in enumerate(logged)
    ]
    write(tmp_path / "per_instance_stats.json", entries)
    write(tmp_path / "run_spec.json", {"name": "quiz:model=m", "adapter_spec": {"model": "m"}})
    assert list(irt.read_logs(tmp_path).responses.get("confidence", [])) == read


def with_urls(heading, *rows):
    return long(*rows, columns=("subject", "item", "response", heading))


def test_a_url_that_an_items_responses_share_is_its_source():
    matrix = with_urls("url", ("a", "q", 1, "https://x.test/q"), ("b", "q", 0, "https://x.test/q"))
    assert "url" not in matrix.responses
    assert matrix.items["url"].tolist() == ["https://x.test/q"]


@pytest.mark.parametrize("heading", ["url", "transcript_url"])
def test_the_transcripts_of_single_runs_survive_a_merge(heading):
    runs = [with_urls(heading, (name, "q", 1, f"https://x.test/{name}")) for name in "ab"]
    assert ("url" in runs[0].items) == (heading == "url")
    merged = irt.merge(runs)
    assert merged.responses["url"].tolist() == ["https://x.test/a", "https://x.test/b"]


def test_a_table_may_have_both_the_source_and_the_transcript(tmp_path):
    text = "model,item,correct,url,Transcript URL\nm,q,1,https://x.test/q,https://x.test/m\n"
    matrix = irt.read(write(tmp_path / "t.csv", text))
    assert matrix.items["url"].tolist() == ["https://x.test/q"]
    assert matrix.responses["url"].tolist() == ["https://x.test/m"]


def test_an_export_of_one_run_reads_back_with_its_transcripts(tmp_path):
    matrix = with_urls("transcript_url", ("m", "q", 1, "https://x.test/m"))
    irt.export(matrix, "csv", tmp_path / "long.csv")
    again = irt.read(tmp_path / "long.csv")
    assert again.responses["url"].tolist() == ["https://x.test/m"]
    assert "url" not in again.items


def test_agents_logs_give_the_place_of_the_transcript(tmp_path):
    result = {"task_id": "q", "trial_name": "t", "is_resolved": True, "recording_path": "r/a.cast"}
    write(tmp_path / "one/agent/run/results.json", {"results": [result]})
    trial = {
        "task_name": "q",
        "agent_info": {"name": "agent"},
        "trial_uri": "file:///home/al/jobs/q",
        "verifier_result": {"rewards": {"reward": 1}},
    }
    write(tmp_path / "two/job/q__1/result.json", trial)
    for folder, url in {"one": "r/a.cast", "two": "file:///home/al/jobs/q"}.items():
        matrix = irt.read_logs(tmp_path / folder)
        assert matrix.responses["url"].tolist() == [url]
        assert "url" not in matrix.items


@pytest.mark.parametrize(("protected", "shared"), [(False, ["https://x.test/a"]), (True, [])])
def test_only_web_addresses_are_published(cli, tmp_path, protected, shared):
    urls = ["https://x.test/a", "/home/al/b.json", "runs/al/c.json", "file:///d", "javascript:e()"]
    rows = [(f"m{number}", "q", number % 2, url, 0.5) for number, url in enumerate(urls)]
    matrix = long(*rows, columns=("subject", "item", "response", "url", "confidence"))
    matrix.with_facts(protected=protected, name="quiz").save(tmp_path / "m")
    cli("publish", tmp_path / "m", "owner/name", "--dry-run", tmp_path / "preview")
    responses = irt.read(tmp_path / "preview").responses
    assert responses.reindex(columns=["url"])["url"].dropna().tolist() == shared
    assert responses["confidence"].tolist() == [0.5] * 5
