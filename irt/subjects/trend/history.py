"""Which runs make a series, and in what order.

A run is a subject with a date, or with another number to order it by. A series is the runs of one
model. A gate fails a series whose results have dropped. The user can accept a run as the new
normal, and the gate then looks at no run before it.

A leaderboard is no history, since its subjects are different models, so it is refused. Other
doubtful cases get a guess or a notice. A gate stops with an error instead, wherever a wrong guess
at the series or the order could hide a drop.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from irt.arrays import Bools, Ints
from irt.data import ResponseMatrix
from irt.data.columns.ordering import ordered, satisfies
from irt.errors import IrtError, command, notify, option
from irt.io.ids import as_text, natural_key
from irt.text.phrases import listing, quoted

_PARTS_OF_AN_AGENT = ("llm", "scaffold")
_MODEL_COLUMNS = ("model", "agent", *_PARTS_OF_AN_AGENT)  # most telling first
# `irt add` makes ids such as `model@2026-03-01` and `model@2026-03-01T02:00`.
_ID_WITH_ONLY_A_DATE = r"@\d{4}-\d\d-\d\d$"
_ID_WITH_A_TIME = r"@\d{4}-\d\d-\d\dT\d\d:\d\d"
# Where no column names the model, subjects are different models if more than this share of them
# have the same date as another.
_MOST_SHARING_A_DATE = 0.25


class LeaderboardError(IrtError):
    """The subjects are different models, and not runs of one over time."""


@dataclass(frozen=True, eq=False)
class History:
    """The runs of a matrix, in order and parted into series.

    Attributes:
        subjects: The ids of all of the matrix's subjects. A run's position is its place here.
        runs: A row for each run, by id, earliest first. It has `when`, as a time or a number, its
            `position`, and the name of its `series`. A lone series may have the empty name.
        within: The subjects' columns that tell the series apart.
        accepted: For each series whose level the user accepted, how many runs came before that.
    """

    subjects: "pd.Index[str]"
    runs: pd.DataFrame
    within: tuple[str, ...]
    accepted: dict[str, int] = field(default_factory=dict)

    @cached_property
    def positions(self) -> dict[str, Ints]:
        """The positions of each series' runs, earliest first."""
        by_series = self.runs.groupby("series")["position"]
        return {str(name): positions.to_numpy() for name, positions in by_series}

    @cached_property
    def gated_positions(self) -> dict[str, Ints]:
        """The same for the runs that a gate looks at, which are those from any accepted one on."""
        return {
            name: positions[self.accepted.get(name, 0) :]
            for name, positions in self.positions.items()
        }


def history_of(
    matrix: ResponseMatrix, over: str, within: str | None, one_series: bool, is_gate: bool
) -> History:
    """Order the subjects by the column `over`, and part them into series.

    There is a series for each value of the column `within`, or only one if `one_series`. Otherwise
    the columns that name a run's model decide. Runs with the same `over` are in the order of their
    ids.
    """
    subjects = matrix.subjects
    _check_options(subjects, over, within, one_series)
    runs = pd.DataFrame({"when": ordered(subjects[over]), "position": np.arange(len(subjects))})
    runs = runs.loc[sorted(runs.index, key=natural_key)].sort_values("when", kind="stable")
    runs = _without_blanks(runs, "when", over, is_gate)

    details = subjects.loc[runs.index].drop(columns=over)
    models = details.filter(_MODEL_COLUMNS).dropna(axis=1, how="all")
    knows_series = within is not None or one_series or not models.columns.empty
    if is_gate and not knows_series:
        _check_no_turns(details, runs["when"])
    if within is not None:
        columns = [within]
    elif one_series:
        columns = []
    else:
        columns = _series_columns(models, runs["when"])

    if not is_gate and within is None and not one_series:
        _check_not_leaderboard(models, columns, runs["when"])

    runs = runs.assign(series=_series_names(subjects[columns]))
    runs = _without_blanks(runs, "series", listing(columns, last="or"), is_gate)
    if is_gate:
        _check_order(runs, over, knows_series)
    return History(subjects.index, runs, tuple(columns))


def with_accepted(history: History, dates: "pd.Series[str]", accept: list[str]) -> History:
    """Record where the gate starts again. `dates` is the subjects' column that orders the runs.

    A run's id in `accept` applies to that run's series. A date applies to every series, even one
    that has no run since. Where several apply, the latest holds.
    """
    accepted: dict[str, int] = {}
    for run_or_date in accept:
        is_accepted = _accepted_subjects(dates, run_or_date)
        is_date = run_or_date not in dates.index
        for name, positions in history.positions.items():
            places = np.flatnonzero(is_accepted[positions])
            if len(places) or is_date:
                n_before = int(places.min(initial=len(positions)))
                accepted[name] = max(accepted.get(name, 0), n_before)
    return replace(history, accepted=accepted)


def _accepted_subjects(dates: "pd.Series[str]", run_or_date: str) -> Bools:
    """Mark the run with this id, or the runs of this date or later."""
    if run_or_date in dates.index:
        return np.asarray(dates.index == run_or_date)
    try:
        is_since = np.asarray(satisfies(dates, ">=", run_or_date))
    except IrtError:
        raise IrtError(
            f"Cannot accept {quoted(run_or_date)}. Give a run's id, or a {dates.name}."
        ) from None
    if not is_since.any():
        raise IrtError(
            f"Accepting {run_or_date}, which is after every run, would keep the gate open. "
            "Name a run."
        )
    return is_since


def _check_options(subjects: pd.DataFrame, over: str, within: str | None, one_series: bool) -> None:
    for name, column in {"over": over, "within": within}.items():
        if column is not None and column not in subjects:
            raise IrtError(
                f"The subjects have no column {quoted(column)} for {option(name)}. They have "
                f"{listing(subjects.columns, 12)}; add more with {option('subjects')}."
            )
    if within is not None and one_series:
        raise IrtError(f"Give {option('within')} or {option('one_series', True)}, but not both.")


def _without_blanks(runs: pd.DataFrame, column: str, name: str, is_gate: bool) -> pd.DataFrame:
    """Leave out the runs with no value in `column`, which the user knows as `name`."""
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


def _series_columns(models: pd.DataFrame, when: "pd.Series[float]") -> list[str]:
    """Choose, of the columns that name a run's model, those that part models run side by side.

    Models that only follow one another are versions of one thing, and so are one series. If no
    column parts the runs, the most telling one is still returned where it has a single value, to
    name the series.
    """
    columns: list[str] = []
    for column in models.columns:
        series_so_far = as_text(models[column]).groupby(
            _series_names(models[columns]), dropna=False
        )
        if any(_are_side_by_side(names, when[names.index]) for _, names in series_so_far):
            columns.append(column)
    if not columns:  # A lone model still gives the series its name.
        most_telling = models.columns[:1]
        return [column for column in most_telling if models[column].nunique(dropna=False) == 1]
    return columns


def _check_not_leaderboard(
    models: pd.DataFrame, columns: list[str], when: "pd.Series[float]"
) -> None:
    """Stop if the subjects are different models that stand side by side, each with one run."""
    if models.columns.empty:
        has_no_time = ~when.index.str.contains(_ID_WITH_A_TIME)
        shares_a_date = when.duplicated(keep=False) & has_no_time
        is_leaderboard = bool(shares_a_date.mean() > _MOST_SHARING_A_DATE)
    else:
        is_leaderboard = bool(columns) and _have_one_run_each(models, columns)
    if is_leaderboard:
        raise LeaderboardError(
            "These subjects seem to be different models, as on a leaderboard, while a trend "
            "follows the runs of one. To see progress over time, give "
            f"{command('rank')} the option {option('against')}. If they are runs after all, name "
            f"the column of their model with {option('within')}, or give "
            f"{option('one_series', True)}."
        )


def _have_one_run_each(models: pd.DataFrame, columns: list[str]) -> bool:
    """Say whether most runs are the only run of their model, as the `columns` name it."""
    if set(columns) <= set(_PARTS_OF_AN_AGENT):  # Each is only half of an agent's name.
        names = _series_names(models.filter(_PARTS_OF_AN_AGENT))
    else:
        names = _series_names(models[columns])
    has_other_runs = names.duplicated(keep=False) & names.notna()
    return bool(has_other_runs.mean() < 0.5)


def _are_side_by_side(models: "pd.Series[str]", when: "pd.Series[float]") -> bool:
    """Say whether any model starts before an earlier one has ended, or just as it ends."""
    lives = when.groupby(models.fillna("")).agg(["min", "max"]).sort_values("min")
    end_of_earlier_models = lives["max"].cummax().shift()
    return bool((lives["min"] <= end_of_earlier_models).any())


def _series_names(columns: pd.DataFrame) -> "pd.Series[str]":
    """Join each run's values. The name is empty with no columns, and missing with no values."""
    if columns.columns.empty:
        return pd.Series("", columns.index)
    texts = pd.DataFrame({name: as_text(values) for name, values in columns.items()})
    names = [" / ".join(row.dropna()) or None for _, row in texts.iterrows()]
    return pd.Series(names, columns.index, dtype=object)


def _check_no_turns(details: pd.DataFrame, when: "pd.Series[float]") -> None:
    """Stop if the runs take turns in any column, since it may name their model.

    They do if its values overlap in time, and there are at least twice as many runs as values.
    """
    for column in details.columns:
        values = as_text(details[column])
        values_recur = values.nunique() <= len(values) / 2
        if values_recur and _are_side_by_side(values, when):
            raise IrtError(
                f"The runs take turns in {quoted(column)}, so they may be of different models, "
                f"which would hide each other's drops. Give {option('within', column)} for a "
                f"series of each, or {option('one_series', True)}."
            )


def _check_order(runs: pd.DataFrame, over: str, knows_series: bool) -> None:
    """Stop where runs share a date, and only the order of their ids would pick the last run.

    Ids that all have a time do give the order. If nothing tells the series apart, any shared date
    stops the gate: those may be two models. So does a last day on which only some runs have a time.
    """
    is_tied = runs.duplicated(["series", "when"], keep=False)
    if knows_series:
        is_latest = runs["when"] == runs.groupby("series")["when"].transform("max")
        is_tied &= is_latest & ~_ids_give_the_order(runs)
    is_tied |= _share_the_last_day(runs)
    if is_tied.any():
        raise IrtError(
            f"{listing(runs.index[is_tied], 4)} share a {over}, so the gate cannot tell their "
            f"order. If they are of different models, name that column with {option('within')}. "
            f"Otherwise give each a time, or order them by another column with {option('over')}."
        )


def _ids_give_the_order(runs: pd.DataFrame) -> "pd.Series[bool]":
    """Mark the runs of a series and date whose ids all have a time, and so sort by it."""
    has_time = runs.index.to_series().str.contains(_ID_WITH_A_TIME)
    return has_time.groupby([runs["series"], runs["when"]]).transform("all")


def _share_the_last_day(runs: pd.DataFrame) -> "pd.Series[bool]":
    """Mark the runs of a series' last day, if only some have a time. Any may be the latest."""
    if not pd.api.types.is_datetime64_any_dtype(runs["when"]):
        return pd.Series(False, runs.index)
    day = runs["when"].dt.normalize()
    is_on_last_day = day == day.groupby(runs["series"]).transform("max")
    # Only runs from `irt add` count, since only their ids tell midnight from no time at all.
    has_no_time = is_on_last_day & runs.index.str.contains(_ID_WITH_ONLY_A_DATE)
    has_time = is_on_last_day & (runs["when"] > day)
    some_have_no_time = has_no_time.groupby(runs["series"]).transform("any")
    some_have_a_time = has_time.groupby(runs["series"]).transform("any")
    is_in_doubt: pd.Series[bool] = is_on_last_day & some_have_no_time & some_have_a_time
    return is_in_doubt
