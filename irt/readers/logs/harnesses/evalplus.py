"""Reads the results of EvalPlus, and of BigCodeBench, which grew out of it.

A run is one file, `<model>_eval_results.json`. If `<model>` is one of `_STEMS_OF_NO_MODEL`, such as
`samples`, its folder names the model. Its field `eval` maps each problem's id, such as
`HumanEval/0`, to the attempts at that problem, in one of three layouts:

    EvalPlus        [{"base_status": "pass", "plus_status": "fail"}, ...]
    older EvalPlus  {"base": [[status, [passed, ...]], ...], "plus": [...]}
    BigCodeBench    [{"status": "pass"}, ...]

A status of `pass` or `success` is a pass, and any other, such as `timeout`, a failure. EvalPlus has
two metrics: `base` for a problem's original tests, and `plus`, the default, for passing both those
and the added ones. BigCodeBench has the one metric `status`.
A null or empty status gives no score. Under either metric, `false_pass` records whether the added
tests fail an attempt that passes the original ones.

EvalPlus may state its totals in `pass_at_k`, and BigCodeBench in `<model>_pass_at_k.json`.
BigCodeBench's splits, complete and instruct, share their ids, so each is a task of its own.
"""

import re
from pathlib import Path
from typing import Any, NamedTuple

from irt.data.columns import FALSE_PASS
from irt.io import jsonfiles
from irt.readers.attempt_tests import TestList, numbered_ids
from irt.readers.logs import log_files
from irt.readers.logs.fields import filled_fields, nested
from irt.readers.logs.log_files import folder_of, load_if_present, mentions
from irt.readers.logs.runs import Harness, Run, Sample
from irt.text.phrases import shortened

_NAME = "EvalPlus or BigCodeBench"
_KIND = f"a results file of {_NAME}"
_ENDING = re.compile(r"[._]?eval_results\.json$")
# What BigCodeBench puts after the model's name: the split, and then the backend and temperature.
_BIGCODEBENCH_SETTINGS = re.compile(
    r"-{2}bigcodebench(?:-hard)?-(?P<split>complete|instruct)--(?:\w+?-(?P<temperature>[\d.]+)-)?"
)
_STEMS_OF_NO_MODEL = ("", "samples", "samples-sanitized", "samples.jsonl")
_PASSES = {"pass", "success"}
_TIME_OUTS = {"timeout", "timed out"}
_TEST_SETS = ("base", "plus")
_REASON_LENGTH = 200


class _FileName(NamedTuple):
    """What a file's name says of its run."""

    model: str
    split: str | None = None
    temperature: str | None = None


def recognises(path: Path) -> bool:
    """Tell whether this is a results file."""
    return bool(_ENDING.search(path.name)) and mentions(path, "eval")


def read(path: Path) -> list[Run]:
    """Read a results file, with BigCodeBench's totals if they are beside it."""
    stem = _ENDING.sub("", path.name)
    name = _parse_stem(stem)
    with jsonfiles.shaped_like(path, _KIND):
        content = log_files.load(path)
        summary = load_if_present(path.with_name(f"{stem}_pass_at_k.json"))
        samples = []
        for problem, attempts in content["eval"].items():
            if isinstance(attempts, dict):
                samples += _older_samples(problem, attempts)
            else:
                samples += _newer_samples(problem, attempts)
        split = name.split or summary.get("split")
        benchmark = samples[0].id.partition("/")[0] if samples else _NAME
        run = Run(
            place=str(path),
            model=folder_of(path).name if name.model in _STEMS_OF_NO_MODEL else name.model,
            task=str(split or benchmark),
            samples=samples,
            has_unique_ids=not split,
            default_metrics=("plus", "base"),
            stated_means=_stated_means(content, summary),
            task_settings=filled_fields({"temperature": name.temperature}),
        )
    return [run]


def _parse_stem(stem: str) -> _FileName:
    settings = _BIGCODEBENCH_SETTINGS.search(stem)
    if settings is None:
        return _FileName(model=stem)
    return _FileName(stem[: settings.start()], settings["split"], settings["temperature"])


def _stated_means(content: dict[str, Any], summary: dict[str, Any]) -> dict[str, float]:
    totals_by_metric = content.get("pass_at_k", {}) | {"status": summary}
    return {
        metric: float(totals["pass@1"])
        for metric, totals in totals_by_metric.items()
        if "pass@1" in totals
    }


def _sample(
    problem: str,
    trial: int,
    statuses: dict[str, str | None],
    tests: dict[str, TestList | None],
    error: str | None = None,
) -> Sample:
    """Make the sample of an attempt. `statuses` is by metric, with None for tests not run."""
    scores = {metric: float(status in _PASSES) for metric, status in statuses.items() if status}
    false_pass = None
    if "plus" in scores and "base" in scores:
        false_pass = 1 - scores["plus"] if scores["base"] else None
        scores["plus"] = min(scores["base"], scores["plus"])
    timed_out = any(status in _TIME_OUTS for status in statuses.values())
    return Sample(
        problem,
        scores,
        trial=trial,
        tests=tests,
        response_columns={"reason": "time-out" if timed_out else error, FALSE_PASS: false_pass},
    )


# EvalPlus's present layout, and BigCodeBench's


def _newer_samples(problem: str, attempts: list[dict[str, Any]]) -> list[Sample]:
    samples = []
    for trial, attempt in enumerate(attempts, 1):
        if "status" in attempt:
            statuses = {"status": attempt["status"]}
        else:
            statuses = {"base": attempt["base_status"], "plus": attempt.get("plus_status")}
        tests = {"plus": _sets_as_tests(attempt)}
        samples.append(_sample(problem, trial, statuses, tests, _error_on_loading(attempt)))
    return samples


def _error_on_loading(attempt: dict[str, Any]) -> str | None:
    """Return any error that kept BigCodeBench from running the tests. It logs no type for it."""
    message = nested(attempt, "details", "ALL")
    if not isinstance(message, str):
        return None
    is_of_syntax = "(__test__.py, line" in message  # Only a syntax error's message has its place.
    return f"SyntaxError: {message}" if is_of_syntax else f"runtime error: {message}"


def _sets_as_tests(attempt: dict[str, Any]) -> TestList | None:
    """Let each of the two sets of tests stand as one test, since only failed inputs are logged."""
    statuses = [attempt.get(f"{test_set}_status") for test_set in _TEST_SETS]
    if not all(statuses):
        return None
    details = {}
    for position, test_set in enumerate(_TEST_SETS):
        failed_inputs = attempt.get(f"{test_set}_fail_tests")
        if failed_inputs:
            details[position] = {"reason": shortened(f"on {failed_inputs[0]}", _REASON_LENGTH)}
    passed = bytes(status in _PASSES for status in statuses)
    return TestList(_TEST_SETS, passed, details)


# EvalPlus's older layout


def _older_samples(problem: str, attempts: dict[str, Any]) -> list[Sample]:
    base_results = attempts["base"]
    plus_results = attempts.get("plus") or [[None]] * len(base_results)
    samples = []
    for trial, (base, plus) in enumerate(zip(base_results, plus_results, strict=True), 1):
        statuses = {"base": base[0], "plus": plus[0]}
        samples.append(_sample(problem, trial, statuses, _single_tests(base, plus)))
    return samples


def _single_tests(base: list[Any], plus: list[Any]) -> dict[str, TestList | None]:
    """Return an attempt's result on each test, by metric. Those of `plus` begin with `base`'s.

    Each argument is `[status, [passed, ...]]`. That list may stop at the first failure. After a
    time-out it can hold passes alone, and a list that so contradicts its status is not used. If
    `base` has no list that can be used, that of `plus` is not used either.
    """
    tests: dict[str, TestList | None] = {}
    ids: tuple[str, ...] = ()
    passed = b""
    for metric, (status, *details) in (("base", base), ("plus", plus)):
        outcomes = details[0] if details else None
        if not outcomes or all(outcomes) != (status in _PASSES):
            break
        ids += numbered_ids(len(outcomes), f"{metric}/")
        passed += bytes(bool(outcome) for outcome in outcomes)
        tests[metric] = TestList(ids, passed, numbered=True, may_be_cut=True)
    return tests


HARNESS = Harness(_NAME, recognises, read)
