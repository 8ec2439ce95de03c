"""Adding one dated run to a history."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from irt.data import ResponseMatrix, merge
from irt.data.benchmark import Benchmark
from irt.data.columns import KEY
from irt.data.columns.ordering import as_ordered
from irt.data.contents import tests_of
from irt.data.storage import folder
from irt.data.storage.folder import FORMAT
from irt.errors import IrtError, command, option, without_notices
from irt.io import inputs
from irt.io.atomic_writes import locked
from irt.io.ids import TEXT
from irt.io.outputs import Output, Request
from irt.io.paths import is_vacant
from irt.readers import read
from irt.readers.joining import is_raw, read_for
from irt.readers.saved_options import with_read_options
from irt.text.phrases import listing, quoted

_CLOCKS_MAY_DIFFER = pd.Timedelta(days=2)
_DECISIVE = ("blank", "counts", "repeats", "response_column")


class Addition(NamedTuple):
    """The history as saved, and the ids of the runs that are new or that gained results."""

    history: ResponseMatrix
    added: list[str]
    completed: list[str]


def add_run(history: Path, source: str, date: str, model: str | None) -> Addition:
    """Each run's id is `<model>@<date>`. A recorded run may gain results, but none may change."""
    dates = as_ordered(pd.Series([date], name="date"))
    if dates is None or dates.dtype.kind != "M":
        raise IrtError(f"{quoted(date)} is not a date. Write it as 2025-01-31 or 2025-01-31T02:00.")
    if dates.iloc[0] > pd.Timestamp.now() + _CLOCKS_MAY_DIFFER:
        raise IrtError(
            f"{date} is in the future, so this run would stay the latest and hide the next ones "
            "from a gate. Correct the date."
        )
    # One spelling, so that the same run is known again.
    date = dates.iloc[0].isoformat().removesuffix(":00").removesuffix("T00:00")
    with locked(history):
        if not (FORMAT.holds(history) or is_vacant(history)):
            raise IrtError(f"{history} exists and is not a saved matrix. Name a new folder.")
        with inputs.guarded():  # This input is meant to be replaced.
            old = ResponseMatrix.load(history) if FORMAT.holds(history) else None
        run = _dated(_read_run(source, old) if old else read(source), date, model)
        if old is None:
            _save(run, history)
            return Addition(run, list(run.subjects.index), [])
        _check_alike(old.benchmark, run.benchmark, source)
        if not old.benchmark.parts:
            run = run.with_facts(name=old.benchmark.name)
        ids = run.subjects.index
        grown = (
            merge(old.where(subject=old.subjects.index.difference(ids)), run)
            if len(old.subjects.index.difference(ids))
            else run
        )
        grown = _with_options_of(old.benchmark, run.benchmark, grown)
        if not grown.where(subject=ids).responses["item"].isin(old.items.index).any():
            raise IrtError(
                f"{source} shares no item with {history}. Check that it is of the same benchmark."
            )
        again = ids.intersection(old.subjects.index)
        added = list(ids.difference(again))
        completed = []
        if len(again):
            completed = _completed(_attempts(old, again), _attempts(grown, again), history)
            if not added and not completed:
                return Addition(old, [], [])
            grown = _with_options_of(old.benchmark, run.benchmark, merge(old, run))
        _save(grown, history)
        return Addition(grown, added, completed)


def _completed(recorded: pd.DataFrame, given: pd.DataFrame, history: Path) -> list[str]:
    """The runs that are given results which they lack. It stops if a recorded one would change."""
    both = given.merge(recorded, how="left", on=KEY, suffixes=("", "_recorded"))
    is_new = both["response_recorded"].isna()
    differs = ~is_new & (both["response"] != both["response_recorded"])
    if differs.any():
        raise IrtError(
            f"{history} has other results for {listing(both['subject'][differs].unique())}, so it "
            f"was left alone. For a second run of one day, give {option('date')} a time too."
        )
    return list(both["subject"][is_new].unique())


def _read_run(source: str, history: ResponseMatrix) -> ResponseMatrix:
    """By all of the history's options, so that a change in a figure is the model's."""
    facts = history.benchmark
    run = read_for(source, facts, history.items.index, adapts=False)
    readings = [one.reading for one in facts.benchmarks.values()]
    blanks = [reading.get("blank") for reading in readings]
    is_unknown = any("reader" not in reading and "blank" not in reading for reading in readings)
    if is_raw(source):
        if is_unknown and _has_blanks(source, history, run):
            raise IrtError(
                f"{source} has blank results, and the history does not record what a blank means. "
                f"Build this run with {option('blank', 'fail')} or "
                f"{option('blank', 'unobserved')}, as the earlier ones were, and add that matrix. "
                "The history then keeps the choice."
            )
    elif "fail" in blanks and run.share_observed < 1 and _gives_no_blank(run.benchmark):
        raise IrtError(
            f"The history counts blanks as failures, and {source} has gaps. Build it with "
            f"{option('blank', 'fail')}, or add its table in place of the matrix."
        )
    return run


def _gives_no_blank(facts: Benchmark) -> bool:
    readings = [one.reading for one in facts.benchmarks.values()]
    return any(one.get("reader") == "table" and "blank" not in one for one in readings)


def _has_blanks(source: str, history: ResponseMatrix, run: ResponseMatrix) -> bool:
    """Whether the table gives more responses where blanks are failures."""
    strict = with_read_options(history, {"blank": "fail"})
    with without_notices():
        filled = read_for(source, strict.benchmark, history.items.index, adapts=False)
    return len(filled.responses) > len(run.responses)


def _with_options_of(old: Benchmark, new: Benchmark, grown: ResponseMatrix) -> ResponseMatrix:
    """The history keeps its options, and gains those that it lacked from the run."""

    def joint(before: Benchmark | None, after: Benchmark | None) -> dict[str, Any]:
        gained = after.reading if after else {}
        if before is None:
            return gained
        # Only a `reader` of the history's own vouches for how the earlier runs were read.
        return {name: value for name, value in gained.items() if name != "reader"} | before.reading

    parts = tuple(
        replace(part, reading=joint(old.benchmarks.get(part.name), new.benchmarks.get(part.name)))
        for part in grown.benchmark.parts
    )
    return replace(grown, benchmark=replace(grown.benchmark, reading=joint(old, new), parts=parts))


def _save(matrix: ResponseMatrix, history: Path) -> None:
    """It holds all that the folder did. As a kind of its own, it is safe from any other writer."""
    output = Output("history of runs", force=True, request=Request("add"))
    tables = matrix.responses, matrix.subjects, matrix.items
    folder.write(history, *tables, matrix.benchmark, tests_of(matrix), output)


def _dated(run: ResponseMatrix, date: str, model: str | None) -> ResponseMatrix:
    if model and len(run.subjects) > 1:
        raise IrtError(
            f"These results have {len(run.subjects):,} subjects. Leave {option('model')} out."
        )
    models = pd.Index([model]) if model else run.subjects.index
    run = run.with_columns(
        subjects=pd.DataFrame({"model": models, "date": date}, run.subjects.index)
    )
    return run.rename(dict(zip(run.subjects.index, models + f"@{date}", strict=True)))


def _attempts(matrix: ResponseMatrix, ids: "pd.Index[str]") -> pd.DataFrame:
    own = matrix.where(subject=ids).responses[[*KEY, "response"]]
    return own.astype({"subject": TEXT, "item": TEXT, "response": float})


def _check_alike(old: Benchmark, new: Benchmark, source: str) -> None:
    """A change of grader would pass for a change of the model."""
    for name, before in old.benchmarks.items():
        if not (after := new.benchmarks.get(name) if old.parts else new):
            continue
        pairs = [
            (one, other) for one in before.graders or ({},) for other in after.graders or ({},)
        ]
        differing = {
            key for one, other in pairs for key in {*one, *other} if one.get(key) != other.get(key)
        }
        if any(one == other for one, other in pairs):
            differing = set()
        differing |= (
            {"threshold"} if None is not after.scale.pass_mark != before.scale.pass_mark else set()
        )
        differing |= _differing_options(before.reading, after.reading)
        if differing:
            raise IrtError(
                f"{source} was graded or read by other settings than the history: "
                f"{listing(sorted(differing))}. "
                f"Make it alike, or start a new history; {command('merge')} with "
                f"{option('comparable', True)} joins them anyway."
            )


def _differing_options(old: dict[str, Any], new: dict[str, Any]) -> set[str]:
    """Those that decide an outcome, and that the two give different values."""
    differing = {
        name for name in _DECISIVE if name in old and new.get(name, old[name]) != old[name]
    }
    are_logs = old.get("reader") == new.get("reader") == "logs"
    if are_logs and old.get("metric") != new.get("metric"):  # No metric is the harness's own.
        differing.add("metric")
    return differing
