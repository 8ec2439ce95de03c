"""What makes items hard, which subjects are alike, and whom items favour, where the data allow."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import pandas as pd

from irt.analysis import similarity
from irt.analysis.audit.suspicion import kinds_of
from irt.analysis.dif import DIF
from irt.analysis.explanation import explain, features, wording
from irt.analysis.study import Study
from irt.errors import IrtError, without_notices
from irt.matrix.columns import TIER
from irt.matrix.columns.ordering import date_column
from irt.render import pixels
from irt.render.pages import listings, templates
from irt.render.pages.listings import Column, figures, listing, signed, signed_span, words
from irt.render.pages.payload import is_interactive
from irt.text.phrases import percent

_LEAST_OF_A_KIND = 3
_MOST_NAMED = 40


def context(study: Study) -> dict[str, Any]:
    def if_possible(part: Callable[[Study], dict[str, Any] | None]) -> dict[str, Any] | None:
        try:
            with without_notices():
                return part(study) if study.fit and is_interactive(study.matrix) else None
        except IrtError:
            return None

    return {
        "hard": if_possible(_hard),
        "alike": if_possible(_alike),
        "favour": if_possible(_favour),
    }


def _hard(study: Study) -> dict[str, Any]:
    found = explain(study.matrix, None, features.has_text(study.matrix.items), study.fit)
    harder, on_harder = wording.much_harder(found)

    def effect_columns(table: pd.DataFrame) -> Iterator[Column]:
        yield words("Attribute", table["label"], "name")
        yield figures("Effect", table["effect"], signed)
        yield listings.intervals(table, "effect", signed_span, with_zero=True)
        yield words("Meaning", table["meaning"])

    def item_columns(table: pd.DataFrame) -> Iterator[Column]:
        yield words("Item", table.index, "item")
        yield listings.rates(
            study.matrix.benchmark.scale.item_mean.capitalize(), table["solve_rate"], study
        )
        yield listings.rates("Predicted", table["predicted_solve_rate"], study)
        yield listings.questions("Task", table.index, study)

    effects = pd.DataFrame(wording.effect_rows(found))
    is_shown = found.beats_chance and len(effects)
    return {
        "sentences": [wording.verdict(found), *wording.findings(found)],
        "effects": is_shown and listing("Effects", effects, effect_columns, page=8),
        "on_harder": on_harder,
        "harder": is_shown
        and len(harder)
        and listing("Harder than predicted", harder, item_columns, page=3, printsAll=False),
    }


def _alike(study: Study) -> dict[str, Any] | None:
    if not (found := study.case.similarity):
        return None

    def columns(table: pd.DataFrame) -> Iterator[Column]:
        yield listings.names("Subject", table["subject"], study)
        yield listings.names("Other", table["other"], study)
        yield figures(
            similarity.agreement_heading(study.matrix).capitalize(), table["agreement"], percent
        )
        yield figures("Correlation", table["correlation"], "{:.2f}".format)
        yield words("Near copy", ("yes" * one for one in table["near_copy"]))

    alike, shown = found.pairs[found.pairs["alike"]], {}
    if len(alike):
        picture, order = pixels.clustered(found.correlations, 200)
        shown = {
            "pairs": listing("Subjects that are alike", alike, columns, page=8, printsAll=False),
            "picture": templates.image_address(
                picture, cmap=pixels.CORRELATION_COLOURS, vmin=-1, vmax=1
            ),
            "names": [study.names[id_] for id_ in found.ids[order]] * (len(order) <= _MOST_NAMED),
        }
    return {
        "sentences": similarity.describe(found, study.names, study.matrix.benchmark.subject_noun)
    } | shown


def _favour(study: Study) -> dict[str, Any] | None:
    """One comparison only, chosen without a look at the responses."""
    matrix = study.matrix
    if not (kind := _obvious_kind(matrix.subjects)):
        return None
    found = DIF.of(matrix, *kind, study.fit, study.case.similarity)
    tables = {"favoured": found.by_item()}
    if across := next((name for name in (*kinds_of(matrix), *matrix.items.filter([TIER]))), None):
        with suppress(IrtError):
            tables["sets"] = found.by_set(across)

    def columns(table: pd.DataFrame) -> Iterator[Column]:
        is_by_item = "n_items" not in table
        yield words(
            str(table.index.name).capitalize(), table.index, "item" if is_by_item else "name"
        )
        yield figures("Advantage", table["advantage"], signed)
        yield listings.intervals(table, "advantage", signed_span, with_zero=True)
        if is_by_item:
            yield listings.rates("This kind", table["focal_rate"], study)
            yield listings.rates("Others", table["other_rate"], study)

    return {
        "sentences": [*map(found.describe, tables.values()), *found.caveats],
        "lists": {
            name: listing(
                f"Advantage by {table.index.name}", table[table["flagged"]], columns, page=8
            )
            for name, table in tables.items()
            if table["flagged"].any()
        },
    }


def _obvious_kind(subjects: pd.DataFrame) -> tuple[str, str | None] | None:
    """The later half by date, or else the commonest scaffold, family or the like."""
    if (dates := date_column(subjects)) is not None:
        return str(dates.name), None
    labels = subjects.select_dtypes(exclude="number").drop(columns="name", errors="ignore")
    for name in sorted(labels.columns, key=lambda name: name != "scaffold"):
        sizes = labels[name].value_counts().sort_index()
        if len(sizes) and _LEAST_OF_A_KIND <= sizes.max() <= sizes.sum() - _LEAST_OF_A_KIND:
            return name, str(sizes.idxmax())
    return None
