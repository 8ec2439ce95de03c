"""Reads the reports of SWE-bench, which calls an item an instance.

An instance passes if it is *resolved*: the model's patch makes its tests pass. Everything else is a
failure, as in SWE-bench's own totals, including an empty patch and an error in the evaluation.
There are four kinds of file, and only their paths name the model.

Two are summaries, with a list of ids for each outcome (see `_FAILURE_LISTS`):

- `<model>.<run>.json` is the harness's own. It has `resolved_ids`, and the total as
  `resolved_instances` of `total_instances`.
- `<model>/results/results.json` is a submission to the leaderboard. It has `resolved`, but few of
  the failures, so the user must give the list of all ids.

Two map ids to reports, in which `resolved` is true or false:

- `<run>/<model>/<id>/report.json`, or `<model>/logs/<id>/report.json` in a submission, has one
  instance, with the results of its tests in `tests_status`. A patch that could not be evaluated
  leaves a `patch.diff` there and no report. An empty patch leaves nothing at all.
- `<model>/per_instance_details.json` has every instance, with its `cost`.

The run's name is each sample's `attempt_id`, so an instance counts once if both a summary and a
report have it.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from irt.io import files, jsonfiles
from irt.readers.attempt_tests import TestList, named_tests
from irt.readers.logs import log_files
from irt.readers.logs.fields import nested, plain_text, total_spent
from irt.readers.logs.log_files import folder_of, has_keys, mentions, with_slashes
from irt.readers.logs.runs import Harness, Omits, Run, Sample

_NAME = "SWE-bench"
_KIND = f"a report of {_NAME}"
_METRIC = "resolved"
_EVALUATION_ERROR = "error in the evaluation"
# A summary's lists that hold failures, with the reason that each gives. An id that is not resolved
# takes the reason of the first list that has it. The last two lists hold the passes too.
_FAILURE_LISTS = {
    "empty_patch_ids": "empty patch",
    "error_ids": _EVALUATION_ERROR,
    "incomplete_ids": "not submitted",
    "no_generation": "no patch",
    "no_logs": "no logs",
    "unresolved_ids": None,
    "unresolved": None,
    "completed_ids": None,
    "submitted_ids": None,
}
# A report has other kinds of test too, which do not decide whether an instance is resolved.
_DECIDING_TESTS = ("FAIL_TO_PASS", "PASS_TO_PASS")


class _Origin(NamedTuple):
    """Whose results a file holds. `run_name` is empty if its path does not say."""

    model: str
    run_name: str = ""


def recognises(path: Path) -> bool:
    """Tell whether this is any of the four kinds of file."""
    name = path.name.lower()
    return (
        has_keys(path, "resolved_instances", "total_instances")
        or (name == "results.json" and has_keys(path, "no_generation"))
        or (name == "report.json" and (mentions(path, "patch_exists") or _is_empty(path)))
        or (name == "per_instance_details.json" and mentions(path, "resolved"))
    )


def read(path: Path) -> list[Run]:
    """Read a file of any kind. A report on one instance gives a run of one sample."""
    origin = _origin(files.absolute(path))
    stated_means = {}
    with jsonfiles.shaped_like(path, _KIND):
        content: Any = {} if _is_empty(path) else log_files.load(path)
        if _is_empty(path):  # The harness counts it as an error too.
            instance = folder_of(path).name
            samples = [
                _sample(instance, origin.run_name, is_resolved=False, reason=_EVALUATION_ERROR)
            ]
            omits = Omits.EMPTY_PATCHES
        elif "total_instances" in content or "no_generation" in content:
            samples = _summary_samples(content, origin.run_name)
            n_instances = content.get("total_instances")
            if n_instances:
                stated_means[_METRIC] = content["resolved_instances"] / n_instances
            lists_all = bool(n_instances) and len(samples) >= n_instances
            omits = Omits.NOTHING if lists_all else Omits.MOST_FAILURES
        else:
            samples = [
                _report_sample(instance, report, origin.run_name)
                for instance, report in content.items()
            ]
            omits = Omits.EMPTY_PATCHES if path.name.lower() == "report.json" else Omits.NOTHING
    run = Run(
        place=str(path),
        model=origin.model,
        task=_NAME,
        samples=samples,
        has_unique_ids=True,
        default_metrics=(_METRIC,),
        stated_means=stated_means,
        omits=omits,
    )
    return [run]


def _is_empty(path: Path) -> bool:
    """Tell whether an instance's folder, named `<owner>__<repository>-<n>`, has an empty report."""
    return path.stat().st_size == 0 and "__" in folder_of(path).name


def _origin(path: Path) -> _Origin:
    folder = path.parent
    if path.name.lower() == "report.json":
        if folder.parent.name == "logs":
            return _Origin(model=folder.parent.parent.name)
        return _Origin(model=with_slashes(folder.parent.name), run_name=folder.parent.parent.name)
    if path.name in ("results.json", "per_instance_details.json"):
        return _Origin(model=folder.parent.name if folder.name == "results" else folder.name)

    # The name is `<model>.<run>`. Both may hold dots, so the harness's folders are asked first.
    for model_folder in folder.glob("logs/run_evaluation/*/*"):
        if path.stem == f"{model_folder.name}.{model_folder.parent.name}":
            return _Origin(with_slashes(model_folder.name), run_name=model_folder.parent.name)
    model, _, run_name = path.stem.rpartition(".")
    return _Origin(with_slashes(model or path.stem), run_name)


def _sample(
    instance: str,
    run_name: str | None,
    *,
    is_resolved: bool,
    reason: str | None = None,
    cost: float | None = None,
    tests: TestList | None = None,
) -> Sample:
    # An instance's id is `<owner>__<repository>-<number>`.
    repository = with_slashes(instance.rpartition("-")[0]) if "__" in instance else None
    return Sample(
        instance,
        {_METRIC: float(is_resolved)},
        tests={_METRIC: tests},
        attempt_id=run_name,
        item_columns={"repo": repository},
        response_columns={"cost": cost, "reason": reason},
    )


# Summaries


def _summary_samples(summary: dict[str, Any], run_name: str) -> list[Sample]:
    """Return a pass for each resolved id, and a failure for each other id in `_FAILURE_LISTS`.

    `submitted_ids` is ignored if it would take the samples beyond `total_instances`, since a run of
    chosen instances still lists every prediction as submitted.
    """
    samples = {}
    resolved = summary["resolved_ids"] if "resolved_ids" in summary else summary["resolved"]
    for instance in map(str, resolved):
        samples[instance] = _sample(instance, run_name, is_resolved=True)
    for field, reason in _FAILURE_LISTS.items():
        listed = map(str, sorted(set(summary.get(field) or [])))
        new_instances = [instance for instance in listed if instance not in samples]
        if field == "submitted_ids" and "total_instances" in summary:
            n_unaccounted = summary["total_instances"] - len(samples)
            if len(new_instances) > n_unaccounted:
                continue
        for instance in new_instances:
            samples[instance] = _sample(instance, run_name, is_resolved=False, reason=reason)
    return list(samples.values())


# Reports on instances


def _report_sample(instance: str, report: dict[str, Any], run_name: str) -> Sample:
    return _sample(
        instance,
        run_name,
        is_resolved=report["resolved"] is True,
        reason=_reason_in(report),
        cost=total_spent(report.get("cost")),
        tests=_tests(report),
    )


def _reason_in(report: dict[str, Any]) -> str | None:
    """Say why no test was judged, if none was.

    A patch that does not apply gets no report at all. So in spite of its name, a false
    `patch_successfully_applied` means that the log of the tests could not be read.
    """
    if report.get("patch_is_None") or report.get("patch_exists") is False:
        return "no patch"
    if report.get("patch_successfully_applied", True):
        return None
    cause = plain_text(report.get("infra_failure_reason"))
    if cause is None and report.get("infra_failure"):
        cause = "a fault of the environment"
    return f"no test results could be read ({cause})" if cause else "no test results could be read"


def _tests(report: dict[str, Any]) -> TestList | None:
    passed = {}
    by_default = set()
    for kind in _DECIDING_TESTS:
        for outcome in ("success", "failure"):
            for name in nested(report, "tests_status", kind, outcome) or []:
                passed[name] = outcome == "success"
                if kind == "PASS_TO_PASS":  # It passed before the patch.
                    by_default.add(name)
    tests = named_tests(passed)
    return tests._replace(by_default=frozenset(by_default)) if tests else None


def reconcile(runs: list[Run]) -> list[Run]:
    """Join the reports on single instances into a run for each model's folder.

    These come before the other runs, so that their tests are kept where a summary repeats them.
    A patch without a report is added as a failure, unless a summary covers the run or the user gave
    only some of the folder's reports.
    """
    reports_by_folder = defaultdict(list)
    whole_runs = []
    for run in runs:
        if run.omits is Omits.EMPTY_PATCHES:
            reports_by_folder[folder_of(Path(run.place)).parent].append(run)
        else:
            whole_runs.append(run)
    summarised = {(run.model, sample.attempt_id) for run in whole_runs for sample in run.samples}

    joined_runs = []
    for folder, reports in reports_by_folder.items():
        samples = [sample for report in reports for sample in report.samples]
        run_name = samples[0].attempt_id
        omits = Omits.EMPTY_PATCHES
        if (reports[0].model, run_name) in summarised:
            omits = Omits.NOTHING  # The summary has the instances that have no report.
        elif len(reports) >= len(list(folder.glob("*/report.json"))):  # Else the user chose some.
            samples += _patches_without_reports(folder, run_name)
        joined_runs.append(replace(reports[0], place=str(folder), samples=samples, omits=omits))
    return joined_runs + whole_runs


def _patches_without_reports(folder: Path, run_name: str | None) -> list[Sample]:
    """Return a failure for each patch with no report, as when it did not apply or timed out."""
    return [
        _sample(patch.parent.name, run_name, is_resolved=False, reason=_EVALUATION_ERROR)
        for patch in sorted(folder.glob("*/patch.diff"))
        if not patch.with_name("report.json").exists()
    ]


HARNESS = Harness(_NAME, recognises, read, reconcile)
