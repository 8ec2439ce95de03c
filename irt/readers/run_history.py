"""Adds a dated run to a history, for `irt add`.

A history is a saved matrix whose subjects are runs, with ids like `<model>@<date>`. A gate reads it
to see whether a model has got worse. So every run must be read and graded alike, and a result that
is recorded never changes. A recorded run may still gain the results that it lacks.

A `Benchmark` holds a matrix's facts. Its `reading` has the options by which the results were read,
and is known to be complete only if it has the key `reader`. A suite is a matrix of several
benchmarks, its `parts`, each with facts of its own.
"""

import re
from collections.abc import Container
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from irt.data import ResponseMatrix, merge
from irt.data.benchmark import Benchmark
from irt.data.columns import KEY
from irt.data.columns.ordering import DAY, as_ordered
from irt.data.contents import tests_of
from irt.data.storage import folder as matrix_folder
from irt.errors import IrtError, command, option, without_notices
from irt.io import inputs
from irt.io.atomic_writes import locked
from irt.io.ids import TEXT, normal_id
from irt.io.outputs import Output, Request
from irt.io.paths import is_vacant
from irt.readers.later_results import is_raw, read_like
from irt.readers.opening import read
from irt.readers.saved_options import with_read_options
from irt.text.phrases import listing, quoted

_CLOCKS_MAY_DIFFER = pd.Timedelta(days=2)  # This allows for any two time zones.
_TIME_OF_DAY = re.compile(rf":|{DAY}[T ]\d")  # As in 02:00, or in 20250131T0200.
_OPTIONS_THAT_DECIDE_OUTCOMES = ("blank", "counts", "repeats", "response_column")


class Addition(NamedTuple):
    """What `add_run` did.

    Attributes:
        history: The history as it is now saved.
        added: The ids of the runs that are new.
        completed: The ids of the recorded runs that gained results.
    """

    history: ResponseMatrix
    added: list[str]
    completed: list[str]


def add_run(folder: Path, source: str, date: str, model: str | None) -> Addition:
    """Add the results in `source` to the history in `folder`, or start a history there.

    Each subject of the results becomes a run. Its model is `model`, or else the subject's id.
    Adding the same results again changes nothing.
    """
    date_spellings = _spellings_of(date)
    with locked(folder):
        history = _load(folder)
        if history is None:
            runs = _as_runs(read(source), model, date_spellings, recorded_ids=())
            addition = Addition(runs, added=list(runs.subjects.index), completed=[])
        else:
            results = _read_like_history(source, history)
            runs = _as_runs(results, model, date_spellings, history.subjects.index)
            _check_made_alike(history.benchmark, runs.benchmark, source)
            addition = _join(history, runs, folder, source)
        if addition.added or addition.completed:
            _save(addition.history, folder)
    return addition


def _load(folder: Path) -> ResponseMatrix | None:
    if matrix_folder.FORMAT.holds(folder):
        with inputs.guarded():  # Otherwise it would count as an input, which is never replaced.
            return ResponseMatrix.load(folder)
    if not is_vacant(folder):
        raise IrtError(f"{folder} exists and is not a saved matrix. Name a new folder.")
    return None


def _save(history: ResponseMatrix, folder: Path) -> None:
    # It may replace the folder, since it holds all that the folder did. It is marked as a kind of
    # output of its own, so that no other command replaces it in turn.
    output = Output("history of runs", force=True, request=Request("add"))
    matrix_folder.write(
        folder,
        responses=history.responses,
        subjects=history.subjects,
        items=history.items,
        benchmark=history.benchmark,
        tests=tests_of(history),
        output=output,
    )


# The runs' ids


def _spellings_of(date: str) -> list[str]:
    """Return the ways in which a run's id may write this date, with the one for a new run first.

    A time is written in UTC, as 2025-01-31T02:00, so that a run is known again however its date was
    typed. Midnight has two spellings, with T00:00 and without. A new run keeps the one that was
    typed, since a gate can order the runs of one day only if each has a time. A date more than
    two days ahead is refused.
    """
    times = as_ordered(pd.Series([date], name="date"))
    if times is None or times.dtype.kind != "M":
        raise IrtError(f"{quoted(date)} is not a date. Write it as 2025-01-31 or 2025-01-31T02:00.")
    time = times.iloc[0]
    if time > pd.Timestamp.now() + _CLOCKS_MAY_DIFFER:
        raise IrtError(
            f"{date} is in the future, so this run would stay the latest and hide the next ones "
            "from a gate. Correct the date."
        )
    with_time = time.isoformat().removesuffix(":00")  # Seconds are written only if there are any.
    if not with_time.endswith("T00:00"):
        return [with_time]
    day = with_time.removesuffix("T00:00")
    return [with_time, day] if _TIME_OF_DAY.search(date) else [day, with_time]


def _as_runs(
    results: ResponseMatrix,
    model: str | None,
    date_spellings: list[str],
    recorded_ids: Container[str],
) -> ResponseMatrix:
    """Give each subject the id `<model>@<date>`, and the columns `model` and `date`."""
    subjects = results.subjects.index
    if model and len(subjects) > 1:
        raise IrtError(
            f"These results have {len(subjects):,} subjects. Leave {option('model')} out."
        )
    models = [model] if model else list(subjects)
    dates = [_spelling_for(name, date_spellings, recorded_ids) for name in models]
    columns = pd.DataFrame({"model": models, "date": dates}, index=subjects)
    run_ids = columns["model"] + "@" + columns["date"]
    return results.with_columns(subjects=columns).rename(dict(zip(subjects, run_ids, strict=True)))


def _spelling_for(model: str, date_spellings: list[str], recorded_ids: Container[str]) -> str:
    """Return the spelling under which this model's run is recorded, or the first if it is new."""
    for spelling in date_spellings:
        if normal_id(f"{model}@{spelling}") in recorded_ids:
            return spelling
    return date_spellings[0]


# Reading a run like the earlier ones


def _read_like_history(source: str, history: ResponseMatrix) -> ResponseMatrix:
    """Read by all of the history's options, and stop if blanks might be read in another way."""
    results = read_like(source, history.benchmark, history.items.index, adapts=False)
    if is_raw(source):
        _check_meaning_of_blanks_is_known(source, results, history)
    else:
        _check_no_blanks_were_left_out(source, results, history)
    return results


def _check_meaning_of_blanks_is_known(
    source: str, results: ResponseMatrix, history: ResponseMatrix
) -> None:
    """Refuse a table with blanks if the history does not record how its own were read."""
    if all("reader" in saved or "blank" in saved for saved in _options_of_each(history)):
        return
    # The table has blanks if it gives more responses where they count as failures.
    failing_blanks = with_read_options(history, {"blank": "fail"}).benchmark
    with without_notices():
        with_blanks = read_like(source, failing_blanks, history.items.index, adapts=False)
    if len(with_blanks.responses) > len(results.responses):
        raise IrtError(
            f"{source} has blank results, and the history does not record what a blank means. "
            f"Build this run with {option('blank', 'fail')} or "
            f"{option('blank', 'unobserved')}, as the earlier ones were, and add that matrix. "
            "The history then keeps the choice."
        )


def _check_no_blanks_were_left_out(
    source: str, results: ResponseMatrix, history: ResponseMatrix
) -> None:
    """Refuse a built matrix whose gaps may be blanks that the history would count as failures."""
    blanks_fail = any(saved.get("blank") == "fail" for saved in _options_of_each(history))
    left_blanks_out = any(
        saved.get("reader") == "table" and "blank" not in saved
        for saved in _options_of_each(results)
    )
    if blanks_fail and left_blanks_out and results.share_observed < 1:
        raise IrtError(
            f"The history counts blanks as failures, and {source} has gaps. Build it with "
            f"{option('blank', 'fail')}, or add its table in place of the matrix."
        )


def _options_of_each(matrix: ResponseMatrix) -> list[dict[str, Any]]:
    return [benchmark.reading for benchmark in matrix.benchmark.benchmarks.values()]


def _check_made_alike(history: Benchmark, runs: Benchmark, source: str) -> None:
    """Refuse another grader, threshold or reading, which would pass for a change of the model.

    A run with no threshold is let through, since it may hold passes and failures already.
    """
    for name, earlier in history.benchmarks.items():
        # Outside a suite, the run is of the history's benchmark whatever its own name.
        later = runs.benchmarks.get(name) if history.parts else runs
        if later is None:
            continue
        differing = _differing_grader_settings(earlier, later) | _differing_options(earlier, later)
        if later.scale.pass_mark not in (None, earlier.scale.pass_mark):
            differing.add("threshold")
        if differing:
            raise IrtError(
                f"{source} was graded or read by other settings than the history: "
                f"{listing(sorted(differing))}. "
                f"Make it alike, or start a new history; {command('merge')} with "
                f"{option('comparable', True)} joins them anyway."
            )


def _differing_grader_settings(earlier: Benchmark, later: Benchmark) -> set[str]:
    """Name the settings of `irt grade` that differ, unless the two have a grader in common."""
    differing: set[str] = set()
    for old, new in product(earlier.graders or [{}], later.graders or [{}]):
        if old == new:
            return set()
        differing.update(name for name in old | new if old.get(name) != new.get(name))
    return differing


def _differing_options(earlier: Benchmark, later: Benchmark) -> set[str]:
    """Name the options that decide an outcome, and that both record with different values.

    Between two sets of logs, `metric` differs even if only one of them records it.
    """
    old = earlier.reading
    new = later.reading
    differing = {
        name
        for name in _OPTIONS_THAT_DECIDE_OUTCOMES
        if name in old and name in new and old[name] != new[name]
    }
    # For logs, giving no metric is a choice too: that of the harness's main one.
    are_logs = old.get("reader") == new.get("reader") == "logs"
    if are_logs and old.get("metric") != new.get("metric"):
        differing.add("metric")
    return differing


# Joining


def _join(history: ResponseMatrix, runs: ResponseMatrix, folder: Path, source: str) -> Addition:
    """Merge the runs into the history. `folder` and `source` name the two in errors."""
    if not history.benchmark.parts:  # The history keeps its name, whatever that of the results.
        runs = runs.with_facts(name=history.benchmark.name)
    run_ids = runs.subjects.index
    new_ids = run_ids.difference(history.subjects.index)
    recorded_ids = run_ids.intersection(history.subjects.index)
    other_ids = history.subjects.index.difference(run_ids)

    # A merge can change results, as when it applies the verdicts of a revised history. So the runs
    # are checked as they stand after a merge with the history's other runs.
    merged = runs if other_ids.empty else merge(history.where(subject=other_ids), runs)
    if not merged.where(subject=run_ids).responses["item"].isin(history.items.index).any():
        raise IrtError(
            f"{source} shares no item with {folder}. Check that it is of the same benchmark."
        )
    completed_ids = []
    if not recorded_ids.empty:
        earlier = _attempts_of(history, recorded_ids)
        later = _attempts_of(merged, recorded_ids)
        completed_ids = _runs_that_gain_results(earlier, later, folder)
        if new_ids.empty and not completed_ids:
            return Addition(history, added=[], completed=[])
        merged = merge(history, runs)  # This also keeps what only the recorded runs have.
    merged = _with_joint_options(merged, history.benchmark, runs.benchmark)
    return Addition(merged, added=list(new_ids), completed=completed_ids)


def _attempts_of(matrix: ResponseMatrix, run_ids: "pd.Index[str]") -> pd.DataFrame:
    attempts = matrix.where(subject=run_ids).responses[[*KEY, "response"]]
    return attempts.astype({"subject": TEXT, "item": TEXT, "response": float})


def _runs_that_gain_results(earlier: pd.DataFrame, later: pd.DataFrame, folder: Path) -> list[str]:
    """Return the runs with an attempt that only `later` has. Stop if the two disagree on one."""
    both = later.merge(earlier, how="left", on=KEY, suffixes=("", "_recorded"))
    is_new = both["response_recorded"].isna()
    differs = ~is_new & (both["response"] != both["response_recorded"])
    if differs.any():
        raise IrtError(
            f"{folder} has other results for {listing(both['subject'][differs].unique())}, so it "
            f"was left alone. For a second run of one day, give {option('date')} a time too."
        )
    return list(both["subject"][is_new].unique())


def _with_joint_options(
    merged: ResponseMatrix, history: Benchmark, runs: Benchmark
) -> ResponseMatrix:
    """Give each benchmark the history's options, and any of the runs' that the history lacks."""
    parts = []
    for part in merged.benchmark.parts:
        options = _joint_options(history.benchmarks.get(part.name), runs.benchmarks.get(part.name))
        parts.append(replace(part, reading=options))
    facts = replace(merged.benchmark, reading=_joint_options(history, runs), parts=tuple(parts))
    return replace(merged, benchmark=facts)


def _joint_options(earlier: Benchmark | None, later: Benchmark | None) -> dict[str, Any]:
    later_options = later.reading if later else {}
    if earlier is None:
        return later_options
    # A later run's `reader` cannot vouch that the record of the earlier runs' options is complete.
    gained = {name: value for name, value in later_options.items() if name != "reader"}
    return gained | earlier.reading
