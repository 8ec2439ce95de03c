"""EvalPlus and BigCodeBench, which grew out of it: `*_eval_results.json`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any, cast

from irt.io import files, jsonfiles
from irt.readers.attempt_tests import TestList, numbered_ids
from irt.readers.logs.runs import Run, Sample, mentions, settings_of
from irt.text.phrases import shortened

NAME = "EvalPlus or BigCodeBench"
_SUFFIX = re.compile(r"[._]?eval_results\.json$")
_BIG_CODE_BENCH = re.compile(r"-{2}bigcodebench(?:-hard)?-(complete|instruct)--(?:\w+?-([\d.]+)-)?")
_PASSES = ("pass", "success")


def recognises(path: Path) -> bool:
    return bool(_SUFFIX.search(path.name)) and mentions(path, "eval")


def read(path: Path) -> Iterator[Run]:
    content, stem = jsonfiles.load(path), _SUFFIX.sub("", path.name)
    summary_file = path.with_name(f"{stem}_pass_at_k.json")
    with jsonfiles.shaped_like(path, f"a results file of {NAME}"):
        summary = jsonfiles.load(summary_file) if summary_file.is_file() else {}
        samples = [
            replace(_sample(str(task), trial, statuses), tests=_tests(attempts, trial - 1))
            for task, attempts in content["eval"].items()
            for trial, statuses in enumerate(_statuses(attempts), 1)
        ]
        stated = {
            name: float(v["pass@1"])
            for name, v in content.get("pass_at_k", {}).items()
            if "pass@1" in v
        }
        stated |= {"status": float(summary["pass@1"])} if "pass@1" in summary else {}
    named = _BIG_CODE_BENCH.search(stem)
    model = stem[: named.start()] if named else stem
    if model in ("", "samples", "samples-sanitized", "samples.jsonl"):
        model = files.absolute(path).parent.name
    # BigCodeBench's two splits share their ids.
    split = named[1] if named else summary.get("split")
    benchmark = samples[0].id.partition("/")[0] if samples else NAME
    yield Run(
        str(path),
        model,
        str(split or benchmark),
        samples,
        ("plus", "base"),
        task_settings=settings_of({"temperature": named and named[2]}),
        stated=stated,
        has_unique_ids=not split,
    )


def _statuses(attempts: Any) -> list[dict[str, Any]]:
    if isinstance(attempts, dict):  # the older layout, with [status, details] for each sample
        plus = attempts.get("plus") or [[None]] * len(attempts["base"])
        return [{"base": a[0], "plus": b[0]} for a, b in zip(attempts["base"], plus, strict=True)]
    return [
        {"status": one["status"]}
        if "status" in one
        else {"base": one["base_status"], "plus": one.get("plus_status")}
        for one in attempts
    ]


def _sample(task: str, trial: int, statuses: dict[str, Any]) -> Sample:
    scores = {name: float(status in _PASSES) for name, status in statuses.items() if status}
    if "plus" in scores:
        scores["plus"] *= scores["base"]
    reason = "time-out" if {"timeout", "timed out"} & set(statuses.values()) else None
    return Sample(task, scores, trial, of_response={"reason": reason})


def _tests(attempts: Any, k: int) -> dict[str, TestList | None]:
    """The older layout has a result for each input, as far as the first failure or to the end.

    The newer names only inputs that failed, so there each of its two sets stands as one test.
    """
    if isinstance(attempts, list):
        one, names = attempts[k], ("base", "plus")
        if not all(one.get(f"{name}_status") for name in names):
            return {}
        inputs = enumerate(one.get(f"{name}_fail_tests") for name in names)
        details = {j: {"reason": shortened(f"on {own[0]}", 200)} for j, own in inputs if own}
        passed = bytes(one[f"{name}_status"] in _PASSES for name in names)
        return {"plus": TestList(names, passed, details)}
    found, ids, passed = {}, cast("tuple[str, ...]", ()), b""
    for name in takewhile(attempts.get, ("base", "plus")):
        status, results = (*attempts[name][k], None)[:2]
        if not results or all(results) != (status in _PASSES):  # as after a time-out
            break
        ids, passed = (
            ids + numbered_ids(len(results), f"{name}/"),
            passed + bytes(map(bool, results)),
        )
        found[name] = TestList(ids, passed, numbered=True, may_be_cut=True)
    return dict(found)
