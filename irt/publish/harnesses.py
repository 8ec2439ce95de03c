"""A benchmark as a task that a harness runs, or as the ids that its own runner takes."""

import json
import re
from importlib import resources
from pathlib import Path
from typing import Any

from irt.errors import IrtError, notify, option
from irt.io.storage import is_vacant, replacing_folder
from irt.matrix import ResponseMatrix
from irt.matrix.columns.answers import accepted_keys
from irt.matrix.columns.choices import label_of, labelled_choices, with_choices
from irt.text.phrases import count, listing, slug

HARNESSES = ("lm-eval", "inspect")
_FILES = ("items.jsonl", "task.yaml", "utils.py", "task.py")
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


def write_task(matrix: ResponseMatrix, harness: str, path: Path) -> None:
    """`matrix` has no protected text left."""
    rows, name = _rows(matrix), "irt_" + (slug(matrix.benchmark.name, "_") or "benchmark")
    if not is_vacant(path) and not _is_earlier_export(path):
        raise IrtError(
            f"{path} exists and is not an earlier export, so it was left alone. Name a new folder."
        )
    texts = {"items.jsonl": "".join(json.dumps(row) + "\n" for row in rows)}
    if harness == "inspect":
        texts["task.py"] = _runner("inspect_task.py").replace("def benchmark(", f"def {name}(")
        notify(f"Run it in {path} with: inspect eval task.py --model MODEL")
    else:
        scoring = _BY_CHOICE if all(row["choices"] for row in rows) else _BY_TEXT
        texts |= {
            "task.yaml": _TASK.format(name=name, scoring=scoring),
            "utils.py": _runner("lm_eval_utils.py"),
        }
        notify(
            f"Run it with lm_eval --include_path {path} --tasks {name} --log_samples, and a model."
        )
    with replacing_folder(path, _FILES) as folder:
        for file, text in texts.items():
            (folder / file).write_text(text, "utf-8", newline="\n")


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


def _is_earlier_export(folder: Path) -> bool:
    if not (folder / "items.jsonl").is_file():
        return False
    with (folder / "items.jsonl").open("rb") as lines:
        return lines.read(12) == b'{"irt_item":'


def _runner(name: str) -> str:
    return resources.files("irt.publish").joinpath("runners", name).read_text(encoding="utf-8")
