"""Any input gives a matrix that can be saved, or our own error."""

import copy
import io
import json
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import irt
from irt.grading.cases import cases_of
from irt.grading.generations import read_generations
from irt.readers.apps.ids import Renumbering
from irt.readers.apps.problems import stream_problems
from tests.readers.test_appworld import evaluation, report
from tests.readers.test_logs import TIME, inspect_log, lm_eval_row
from tests.readers.test_shapes import NESTED
from tests.readers.test_tables import CLEAN, SAME
from tests.support import assert_same, write
from tests.support.harnesses import LOGS, write_log

WORDS = [
    "",
    " ",
    "1",
    "0",
    "-1",
    "0.5",
    "1e999",
    "NA",
    "x",
    "✓",
    "total",
    "mean",
    '"',
    "'=",
    "\0",
    "é",
    "a",
    "b",
]
HEADINGS = [
    "subject",
    "model",
    "item",
    "id",
    "task",
    "response",
    "correct",
    "score",
    "trial",
    "successes",
    "trials",
    "tier",
    "llm",
    "answer",
    "q",
    "",
]
json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-3, 10**20)
    | st.floats()
    | st.sampled_from([*WORDS, "\ud800"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(WORDS + HEADINGS), inner, max_size=3)
    ),
    max_leaves=6,
)


def read_problems(folder):
    for problem in stream_problems(folder / "p.jsonl"):
        cases_of(problem)


def read_helm(folder):
    write(folder / "run_spec.json", {"name": "t:model=m", "adapter_spec": {"model": "m"}})
    return irt.read_logs(folder)


def read_table(folder):
    return irt.read(folder / "t")


EVERY_EVAL = {
    "model_id": "m",
    "evaluation_name": "t",
    "sample_id": 1,
    "input": {"raw": "?", "choices": ["a"], "reference": ["a"]},
    "evaluation": {"is_correct": True},
}
JSON_FORMATS = {
    "appworld": (
        "bot/evaluations/dev.json",
        evaluation(task_goal_completion=50),
        irt.read_appworld,
    ),
    "apps": ("m/all_results.json", {"0": [[True, -1]], "1": [[False, "why"]]}, irt.read_apps),
    "apps lines": (
        "m.jsonl",
        {"task_id": 1, "is_solved": True, "difficulty": "interview"},
        irt.read_apps,
    ),
    "problems": (
        "p.jsonl",
        {
            "id": 1,
            "question": "?",
            "input_output": {"inputs": ["1"], "outputs": ["2"], "fn_name": "f"},
        },
        read_problems,
    ),
    "generations": (
        "m/all_codes.json",
        {"0": ["```python\nx\n```"]},
        lambda folder: read_generations(folder, Renumbering(None)) and None,
    ),
    "lm-eval": (f"m/samples_t_{TIME}.jsonl", lm_eval_row(0, 1.0), irt.read_logs),
    "inspect": ("log.json", inspect_log(["C", "I"]), irt.read_logs),
    "helm": (
        "per_instance_stats.json",
        [
            {
                "instance_id": "a",
                "train_trial_index": 0,
                "stats": [{"name": {"name": "exact_match"}, "mean": 1}],
            }
        ],
        read_helm,
    ),
    "every eval ever": ("x.jsonl", EVERY_EVAL, irt.read_logs),
    "records": (
        "t",
        [{"model": "a", "item": "q", "pass": 1}, {"model": "b", "item": "q", "pass": 0}],
        read_table,
    ),
    "py-irt": (
        "t",
        {"subject_id": "a", "responses": {"q": {"successes": 1, "trials": 2}}},
        read_table,
    ),
}


def check(name, content, reader):
    with tempfile.TemporaryDirectory() as scratch:
        folder, matrix = Path(scratch), None
        write(folder / "in" / name, content)
        with suppress(irt.IrtError):
            matrix = reader(folder / "in")
        if matrix is not None:
            matrix.save(folder / "m")
            assert_same(irt.read(folder / "m"), matrix)


def altered(value, data):
    """The value with one part, at any depth, replaced or removed."""
    if not isinstance(value, dict | list) or not value or data.draw(st.integers(0, 5)) == 0:
        return data.draw(json_values)
    value = copy.copy(value)
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    if data.draw(st.integers(0, 5)) == 0:
        del value[key]
    else:
        value[key] = altered(value[key], data)
    return value


def damaged(content, data):
    content = bytearray(content)
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(content)))
        content[start : start + data.draw(st.integers(0, 6))] = data.draw(
            st.binary(max_size=4) | st.sampled_from([b",", b"\n", b'"', b"{"])
        )
    return bytes(content)


@pytest.mark.parametrize("form", JSON_FORMATS)
@given(data=st.data())
def test_json_with_any_part_changed(form, data):
    name, sound, reader = JSON_FORMATS[form]
    check(name, json.dumps(altered(sound, data)), reader)


@given(
    st.lists(st.sampled_from(HEADINGS), min_size=1, max_size=5),
    st.lists(st.lists(st.sampled_from(WORDS + ["1", "0"] * 8), min_size=5, max_size=5), max_size=5),
    st.sampled_from(
        [{}, {"threshold": 0.5}, {"rows": "items"}, {"blank": "fail", "rows": "subjects"}]
    ),
)
def test_tables_of_any_cells(header, rows, options):
    text = "\n".join(",".join(row[: len(header)]) for row in [header, *rows])
    check("t", text, lambda folder: irt.read_table(folder / "t", **options))
    check(
        "t", text, lambda folder: irt.read(write(folder / "clean.csv", CLEAN), items=folder / "t")
    )


@given(st.sampled_from(list(SAME)), st.data())
def test_damaged_table_files(form, data):
    content = SAME[form]
    encoded = (
        content
        if isinstance(content, bytes)
        else (content if isinstance(content, str) else json.dumps(content)).encode()
    )
    check("t", damaged(encoded, data), read_table)


@given(st.data())
def test_damaged_archives_and_reports(data):
    buffer, log = io.BytesIO(), inspect_log(["C"])
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            zipfile.ZipInfo("samples/1.json"),
            json.dumps(log.pop("samples")[0]),
            zipfile.ZIP_DEFLATED,
        )
        archive.writestr(zipfile.ZipInfo("header.json"), json.dumps(log))
    check("x.eval", damaged(buffer.getvalue(), data), irt.read_logs)
    check(
        "bot/tasks/a_1/evaluation/report.md",
        damaged(report(1, 2).encode(), data),
        irt.read_appworld,
    )


@pytest.mark.parametrize("form", LOGS)
@given(data=st.data())
def test_a_benchmarks_log_with_any_part_changed(form, data):
    name, sound = next(iter(LOGS[form].items()))

    def read(folder):
        for other, content in list(LOGS[form].items())[1:]:
            write_log(folder / other, content)
        return irt.read_logs(folder)

    if name.endswith(".parquet"):
        with tempfile.TemporaryDirectory() as scratch:
            content = damaged(write_log(Path(scratch, name), sound).read_bytes(), data)
    elif isinstance(sound, tuple):
        content = "\n".join(json.dumps(altered(row, data)) for row in sound)
    else:
        content = json.dumps(altered(sound, data))
    check(name, content, read)


@pytest.mark.parametrize("shape", NESTED)
@given(data=st.data())
def test_a_nested_table_with_any_part_changed(shape, data):
    check("t", json.dumps(altered(NESTED[shape], data)), read_table)
