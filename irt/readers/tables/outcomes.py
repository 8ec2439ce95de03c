"""Turns cells into passes, failures and scores."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats, Ints
from irt.data.scales import SHARES, Scale
from irt.errors import IrtError, option
from irt.io.ids import TEXT
from irt.io.tables.grid import EMPTY, Grid
from irt.readers.tables.options import TableOptions
from irt.text.outcomes import OUTCOME_WORDS, TICKS, TRUTH_WORDS
from irt.text.phrases import quoted

_GAPS = ("na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n")
_DASHES = ("-", "–", "—", "--", ".", "?")
_NUMBER = "[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]{1,3})?[ \xa0]*%?"

Locate = Callable[[tuple[int, ...]], str]


def numbers_of(texts: "pd.Index[str]", full: float = 1.0) -> Floats:
    """Each text as a number, or NaN. A percentage is a share of `full`."""
    is_number = np.asarray(texts.str.fullmatch(_NUMBER, case=False))
    numeric, values = texts[is_number], np.full(len(texts), np.nan)
    digits = numeric.str.rstrip("% \xa0").str.replace(",", ".").astype(float)
    values[is_number] = np.where(numeric.str.endswith("%"), digits * full / 100, digits)
    return values


def meanings(grid: Grid, cells: Ints, scale: Scale = SHARES) -> tuple[Floats, Bools]:
    """By code, the value of each label in `cells` (NaN for a gap), and whether it has none."""
    used, full = grid.distinct(cells), scale.max_score
    texts = grid.labels[used].str.normalize("NFKC").str.lower().str.replace("\ufe0f", "")
    # An x is a failure beside ticks; alone it may be the mark of a pass.
    words = OUTCOME_WORDS | ({"x": 0.0} if texts.isin(TICKS).any() else {})
    words |= grid.words
    shares = pd.Series(words).reindex(texts).to_numpy()
    # True is another way to write 1, and so is no pass where lower is better.
    is_digit = texts.isin(TRUTH_WORDS.difference(grid.words)) & scale.lower_is_better
    spoken = scale.scores(np.where(is_digit, 1 - shares, shares))
    values, is_unknown = np.full(len(grid.labels), np.nan), np.zeros(len(grid.labels), bool)
    values[used] = np.where(np.isnan(spoken), numbers_of(texts, full), spoken)
    # A code such as -1 is also written -1.0.
    codes = pd.Index([word for word, value in grid.words.items() if np.isnan(value)], dtype=TEXT)
    is_missing = texts.isin(codes) | np.isin(values[used], numbers_of(codes, full))
    values[used[is_missing]] = np.nan
    is_unknown[used] = np.isnan(values[used]) & ~texts.isin(_GAPS + _DASHES) & ~is_missing
    return values, is_unknown


def is_binary(grid: Grid, cells: Ints) -> bool:
    """Whether the cells hold passes and failures, and nothing else but gaps."""
    values, is_unknown = meanings(grid, cells)
    given = values[~np.isnan(values)]
    return bool(len(given) and not is_unknown.any() and np.isin(given, (0, 1)).all())


def read_outcomes(
    grid: Grid, cells: Ints, options: TableOptions, locate: Locate
) -> tuple[Floats, Floats | None]:
    """By code, the response and the score that each label stands for; NaN is unobserved."""

    def refuse(is_bad: Bools, problem: str) -> None:
        if is_bad.any():
            index = np.unravel_index(is_bad[cells].argmax(), cells.shape)
            value = quoted(grid.labels[cells[index]])
            raise IrtError(f"{locate(tuple(map(int, index)))}: response {value} {problem}")

    values, is_unknown = meanings(grid, cells, scale := options.scale)
    not_an_outcome = "is neither a pass nor a fail. Use 1 or 0, or leave the cell empty."
    if not scale.is_unit:
        not_an_outcome = "is not a score. Use a number, or leave the cell empty."
    refuse(
        is_unknown,
        f"{not_an_outcome} Or say what it means, with {option('pass_word')}, {option('fail_word')} "
        f"or {option('missing')}.",
    )
    if scale.max_score not in (1, 100) and not options.is_of_suite:
        is_percentage = np.asarray(grid.labels.str.endswith("%")) & ~np.isnan(values)
        refuse(
            is_percentage,
            f"is a percentage, and the scale runs to {scale.max_score:g}. Write it as a plain "
            f"number, or give {option('max_score', 100)}.",
        )
    if options.skips_outside:
        values[scale.excludes(values)] = np.nan
    refuse(
        values < scale.min_score,
        f"{scale.rule}; if a code, give it to {option('missing')} or {option('fail_word')}.",
    )
    refuse(
        values > scale.max_score,
        f"{scale.rule}; if a count, head the columns successes and trials.",
    )
    used = grid.distinct(cells)
    dashes = used[grid.labels[used].isin(_DASHES)]
    if options.blank == "fail":
        values[[EMPTY, *dashes]] = scale.scores(0.0)
    elif options.blank is None:
        _check_blanks(grid, cells, scale.shares(values), has_dashes=bool(len(dashes)))
    shares = scale.shares(values)
    if options.threshold is None:
        return shares, None
    return np.where(np.isnan(values), np.nan, scale.reaches(values, options.threshold)), shares


def compact(responses: Floats) -> Floats:
    """Single precision holds passes, failures and gaps, but would change a score."""
    return responses if is_between(responses).any() else responses.astype(np.float32)


def is_between(shares: Floats) -> Bools:
    return (shares > 0) & (shares < 1)


def _check_blanks(grid: Grid, cells: Ints, values: Floats, has_dashes: bool) -> None:
    given = values[~np.isnan(values)]
    has_blanks = has_dashes or (cells == EMPTY).any()
    # Two or three passes beside a blank are no sign of a habit.
    if (
        has_blanks
        and len(set(given)) == 1
        and given[0] > 0
        and (~np.isnan(values))[cells].sum() > 3
    ):
        raise IrtError(
            f"{grid.place} has passes and blanks but no failure, so a blank may mean either. "
            f"Pass {option('blank', 'fail')} or {option('blank', 'unobserved')}."
        )
