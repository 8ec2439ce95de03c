"""Which runs make a series, and in what order."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Ints
from irt.data import ResponseMatrix
from irt.data.columns.ordering import ordered, satisfies
from irt.errors import IrtError, notify, option
from irt.io.labels import as_text, natural_key
from irt.text.phrases import listing, quoted

_PARTS = ("llm", "scaffold")
# Columns that say which model a run is of, most telling first.
_NAMING = ("model", "agent", *_PARTS)


class History(NamedTuple):
    """The runs in order. `within` are the columns that tell its series apart.

    `runs` is indexed by id, with each run's `series`, its `when` as a number or a time, and its
    `position` among the subjects.
    """

    runs: pd.DataFrame
    within: tuple[str, ...]

    def positions(self) -> dict[str, Ints]:
        """By series."""
        by_series = self.runs.groupby("series")["position"]
        return {str(name): positions.to_numpy() for name, positions in by_series}


def history_of(
    matrix: ResponseMatrix, over: str, within: str | None, one_series: bool, is_gate: bool
) -> History:
    """A gate stops wherever a guess at the series or the order could hide a drop."""
    subjects = matrix.subjects
    for name, argument in ((over, "over"), (within, "within")):
        if name is not None and name not in subjects:
            raise IrtError(
                f"The subjects have no column {quoted(name)} for {option(argument)}. They have "
                f"{listing(subjects.columns, 12)}; add more with {option('subjects')}."
            )
    if within is not None and one_series:
        raise IrtError(f"Give {option('within')} or {option('one_series', True)}, but not both.")
    runs = pd.DataFrame({"when": ordered(subjects[over]), "position": np.arange(len(subjects))})
    runs = runs.loc[sorted(runs.index, key=natural_key)].sort_values("when", kind="stable")
    runs = _without_blanks(runs, "when", over, is_gate)

    described = subjects.loc[runs.index].drop(columns=over)
    naming = described.filter(_NAMING).dropna(axis=1, how="all")
    is_settled = within is not None or one_series or not naming.columns.empty
    columns = [] if within is None else [within]
    if within is None and not one_series:
        columns = _series_columns(naming, runs["when"], is_gate)
    if is_gate and not is_settled:
        _check_no_turns(described, runs["when"])
    runs = runs.assign(series=_series_names(subjects[columns]))
    runs = _without_blanks(runs, "series", listing(columns, last="or"), is_gate)
    if is_gate:
        _check_order(runs, over, is_settled)
    return History(runs, tuple(columns))


def gated_runs(
    matrix: ResponseMatrix, over: str, order: dict[str, Ints], given: list[str]
) -> tuple[dict[str, Ints], set[str]]:
    """By series, the positions of its runs from any accepted one on; and the series so accepted."""
    subjects = matrix.subjects
    n_passed_over: dict[str, int] = {}
    for text in given:
        is_run = text in subjects.index
        try:
            marks = subjects.index == text if is_run else satisfies(subjects[over], ">=", text)
        except IrtError:
            raise IrtError(f"Cannot accept {quoted(text)}. Give a run's id, or a {over}.") from None
        if not marks.any():
            raise IrtError(
                f"Accepting {text}, which is after every run, would keep the gate open. Name a run."
            )
        for name, positions in order.items():
            later = np.flatnonzero(np.asarray(marks)[positions])
            if len(later) or not is_run:
                first = int(later.min(initial=len(positions)))
                n_passed_over[name] = max(n_passed_over.get(name, 0), first)
    gated = {name: positions[n_passed_over.get(name, 0) :] for name, positions in order.items()}
    return gated, set(n_passed_over)


def _without_blanks(runs: pd.DataFrame, column: str, name: str, is_gate: bool) -> pd.DataFrame:
    lacking = runs.index[runs[column].isna()]
    if len(lacking) == len(runs):
        raise IrtError(f"No subject has a {name}. Give each run one.")
    if len(lacking) and is_gate:
        raise IrtError(
            f"The gate cannot place {listing(lacking)}, which may be the latest run, with no "
            f"{name}. Give each run one, or leave those out with {option('where')}."
        )
    if len(lacking):
        notify(f"Left out, having no {name}: {listing(lacking)}.")
    return runs.drop(lacking)


def _series_columns(naming: pd.DataFrame, when: "pd.Series[float]", is_gate: bool) -> list[str]:
    """Of the columns that name a run's model, those that part models that are run side by side.

    Models that only follow one another are versions of one thing, and so are one series. So is a
    leaderboard, on which most models have a single run, unless it is gated.
    """
    columns: list[str] = []
    for name in naming.columns:
        by_series = as_text(naming[name]).groupby(_series_names(naming[columns]), dropna=False)
        if any(_are_side_by_side(models, when[models.index]) for _, models in by_series):
            columns.append(name)
    if not columns:  # A lone model still gives the series its name.
        return [name for name in naming.columns[:1] if naming[name].nunique(dropna=False) == 1]
    # An llm and a scaffold are each only half of an agent's name.
    whole_name = naming.filter(_PARTS) if set(columns) <= set(_PARTS) else naming[columns]
    models = _series_names(whole_name)
    has_several_runs = models.duplicated(keep=False) & models.notna()
    return columns if is_gate or has_several_runs.mean() >= 0.5 else []


def _check_no_turns(subjects: pd.DataFrame, when: "pd.Series[float]") -> None:
    """Where no column is known to name the model, any that recurs might."""
    for name in subjects.columns:
        values = as_text(subjects[name])
        if 2 * values.nunique() <= len(values) and _are_side_by_side(values, when):
            raise IrtError(
                f"The runs take turns in {quoted(name)}, so they may be of different models, which "
                f"would hide each other's drops. Give {option('within', name)} for a series of "
                f"each, or {option('one_series', True)}."
            )


def _are_side_by_side(models: "pd.Series[str]", when: "pd.Series[float]") -> bool:
    """Whether any model starts before an earlier one has ended."""
    spans = when.groupby(models.fillna("")).agg(["min", "max"]).sort_values("min")
    return bool((spans["min"] <= spans["max"].cummax().shift()).any())


def _series_names(columns: pd.DataFrame) -> "pd.Series[str]":
    """Each run's values, joined. It is missing where it has none of them."""
    if columns.columns.empty:
        return pd.Series("", columns.index)
    texts = pd.DataFrame({name: as_text(values) for name, values in columns.items()})
    names = [" / ".join(row.dropna()) or None for _, row in texts.iterrows()]
    return pd.Series(names, columns.index, dtype=object)


def _check_order(runs: pd.DataFrame, over: str, is_settled: bool) -> None:
    """Runs that share a value are in the order of their ids, which must not pick the last run."""
    is_tied = runs.duplicated(["series", "when"], keep=False)
    if is_settled:
        latest = runs.groupby("series")["when"].transform("max")
        is_tied &= (runs["when"] == latest) & ~_ids_give_a_time(runs)
    is_tied |= _share_the_last_day(runs)
    if is_tied.any():
        raise IrtError(
            f"{listing(runs.index[is_tied], 4)} share a {over}, so the gate cannot tell their "
            f"order. If they are of different models, name that column with {option('within')}. "
            f"Otherwise give each a time, or order them by another column with {option('over')}."
        )


def _share_the_last_day(runs: pd.DataFrame) -> "pd.Series[bool]":
    """The runs of a series' last day, if only some have a time. The other may be the latest."""
    if runs["when"].dtype.kind != "M":
        return pd.Series(False, runs.index)
    day = runs["when"].dt.normalize()
    is_on_last_day = day == day.groupby(runs["series"]).transform("max")
    # Only runs from `add` count. It gives a run at midnight the same id as one with no time.
    has_no_time = is_on_last_day & runs.index.str.contains(r"@\d{4}-\d\d-\d\d$")
    has_time = is_on_last_day & (runs["when"] > day)
    by_series = pd.DataFrame({"without": has_no_time, "with": has_time}).groupby(runs["series"])
    is_in_doubt: pd.Series[bool] = is_on_last_day & by_series.transform("any").all(axis=1)
    return is_in_doubt


def _ids_give_a_time(runs: pd.DataFrame) -> "pd.Series[bool]":
    """As in `model@2026-03-01T02:00`, where the order of the ids is that of time."""
    has_time = runs.index.to_series().str.contains(r"@\d{4}-\d\d-\d\dT\d\d:\d\d")
    return has_time.groupby([runs["series"], runs["when"]]).transform("all")
