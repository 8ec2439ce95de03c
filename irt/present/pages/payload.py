"""The payload: the whole matrix as JSON, which a report embeds for its script to explore.

This file defines its shape, and the script report/matrix.js reads it. It is stored by column, and a
column has one of the three forms of `packing`: `numbers` for figures, `packed` for whole numbers,
and `coded` for texts. Subjects and items are referred to by their places in the matrix. A coded
text is cut if it is very long.

A cell is one subject on one item, and holds an attempt for each trial. A share is a result on the
range from 0, the worst of its scale, to 1, the best.
"""

import re
from typing import Any, Literal

import numpy as np
import pandas as pd

from irt.arrays import Array
from irt.data import ResponseMatrix, cells_of
from irt.data.cells import starts_cell
from irt.data.columns import BENCHMARK, CONFIDENCE, KEY_PROBABILITY, TIER
from irt.data.columns.choices import labelled_choices, with_choices
from irt.data.columns.confidence import stored_probabilities
from irt.data.contents import tests_of
from irt.data.scales import Scale
from irt.data.storage.tests import ROW
from irt.io.ids import TEXT, categorical, codes_of
from irt.models import Fit
from irt.models.tables import with_bounds
from irt.present import pixels
from irt.present.estimates import shown_estimates
from irt.present.fit_figures import ability_range
from irt.present.pages.own_columns import own_columns
from irt.present.pages.packing import coded, numbers, packed
from irt.present.study import Study
from irt.subjects.slices import labels_in_order
from irt.text.phrases import percent

# A report has no payload past either of the first two limits, and no tests past the third.
INTERACTIVE_CELLS = 12_000_000
_INTERACTIVE_RESPONSES = 25_000_000
_INTERACTIVE_TESTS = 5_000_000

_ITEM_TEXTS = (BENCHMARK, TIER, "split", "group", "key", "url", "text")
_ATTEMPT_TEXTS = ("status", "reason", "answer", "url")
_TEST_TEXTS = ("text", "expected", "reason", "output")
_SHARE_PLACES = 6
_CURVE_POINTS = 25
_CURVE_STEPS = 255
_SCORE_STEPS = 1000
_MOST_EXACT_STEPS = 255  # So many fit in one byte.
_ROUNDED_STEPS = 1000
_MOST_SHARES_TRIED = 1000  # So many distinct shares are already too many to lie on 255 steps.

# ASCII's separators of records and of fields. With them an item's choices are one text, which can
# be searched as it is, and also taken apart.
_BETWEEN_CHOICES = "\n\x1e"
_BETWEEN_LABEL_AND_TEXT = "\x1f"
_BETWEEN_TESTS = "\x1f"
_SEPARATORS = re.compile("[\x1e\x1f]")


def is_interactive(matrix: ResponseMatrix) -> bool:
    """Say whether a matrix is small enough for a report to hold every response."""
    n_subjects, n_items = matrix.shape
    has_few_cells = n_subjects * n_items <= INTERACTIVE_CELLS
    return has_few_cells and len(matrix.responses) <= _INTERACTIVE_RESPONSES


def payload(study: Study) -> dict[str, Any]:
    """Return the payload of a study's matrix. Its fields are these.

    subjects, items, attempts, tests:
        Tables, as columns by name. The function that makes each explains them. `tests` is absent
        if the matrix has none, or too many.
    ownColumns:
        The user's own columns of the responses, as `own_columns` gives them.
    trials:
        The number of attempts in each cell: all of the first subject's cells, then the second's.
    steps:
        The whole number that stands for a share of 1 in the attempts' `response`.
    hasTrialOrder:
        Whether the trials' numbers tell the order in which they were run.
    scale, scales:
        How to write a share of the whole matrix, as `_units` gives it. If there are several
        benchmarks, `scales` has the same for each, in the order of the labels of the items'
        `benchmark`.
    tiers:
        The items' tiers of difficulty from the easiest, unless there are too many to colour.
    curveAbilities:
        With a fit, the abilities at which the items' `curve` is given.
    """
    matrix = study.matrix
    cells = cells_of(matrix)
    arrangement = pixels.arranged(matrix, study.ranking.frame)
    items = _item_columns(study, arrangement)
    steps = _steps_for(matrix.responses["response"].to_numpy())
    tiers = labels_in_order(matrix, TIER)
    content = {
        "subjects": _subject_columns(study, arrangement),
        "items": items,
        "trials": packed(cells.dense(cells.trials, 0, np.int32)),
        "attempts": _attempt_columns(matrix.responses, steps),
        "ownColumns": own_columns(matrix.responses),
        "steps": steps,
        "scale": _units(matrix.benchmark.scale),
        "scales": _units_by_benchmark(matrix, items),
        "tiers": tiers if len(tiers) <= pixels.MOST_COLOURED_TIERS else [],
        "hasTrialOrder": cells.repeated and _has_trial_order(matrix.responses),
    }
    tests = tests_of(matrix)
    if 0 < len(tests) <= _INTERACTIVE_TESTS:
        content["tests"] = _test_columns(tests, len(matrix.responses))
    if study.fit:
        curve_abilities = ability_range(study.fit, _CURVE_POINTS)
        items.update(_fitted_item_columns(study.fit, curve_abilities))
        content["curveAbilities"] = curve_abilities.round(3).tolist()
    return content


def _subject_columns(study: Study, arrangement: pixels.Arrangement) -> dict[str, Any]:
    """Return each subject's `id`, display `name`, mean share (`accuracy`) and fitted `ability`.

    `abilityInWords` is as the ranking writes it, which for some subjects is only a bound.
    `order` lists the subjects from the best, and `isByAbility` says whether that order is one of
    ability and not of accuracy.
    """
    ids = study.matrix.subjects.index
    columns = {
        "id": list(ids),
        "name": list(ids.map(study.names)),
        "order": packed(arrangement.subject_order),
        "accuracy": numbers(arrangement.accuracy, _SHARE_PLACES),
        "isByAbility": "ability_lower" in study.ranking.frame,
    }
    if study.fit:
        columns["ability"] = numbers(study.fit.subjects["ability"])
        in_words = shown_estimates(study.fit.subjects)
        columns["abilityInWords"] = [in_words[id_].replace("-", "−") for id_ in ids]
    return columns


def _item_columns(study: Study, arrangement: pixels.Arrangement) -> dict[str, Any]:
    """Return each item's `id`, its mean share (`rate`), and those of its texts that are known.

    From the audit come `suspicion`, `findings` (parted by spaces), their `reason`, the
    `suspectTests`, and the judges' `opinions` with their `opinionSummary`. `order` lists the items
    from the easiest, benchmark by benchmark.
    """
    items = study.matrix.items
    audited = study.audited.loc[items.index]
    opinions = study.worded_opinions.reindex(items.index)
    columns: dict[str, Any] = {
        "id": list(items.index),
        "order": packed(arrangement.item_order),
        "rate": numbers(cells_of(study.matrix).solve_rate, _SHARE_PLACES),
        "suspicion": numbers(audited["suspicion"]),
        "findings": coded(audited["findings"].str.join(" ").replace("", None)),
        "opinions": coded(opinions["lines"]),
        "opinionSummary": coded(opinions["summary"]),
        "suspectTests": coded(audited["suspect_tests"].str.join(_BETWEEN_TESTS).replace("", None)),
        "reason": coded(audited["reason"].replace("", None)),
    }
    for name in _ITEM_TEXTS:
        if name in items:
            columns[name] = coded(items[name])
    items_with_choices = with_choices(items)
    if "choices" in items_with_choices:
        columns["choices"] = coded(_choices_as_texts(items_with_choices))
    return columns


def _choices_as_texts(items: pd.DataFrame) -> "pd.Series[str]":
    """Join each item's labelled choices into one text. An item that has none gets None."""
    texts = []
    for stored_choices, key in items.reindex(columns=["choices", "key"]).itertuples(index=False):
        records = [
            _SEPARATORS.sub(" ", label) + _BETWEEN_LABEL_AND_TEXT + _SEPARATORS.sub(" ", text)
            for label, text in labelled_choices(stored_choices, key).items()
        ]
        texts.append(_BETWEEN_CHOICES.join(records) or None)
    return pd.Series(texts, dtype=TEXT)


def _fitted_item_columns(fit: Fit, curve_abilities: Array) -> dict[str, Any]:
    """Return each item's `difficulty` with its `lower` and `upper` ends, and its `discrimination`.

    An item that the data cannot place has no difficulty and only one end, so `difficultyRank` gives
    the order of all. `curve` has the first item's expected share at each of `curve_abilities`, then
    the second's, in 255ths.
    """
    estimates = with_bounds(fit.items)
    columns: dict[str, Any] = {
        name: numbers(estimates[name])
        for name in ("difficulty", "lower", "upper", "discrimination")
    }
    ranks = fit.items["difficulty"].rank(method="min", na_option="bottom")
    columns["difficultyRank"] = packed(ranks.to_numpy(int))
    curve_by_item = fit.curves(curve_abilities).to_numpy().T
    columns["curve"] = packed((curve_by_item * _CURVE_STEPS).round().astype(np.uint8))
    return columns


def _attempt_columns(responses: pd.DataFrame, steps: int) -> dict[str, Any]:
    """Return each attempt's `trial` and `response`, in the order of the cells.

    `response` is its share times `steps`. Where they are known there are also its `status`,
    `reason`, `answer`, `url` and `score`, which is its partial credit from 0 to 1. A score is
    stored as round(1000 * score) + 1, so that 0 can stand for none. `confidence` and
    `key_probability` are texts, such as "99.9%".
    """
    shares = responses["response"].to_numpy()
    columns = {
        "trial": packed(responses["trial"].to_numpy()),
        "response": packed((shares * steps).round().astype(np.uint16)),
    }
    for name in _ATTEMPT_TEXTS:
        if name in responses:
            columns[name] = coded(responses[name])
    for name in (CONFIDENCE, KEY_PROBABILITY):
        probabilities = stored_probabilities(responses, name)
        if probabilities is not None:
            columns[name] = coded(_as_percentages(probabilities))
    if "score" in responses:
        score_codes = (responses["score"] * _SCORE_STEPS).round() + 1
        columns["score"] = packed(score_codes.fillna(0).to_numpy(int))
    return columns


def _as_percentages(probabilities: Array) -> "pd.Series[str]":
    """Write each to a tenth of a percent. There are few such texts, and each is made only once."""
    is_certain = np.isin(probabilities, (0, 1))
    # What is not certain must not be rounded to that.
    rounded = np.where(is_certain, probabilities, probabilities.round(3).clip(1e-4, 1 - 1e-4))
    codes, distinct = pd.factorize(rounded)
    texts = pd.Index([percent(share) for share in distinct], dtype=TEXT)
    return pd.Series(categorical(codes, texts))


def _test_columns(tests: pd.DataFrame, n_attempts: int) -> dict[str, Any]:
    """Return each result of an attempt on a test, in the order of the attempts.

    A result has its test's `id` and whether it `passed`. Where known, it also has the test's `text`
    and `expected` output, and the `reason` and `output` of a failure. `counts` gives the number of
    results that each attempt has. `tests` must be in that order already, as `tests_of` gives it.
    """
    columns = {
        "counts": packed(np.bincount(tests[ROW], minlength=n_attempts)),
        "id": coded(tests["test"]),
        "passed": packed(tests["passed"].to_numpy()),
    }
    return columns | {name: coded(tests[name]) for name in _TEST_TEXTS if name in tests}


def _steps_for(shares: Array) -> int:
    """Return the fewest equal steps from 0 to 1 on which the shares all lie.

    Passes and failures need 1 step, and whole marks from 1 to 10 need 9. If no number up to 255
    will do, the result is 1,000, and the shares get rounded.
    """
    distinct_shares = pd.unique(shares)[:_MOST_SHARES_TRIED]
    for steps in range(1, _MOST_EXACT_STEPS + 1):
        multiples = distinct_shares * steps
        if np.allclose(multiples, multiples.round()):
            return steps
    return _ROUNDED_STEPS


def _units(scale: Scale) -> dict[str, float] | Literal[False]:
    """Return a scale's `worst` and `best` scores, and the decimal `places` to write a score with.

    The scale of passes and failures gives False, and its shares are written as percentages. It is
    known by its `swatches`, which are the names of its outcomes in a legend.
    """
    if scale.swatches:
        return False
    return {"worst": scale.scores(0.0), "best": scale.scores(1.0), "places": scale.places}


def _units_by_benchmark(matrix: ResponseMatrix, item_columns: dict[str, Any]) -> list[Any]:
    scales = {part.name: part.scale for part in matrix.benchmark.parts}
    if not scales:
        return []
    return [_units(scales[name]) for name in item_columns[BENCHMARK]["labels"]]


def _has_trial_order(responses: pd.DataFrame) -> bool:
    """Say whether any attempt did better than the one before it in its cell.

    A table of counts gives no order of trials, and is stored with each cell's passes first. So
    only a rise within a cell shows that the order is a real one. The responses must be sorted by
    subject, item and trial, as a matrix's are.
    """
    is_rise = np.diff(responses["response"].to_numpy(float)) > 0
    is_first_in_cell = starts_cell(codes_of(responses["subject"]), codes_of(responses["item"]))
    return bool((is_rise & ~is_first_in_cell[1:]).any())
