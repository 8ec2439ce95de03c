"""A build shows how it read the files, and options can put it right."""

import re
import shlex

import pandas as pd
import pytest

import irt
from irt.io import files
from tests.readers.test_tables import CELLS, SAME
from tests.support import DATA, cells, needs_data, refused, totals, write, write_lines


def printed_options(done):
    return shlex.split(re.search("^Options +(.*)", done.out, re.M)[1])


@pytest.mark.parametrize("form", SAME)
def test_the_printed_options_say_the_same(cli, tmp_path, form):
    path = write(tmp_path / "results.csv", SAME[form])
    options = printed_options(cli("build", "table", path, "--dry-run"))
    assert not (tmp_path / "matrices").exists()
    cli("build", "table", path, *options, "-o", "m")
    assert cells(irt.read("m")) == CELLS


def test_the_reading_names_each_source_with_a_sample(cli, tmp_path):
    write(tmp_path / "runs/owl/birds.csv", "n,ok,seed\n0,1,5\n0,0,6\n")
    write(tmp_path / "runs/notes.txt", "Hello")
    options = (
        "--path-pattern",
        "{subject}/{task}.csv",
        "--item-column",
        "n",
        "--response-column",
        "ok",
    )
    assert cli("build", "table", "runs", *options, "--dry-run").out.splitlines() == [
        'Subject   {subject} of the path: "owl"',
        'Item      {task} of the path / column "n": "birds/0"',
        'Response  column "ok": mean 50.0%',
        'Trial     column "seed": up to 2 attempts at each item',
        "Scale     passes and failures",
        "Other     1 file, unlike the pattern, and so not read: runs/notes.txt",
        "Options   --path-pattern '{subject}/{task}.csv' "
        "--subject-column subject --item-column task --item-column n "
        "--response-column ok --trial-column seed",
    ]


def test_any_role_may_come_from_the_path(tmp_path):
    for name in ("owl/1/pass/q1", "owl/2/fail/q1", "wren/1/fail/q1", "wren/1/pass/q2"):
        write(tmp_path / f"{name}.json", {"model": "x", "id": "y", "seconds": 3})
    matrix = irt.read_table(tmp_path, path_pattern="{subject}/{trial}/{response}/{item}.json")
    assert cells(matrix) == {("owl", "q1"): 0.5, ("wren", "q1"): 0, ("wren", "q2"): 1}
    with refused("is not like"):
        irt.read_table(tmp_path, path_pattern="{subject}.csv")


@pytest.mark.parametrize(
    "record",
    [
        {"run": 1, "seed": 2},
        {"checks": [{"task_id": "a", "passed": False}, {"task_id": "b", "passed": False}]},
        {"correct": 0, "score": 77, "total": 9, "model": "other", "task_id": "z"},
        {"index": 0, "subject": "law", "question": "Why?"},
    ],
)
def test_no_guess_interferes_with_named_columns(tmp_path, record):
    rows = [record | {"who": "a", "what": item, "ok": ok} for item, ok in (("total", 1), ("q", 0))]
    matrix = irt.read_table(
        write_lines(tmp_path / "r.jsonl", rows),
        subject_column="who",
        item_column="what",
        response_column="ok",
    )
    assert cells(matrix) == {("a", "total"): 1, ("a", "q"): 0}


def test_advice_works_when_followed(tmp_path):
    metrics = write(tmp_path / "owl.csv", "item,f1,rouge1\nq1,0.5,0.1\nq2,1,0.2\n")
    with refused("names a metric.*response_column"):
        irt.read_table(metrics)
    assert totals(irt.read_table(metrics, response_column="f1")) == {"owl": (1.5, 2)}
    assert irt.read_table(metrics, columns="*").shape == (2, 2)
    paths = [
        write(tmp_path / f"{m}.csv", f"id,input,correct\n0,{x}\n1,{y}\n")
        for m, x, y in (("a", "Snow?,1", "Coal?,0"), ("b", "Coal?,0", "Snow?,1"))
    ]
    with refused('row number.*item_column="input"'):
        irt.read_table(*paths)
    assert irt.read_table(*paths, item_column="input").wide().sum().to_dict() == {
        "Coal?": 0,
        "Snow?": 2,
    }


@pytest.mark.parametrize(
    "text",
    [
        "a,✓,✓,✗\n",
        "\x1b[31mred",
        "é",
        "日本語,1\n",
        "a\n" * 9000 + "ü",
        "😀😀",
        "# coding: latin-1\né",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_never_taken_for_another_encoding(text, encoding):
    assert files.decode(text.encode(encoding), "") == text


@pytest.mark.parametrize(
    ("encoding", "models", "text"),
    [
        ("cp1252", ["Modèle", "Größe"], "Quelle est la “réponse”"),
        ("cp1251", ["ГигаЧат", "Яндекс"], "Какой из ответов верный"),
        ("gbk", ["模型甲", "模型乙"], "请选出正确的一项"),
        ("shift_jis", ["モデル一", "モデル二"], "正しい答えを選んでください"),
    ],
)
def test_a_spreadsheets_own_encoding_is_read(tmp_path, encoding, models, text):
    rows = [f"{model},q{k},{text},{k % 2}" for model in models for k in range(5)]
    content = "\r\n".join(["model,item,text,correct", *rows]).encode(encoding)
    matrix = irt.read(write(tmp_path / "r.csv", content))
    assert set(matrix.subjects.index) == set(models)
    assert set(matrix.items["text"]) == {text}


def test_a_letter_far_into_a_file_is_decoded_too():
    text = "a,b,1\n" * 100_000 + "é"
    assert files.decode(text.encode(), "") == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lines_are_whole_across_blocks(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(files, "_BLOCK_BYTES", 7)
    lines = ["first line", "", "é\u2028ü", "x" * 30, "last"]
    path = write(tmp_path / "f", "\n".join(lines).encode(encoding))
    assert list(files.lines(path)) == lines


def against(cells):
    matrix = irt.simulate(len(cells), 9)
    return (
        irt.rank(
            matrix.with_columns(subjects=pd.DataFrame({"x": cells}, matrix.subjects.index)),
            against="x",
        )["x"]
        .sort_index()
        .tolist()
    )


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,250", "$3"], [1250, 3]),
        (["1,250.5", "2,000"], [1250.5, 2000]),
        (["1.250,5 €", "0,25 €"], [1250.5, 0.25]),
        (["1,000,000", "5"], [1e6, 5]),
        (["31.01.2025", "03.04.2024"], ["2025-01-31", "2024-04-03"]),
        (["Jan 5th, 2025", "March 2024"], ["2025-01-05", "2024-03-01"]),
        (["1/13/25 2:30 PM", "2/2/25"], ["2025-01-13T14:30:00", "2025-02-02"]),
    ],
)
def test_numbers_and_dates_as_people_write_them(cells, values):
    assert against(cells) == values


@pytest.mark.parametrize("cells", [["1,250", "3"], ["$1", "€1"], ["13/01/2025", "01/13/2025"]])
def test_unclear_ones_are_refused(cells):
    with refused("has no order"):
        against(cells)


def test_an_option_settles_the_day_and_month(cli, tmp_path):
    path = write(
        tmp_path / "r.csv", "model,item,correct,date\na,q,1,03/04/2024\nb,q,0,05/06/2024\n"
    )
    assert "--date-order dmy" in cli("rank", path, "--against", "date", status=2).err.replace(
        "\n", " "
    )
    cli("build", "table", path, "--date-order", "dmy", "-o", "m")
    assert list(irt.read("m").subjects["date"]) == ["2024-04-03", "2024-06-05"]


def test_evalscope_repeats_are_trials(tmp_path):
    rows = [
        {
            "index": k,
            "target": ["A"],
            "sample_score": {"group_id": k // 2, "score": {"value": {"acc": k % 2}}},
        }
        for k in range(4)
    ]
    write_lines(tmp_path / "reviews/owl/quiz_birds.jsonl", rows)
    assert cells(irt.read_logs(tmp_path)) == {
        ("owl", "quiz_birds/0"): 0.5,
        ("owl", "quiz_birds/1"): 0.5,
    }


def test_lmms_eval_takes_the_metric_that_every_sample_has(tmp_path):
    rows = [{"doc_id": k, "overall": k, f"split_{k}": k} for k in range(2)]
    write_lines(tmp_path / "acme__owl/20260301_100000_samples_charts.jsonl", rows)
    assert totals(irt.read_logs(tmp_path)) == {"acme/owl": (1, 2)}


def test_harbor_leaves_out_invalid_trials_and_replaces_regraded_ones(tmp_path):
    for name, task, reward, fields in (
        ("a", "x", 0, {}),
        ("b", "x", 1, {"config": {"source_trial": {"trial_id": "a"}}}),
        ("c", "y", 0, {"reward_valid": False}),
        ("d", "z", None, {}),
    ):
        verdict = reward is not None and {"rewards": {"builds": reward}}
        write(
            tmp_path / name / "result.json",
            {
                "id": name,
                "task_name": task,
                "agent_info": {"name": "bot"},
                "verifier_result": verdict,
            }
            | fields,
        )
    assert cells(irt.read_logs(tmp_path)) == {("bot", "x"): 1, ("bot", "z"): 0}


def test_shuffled_choices_are_put_in_one_order(tmp_path):
    for model, choices, answer in (("a", "xyz", "A"), ("b", "zxy", "C")):
        sample = {
            "id": 1,
            "epoch": 1,
            "input": "Q?",
            "choices": list(choices),
            "target": "ABC"[choices.index("x")],
        }
        sample |= {
            "scores": {"choice": {"value": int(model == "a"), "answer": answer}},
            "metadata": {"topic": "t"},
        }
        write(
            tmp_path / f"{model}.json",
            {
                "version": 2,
                "status": "success",
                "eval": {"task": "t", "model": model},
                "samples": [sample],
            },
        )
    matrix = irt.read_logs(tmp_path)
    assert (list(matrix.responses["answer"]), list(matrix.items.iloc[0][["key", "topic"]])) == (
        ["A", "B"],
        ["A", "t"],
    )


def test_an_error_rate_is_refused_until_its_direction_is_given(tmp_path):
    time = "2026-03-01T10-00-00"
    write_lines(
        tmp_path / f"samples_t_{time}.jsonl",
        [{"doc_id": k, "doc": {"k": k}, "wer": k // 3} for k in range(4)],
    )
    write(
        tmp_path / f"results_{time}.json",
        {"model_name": "m", "higher_is_better": {"t": {"wer": False}}},
    )
    with refused("lower is better"):
        irt.read_logs(tmp_path)
    assert totals(irt.read_logs(tmp_path, lower_is_better=True)) == {"m": (3, 4)}


def test_promptfoo_repeats_and_tau2_faults(tmp_path):
    results = [
        {
            "promptIdx": 0,
            "testIdx": k,
            "provider": {"id": "m"},
            "vars": {"w": k % 2},
            "success": k < 3,
        }
        for k in range(4)
    ]
    path = write(tmp_path / "out.json", {"evalId": "e", "results": {"results": results}})
    assert cells(irt.read_logs(path)) == {("m", "promptfoo/0"): 1, ("m", "promptfoo/1"): 0.5}
    info = {
        "num_trials": 1,
        "user_info": {},
        "agent_info": {"llm": "m"},
        "environment_info": {"domain_name": "d"},
    }
    runs = [
        {"task_id": 1, "reward_info": {"reward": 1}},
        {"task_id": 2, "termination_reason": "infrastructure_error"},
    ]
    assert totals(
        irt.read_logs(write(tmp_path / "tau.json", {"info": info, "simulations": runs}))
    ) == {"m": (1, 1)}


def test_a_file_for_each_attempt_with_trials_from_0(tmp_path):
    for k, passed in enumerate([True, True, False]):
        record = {
            "task_id": "q",
            "success": passed,
            "cost": 0.1,
            "steps": [{"id": 1, "success": True}],
        }
        write(tmp_path / f"owl/q/owl_{k}.json", record)
    for pattern in ("{subject}/{item}/{subject}_{trial}.json", "{subject}/*/*_{trial}.json"):
        assert totals(irt.read_table(tmp_path, path_pattern=pattern)) == {"owl": (2, 3)}


@needs_data
def test_the_printed_options_of_logs_say_the_same(cli):
    done = cli("build", "logs", DATA / "formats/helm", "--dry-run")
    options = printed_options(done) if "Options" in done.out else []
    assert cli("build", "logs", DATA / "formats/helm", "--dry-run", *options).out == done.out
