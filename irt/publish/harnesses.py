"""A benchmark as a task that a harness runs, or as the ids that its own runner takes."""

import json
import re
import shlex
from importlib import resources
from pathlib import Path
from typing import Any

from irt.data import ResponseMatrix
from irt.data.columns.answers import accepted_keys
from irt.data.columns.choices import label_of, labelled_choices, with_choices
from irt.errors import IrtError, option
from irt.text.phrases import count, listing, slug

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


def task_name(matrix: ResponseMatrix) -> str:
    return "irt_" + (slug(matrix.benchmark.name, "_") or "benchmark")


def how_to_run(matrix: ResponseMatrix, harness: str, folder: Path) -> str:
    place = shlex.quote(str(folder))
    if harness == "inspect":
        return f"Run it in {place} with: inspect eval task.py --model MODEL"
    return (
        f"Run it with: lm_eval --include_path {place} --tasks {task_name(matrix)} --log_samples "
        "--output_path logs --model MODEL"
    )


def write_inspect_task(matrix: ResponseMatrix, folder: Path) -> None:
    _write_rows(_rows(matrix), folder)
    code = _runner("inspect_task.py").replace("def benchmark(", f"def {task_name(matrix)}(")
    (folder / "task.py").write_text(code, "utf-8", newline="\n")


def write_lm_eval_task(matrix: ResponseMatrix, folder: Path) -> None:
    rows = _rows(matrix)
    _write_rows(rows, folder)
    scoring = _BY_CHOICE if all(row["choices"] for row in rows) else _BY_TEXT
    settings = _TASK.format(name=task_name(matrix), scoring=scoring)
    (folder / "task.yaml").write_text(settings, "utf-8", newline="\n")
    (folder / "utils.py").write_text(_runner("lm_eval_utils.py"), "utf-8", newline="\n")


def write_ids(matrix: ResponseMatrix, path: Path) -> None:
    """One on each line, as AppWorld's splits have them; in JSON, APPS's list of problem folders."""
    if matrix.benchmark.is_suite:
        raise IrtError(
            f"A runner takes one benchmark. Choose it with {option('where', 'benchmark=NAME')}."
        )
    ids = list(
        matrix.items.index.str.partition("/").get_level_values(2)
        if matrix.benchmark.parts
        else matrix.items.index
    )
    folders = [f"APPS/{id_}" if re.fullmatch(r"(test|train)/\d{4}", id_) else id_ for id_ in ids]
    text = json.dumps(folders, indent=0) if path.suffix.lower() == ".json" else "\n".join(ids)
    path.write_text(text + "\n", "utf-8", newline="\n")


def _rows(matrix: ResponseMatrix) -> list[dict[str, Any]]:
    items = with_choices(matrix.items).reindex(columns=["text", "key", "choices"])
    if len(lacking := items.index[items["text"].isna() | items["key"].isna()]):
        cause = " Protected text is never exported." * matrix.benchmark.protected
        raise IrtError(
            f"A task needs each item's text and key, which {len(lacking):,} lack: "
            f"{listing(lacking, 3)}.{cause} Add them with {option('items')}; or, for a benchmark "
            f"with a runner of its own, export with {option('to', 'ids')}."
        )
    rows, odd = [], []
    for item, text, key, stored in items.itertuples():
        choices, accepted = labelled_choices(stored, key), accepted_keys(key)
        labels = [label_of(one, choices) for one in accepted] if len(choices) > 1 else accepted
        choices = choices if len(choices) > 1 else {}
        odd += [item] * (None in labels)
        listed = "".join(f"\n{label}. {choice}" for label, choice in choices.items())
        rows.append(
            {
                "irt_item": item,
                "text": text,
                "choices": list(choices.values()),
                "labels": list(choices),
                "key": key,
                "accepted": labels,
                "prompt": text.removesuffix(listed) + listed,
            }
        )
    if odd:
        raise IrtError(
            f"The key is none of the choices, for {count(len(odd), 'item')}: {listing(odd)}. "
            "Correct those keys, or leave the items out."
        )
    return rows


def _write_rows(rows: list[dict[str, Any]], folder: Path) -> None:
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    (folder / "items.jsonl").write_text(lines, "utf-8", newline="\n")


def _runner(name: str) -> str:
    return resources.files("irt.publish").joinpath("runners", name).read_text(encoding="utf-8")
