"""Adding one dated run to a history."""

from pathlib import Path

import pandas as pd
from filelock import FileLock

from irt.errors import IrtError, command, option
from irt.io import inputs
from irt.io.labels import TEXT
from irt.matrix import ResponseMatrix, merge
from irt.matrix.benchmark import Benchmark
from irt.matrix.columns import KEY
from irt.matrix.columns.ordering import as_ordered
from irt.matrix.storage.folder import FORMAT
from irt.sources import read
from irt.sources.joining import read_for
from irt.text.phrases import listing, quoted


def add_run(
    history: Path, source: str, date: str, model: str | None
) -> tuple[ResponseMatrix, list[str]]:
    """The history as saved, and the ids of the runs that it gained. Each is `<model>@<date>`."""
    dates = as_ordered(pd.Series([date], name="date"))
    if dates is None or dates.dtype.kind != "M":
        raise IrtError(f"{quoted(date)} is not a date. Write it as 2025-01-31 or 2025-01-31T02:00.")
    # One spelling, so that the same run is known again.
    date = dates.iloc[0].isoformat().removesuffix(":00").removesuffix("T00:00")
    FORMAT.check_target(history)
    target = history.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f".{target.name}.lock")):
        with inputs.guarded():  # This input is meant to be replaced.
            old = ResponseMatrix.load(history) if FORMAT.holds(history) else None
        run = _dated(
            read_for(source, old.benchmark, old.items.index) if old else read(source), date, model
        )
        if old is None:
            run.save(history)
            return run, list(run.subjects.index)
        _check_alike(old.benchmark, run.benchmark, source)
        if not old.benchmark.parts:
            run = run.with_facts(name=old.benchmark.name)
        ids = run.subjects.index
        grown = (
            merge(old.where(subject=old.subjects.index.difference(ids)), run)
            if len(old.subjects.index.difference(ids))
            else run
        )
        if not grown.where(subject=ids).responses["item"].isin(old.items.index).any():
            raise IrtError(
                f"{source} shares no item with {history}. Check that it is of the same benchmark."
            )
        if len(again := ids.intersection(old.subjects.index)):
            if not _attempts(old, again).equals(_attempts(grown, again)):
                raise IrtError(
                    f"{history} has other results for {listing(again)}, so it was left alone. For "
                    f"a second run of one day, give {option('date')} a time too."
                )
            if len(again) == len(ids):
                return old, []
        grown.save(history)
        return grown, list(ids.difference(again))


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
        if differing:
            raise IrtError(
                f"{source} was graded by other settings than the history: "
                f"{listing(sorted(differing))}. "
                f"Grade it alike, or start a new history; {command('merge')} joins them anyway."
            )
