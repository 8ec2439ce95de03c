"""SWE-bench: a run's report, a submission's results, or a report for each instance."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from irt.io import files, jsonfiles
from irt.readers.attempt_tests import named_tests
from irt.readers.logs.runs import Run, Sample, mentions, total, within

NAME = "SWE-bench"
_FAILURES = {
    "empty_patch_ids": "empty patch",
    "error_ids": "error in the evaluation",
    "incomplete_ids": "not submitted",
    "no_generation": "no patch",
    "no_logs": "no logs",
    **dict.fromkeys(("unresolved_ids", "unresolved", "completed_ids", "submitted_ids"), None),
}


def recognises(path: Path) -> bool:
    return (
        mentions(path, "resolved_instances", "total_instances")
        or (path.name.lower() == "results.json" and mentions(path, "no_generation"))
        or (path.name.lower() == "report.json" and mentions(path, "patch_exists"))
        or (path.name.lower() == "per_instance_details.json" and mentions(path, "resolved"))
    )


def read(path: Path) -> Iterator[Run]:
    content, (model, run_id) = jsonfiles.load(path), _model_and_run(files.absolute(path))
    unlisted, stated = None, {}
    with jsonfiles.shaped_like(path, f"a report of {NAME}"):
        if "total_instances" in content or "no_generation" in content:
            outcomes = _listed(content)
            if n_instances := content.get("total_instances"):
                stated["resolved"] = content["resolved_instances"] / n_instances
            if len(outcomes) < (n_instances or math.inf):
                unlisted = "needed"
        else:
            outcomes = {id_: _reported(report) for id_, report in content.items()}
            unlisted = "crashed" if path.name.lower() == "report.json" else None
        samples = [
            Sample(
                id_,
                {"resolved": float(is_resolved)},
                uid=run_id,
                tests={"resolved": columns.pop("tests", None)},
                of_response=columns,
                of_item={"repo": _repository(id_)},
            )
            for id_, (is_resolved, columns) in outcomes.items()
        ]
    yield Run(
        str(path),
        model,
        NAME,
        samples,
        ("resolved",),
        stated=stated,
        has_unique_ids=True,
        unlisted=unlisted,
    )


def reconciled(runs: list[Run]) -> Iterator[Run]:
    """The reports on single instances in one folder are one run."""
    whole = [run for run in runs if run.unlisted != "crashed"]
    summarised = {(run.model, sample.uid) for run in whole for sample in run.samples}
    by_folder = defaultdict(list)
    for run in runs:
        if run.unlisted == "crashed":
            by_folder[files.absolute(Path(run.place)).parent.parent].append(run)
    for folder, reports in by_folder.items():
        samples = [sample for report in reports for sample in report.samples]
        run = replace(reports[0], place=str(folder), samples=samples)
        run_id = samples[0].uid
        if (run.model, run_id) in summarised:
            yield replace(run, unlisted=None)
        elif len(reports) < len(list(folder.glob("*/report.json"))):  # The user chose some.
            yield run
        else:
            yield replace(run, samples=samples + _unreported(folder, run_id))
    yield from whole


def _unreported(folder: Path, run_id: str | None) -> list[Sample]:
    """A patch that did not apply, or whose tests timed out, has a folder and no report."""
    return [
        Sample(
            patch.parent.name,
            {"resolved": 0.0},
            uid=run_id,
            of_response={"reason": _FAILURES["error_ids"]},
            of_item={"repo": _repository(patch.parent.name)},
        )
        for patch in sorted(folder.glob("*/patch.diff"))
        if not patch.with_name("report.json").exists()
    ]


def _model_and_run(path: Path) -> tuple[str, str]:
    """As the harness and the experiments repository lay their files out."""
    if path.name.lower() == "report.json":
        home = path.parent.parent
        if home.name == "logs":
            return home.parent.name, ""
        return home.name.replace("__", "/"), home.parent.name
    if path.name in ("results.json", "per_instance_details.json"):
        return (path.parent.parent if path.parent.name == "results" else path.parent).name, ""
    model, _, run_id = path.stem.rpartition(".")
    for folder in path.parent.glob("logs/run_evaluation/*/*"):  # Both may hold dots.
        if path.stem == f"{folder.name}.{folder.parent.name}":
            model, run_id = folder.name, folder.parent.name
    return (model or path.stem).replace("__", "/"), run_id


def _listed(content: dict[str, Any]) -> dict[str, tuple[bool, dict[str, Any]]]:
    passes = content["resolved_ids" if "resolved_ids" in content else "resolved"]
    outcomes: dict[str, tuple[bool, dict[str, Any]]] = {str(id_): (True, {}) for id_ in passes}
    for name, reason in _FAILURES.items():
        ids = set(content.get(name) or ())
        # A run of chosen instances still lists every prediction as submitted.
        if name == "submitted_ids" and len(ids | set(outcomes)) > content.get(
            "total_instances", math.inf
        ):
            continue
        for id_ in sorted(ids):
            outcomes.setdefault(str(id_), (False, {"reason": reason}))
    return outcomes


def _reported(report: dict[str, Any]) -> tuple[bool, dict[str, Any]]:
    is_applied = report.get("patch_successfully_applied", True)
    reason = None if is_applied else "the patch did not apply"
    tests = {
        name: outcome == "success"
        for kind in ("FAIL_TO_PASS", "PASS_TO_PASS")  # The other kinds do not decide the result.
        for outcome in ("success", "failure")
        for name in within(report, "tests_status", kind, outcome) or ()
    }
    columns = {"cost": total(report.get("cost")), "reason": reason, "tests": named_tests(tests)}
    return report["resolved"] is True, columns


def _repository(instance: str) -> str | None:
    return instance.rpartition("-")[0].replace("__", "/") if "__" in instance else None
