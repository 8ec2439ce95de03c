"""The report's section "A closer look": why subjects fail, what is hard, who is alike, and DIF.

DIF is differential item functioning: items that are easier for one group of subjects than for
others of equal ability.

Each analysis gives a list of tables, or raises an `IrtError` that says why it cannot be made. The
template `analyses.html` shows the one or the other.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.columns import TIER
from irt.data.columns.ordering import date_column
from irt.data.contents import tests_of
from irt.data.versions.setups import RUN_SETTINGS
from irt.errors import IrtError, collecting_notices, without_notices
from irt.items.alike_pairs import find_alike_pairs
from irt.items.audit.categories import category_columns
from irt.items.dif.advantages import GroupComparison
from irt.items.dif.groups import split_subjects
from irt.items.explanation.analysis import explain_difficulty
from irt.items.explanation.features import has_text
from irt.items.similarity import LEAST_SUBJECTS
from irt.models.result import Fit
from irt.present.items.dif import advantages_table
from irt.present.items.explanation import effects_table, much_harder_table
from irt.present.items.similarity import similarity_table
from irt.present.pages.correlation_grid import correlation_grid
from irt.present.pages.listings import listed
from irt.present.pages.payload import is_interactive
from irt.present.study import Study
from irt.present.subjects.failures import failures_by_tier_table, lone_failures_table
from irt.present.tables import Table
from irt.subjects.failures.breakdown import break_down
from irt.text.phrases import slug

Analysis = Callable[[Study], list[Table]]

_ROWS_ON_A_PAGE = 8
_NOT_GROUPINGS = ["name", RUN_SETTINGS]  # columns of the subjects
_LEAST_IN_GROUP = 3  # subjects


def context(study: Study) -> dict[str, Any]:
    """Give the template each analysis under its heading, and a way to draw the correlations."""
    analyses: dict[str, Analysis] = {
        "Why subjects fail": _failures,
        "What makes items hard": _explanation,
        "Which subjects are alike": _similarity,
        "Items that are easier for one group": _dif,
    }
    return {
        "analyses": {heading: _outcome(analyse, study) for heading, analyse in analyses.items()},
        "picture": partial(correlation_grid, study),
    }


def _outcome(analyse: Analysis, study: Study) -> dict[str, Any]:
    """Run an analysis, and give its `lists` by their ids, with its `notices`; or else `why_not`.

    None is run on a matrix that is too large for the page to embed.
    """
    if not is_interactive(study.matrix):
        return {"why_not": IrtError("The matrix is too large for a report. Use the command.")}
    try:
        with without_notices(), collecting_notices() as notices:
            tables = analyse(study)
    except IrtError as error:
        return {"why_not": error}
    lists = {
        slug(table.title, "-"): listed(table, study, page=_ROWS_ON_A_PAGE, printsAll=False)
        for table in tables
    }
    return {"lists": lists, "notices": notices}


def _needed_fit(study: Study) -> Fit:
    if not study.fit:
        raise IrtError(f"There is no fit. {study.why_no_fit}")
    return study.fit


def _failures(study: Study) -> list[Table]:
    tables = [failures_by_tier_table(break_down(study.matrix), study.matrix)]
    if len(tests_of(study.matrix)):
        lone_failures = lone_failures_table(study.matrix)
        if len(lone_failures.shown):
            tables.append(lone_failures)
    return tables


def _explanation(study: Study) -> list[Table]:
    """Explain difficulty by every usable column of the items, and by their text.

    The effects are listed only if the predictions beat chance.
    """
    explained = explain_difficulty(
        study.matrix, None, has_text(study.matrix.items), _needed_fit(study)
    )
    effects = effects_table(explained)
    if not explained.beats_chance:
        effects = replace(effects, listed=effects.frame.head(0))
    much_harder = much_harder_table(explained, study.matrix)
    return [effects, much_harder] if much_harder else [effects]


def _similarity(study: Study) -> list[Table]:
    _needed_fit(study)  # If there is none, that is the reason to give.
    if not study.similarity:
        raise IrtError(
            f"This needs at least {LEAST_SUBJECTS} subjects, and few enough to compare every pair."
        )
    return [similarity_table(find_alike_pairs(study.similarity), study.matrix)]


def _dif(study: Study) -> list[Table]:
    """Compare two groups of subjects, item by item and, if there are sets of items, set by set.

    Only one grouping is tried, and it is chosen without a look at the responses. A search among
    many would turn up differences that are only chance. Of the sets, only the flagged are listed.
    """
    matrix = study.matrix
    fit = _needed_fit(study)
    by, focal = _obvious_grouping(matrix.subjects)
    comparison = GroupComparison(matrix, fit, split_subjects(matrix, by, focal))

    tables = [advantages_table(comparison.by_item(), matrix)]
    across = _obvious_sets(matrix)
    if across:
        with suppress(IrtError):  # If all sets are too small, only the items' table is shown.
            by_set = advantages_table(comparison.by_set(across), matrix)
            flagged = by_set.frame[by_set.frame["flagged"]]
            # The first sentence says who is compared, as the items' table has just done.
            tables.append(replace(by_set, lead=by_set.lead[1:], listed=flagged))
    return tables


def _obvious_grouping(subjects: pd.DataFrame) -> tuple[str, str | None]:
    """Choose two groups of subjects: return a column, and the value that marks the focal group.

    The focal group is the one that is compared with the rest. A column of dates is taken if
    `date_column` finds one. Its value is None, which stands for the later half of the subjects.
    Otherwise it is the first column of labels whose commonest value leaves at least three labelled
    subjects on each side. `scaffold` is tried first, and names and run settings never.
    """
    dates = date_column(subjects)
    if dates is not None:
        return str(dates.name), None
    labels = subjects.select_dtypes(exclude="number").drop(columns=_NOT_GROUPINGS, errors="ignore")
    for name in sorted(labels.columns, key=lambda name: name != "scaffold"):
        sizes = labels[name].value_counts().sort_index()
        if len(sizes) and _LEAST_IN_GROUP <= sizes.max() <= sizes.sum() - _LEAST_IN_GROUP:
            return name, str(sizes.idxmax())
    raise IrtError(
        "Nothing is known of the subjects, such as a date or a scaffold, that divides them in two."
    )


def _obvious_sets(matrix: ResponseMatrix) -> str | None:
    """Return the first column that sorts items into kinds, such as a topic, or else the tier."""
    names = category_columns(matrix).columns
    if len(names):
        return str(names[0])
    return TIER if TIER in matrix.items else None
