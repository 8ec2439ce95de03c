"""Tables with a count of successes on each row: of trials, or of one attempt's unit tests."""

import numpy as np
import pandas as pd

from irt import limits
from irt.arrays import Floats, ratio
from irt.data.storage.trials import marked_as_counts
from irt.errors import IrtError, option
from irt.io.tables import names
from irt.io.tables.grid import Grid
from irt.readers.tables.options import Counts, TableOptions
from irt.readers.tables.outcomes import meanings, numbers_of
from irt.readers.tables.roles import Roles
from irt.text.phrases import quoted


def with_totals(grid: Grid, options: TableOptions) -> Grid:
    """A count of failures beside one of passes gives the total, if the table lacks one."""
    keys = [names.key_of(name) for name in grid.header]
    passes = [k for k, key in enumerate(keys) if key in ("passed", *names.SYNONYMS["successes"])]
    fails = [k for k, key in enumerate(keys) if key in names.FAILURES]
    if (
        not (passes and fails)
        or any(names.has_role(name, "trials") for name in grid.header)
        or (options.response_column and not options.counts)
    ):
        return grid
    total = sum(numbers_of(grid.labels[grid.cells[:, k]]) for k in (passes[0], fails[0]))
    if not np.any(total > 1):
        return grid
    return grid.with_columns(
        {"total": [f"{n:.0f}" if n == n else "" for n in np.asarray(total)]}, dropping=fails[:1]
    )


def from_counts(
    table: pd.DataFrame, grid: Grid, roles: Roles, options: TableOptions
) -> pd.DataFrame:
    are_tests = kind_of_counts(grid, roles, options) == "tests"
    successes, trials = (_counts(grid, roles[role][0]) for role in ("successes", "trials"))
    is_blank = np.isnan(successes) & (trials > 0)
    if options.blank == "fail":
        successes[is_blank] = 0
    else:
        trials[is_blank] = np.nan
    if (is_open := np.isnan(trials) & ~np.isnan(successes)).any():
        raise IrtError(
            f"{grid.at(int(is_open.argmax()))} has a count of successes, but none of "
            f"{grid.header[roles['trials'][0]]}. Fill it in, or empty both."
        )
    is_unobserved = np.isnan(successes)
    for is_bad, rule in (
        (
            ~(successes <= trials) & ~is_unobserved,
            "Successes must run from 0 to the number of trials.",
        ),
        (
            (trials > limits.TRIALS) & (not are_tests),
            f"The limit is {limits.TRIALS:,} trials; scale both counts down.",
        ),
    ):
        if is_bad.any():
            row = int(is_bad.argmax())
            raise IrtError(
                f"{grid.at(row)}: {successes[row]:.0f} successes in {trials[row]:.0f} trials, for "
                f"{quoted(table['subject'][row])} on {quoted(table['item'][row])}. {rule}"
            )
    if are_tests:
        share = ratio(successes, trials)
        return table.assign(response=np.where(np.isnan(share), np.nan, share == 1), score=share)
    return _expanded(table, grid, successes, trials)


def kind_of_counts(grid: Grid, roles: Roles, options: TableOptions) -> Counts:
    """7 of 10 trials is a rate of 70%, and 7 of 10 tests a failure. Only headings can tell."""
    if "trials" not in roles:
        raise IrtError(
            f"{grid.place} counts successes but has no column of trials. Add one, named trials."
        )
    if options.counts:
        return options.counts
    passes = grid.header[roles["successes"][0]]
    total = grid.header[roles["trials"][0]]
    are_tests = names.speaks_of_tests(passes) or names.speaks_of_tests(total)
    are_trials = names.speaks_of_trials(total) or "successes" in names.key_of(passes)
    if are_tests != are_trials:
        return "tests" if are_tests else "trials"
    if not (_counts(grid, roles["trials"][0]) > 1).any():
        return "trials"
    raise IrtError(
        f"{grid.place}: {quoted(passes)} out of {quoted(total)} may count repeated attempts at an "
        "item, or the tests of one attempt, all of which must pass. Pass "
        f"{option('counts', 'trials')} or {option('counts', 'tests')}."
    )


def _expanded(table: pd.DataFrame, grid: Grid, successes: Floats, trials: Floats) -> pd.DataFrame:
    """One row for each trial, the successes first."""
    if (is_repeat := table.duplicated(["subject", "item"])).any():
        raise IrtError(
            f"{grid.at(int(is_repeat.argmax()))} repeats the subject and item "
            f"{quoted(table['item'][is_repeat.argmax()])}. Add their counts up on one row or, if "
            f"they are unit tests, pass {option('counts', 'tests')}."
        )
    if np.nansum(trials) > limits.EXPANDED_RESPONSES:
        raise IrtError(
            f"{grid.place} counts {np.nansum(trials):,.0f} trials, over the limit of "
            f"{limits.EXPANDED_RESPONSES:,}. Split it, or scale the counts down."
        )
    copies = np.maximum(np.nan_to_num(trials), 1).astype(int)
    rows = np.arange(len(table), dtype=np.int32).repeat(copies)
    trial = np.arange(len(rows)) - (np.cumsum(copies) - copies)[rows] + 1
    response = np.where((trials > 0)[rows], trial <= successes[rows], np.float32(np.nan))
    expanded = table.take(rows).assign(trial=trial.astype(np.int16), response=response)
    return marked_as_counts(expanded, (copies > 1)[rows])


def _counts(grid: Grid, column: int) -> Floats:
    cells = grid.cells[:, column]
    values, is_unknown = meanings(grid, cells)
    # "1,000" and "1.000" could each be one or a thousand.
    is_plain = np.asarray(grid.labels.str.fullmatch(r"[0-9]{1,15}([.,]00?)?"))
    if (is_bad := is_unknown | (~np.isnan(values) & ~is_plain)).any():
        row = int(is_bad[cells].argmax())
        raise IrtError(
            f"{grid.at(row)}: {grid.header[column]} {quoted(grid.labels[cells[row]])} is not a "
            "count. Use a whole number, with no separator."
        )
    return values[cells]
