"""Works out what the text in a cell of results means: a pass, a failure, a score or a gap.

A *gap* is a cell with no result, and its value is NaN. A *score* is in the benchmark's own units,
and a *share* is the same on a scale from 0 (worst) to 1 (best). The words for a pass and for a
failure are listed in `irt.text.outcomes`.

Most arrays here are *by code*: they have an entry for each of a `Grid`'s distinct texts. Index one
by some cells to get an entry for each cell.
"""

from typing import NamedTuple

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

_GAP_WORDS = ("na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n")
_DASHES = ("-", "–", "—", "--", ".", "?")  # These mean whatever an empty cell does.
# With a decimal point or a decimal comma, and perhaps an exponent or a percent sign.
_NUMBER = "[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]{1,3})?[ \xa0]*%?"
_EMOJI_STYLE = "\ufe0f"  # An invisible mark, which often follows a tick.
_FEWEST_PASSES_OF_A_HABIT = 4  # Fewer passes beside a blank do not suggest that blanks fail.


class Meanings(NamedTuple):
    """What the texts in some cells mean, by code. A text that is in none of them is a gap.

    Attributes:
        values: The score that each text stands for. It is NaN for a gap and for an unknown text.
        is_unknown: Whether the text is neither a number, an outcome nor a gap.
    """

    values: Floats
    is_unknown: Bools


class Outcomes(NamedTuple):
    """What a matrix is to store for each text, by code. NaN is unobserved.

    Attributes:
        responses: The share or, if the user gave a threshold, 1 or 0 for whether it is reached.
        scores: The share, if a threshold made the responses. Otherwise it is None.
    """

    responses: Floats
    scores: Floats | None


# What a text means


def meanings(grid: Grid, cells: Ints, scale: Scale = SHARES) -> Meanings:
    """Return the meaning of each text in `cells`. The user's own words come before the usual."""
    codes = grid.distinct(cells)
    texts = grid.labels[codes].str.normalize("NFKC").str.lower().str.replace(_EMOJI_STYLE, "")
    word_scores = _scores_of_words(grid, texts, scale)
    scores = np.where(np.isnan(word_scores), numbers_of(texts, scale.max_score), word_scores)

    missing_words = [word for word, value in grid.user_words.items() if np.isnan(value)]
    missing_numbers = numbers_of(pd.Index(missing_words, dtype=TEXT), scale.max_score)
    is_missing = texts.isin(missing_words) | np.isin(scores, missing_numbers)  # -1 is also -1.0.
    scores[is_missing] = np.nan
    is_gap = is_missing | texts.isin(_GAP_WORDS + _DASHES)

    values = np.full(len(grid.labels), np.nan)
    values[codes] = scores
    is_unknown = np.zeros(len(grid.labels), bool)
    is_unknown[codes] = np.isnan(scores) & ~is_gap
    return Meanings(values, is_unknown)


def _scores_of_words(grid: Grid, texts: "pd.Index[str]", scale: Scale) -> Floats:
    """Return the best score for a word for a pass, the worst for a failure, and otherwise NaN.

    An x is a failure only among ticks, since without them it may as well mark a pass. Words such as
    true and yes are other ways to write 1, so they are the worst score where lower is better, and
    false and no the best. The user's own words override all of this.
    """
    share_of_word = dict(OUTCOME_WORDS)
    if texts.isin(TICKS).any():
        share_of_word["x"] = 0.0
    if scale.lower_is_better:
        for word in TRUTH_WORDS:
            share_of_word[word] = 1 - share_of_word[word]
    share_of_word.update(grid.user_words)
    return scale.scores(np.asarray(pd.Series(share_of_word).reindex(texts)))


def numbers_of(texts: "pd.Index[str]", max_score: float = 1.0) -> Floats:
    """Return each text as a number, or NaN if it is none.

    A comma is a decimal point, and a percentage is of `max_score`.
    """
    is_number = np.asarray(texts.str.fullmatch(_NUMBER, case=False))
    numerals = texts[is_number]
    numbers = numerals.str.rstrip("% \xa0").str.replace(",", ".").astype(float)
    values = np.full(len(texts), np.nan)
    values[is_number] = np.where(numerals.str.endswith("%"), numbers * max_score / 100, numbers)
    return values


def codes_of_blanks(grid: Grid, cells: Ints) -> list[int]:
    """Return the code of an empty cell, and those of any dashes in `cells`."""
    codes = grid.distinct(cells)
    return [EMPTY, *codes[grid.labels[codes].isin(_DASHES)]]


def values_in(grid: Grid, column: int) -> Floats:
    """Return the value on each row of a column, or NaN. A pass is 1 and a failure 0."""
    cells = grid.cells[:, column]
    return meanings(grid, cells).values[cells]


def has_numerals(grid: Grid, column: int) -> bool:
    """Tell whether any cell of a column is written as a number, and not as a word."""
    return not np.isnan(numbers_of(grid.distinct_texts(column))).all()


def is_pass_fail(grid: Grid, cells: Ints) -> bool:
    """Tell whether the cells hold some passes or failures, and nothing else but gaps."""
    values, is_unknown = meanings(grid, cells)
    results = values[~np.isnan(values)]
    return bool(len(results) and not is_unknown.any() and np.isin(results, (0, 1)).all())


def is_pass_fail_column(grid: Grid, column: int) -> bool:
    return is_pass_fail(grid, grid.cells[:, column])


def is_fraction(shares: Floats) -> Bools:
    """Mark the values that lie strictly between 0 and 1."""
    return (shares > 0) & (shares < 1)


def compact(responses: Floats) -> Floats:
    """Use single precision for passes, failures and gaps. Fractions would be changed by it."""
    return responses if is_fraction(responses).any() else responses.astype(np.float32)


# Reading the results themselves


def read_outcomes(grid: Grid, cells: Ints, options: TableOptions) -> Outcomes:
    """Return what to store for each text in `cells`, refusing any that is not on the scale.

    `cells` are one column of the grid, or all of its columns. With the option `skips_outside`, a
    number off the scale is a gap. A *blank* is an empty cell or a dash. It is a gap, or the worst
    score if the option `blank` is "fail". Other gaps, such as NA, always stay gaps.
    """
    scale = options.scale
    scores, is_unknown = meanings(grid, cells, scale)
    _refuse_unknown_texts(grid, cells, is_unknown, scale)
    if not options.is_of_suite:
        _refuse_percentages(grid, cells, scores, scale)
    if options.skips_outside:
        scores[scale.excludes(scores)] = np.nan
    _refuse_scores_off_scale(grid, cells, scores, scale)

    blank_codes = codes_of_blanks(grid, cells)
    if options.blank == "fail":
        scores[blank_codes] = scale.scores(0.0)
    elif options.blank is None:
        _refuse_blanks_that_may_fail(grid, cells, scale.shares(scores), blank_codes)

    shares = scale.shares(scores)
    if options.threshold is None:
        return Outcomes(responses=shares, scores=None)
    passes = np.where(np.isnan(scores), np.nan, scale.reaches(scores, options.threshold))
    return Outcomes(responses=passes, scores=shares)


def _refuse_unknown_texts(grid: Grid, cells: Ints, is_unknown: Bools, scale: Scale) -> None:
    if scale.is_unit:
        problem = "is neither a pass nor a fail. Use 1 or 0, or leave the cell empty."
    else:
        problem = "is not a score. Use a number, or leave the cell empty."
    remedy = (
        f"Or say what it means, with {option('pass_word')}, {option('fail_word')} or "
        f"{option('missing')}."
    )
    _refuse_first(grid, cells, is_unknown, f"{problem} {remedy}")


def _refuse_percentages(grid: Grid, cells: Ints, scores: Floats, scale: Scale) -> None:
    """Refuse them unless the scale runs to 1 or to 100. On one from 1 to 10, 70% is unclear."""
    if scale.max_score in (1, 100):
        return
    is_percentage = np.asarray(grid.labels.str.endswith("%")) & ~np.isnan(scores)
    problem = (
        f"is a percentage, and the scale runs to {scale.max_score:g}. Write it as a plain "
        f"number, or give {option('max_score', 100)}."
    )
    _refuse_first(grid, cells, is_percentage, problem)


def _refuse_scores_off_scale(grid: Grid, cells: Ints, scores: Floats, scale: Scale) -> None:
    too_low = f"{scale.rule}; if a code, give it to {option('missing')} or {option('fail_word')}."
    _refuse_first(grid, cells, scores < scale.min_score, too_low)
    too_high = f"{scale.rule}; if a count, head the columns successes and trials."
    _refuse_first(grid, cells, scores > scale.max_score, too_high)


def _refuse_first(grid: Grid, cells: Ints, is_bad: Bools, problem: str) -> None:
    """Raise an error about the first cell whose text is bad, if any is. `is_bad` is by code."""
    if not is_bad.any():
        return
    position = np.unravel_index(is_bad[cells].argmax(), cells.shape)
    place = grid.at(int(position[0]))
    if cells.ndim == 2:
        place += f", column {quoted(grid.header[position[1]])}"
    raise IrtError(f"{place}: response {quoted(grid.labels[cells[position]])} {problem}")


def _refuse_blanks_that_may_fail(
    grid: Grid, cells: Ints, shares: Floats, blank_codes: list[int]
) -> None:
    """Refuse blanks beside four or more results that are all alike and above 0.

    Some people mark only the passes. Taking their blanks as unobserved would give everyone 100%.
    """
    is_result = ~np.isnan(shares)
    distinct_results = np.unique(shares[is_result])
    has_only_passes = len(distinct_results) == 1 and distinct_results[0] > 0
    if not has_only_passes or not np.isin(cells, blank_codes).any():
        return
    if is_result[cells].sum() >= _FEWEST_PASSES_OF_A_HABIT:
        raise IrtError(
            f"{grid.place} has passes and blanks but no failure, so a blank may mean either. "
            f"Pass {option('blank', 'fail')} or {option('blank', 'unobserved')}."
        )
