"""Finds which columns hold the subject, the item and the outcome, by their headings.

`irt.io.tables.names` defines the roles, and lists the usual and the vague headings of each. Where
several columns have a heading for one role, their cells decide or the user is asked. `settling`
then checks the result against the cells.
"""

from dataclasses import dataclass

import numpy as np

from irt.errors import IrtError, option
from irt.io.tables import names
from irt.io.tables.grid import Grid
from irt.readers.tables.options import NAMED_ROLES, TableOptions
from irt.readers.tables.outcomes import is_pass_fail_column, values_in
from irt.text.phrases import listing, quoted

_ColumnsByRole = dict[str, list[int]]  # What has been found so far. A role not found has [].

_LONGEST_ID = 60  # Longer text is an item's wording, and serves as its id only if nothing else can.
_IDS_MEASURED = 100


@dataclass(frozen=True)
class Roles:
    """The position of each role's column in a grid, or None if it has no such column.

    The subject and the item each have a list, which may be empty, since the user may join several
    columns into one id. `test` is the id of a unit test, where each row is one test of an attempt.
    """

    subject: list[int]
    item: list[int]
    response: int | None
    score: int | None
    successes: int | None
    trials: int | None
    trial: int | None
    test: int | None

    @property
    def outcome(self) -> int | None:
        """The column of results: the count of successes, or else the response, or the score."""
        for column in (self.successes, self.response, self.score):
            if column is not None:
                return column
        return None

    @property
    def columns(self) -> list[int]:
        """The columns that have a role of their own. The parts of a joined id do not count."""
        ids = [columns[0] for columns in (self.subject, self.item) if len(columns) == 1]
        others = (self.response, self.score, self.successes, self.trials, self.trial, self.test)
        return ids + [column for column in others if column is not None]

    def ids_of(self, role: str) -> list[int]:
        """Return the columns of the "subject" or of the "item"."""
        return self.subject if role == "subject" else self.item


def roles_by_heading(grid: Grid, options: TableOptions) -> Roles:
    """Give each role the columns that the user named, or else a usual one, or else a vague one.

    A column that has a role is not chosen for another. Two headings are judged first: `subject` may
    be a topic, and `index` may be the item. A vague heading for the response or for the count of
    trials is taken only where `_may_take_vague_heading` allows it.
    """
    found: _ColumnsByRole = {role: [] for role in names.USUAL}
    for role in NAMED_ROLES:
        found[role] = [_column_named(grid, heading) for heading in options.named(role)]

    keys = list(grid.keys)
    if not found["subject"] and _subject_is_a_topic(grid):
        keys[keys.index("subject")] = "topic"
    if not found["item"] and _index_is_the_item(grid, options):
        found["item"] = [keys.index("index")]

    for role in names.USUAL:
        _take_one_of(grid, role, names.usual_columns(role, keys), found)
    for role in names.VAGUE:
        if _may_take_vague_heading(role, found):
            _take_one_of(grid, role, names.vague_columns(role, keys), found)

    first = {role: columns[0] for role, columns in found.items() if columns}
    return Roles(
        subject=found["subject"],
        item=found["item"],
        response=first.get("response"),
        score=first.get("score"),
        successes=first.get("successes"),
        trials=first.get("trials"),
        trial=first.get("trial"),
        test=first.get("test"),
    )


def undecided(grid: Grid, role: str, candidates: list[int]) -> IrtError:
    """Return the error that asks the user which of several columns has a role."""
    headings = [quoted(grid.header[column]) for column in candidates]
    how_to_join = "; repeat it to join several" if role in ("subject", "item") else ""
    return IrtError(
        f"{grid.place}: the {role} could be in {listing(headings, last='or')}. Choose with "
        f"{option(f'{role}_column')}{how_to_join}."
    )


def have_same_values(grid: Grid, columns: list[int]) -> bool:
    """Tell whether these columns of results agree on every row, gaps included."""
    first, *others = [values_in(grid, column) for column in columns]
    return all(np.array_equal(first, other, equal_nan=True) for other in others)


def _column_named(grid: Grid, heading: str) -> int:
    """Find the column with this heading or, failing that, with it apart from case and signs."""
    if heading in grid.header:
        return grid.header.index(heading)
    matches = names.columns_headed([names.key_of(heading)], grid.keys)
    if len(matches) != 1:
        raise IrtError(
            f"{grid.place} has no column {quoted(heading)}. Its columns are "
            f"{listing(grid.header, 12)}."
        )
    return matches[0]


def _subject_is_a_topic(grid: Grid) -> bool:
    """Tell whether a column headed `subject` holds a field of study, as in MMLU.

    Each item must have only one subject. Besides, either another column names the model, or there
    are several subjects with at least two rows each on average. Beside `item`, which is irt's own
    heading, `subject` is never a topic.
    """
    item_columns = names.likely_columns("item", grid.keys)
    if "subject" not in grid.keys or "item" in grid.keys or not item_columns:
        return False
    subject = grid.keys.index("subject")
    item = item_columns[0]
    subject_keys = {grid.keys[column] for column in names.usual_columns("subject", grid.keys)}
    has_model_column = len(subject_keys) > 1
    groups_the_rows = 2 <= grid.n_distinct(subject) <= grid.n_rows / 2
    if not (has_model_column or groups_the_rows):
        return False
    return grid.n_distinct(item) == grid.n_distinct(item, subject)


def _index_is_the_item(grid: Grid, options: TableOptions) -> bool:
    """Tell whether a column headed `index` holds the items' ids, in a table with an outcome.

    It does if no other column could. In VLMEvalKit's files, which have a `prediction`, it also
    comes before a vague heading such as `question`.
    """
    if "index" not in grid.keys or names.usual_columns("item", grid.keys):
        return False
    if not options.response_column and not any(map(names.names_an_outcome, grid.header)):
        return False
    return "prediction" in grid.keys or not names.vague_columns("item", grid.keys)


def _may_take_vague_heading(role: str, found: _ColumnsByRole) -> bool:
    """Allow a vague heading for the response or the trials only where the table needs one.

    `value` is the response only beside an item, with no score or count of successes. `n` is the
    trials only beside such a count.
    """
    if role == "response":
        return bool(found["item"]) and not found["score"] and not found["successes"]
    if role == "trials":
        return bool(found["successes"])
    return True


def _take_one_of(grid: Grid, role: str, candidates: list[int], found: _ColumnsByRole) -> None:
    """Give a role that has no column yet one of the candidates that are free. It edits `found`."""
    taken = {column for columns in found.values() for column in columns}
    free = [column for column in candidates if column not in taken]
    if free and not found[role]:
        found[role] = [_choose(grid, role, free, found)]


def _choose(grid: Grid, role: str, candidates: list[int], found: _ColumnsByRole) -> int:
    """Choose among columns with a heading for one role. They come in order of preference."""
    preferred = candidates[0]
    if len(candidates) == 1:
        return preferred
    if role == "response":
        return _choose_response(grid, candidates)
    # irt's own heading settles it. `subject` could be a topic, so it needs `item` beside it.
    if grid.header[preferred] == role and (role != "subject" or "item" in grid.header):
        return preferred
    if role in ("subject", "item"):
        return _choose_ids(grid, role, candidates, found)
    if role == "trial" and not grid.tells_rows_apart(*found["subject"], *found["item"]):
        raise undecided(grid, role, candidates)
    return preferred


def _choose_response(grid: Grid, candidates: list[int]) -> int:
    """Prefer passes and failures, since `response` often holds the model's words beside them.

    Two such columns that disagree are refused.
    """
    verdicts = [column for column in candidates if is_pass_fail_column(grid, column)]
    if not verdicts:
        return candidates[0]
    if not have_same_values(grid, verdicts):
        raise undecided(grid, "response", verdicts)
    return verdicts[0]


def _choose_ids(grid: Grid, role: str, candidates: list[int], found: _ColumnsByRole) -> int:
    """Choose the column whose ids determine those of the others, as a model's do its family's.

    Row counters are set aside first. If no column does so, the table is refused. If several do, the
    first is taken, preferring those with no text of over 60 characters in the first 100 rows.
    """
    other_ids = found["subject"] if role == "item" else found["item"]
    plausible = _without_row_counters(grid, role, candidates, other_ids)
    n_combinations = grid.n_distinct(*plausible)
    finest = [column for column in plausible if grid.n_distinct(column) == n_combinations]
    if not finest:
        raise undecided(grid, role, candidates)
    short = [column for column in finest if not _has_long_texts(grid, column)]
    return (short or finest)[0]


def _without_row_counters(
    grid: Grid, role: str, candidates: list[int], other_ids: list[int]
) -> list[int]:
    """Drop the candidates that are too fine to be ids, unless none would be left.

    Where there are several subjects, they share items, so a column that differs on every row is not
    the item; and the same holds the other way round. Beside a column of trials, the item must also
    repeat, and must tell the rows apart together with the subject and the trial.
    """
    repeating = [column for column in candidates if not grid.tells_rows_apart(column)]
    if repeating and grid.n_distinct(*other_ids) > 1:
        candidates = repeating
    trial_columns = names.usual_columns("trial", grid.keys)
    if role != "item" or not trial_columns:
        return candidates
    fitting = [
        column for column in repeating if grid.tells_rows_apart(column, *other_ids, *trial_columns)
    ]
    return fitting or candidates


def _has_long_texts(grid: Grid, column: int) -> bool:
    first_texts = grid.labels[grid.cells[:_IDS_MEASURED, column]]
    return bool(first_texts.str.len().max() > _LONGEST_ID)
