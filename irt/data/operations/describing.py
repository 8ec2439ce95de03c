"""Adding what a user knows to a matrix: columns of its subjects and items, and facts.

Facts are the fields of the matrix's `benchmark`, such as its name. A tier is the benchmark's own
label of an item's difficulty, and a suite is a matrix of several benchmarks.
"""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import pandas as pd

from irt.data.benchmark import Benchmark
from irt.data.columns.answers import notice_contradicted_keys
from irt.data.columns.attributes import joined_attributes
from irt.data.columns.choices import with_choices
from irt.data.columns.known import TIER
from irt.data.columns.tiers import infer_tier_order, with_tier_from_difficulty
from irt.data.contents import Matrix, replace_facts
from irt.data.storage.frames import indexed_by_id
from irt.errors import ArgumentTypeError, IrtError
from irt.io.ids import texts_of
from irt.text.phrases import listing, quoted

# These follow from how the responses were made, so a user cannot set them.
_NOT_SETTABLE = ("scale", "parts", "history", "reading", "records_direction")


def with_subject_columns(matrix: Matrix, table: Any) -> Matrix:
    """Add or overwrite columns of the subjects, from a user's table that has their ids."""
    columns = indexed_by_id(table, "subject", matrix.subjects.index)
    return replace(matrix, subjects=joined_attributes(matrix.subjects, columns, "subject"))


def with_item_columns(matrix: Matrix, table: Any) -> Matrix:
    """Add or overwrite columns of the items, from a user's table that has their ids.

    If the matrix has no tiers or no choices, they are also looked for under other headings.
    """
    columns = indexed_by_id(table, "item", matrix.items.index)
    if TIER not in columns and TIER not in matrix.items:
        columns = with_tier_from_difficulty(columns)
    if "choices" not in matrix.items:
        columns = with_choices(columns)
    matrix = replace(matrix, items=joined_attributes(matrix.items, columns, "item"))
    if "key" in columns:
        notice_contradicted_keys(matrix.responses, matrix.items)
    if TIER in columns and TIER in matrix.items:
        matrix = _with_tiers_ordered(matrix, columns[TIER])
    return matrix


def with_facts(matrix: Matrix, facts: Mapping[str, Any]) -> Matrix:
    """Set fields of the matrix's `benchmark`, after checking them against its items.

    Those in `_NOT_SETTABLE` are refused. In a suite, `protected` is set for each benchmark too.
    """
    facts = dict(facts)
    if "license" in facts:
        facts["licence"] = facts.pop("license")
    _check_settable(list(facts))
    if "protected" in facts:
        parts = matrix.benchmark.parts
        facts["parts"] = tuple(replace(part, protected=facts["protected"]) for part in parts)
    matrix = replace_facts(matrix, **facts)
    _check_covariates(matrix.items, texts_of(facts.get("covariates", ())))
    if facts.get("tier_order"):
        _check_every_tier_is_placed(matrix.items, matrix.benchmark.tier_order)
    return matrix


def _with_tiers_ordered(matrix: Matrix, new_tiers: "pd.Series[Any]") -> Matrix:
    """Infer the order of the tiers, unless the one that the matrix has covers them all."""
    tiers = matrix.items[TIER].dropna()
    if tiers.isin(matrix.benchmark.tier_order).all():
        return matrix
    # The user's column comes first, since it may be an ordered categorical.
    return replace_facts(matrix, tier_order=infer_tier_order(new_tiers) or infer_tier_order(tiers))


def _check_settable(names: list[str]) -> None:
    settable = [fact.name for fact in fields(Benchmark) if fact.name not in _NOT_SETTABLE]
    unknown = [name for name in names if name not in settable]
    if unknown:
        raise ArgumentTypeError(
            f"There is no fact {listing(unknown, last='or')}. Choose from {listing(settable, 20)}."
        )


def _check_covariates(items: pd.DataFrame, covariates: list[str]) -> None:
    lacking = [name for name in covariates if name not in items]
    if lacking:
        raise IrtError(
            f"Items have no column {listing(map(quoted, lacking), last='or')} to be a "
            f"covariate. Their columns: {listing(items.columns, 12)}."
        )


def _check_every_tier_is_placed(items: pd.DataFrame, tier_order: tuple[str, ...]) -> None:
    if TIER not in items:
        return
    unplaced = sorted(set(items[TIER].dropna()) - set(tier_order))
    if unplaced:
        raise IrtError(
            f"The tier order lacks {listing(map(quoted, unplaced))}. "
            "List every tier, from easiest to hardest."
        )
