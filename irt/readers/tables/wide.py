"""Tables with a row for each subject and a column for each item, or the other way round."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from irt.arrays import Bools, code_type, positions
from irt.data.columns import ITEM_COLUMNS, SUBJECT_COLUMNS, TIER
from irt.errors import IrtError, option
from irt.io.ids import TEXT, categorical
from irt.io.tables import names
from irt.io.tables.grid import Grid
from irt.readers import account
from irt.readers.tables.ids import check_repeats, read_ids, read_trials
from irt.readers.tables.options import TableOptions
from irt.readers.tables.outcomes import (
    compact,
    is_between,
    is_binary,
    meanings,
    numbers_of,
    read_outcomes,
)
from irt.readers.tables.roles import Roles, n_distinct, refuse_predictions
from irt.readers.tables.totals import wide_without_totals
from irt.text.phrases import count, listing, quoted

_FAULT = r"((\w+[ _])?(error|timeout|timed[ _]out|crash(ed)?|skip(ped)?|oom|exception))?"
_FAR_WIDER = 10  # times as many columns as rows
_NAME_THE_COLUMNS = (
    f"If each row is one response, name its columns with {option('subject_column')}, "
    f"{option('item_column')} and {option('response_column')}."
)


def read_wide(
    grid: Grid, roles: Roles, options: TableOptions
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The responses, and what the table says of the subjects or items on its rows."""
    down = role_of_rows(grid, roles, options)
    across = "item" if down == "subject" else "subject"
    ids = roles[down] if _holds_ids(grid, roles, down, options) else [0]
    trial = [k for k in roles.get("trial", []) if n_distinct(grid, *ids) < len(grid.cells)]
    if down not in roles and not trial:
        _refuse_scores_as_ids(grid, options)
    is_result = np.ones(len(grid.header), bool)
    is_result[ids + trial] = False
    grid, is_result = wide_without_totals(grid, ids[0], is_result)
    if options.columns:
        described = _unchosen_columns(grid, is_result, options.columns)
    else:
        described = _descriptive_columns(grid, is_result, down, ids + trial)
    is_result[list(described)] = False
    if not trial and not options.repeats:
        check_repeats(grid, ids, list(described))
    if down == "subject" and not options.columns:
        _refuse_items_named_like_attributes(grid, is_result, described)
    for k in (
        k
        for k, name in described.items()
        if name in ("key", "answer") and not options.columns and down == "item"
    ):
        refuse_predictions(grid, list(positions(is_result)), k, option("columns"))
    results = grid.columns(is_result)
    _refuse_text_column(results)
    if not options.columns:
        _refuse_odd_columns(results, across)
        _refuse_metrics(results, across)
    said = {
        down: f"column {quoted(grid.header[ids[0]])}"
        if grid.header[ids[0]]
        else "the first column",
        across: "the headings",
        "response": "the cells",
    }
    words = [(f"{down}_column", grid.header[ids[0]])] * bool(grid.header[ids[0]] and len(ids) == 1)
    chosen = results.header if described and len(results.header) <= 12 else options.columns
    words += [("columns", name) for name in chosen or ["*"] * (not described)]
    account.note_sources(
        (("rows", f"{down}s"), *words),
        **said,
        trial=f"column {quoted(grid.header[trial[0]])}" if trial else "",
    )

    def locate(index: tuple[int, ...]) -> str:
        return f"{grid.at(index[0])}, column {quoted(results.header[index[1]])}"

    responses, scores = read_outcomes(results, results.cells, options, locate)
    if not options.columns and options.scale.is_unit:
        _refuse_few(results, np.asarray(is_between(responses)[results.cells].any(axis=0)), across)
    row_ids = read_ids(grid, ids, down)
    observed = ~np.isnan(responses)[results.cells]
    # An empty row or column keeps one gap, so that its id stays in the matrix.
    observed[~observed.any(axis=1), :1] = observed[:1, ~observed.any(axis=0)] = True
    per_row, cells = observed.sum(axis=1), results.cells[observed]
    columns = np.arange(len(results.header), dtype=code_type(len(results.header)))
    table = pd.DataFrame(
        {
            down: row_ids.repeat(per_row),
            across: categorical(
                np.broadcast_to(columns, observed.shape)[observed],
                pd.Index(results.header, dtype=TEXT),
            ),
            "response": compact(responses)[cells],
        },
        copy=False,
    )
    if scores is not None:
        table["score"] = scores[cells]
    if trial:
        table["trial"] = read_trials(grid, trial[0]).repeat(per_row)
    attributes = pd.DataFrame(
        {name: grid.column(k) for k, name in described.items()}, pd.Index(row_ids, dtype=TEXT)
    )
    return table, {down: attributes} if described else {}


def _refuse_scores_as_ids(grid: Grid, options: TableOptions) -> None:
    first = numbers_of(grid.labels[grid.distinct(grid.cells[:, 0])])
    is_repeated = len(first) < len(grid.cells) or (first > np.floor(first)).any()
    if is_repeated and not (np.isnan(first) | options.scale.excludes(first)).any():
        raise IrtError(
            f"{grid.place}: the first column holds results, not ids. Add a first column, named "
            "subject or item."
        )


def _holds_ids(grid: Grid, roles: Roles, role: str, options: TableOptions) -> bool:
    """A column of results may have a name such as "task" by chance."""
    if role not in roles:
        return False
    return (
        roles[role] == [0]
        or bool(options.named(role))
        or not is_binary(grid, grid.cells[:, roles[role][0]])
    )


def _descriptive_columns(grid: Grid, is_open: Bools, role: str, keys: list[int]) -> dict[int, str]:
    """The columns that describe the rows, by their names or because they hold only text."""
    stored = names.stored_names(list(grid.header))
    known = SUBJECT_COLUMNS if role == "subject" else ITEM_COLUMNS
    # With repeated ids, a column of text may be the other id of a long table.
    is_text = _text_columns(grid) & (
        n_distinct(grid, *keys) == len(grid.cells) and is_open.sum() > 2
    )
    # Text may be outcomes that lack a meaning: a run's errors, or the marks of every column.
    is_fault = np.asarray(grid.labels.str.fullmatch(_FAULT, case=False))
    is_text &= ~(is_fault[grid.cells].all(axis=0) & ~np.isin(stored, ("status", "reason", "error")))
    is_text &= not is_text[is_open].all()
    # Where most headings are like is_prime, they are the items' ids.
    is_prefixed = np.array(
        [bool(re.match(r"(is|has) ", names.plain(name))) for name in grid.header]
    )
    is_usual = is_prefixed & (role == "subject" and is_prefixed.sum() > 2)
    return {
        k: stored[k]
        for k in positions(is_open)
        if is_text[k]
        or (names.is_descriptive(grid.header[k]) and not is_usual[k])
        or (stored[k] in known and (stored[k] == TIER or not is_binary(grid, grid.cells[:, k])))
    }


def _refuse_items_named_like_attributes(
    grid: Grid, is_result: Bools, described: dict[int, str]
) -> None:
    """Beside q1 and q2, "has_cycle" describes the model. Beside "sort", it may be an item."""
    others = [grid.header[k] for k in positions(is_result)]
    doubtful = [k for k in described if is_binary(grid, grid.cells[:, k])]
    if doubtful and not names.look_like_items(others):
        raise IrtError(
            f"{grid.place}: {listing(quoted(grid.header[k]) for k in doubtful)} may describe each "
            f"subject, or be an item. Choose the columns of results with {option('columns')}, by "
            'name or by a pattern; "*" takes all.'
        )


def _unchosen_columns(grid: Grid, is_open: Bools, patterns: Sequence[str]) -> dict[int, str]:
    is_chosen = np.zeros(len(grid.header), bool)
    for pattern in patterns:
        matches = is_open & [name == pattern or fnmatchcase(name, pattern) for name in grid.header]
        if not matches.any():
            raise IrtError(
                f"{grid.place} has no column of results like {quoted(pattern)}. Its columns are "
                f"{listing(grid.header, 12)}."
            )
        is_chosen |= matches
    stored = names.stored_names(list(grid.header))
    return {k: stored[k] for k in positions(is_open & ~is_chosen)}


def _refuse_odd_columns(results: Grid, role: str) -> None:
    """One that breaks the others' pattern, in its heading or its words, may describe the rows."""
    is_word = np.isnan(numbers_of(results.labels)) & ~np.isnan(meanings(results, results.cells)[0])
    in_words = np.asarray(is_word[results.cells].any(axis=0))
    is_odd = in_words if 3 * in_words.sum() <= len(in_words) else np.zeros(len(in_words), bool)
    shapes = pd.Index(results.header, dtype=TEXT).str.replace(r"\d+", "0", regex=True)
    usual = shapes.value_counts().index[0]
    if "0" in usual and (shapes == usual).sum() >= max(3, 0.75 * len(shapes)):
        is_odd = is_odd | ~np.asarray(shapes.str.contains("0"))
    _refuse_columns(results, is_odd, role)


def _refuse_metrics(results: Grid, role: str) -> None:
    metrics = list(filter(names.is_metric, results.header))
    if role == "subject" and metrics and 3 * len(metrics) >= len(results.header):
        raise IrtError(
            f"{results.place}: a heading such as {quoted(metrics[0])} names a metric, and not a "
            f"subject. Choose the outcome with {option('response_column')}; or, if they are "
            f"subjects, give {option('columns', quoted('*'))}."
        )


def _refuse_few(results: Grid, has_scores: Bools, role: str) -> None:
    """Fractions in a few columns, beside passes and failures, may be a cost or a mean."""
    if 3 * has_scores.sum() <= len(has_scores):
        _refuse_columns(results, has_scores, role)


def _refuse_columns(results: Grid, is_odd: Bools, role: str) -> None:
    if is_odd.any():
        odd = listing(quoted(results.header[k]) for k in positions(is_odd))
        raise IrtError(
            f"{results.place}: {odd} is unlike the other columns, and may not be one of the "
            f"{role}s. Choose the columns of results with {option('columns')}, by name or by a "
            "pattern; "
            '"*" takes all.'
        )


def _text_columns(grid: Grid) -> Bools:
    values, is_unknown = meanings(grid, grid.cells)
    has_text, has_numbers = (
        marks[grid.cells].any(axis=0) for marks in (is_unknown, ~np.isnan(values))
    )
    return np.asarray(has_text & ~has_numbers & (len(grid.cells) > 1))


def role_of_rows(grid: Grid, roles: Roles, options: TableOptions) -> str:
    if options.rows:
        return options.rows.removesuffix("s")
    corner = names.key_of(grid.header[0])
    named = [role for role in ("subject", "item") if role in roles and corner != "id"]
    for role in sorted(named, key=roles.__getitem__):
        if _holds_ids(grid, roles, role, options):
            return role
    if len(grid.header) < 2:
        raise IrtError(
            f"{grid.place} has one column. Separate the columns with commas, tabs or semicolons."
        )
    if is_binary(grid, grid.cells[:, 0]) and n_distinct(grid, 0) < len(grid.cells):
        raise IrtError(
            f"{grid.place}: the first column holds results, not ids. Add a first column, named "
            "subject or item."
        )
    if not options.columns:
        _refuse_text_column(grid.columns(np.arange(len(grid.header)) > 0))
    if not _has_subjects_down(grid):
        n_rows = count(len(grid.cells), "row")
        n_columns = count(len(grid.header) - 1, "column")
        raise IrtError(
            f"{grid.place} has {n_rows} ({listing(grid.texts(grid.cells[:4, 0]), 2)}) and "
            f"{n_columns} of results, and does not say which are the subjects. Pass "
            f"{option('rows', 'subjects')} or {option('rows', 'items')}, or head the first column "
            "subject or item."
        )
    return "subject"


def _has_subjects_down(grid: Grid) -> bool:
    """Whether the ids leave no doubt of it or, where they tell nothing, the table's shape."""
    down = grid.texts(grid.cells[:, 0])
    across = grid.header[1:]
    signs_for = names.look_like_models(down) + names.look_like_items(across)
    signs_against = names.look_like_items(down) + names.look_like_models(across)
    if signs_for != signs_against:
        return signs_for > signs_against
    return len(across) >= _FAR_WIDER * len(down)


def _refuse_text_column(results: Grid) -> None:
    if not results.header:
        raise IrtError(f"{results.place} has no column of results. {_NAME_THE_COLUMNS}")
    if (is_text := _text_columns(results)).any():
        column = int(is_text.argmax())
        example = results.labels[results.cells[:, column].max()]
        raise IrtError(
            f"{results.place}: the column {quoted(results.header[column])} holds text such as "
            f"{quoted(example)}, not results. {_NAME_THE_COLUMNS} If not, choose the columns of "
            f"results with {option('columns')}, or say what the text means with "
            f"{option('pass_word')}, {option('fail_word')} or {option('missing')}."
        )
