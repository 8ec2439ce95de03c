"""Opening folders that were saved in formats 1 and 2. No other module of `irt.data` knows them.

A folder in format 1 is valid in format 2, which only added scores and suites, so one migration
leads from both to format 3. Fields were added to both over time, and any of those may be missing.

The manifest is the folder's JSON file. It holds the benchmark's facts, such as its name and scale,
and the matrix's history, which has a "step" for each thing that was done to it. The migration makes
these changes:

- The facts get a `scale`, with its `kind`. The old formats have a `scale` only for scores, and a
  field `pass_or_fail` only if passes were made by a threshold or lower scores were better.
- The manifest takes in history.json, which held the steps, the `reading` and `pass_or_fail`.
- A step's sizes, and its moves (each subject's accuracy and rank before and after it), get named
  fields. In the old formats they are lists, and a move may lack its ranks.
- `reading`, the options by which the results were read, is worked out from the saved `command` line
  where only that was kept.
- `records_direction` is false where the version that built the matrix did not record whether lower
  scores were better.
- Ids are brought to one Unicode form (NFC), by `with_normal_ids`.

Saved fits and banks embed a scale or a benchmark's facts, so their migrations call this module too.
"""

import json
import shlex
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from irt.data.contents import Matrix, replace_facts
from irt.data.operations.regrouping import renamed, with_new_ids
from irt.io.ids import TEXT, codes_of, recoded, respellings
from irt.io.layouts import OLD_HISTORY

Json = dict[str, Any]

_SIZE_FIELDS = ["subjects", "items", "responses"]
_MOVE_FIELDS = ["subject", "accuracy_before", "accuracy_after", "rank_before", "rank_after"]
# The options of `irt build table` and `irt build logs` that say how results are read.
_SINGLE_OPTIONS = (
    "rows",
    "blank",
    "counts",
    "sheet",
    "records",
    "path_pattern",
    "date_order",
    "response_column",
    "trial_column",
    "test_column",
)
_REPEATABLE_OPTIONS = (
    "subject_column",
    "item_column",
    "columns",
    "pass_word",
    "fail_word",
    "missing",
    "metric",
)


def manifest_from_format_2(manifest: Json, folder: Path) -> Json:
    """Return a matrix's manifest in format 3, with what its history.json held."""
    history_file = folder / OLD_HISTORY
    history = json.loads(history_file.read_bytes()) if history_file.exists() else {}
    steps = [_step(step) for step in history.pop("steps", ())]
    records_build = any(step["action"] == "build" for step in steps)
    return facts_from_format_2(history | manifest, records_build) | {"history": steps}


def with_normal_ids(matrix: Matrix) -> Matrix:
    """Return a loaded matrix with its ids in the Unicode form that users' ids are brought to.

    An old folder may hold ids in any Unicode form. So may a current one, if another program has
    rewritten its tables. This is therefore done for every format, at no cost if ids are in ASCII.
    """
    new_subject_ids = respellings(matrix.subjects.index)
    if new_subject_ids:
        matrix = renamed(matrix, new_subject_ids)
    new_item_ids = respellings(matrix.items.index)
    if new_item_ids:
        matrix = _with_items_renamed(matrix, new_item_ids)
    return matrix


def facts_from_format_2(facts: Json, records_build: bool = False) -> Json:
    """Return a benchmark's facts as `Benchmark.from_json` reads them.

    `records_build` says that the history goes back to the build. Versions that kept no history
    also did not record that lower was better, where all responses were passes and failures.
    """
    has_scores = "scale" in facts
    scale = facts["scale"] if has_scores else facts.get("pass_or_fail", {})
    return facts | {
        "scale": scale_from_format_2(scale | {"has_scores": has_scores}),
        "records_direction": has_scores or records_build,
        "reading": facts.get("reading") or _reading_in(facts.get("command", "")),
        "parts": [facts_from_format_2(part, records_build) for part in facts.get("parts", ())],
    }


def scale_from_format_2(scale: Json) -> Json:
    """Return a scale as `irt.data.scales.from_json` reads it. An empty one is pass or fail."""
    fields = dict(scale)
    kind = "Scores" if fields.pop("has_scores", False) else "PassFail"
    if "source" in fields:
        fields["source"] = scale_from_format_2(fields["source"])
    return {"kind": kind} | fields


def _with_items_renamed(matrix: Matrix, names: dict[str, str]) -> Matrix:
    new_ids = matrix.items.rename(index=names).index.astype(TEXT)
    items = matrix.items.set_axis(new_ids).sort_index()
    item_of_row = recoded(codes_of(matrix.responses["item"]), new_ids, items.index)
    matrix = with_new_ids(matrix, matrix.responses.assign(item=item_of_row), items=items)
    errata = tuple(
        erratum._replace(item=names.get(erratum.item, erratum.item))
        for erratum in matrix.benchmark.errata
    )
    return replace_facts(matrix, errata=errata)


def _step(step: Json) -> Json:
    return {
        "action": step["action"],
        "detail": step["detail"],
        "before": _size(step["before"]) if step["before"] else None,
        "after": _size(step["after"]),
        "source": step.get("source", ""),
        "moves": _moves(step["moves"]) if step.get("moves") else [],
        "choosers": [],
    }


def _size(counts: list[int]) -> Json:
    return dict(zip(_SIZE_FIELDS, counts, strict=True))


def _moves(rows: list[list[Any]]) -> list[Json]:
    """Name the fields of each move. Where no ranks were saved, rank the subjects by their means."""
    named = [dict(zip(_MOVE_FIELDS, row, strict=False)) for row in rows]
    moves = pd.DataFrame(named, columns=_MOVE_FIELDS)
    for time in ("before", "after"):
        if moves[f"rank_{time}"].isna().all():
            # Rounding keeps equal means equal, whatever order they were summed in.
            means = moves[f"accuracy_{time}"].astype(float).round(12)
            moves[f"rank_{time}"] = means.rank(method="min", ascending=False)
    with_nulls = moves.astype(object).where(moves.notna(), None)
    return [dict(zip(_MOVE_FIELDS, row, strict=True)) for row in with_nulls.itertuples(index=False)]


def _reading_in(command: str) -> Json:
    """Return `Benchmark.reading` from the command that built a matrix from tables or logs.

    An option is found only if a space parts it from its value. Any other command gives nothing.
    """
    try:
        words = shlex.split(command)
    except ValueError:
        return {}
    if words[1:3] not in (["build", "table"], ["build", "logs"]):
        return {}
    reading: Json = {"reader": words[2]}
    for flag, value in pairwise(words):
        name = flag[2:].replace("-", "_") if flag.startswith("--") else ""
        if name in _SINGLE_OPTIONS:
            reading[name] = value
        elif name in _REPEATABLE_OPTIONS:
            reading.setdefault(name, []).append(value)
    return reading
