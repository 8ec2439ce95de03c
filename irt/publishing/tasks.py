"""Exports a benchmark as a task for lm-eval or Inspect, or as a list of ids for its own runner.

A task is a folder with the items in items.jsonl, and the code that loads and scores them. That code
is in `runners`, and is copied out to run where irt need not be installed.
"""

import json
import re
import shlex
from importlib import resources
from pathlib import Path
from typing import TypedDict

from irt.data import ResponseMatrix
from irt.data.columns.answers import accepted_keys
from irt.data.columns.choices import label_of, labelled_choices, with_choices
from irt.data.suite import check_single_benchmark
from irt.errors import IrtError, option
from irt.text.phrases import count, listing, slug

_APPS_ID = re.compile(r"(test|train)/\d{4}")

# lm-eval's task.yaml, and its two ways of scoring.
_TASK = """\
task: {name}
custom_dataset: !function utils.load
test_split: test
doc_to_text: !function utils.prompt
{scoring}
    aggregation: mean
    higher_is_better: true
"""
_BY_CHOICE = """\
output_type: multiple_choice
doc_to_choice: !function utils.labels
doc_to_target: !function utils.first_label
process_results: !function utils.score_choice
metric_list:
  - metric: acc"""
_BY_TEXT = """\
output_type: generate_until
generation_kwargs:
  until: ["\\n"]
  do_sample: false
doc_to_target: !function utils.first_key
process_results: !function utils.score_text
metric_list:
  - metric: exact_match"""


class _Question(TypedDict):
    """One line of items.jsonl."""

    irt_item: str  # the id, by which the harness's logs join the matrix again
    text: str
    choices: list[str]  # empty, if the answer is free text
    labels: list[str]  # of the choices, such as A to D
    key: str  # the right answer as the matrix has it, which may name several
    accepted: list[str | None]  # the right labels or answers; None is a key that is no choice
    prompt: str  # the text, with the choices listed below it


def write_inspect(matrix: ResponseMatrix, folder: Path) -> None:
    """Write a task for Inspect."""
    _write_questions(_questions(matrix), folder)
    code = _runner("inspect_task.py").replace("def benchmark(", f"def {_task_name(matrix)}(")
    (folder / "task.py").write_text(code, "utf-8", newline="\n")


def how_to_run_inspect(matrix: ResponseMatrix, folder: Path) -> str:
    """Give the command that runs what `write_inspect` wrote."""
    return f"Run it in {shlex.quote(str(folder))} with: inspect eval task.py --model MODEL"


def write_lm_eval(matrix: ResponseMatrix, folder: Path) -> None:
    """Write a task for lm-evaluation-harness. It is multiple choice only if every item is."""
    questions = _questions(matrix)
    _write_questions(questions, folder)
    scoring = _BY_CHOICE if all(question["choices"] for question in questions) else _BY_TEXT
    settings = _TASK.format(name=_task_name(matrix), scoring=scoring)
    (folder / "task.yaml").write_text(settings, "utf-8", newline="\n")
    (folder / "utils.py").write_text(_runner("lm_eval_utils.py"), "utf-8", newline="\n")


def how_to_run_lm_eval(matrix: ResponseMatrix, folder: Path) -> str:
    """Give the command that runs what `write_lm_eval` wrote."""
    return (
        f"Run it with: lm_eval --include_path {shlex.quote(str(folder))} "
        f"--tasks {_task_name(matrix)} --log_samples --output_path logs --model MODEL"
    )


def write_ids(matrix: ResponseMatrix, path: Path) -> None:
    """Write the items' ids, one on each line, as in the benchmark AppWorld's files of splits.

    A .json file gets a list instead. In that, an id of the benchmark APPS, such as "test/0042",
    becomes the problem's folder, "APPS/test/0042", as in that benchmark's own lists. The ids of a
    benchmark that was taken from a suite lose their leading "benchmark/".
    """
    check_single_benchmark(
        matrix.benchmark,
        f"A runner takes one benchmark. Choose it with {option('where', 'benchmark=NAME')}.",
    )
    ids = list(matrix.items.index)
    if matrix.benchmark.parts:  # It was taken from a suite, whose ids are "benchmark/id".
        ids = [id_.partition("/")[2] for id_ in ids]
    if path.suffix.lower() == ".json":
        folders = [f"APPS/{id_}" if _APPS_ID.fullmatch(id_) else id_ for id_ in ids]
        text = json.dumps(folders, indent=0)
    else:
        text = "\n".join(ids)
    path.write_text(text + "\n", "utf-8", newline="\n")


def _task_name(matrix: ResponseMatrix) -> str:
    return "irt_" + (slug(matrix.benchmark.name, "_") or "benchmark")


def _questions(matrix: ResponseMatrix) -> list[_Question]:
    """Return every item as a question, or refuse if any cannot be asked and scored."""
    items = with_choices(matrix.items).reindex(columns=["text", "key", "choices"])
    lacking = items.index[items["text"].isna() | items["key"].isna()]
    if len(lacking):
        cause = " Protected text is never exported." if matrix.benchmark.protected else ""
        raise IrtError(
            f"A task needs each item's text and key, which {len(lacking):,} lack: "
            f"{listing(lacking, 3)}.{cause} Add them with {option('items')}; or, for a benchmark "
            f"with a runner of its own, export with {option('to', 'ids')}."
        )
    questions = [_question(*row) for row in items.itertuples()]
    unscorable = [question["irt_item"] for question in questions if None in question["accepted"]]
    if unscorable:
        raise IrtError(
            f"The key is none of the choices, for {count(len(unscorable), 'item')}: "
            f"{listing(unscorable)}. Correct those keys, or leave the items out."
        )
    return questions


def _question(item: str, text: str, key: str, stored_choices: object) -> _Question:
    choices = labelled_choices(stored_choices, key)
    accepted: list[str | None] = list(accepted_keys(key))
    if len(choices) > 1:
        accepted = [label_of(answer, choices) for answer in accepted_keys(key)]
    else:  # A single choice is no choice, so the answer is free text.
        choices = {}
    listed = "".join(f"\n{label}. {choice}" for label, choice in choices.items())
    return _Question(
        irt_item=item,
        text=text,
        choices=list(choices.values()),
        labels=list(choices),
        key=key,
        accepted=accepted,
        prompt=text.removesuffix(listed) + listed,  # The text may end in its choices already.
    )


def _write_questions(questions: list[_Question], folder: Path) -> None:
    lines = "".join(json.dumps(question) + "\n" for question in questions)
    (folder / "items.jsonl").write_text(lines, "utf-8", newline="\n")


def _runner(name: str) -> str:
    return resources.files("irt.publishing").joinpath("runners", name).read_text(encoding="utf-8")
