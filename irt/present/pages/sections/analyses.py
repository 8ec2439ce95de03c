"""Further analyses. Each gives tables, or says why it cannot be made."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from irt.data.columns import TIER
from irt.data.columns.ordering import date_column
from irt.data.response_matrix import tests_of
from irt.data.versions.setups import RUN_SETTINGS
from irt.errors import IrtError, collecting_notices, without_notices
from irt.items.audit.suspicion import kinds_of
from irt.items.dif import DIF
from irt.items.dif.groups import groups_of
from irt.items.explanation import explain, features, wording
from irt.items.similarity import LEAST_SUBJECTS, similarity_table
from irt.models.fitted import Fit
from irt.present import pixels
from irt.present.pages import templates
from irt.present.pages.listings import listed
from irt.present.pages.payload import is_interactive
from irt.present.study import Study
from irt.present.tables import Table
from irt.subjects.failures import kinds_table, lone_failures_table
from irt.text.phrases import slug

_NO_GROUPS = ["name", RUN_SETTINGS]
_LEAST_IN_GROUP = 3
_MOST_NAMED = 40


def _failures(study: Study, fit: Fit) -> list[Table]:
    lone = [lone_failures_table(study.matrix)] if len(tests_of(study.matrix)) else []
    return [kinds_table(study.matrix), *(one for one in lone if len(one.shown))]


def _explanation(study: Study, fit: Fit) -> list[Table]:
    found = explain(study.matrix, None, features.has_text(study.matrix.items), fit)
    effects = wording.effects_table(found)
    effects = effects if found.beats_chance else replace(effects, listed=effects.frame[:0])
    return [effects, *wording.much_harder(found, study.matrix)]


def _similarity(study: Study, fit: Fit) -> list[Table]:
    if not study.similarity:
        raise IrtError(f"It needs {LEAST_SUBJECTS} subjects or more, yet few enough to pair.")
    return [similarity_table(study.similarity, study.matrix)]


def _dif(study: Study, fit: Fit) -> list[Table]:
    """One comparison only, chosen without a look at the responses."""
    matrix = study.matrix
    found = DIF(matrix, fit, groups_of(matrix.subjects, *_obvious_group(matrix.subjects)))
    with collecting_notices() as caveats:
        tables = [found.by_item()]
    tables[0] = replace(tables[0], lead=[*tables[0].lead, *map(str, caveats)])
    if across := next((name for name in (*kinds_of(matrix), *matrix.items.filter([TIER]))), None):
        with suppress(IrtError):
            sets = found.by_set(across)
            tables.append(replace(sets, listed=sets.frame[sets.frame["flagged"]]))
    return tables


ANALYSES: dict[str, Callable[[Study, Fit], list[Table]]] = {
    "Why subjects fail": _failures,
    "What makes items hard": _explanation,
    "Which subjects are alike": _similarity,
    "Items that are easier for one group": _dif,
}


def context(study: Study) -> dict[str, Any]:
    analyses: dict[str, dict[str, Any]] = {}
    for heading, analyse in ANALYSES.items():
        try:
            if not study.fit:
                raise IrtError(f"There is no fit. {study.why_no_fit}")
            if not is_interactive(study.matrix):
                raise IrtError("The matrix is too large for a report to hold it. Use the command.")
            with without_notices():
                tables = analyse(study, study.fit)
        except IrtError as error:
            analyses[heading] = {"why_not": str(error)}
        else:
            lists = {
                slug(one.title, "-"): listed(one, study, page=8, printsAll=False) for one in tables
            }
            analyses[heading] = {"lists": lists}
    return {"analyses": analyses, "picture": partial(_picture, study)}


def _picture(study: Study) -> dict[str, Any]:
    assert study.similarity
    picture, order = pixels.clustered(study.similarity.correlations, 200)
    return {
        "address": templates.image_address(
            picture, cmap=pixels.CORRELATION_COLOURS, vmin=-1, vmax=1
        ),
        "names": [study.names[id_] for id_ in study.similarity.ids[order]]
        * (len(order) <= _MOST_NAMED),
    }


def _obvious_group(subjects: pd.DataFrame) -> tuple[str, str | None]:
    """The later half by date, or else the commonest scaffold, family or the like."""
    if (dates := date_column(subjects)) is not None:
        return str(dates.name), None
    labels = subjects.select_dtypes(exclude="number").drop(columns=_NO_GROUPS, errors="ignore")
    for name in sorted(labels.columns, key=lambda name: name != "scaffold"):
        sizes = labels[name].value_counts().sort_index()
        if len(sizes) and _LEAST_IN_GROUP <= sizes.max() <= sizes.sum() - _LEAST_IN_GROUP:
            return name, str(sizes.idxmax())
    raise IrtError(
        "No column of the subjects, such as a date or a scaffold, divides them into two groups."
    )
