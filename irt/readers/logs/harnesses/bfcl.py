"""Reads the results of BFCL, the Berkeley Function Calling Leaderboard.

It writes two files for each model and category. Both are JSON Lines, in spite of their suffix.

- `score/<model>/**/BFCL_v4_<category>_score.json` opens with a line of totals: `accuracy`,
  `correct_count` and `total_count`. Each further line is a failure, with its `error_type` and its
  `prompt`. Its item is `prompt.id`, or else `id`.
- `result/<model>/**/BFCL_v4_<category>_result.json` has a line for every item, with its `id` and
  its counts of tokens.

An item passes if it is in the result file, and not among the score file's failures. The category is
the task, and ids are unique across categories.
"""

import re
from pathlib import Path
from typing import Any, NamedTuple

from irt.errors import IrtError
from irt.io import jsonfiles
from irt.readers.logs.fields import nested, plain_text, total_spent
from irt.readers.logs.log_files import folder_of, mentions
from irt.readers.logs.runs import Harness, Run, Sample

_KIND = "a score file of BFCL"
_METRIC = "valid"
_VERSION_PREFIX = re.compile(r"^(BFCL_v\d+|gorilla_openfunctions_v\d+_test)_")


class _ResultFile(NamedTuple):
    path: Path
    model: str


def recognises(path: Path) -> bool:
    """Tell whether this is a score file."""
    is_named = path.stem.endswith("_score")
    return is_named and mentions(path, "accuracy", "correct_count", "total_count")


def read(path: Path) -> list[Run]:
    """Read a score file with its result file. They are refused if their items differ."""
    stem = path.stem.removesuffix("_score")
    result_file = _find_result_file(path, f"{stem}_result.json")
    with jsonfiles.shaped_like(path, _KIND):
        totals, *failed_rows = [row for _, row in jsonfiles.rows(path)]
        failures = {str(nested(row, "prompt", "id") or row["id"]): row for row in failed_rows}
        results = [row for _, row in jsonfiles.rows(result_file.path)]
        ids = {str(result["id"]) for result in results}
        if len(ids) != totals["total_count"] or not ids.issuperset(failures):
            raise IrtError(
                f"{path} scores {totals['total_count']} items, which are not the {len(ids)} of "
                f"{result_file.path}. Run `bfcl evaluate` again."
            )
        run = Run(
            place=str(path),
            model=result_file.model,
            task=_VERSION_PREFIX.sub("", stem),
            samples=[_sample(result, failures.get(str(result["id"]))) for result in results],
            has_unique_ids=True,
            stated_means={_METRIC: float(totals["accuracy"])},
        )
    return [run]


def _find_result_file(score_file: Path, name: str) -> _ResultFile:
    """Look for the file at the same place below `result` as the score file has below `score`.

    The model is then the folder directly below those, or the one above them if there is none. The
    two files may also lie together, in a folder that is named for the model.
    """
    folder = folder_of(score_file)
    for top in (folder, *folder.parents):
        if top.name != "score":
            continue
        below = folder.relative_to(top)
        path = top.with_name("result") / below / name
        if path.is_file():
            return _ResultFile(path, model=below.parts[0] if below.parts else top.parent.name)
    if (folder / name).is_file():
        return _ResultFile(folder / name, model=folder.name)
    raise IrtError(
        f"{score_file} lists only failures. The passes are in result/<model>/**/{name}: put that "
        "folder beside the folder score."
    )


def _sample(result: dict[str, Any], failure: dict[str, Any] | None) -> Sample:
    token_counts = [result.get("input_token_count"), result.get("output_token_count")]
    return Sample(
        str(result["id"]),
        {_METRIC: float(failure is None)},
        text=plain_text(nested(failure, "prompt", "question")),
        response_columns={
            "reason": nested(failure, "error_type") or nested(failure, "error", "error_type"),
            "tokens": _total_tokens(token_counts),
        },
    )


def _total_tokens(counts: Any) -> float | None:
    """Add up counts at any depth. A conversation has a list of turns, each a list of steps."""
    if isinstance(counts, list):
        return total_spent(*map(_total_tokens, counts))
    return total_spent(counts)


HARNESS = Harness("BFCL", recognises, read)
