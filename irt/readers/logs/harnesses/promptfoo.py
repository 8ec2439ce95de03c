"""Reads the JSON that `promptfoo eval -o` writes.

Its results form a table, with a column for each pair of a provider and a prompt, and a row for each
test. A column is a run, whose model is the provider. The task is named by `config.description`.
`results.results` lists the cells:

    promptIdx, testIdx   the column and the row
    provider, promptId   the provider's `label` or `id`, and a hash of the prompt
    vars, testCase       the test's variables, and its assertions
    success, score       the two metrics; `success` is the default, and true is a pass
    response             the model's `output`, and its `tokenUsage`
    error                why it failed; an ordinary failed assertion fills it too

`results.prompts` has each column's number of passes, as `metrics.testPassCount`.

A repeat of a test is a row of its own, and no field ties it to the first. So rows with equal
`vars` and `testCase`, apart from its `metadata`, are taken for trials of one item, unless both are
empty. A cell without a `score` scores 0.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from irt.io import jsonfiles
from irt.readers.logs import log_files
from irt.readers.logs.fields import canonical_json, nested, total_spent
from irt.readers.logs.log_files import has_keys, mentions
from irt.readers.logs.runs import Harness, Run, Sample
from irt.text.phrases import slug

_NAME = "promptfoo"
_KIND = f"the output of {_NAME}"
_PROMPT_ID_LENGTH = 8  # So much of the hash tells prompts apart, and fits in a subject's id.


class _Heading(NamedTuple):
    """What a column was run with."""

    provider: str
    prompt_id: str | None


def recognises(path: Path) -> bool:
    """Tell whether this is promptfoo's output."""
    return (mentions(path, "promptIdx") or mentions(path, "evalId")) and has_keys(path, "results")


def read(path: Path) -> list[Run]:
    """Read the output of an evaluation, with a run for each column."""
    with jsonfiles.shaped_like(path, _KIND):
        content = log_files.load(path)
        cells = content["results"]["results"]
        samples = jsonfiles.each(_sample, cells, path, _KIND)
        samples = _with_repeats_as_trials(cells, samples)

        headings: dict[int, _Heading] = {}
        samples_by_column = defaultdict(list)
        for cell, sample in zip(cells, samples, strict=True):
            column = int(cell["promptIdx"])
            if column not in headings:
                headings[column] = _heading(cell)
            samples_by_column[column].append(sample)

        task = slug(str(nested(content, "config", "description") or ""), "-") or _NAME
        return [
            Run(
                place=str(path),
                model=headings[column].provider,
                task=task,
                samples=column_samples,
                default_metrics=("success",),
                stated_means=_stated_means(content, column, len(column_samples)),
                task_settings=_settings(headings, column),
            )
            for column, column_samples in samples_by_column.items()
        ]


def _heading(cell: dict[str, Any]) -> _Heading:
    provider = cell["provider"].get("label") or cell["provider"]["id"]
    return _Heading(str(provider), cell.get("promptId"))


def _settings(headings: dict[int, _Heading], column: int) -> dict[str, Any]:
    """Return what tells a column from its provider's others: the start of its prompt's hash.

    Its number is added if another column has the same heading, as when one provider was run under
    two configurations.
    """
    heading = headings[column]
    settings: dict[str, Any] = {}
    if heading.prompt_id:
        settings["prompt"] = heading.prompt_id[:_PROMPT_ID_LENGTH]
    if list(headings.values()).count(heading) > 1:
        settings["column"] = column
    return settings


def _stated_means(content: dict[str, Any], column: int, n_samples: int) -> dict[str, float]:
    prompts = content["results"].get("prompts")
    totals = (prompts[column].get("metrics") if prompts else None) or {}
    if "testPassCount" not in totals:
        return {}
    n_counted = sum(totals.get(f"test{outcome}Count", 0) for outcome in ("Pass", "Fail", "Error"))
    return {"success": totals["testPassCount"] / max(n_counted, n_samples)}


def _sample(cell: dict[str, Any]) -> Sample:
    variables = cell.get("vars") or nested(cell, "testCase", "vars") or {}
    scores = {"success": float(cell["success"]), "score": float(cell.get("score") or 0)}
    output = nested(cell, "response", "output")
    return Sample(
        str(cell["testIdx"]),
        scores,
        text="\n".join(f"{name}: {value}" for name, value in variables.items()) or None,
        answers=dict.fromkeys(scores, output if isinstance(output, str) else None),
        fingerprint=canonical_json(variables),
        response_columns={
            "reason": cell.get("error"),
            "cost": total_spent(cell.get("cost")),
            "tokens": total_spent(nested(cell, "response", "tokenUsage", "total")),
        },
    )


def _with_repeats_as_trials(cells: list[dict[str, Any]], samples: list[Sample]) -> list[Sample]:
    """Make one item of the rows that are the same test, with those rows as its trials.

    If any test is repeated, items are numbered anew from 0, in the order of their first rows. They
    then have the ids that they would have had in a run without repeats.
    """
    rows_by_test = defaultdict(set)
    for cell in cells:
        rows_by_test[_test_identity(cell)].add(int(cell["testIdx"]))
    if all(len(rows) == 1 for rows in rows_by_test.values()):
        return samples

    item_and_trial_of_row = {}
    for item, rows in enumerate(sorted(rows_by_test.values(), key=min)):
        for trial, row in enumerate(sorted(rows), 1):
            item_and_trial_of_row[str(row)] = (str(item), trial)
    renumbered = []
    for sample in samples:
        item_id, trial = item_and_trial_of_row[sample.id]
        renumbered.append(replace(sample, id=item_id, trial=trial))
    return renumbered


def _test_identity(cell: dict[str, Any]) -> str:
    """Return a text that is equal for repeats of a test. One with no content stands alone."""
    test_case = cell.get("testCase") or {}
    definition = {name: value for name, value in test_case.items() if name != "metadata"}
    if not cell.get("vars") and not definition:
        return canonical_json(cell["testIdx"])
    return canonical_json([cell.get("vars"), definition])


HARNESS = Harness(_NAME, recognises, read)
