"""Reads the results of OpenCompass, if it was told to dump their details.

A run is one file, `results/<model>/<dataset>.json`. It states its total in percent, as `accuracy`
or `pass@1`, perhaps with `(N runs average)` after that. Its `details` are a list, or a map by
position with a stray key `type`. An entry has:

    prompt                  the question
    predictions, or pred    the model's answer
    references, or answer   the key
    a verdict               the first of `_VERDICT_FIELDS` that it has, where true is a pass

In newer versions each field is a list, with a value for each trial. The cascade evaluator keeps the
answer and the key in `rule_evaluation`, whose own `correct` is only the first stage's verdict.

An item is known only by its position. But a data set may be repeated, and each copy then has a
position of its own. `_item_numbers` makes such copies trials of one item.

Some evaluators log no verdicts. Under `AccEvaluator` an answer passes if it equals the key as text,
but others have other rules, and the file does not say which was used. So equal text is taken as the
rule only if it gives the file's own accuracy.
"""

import math
import re
from collections.abc import Hashable
from itertools import groupby
from pathlib import Path
from typing import Any

from irt.data.columns.answers import KEY_JOINT
from irt.errors import IrtError
from irt.io import jsonfiles
from irt.readers.logs import log_files
from irt.readers.logs.fields import (
    as_list,
    canonical_json,
    joined_text,
    named_fields,
    numeric_fields,
    plain_text,
)
from irt.readers.logs.log_files import folder_of, has_keys, mentions
from irt.readers.logs.runs import Harness, Run, Sample, with_trials_numbered
from irt.readers.logs.totals import gives_mean

_KIND = "a results file of OpenCompass"
_METRIC = "correct"
_VERDICT_FIELDS = ("cascade_correct", "correct", "is_correct")
_PROMPT_FIELDS = ("prompt", "origin_prompt")
_ACCURACY_FIELD = re.compile(r"(accuracy|acc)( \(\d+ runs average\))?")
_PASS_RATE_FIELD = re.compile(r"(\w+_)?pass@1( \(\d+ runs average\))?")
_OTHER_TOTALS = ("score", "exact_match")  # Each evaluator has its own rule for these.

Entry = dict[str, Any]


def recognises(path: Path) -> bool:
    """Tell whether this is a results file with details that hold verdicts or keys."""
    if folder_of(path).parent.name != "results":
        return False
    has_outcomes = any(mentions(path, field) for field in (*_VERDICT_FIELDS, "references"))
    return has_outcomes and has_keys(path, "details")


def read(path: Path) -> list[Run]:
    """Read a results file."""
    with jsonfiles.shaped_like(path, _KIND):
        content = log_files.load(path)
        positions, entries = _positions_and_entries(content["details"])
        numbers = _item_numbers(entries)
        ids = positions if len(set(numbers)) == len(entries) else list(map(str, numbers))
        verdicts = [_logged_verdicts(entry) for entry in entries]
        stated = _stated_mean(content, _ACCURACY_FIELD)
        if stated is not None and not any(verdicts):
            verdicts = [_verdicts_by_equal_text(entry) for entry in entries]
            _check_rule_gives_total(path, verdicts, len(set(numbers)), stated)
        elif stated is None:
            stated = _stated_mean(content, _PASS_RATE_FIELD)
        totals = {} if stated is None else {_METRIC: stated}
        is_mean = stated is not None and not _last_round_gives(verdicts, len(set(numbers)), stated)
        for total in numeric_fields(named_fields(content, _OTHER_TOTALS)).values():
            totals.setdefault(_METRIC, total)
        samples = []
        for id_, entry, its_verdicts in zip(ids, entries, verdicts, strict=True):
            samples += _samples(id_, entry, its_verdicts)
    run = Run(
        place=str(path),
        model=folder_of(path).name,
        task=path.stem,
        samples=with_trials_numbered(samples),
        stated_means=totals if is_mean else {},
        other_totals=totals,
    )
    return [run]


def _positions_and_entries(details: Any) -> tuple[list[str], list[Entry]]:
    if isinstance(details, list):
        return [str(position) for position in range(len(details))], details
    positions = [position for position in details if position != "type"]
    return positions, [details[position] for position in positions]


# Repeats


def _item_numbers(entries: list[Entry]) -> list[int]:
    """Return the position that each entry would have, had the data set not been repeated.

    Copies share a `task_id`. Without one they are known by their question and key, but only if all
    entries are repeated alike, since a data set may also have a question twice. They are either
    side by side (`num_repeats`), or the whole data set comes round again (`n`).
    """
    if all("task_id" in entry for entry in entries):
        number_of_task: dict[str, int] = {}
        task_ids = [str(as_list(entry["task_id"])[0]) for entry in entries]
        return [number_of_task.setdefault(task_id, len(number_of_task)) for task_id in task_ids]

    questions = [_question_and_key(entry) for entry in entries]
    if None in questions:
        return list(range(len(entries)))
    round_length = _length_of_round(questions)
    streaks = [len(list(copies)) for _, copies in groupby(questions[:round_length])]
    n_side_by_side = math.gcd(*streaks)
    return [position % round_length // n_side_by_side for position in range(len(entries))]


def _question_and_key(entry: Entry) -> Hashable:
    """Return None if the question is not logged. Scoring by likelihood logs it for each choice."""
    prompt = next((entry[field] for field in _PROMPT_FIELDS if entry.get(field)), None)
    if prompt is None and isinstance(entry.get("origin_prediction"), dict):
        choices = entry["origin_prediction"].values()
        prompt = [choice.get("prompt") for choice in choices if isinstance(choice, dict)]
    if not any(as_list(prompt)):
        return None
    return canonical_json([prompt, _keys(entry)[:1]])


def _length_of_round(questions: list[Hashable]) -> int:
    """Return the length of the shortest start of the list that the rest only repeats."""
    for length in range(1, len(questions)):
        if len(questions) % length == 0 and questions[length:] == questions[:-length]:
            return length
    return len(questions)


# Verdicts and totals


def _stated_mean(content: dict[str, Any], pattern: re.Pattern[str]) -> float | None:
    for field, percent in content.items():
        if pattern.fullmatch(field):
            return float(percent) / 100
    return None


def _logged_verdicts(entry: Entry) -> list[float]:
    for field in _VERDICT_FIELDS:
        if field in entry:
            return [] if entry[field] is None else list(map(float, as_list(entry[field])))
    return []


def _verdicts_by_equal_text(entry: Entry) -> list[float]:
    keys = _keys(entry)
    return [float(str(answer) == str(keys[0])) for answer in _answers(entry)]


def _check_rule_gives_total(
    path: Path, verdicts: list[list[float]], n_items: int, stated: float
) -> None:
    """No option overrides this, since the verdicts would be made up."""
    scores = [score for its_verdicts in verdicts for score in its_verdicts]
    if not (gives_mean(scores, stated) or _last_round_gives(verdicts, n_items, stated)):
        raise IrtError(
            f"{path} has no verdicts. It states an accuracy of {100 * stated:.1f}, but "
            f"{sum(scores):,.0f} of its {len(scores):,} answers equal their key, so its evaluator "
            "has another rule, or samples were lost. Leave it out, or evaluate it again with an "
            "evaluator that logs verdicts."
        )


def _last_round_gives(verdicts: list[list[float]], n_items: int, stated: float) -> bool:
    """Where the whole data set comes round again, the file's total is only the last round's."""
    last_round = [score for its_verdicts in verdicts[-n_items:] for score in its_verdicts]
    return n_items < len(verdicts) and gives_mean(last_round, stated)


# Samples


def _samples(id_: str, entry: Entry, verdicts: list[float]) -> list[Sample]:
    prompts = [prompt for prompt in as_list(entry.get("prompt")) if isinstance(prompt, str)]
    key = joined_text(as_list(next(iter(_keys(entry)), None)), KEY_JOINT)
    answers = dict(enumerate(_answers(entry)))
    return [
        Sample(
            id_,
            {_METRIC: verdict},
            text=prompts[0] if prompts else None,
            key=key,
            answers={_METRIC: plain_text(answers.get(position))},
        )
        for position, verdict in enumerate(verdicts)
    ]


def _answers(entry: Entry) -> list[Any]:
    return _values_by_trial(entry, "predictions", "pred")


def _keys(entry: Entry) -> list[Any]:
    return _values_by_trial(entry, "references", "answer")


def _values_by_trial(entry: Entry, long_name: str, short_name: str) -> list[Any]:
    """Return a field that has two names. The cascade evaluator has it under the short one."""
    for name in (long_name, short_name):
        if name in entry:
            return as_list(entry[name])
    return [stage.get(short_name) for stage in as_list(entry.get("rule_evaluation") or [])]


HARNESS = Harness("OpenCompass", recognises, read)
