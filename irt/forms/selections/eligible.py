"""Which items a selection may take, which it must, and how many places each part of it gets.

A group of related items is taken whole or not at all. Items that the audit suspects of a flaw stay
out, as do those that nobody ran and those that duplicate another group's text. Each keeps its whole
group out, unless the user names one of that group to stay. A stratum is the items of one benchmark
that share a value of the column that the user asked to balance by. A place is room for one item in
the selection.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from irt.arrays import Bools, Ints
from irt.data import ResponseMatrix, cells_of
from irt.data.suite import benchmark_codes
from irt.data.versions.side_tables import read_by_item, read_id_list, with_ids_restored
from irt.errors import IrtError, option
from irt.forms.choosing import Pool
from irt.io.ids import as_text, texts_of
from irt.io.paths import PathLike
from irt.items.audit import NO_FLAW, SUSPECT, compared_text
from irt.models.design import group_codes
from irt.subjects.slices import check_column
from irt.text.phrases import listing

# The items that must stay: their ids, or a file of them.
Included = PathLike | pd.DataFrame | Iterable[str] | None


def required_items(matrix: ResponseMatrix, include: Included) -> Bools:
    """Mark the items that must stay. A string is a file's path, unless it is an item's id."""
    all_ids = matrix.items.index
    if isinstance(include, pd.DataFrame):
        ids = read_by_item(include, "items to include", []).index
    elif isinstance(include, Path) or (isinstance(include, str) and include not in all_ids):
        ids = with_ids_restored(read_id_list(Path(include)), all_ids).index
    else:
        ids = pd.Index([] if include is None else texts_of(include))
    unknown = ids.difference(all_ids)
    if len(unknown):
        raise IrtError(
            f"Cannot include what the matrix lacks: {listing(unknown)}. Correct the ids."
        )
    return all_ids.isin(ids)


def selection_pool(
    matrix: ResponseMatrix,
    audited: pd.DataFrame,
    n_items: int,
    balance: str | None,
    is_required: Bools,
) -> Pool:
    """Gather the rules of the choice. `audited` is the audit's table, with a row for each item."""
    items = matrix.items
    group, _ = pd.factorize(group_codes(items))
    was_run = cells_of(matrix).subjects_per_item > 0
    is_allowed = is_required | (was_run & ~_is_suspect(audited.loc[items.index]))
    is_allowed &= ~_is_spare_duplicate(items, group, is_allowed, is_required)

    benchmark = benchmark_codes(items, matrix.benchmark)
    stratum = _strata(matrix, benchmark, balance)
    must_stay = np.isin(group, group[is_required])
    if must_stay.sum() > n_items:
        raise IrtError(
            f"With their groups, {must_stay.sum():,} items must stay, which is over {n_items:,}. "
            f"Raise {option('n')}, or include fewer."
        )
    may_stay = must_stay | ~np.isin(group, group[~is_allowed])
    quotas = _quotas(n_items, stratum, benchmark, may_stay, must_stay)
    return Pool(int(quotas.sum()), group, stratum, quotas.astype(float), is_allowed, is_required)


def _is_suspect(audited: pd.DataFrame) -> Bools:
    """Mark the suspects, apart from those whose only flaw is to have a duplicate."""
    is_only_duplicated = np.array(
        [set(names).difference(NO_FLAW) == {"duplicate"} for names in audited["findings"]]
    )
    return np.asarray((audited["assessment"] == SUSPECT).to_numpy() & ~is_only_duplicated)


def _is_spare_duplicate(
    items: pd.DataFrame, group: Ints, is_allowed: Bools, is_required: Bools
) -> Bools:
    """Mark the allowed items whose text another group already has, unless they are required.

    Of the groups that share a text, the one kept is that of a required item, or else the first.
    """
    table = pd.DataFrame(
        {"text": compared_text(items).to_numpy(), "group": group, "is_required": is_required}
    )
    table = table[is_allowed].dropna().sort_values("is_required", ascending=False, kind="stable")
    kept_group = table.groupby("text")["group"].transform("first")
    spares = table.index[(table["group"] != kept_group) & ~table["is_required"]]
    return np.isin(np.arange(len(items)), spares)


def _strata(matrix: ResponseMatrix, benchmark: Ints, balance: str | None) -> Ints:
    """Number the pairs of a benchmark and a value of `balance`. A blank is a value too."""
    value = np.zeros(len(benchmark), int)
    if balance:
        check_column(matrix, balance)
        value, _ = pd.factorize(as_text(matrix.items[balance]).fillna(""))
    _, stratum = np.unique(benchmark * (value.max() + 1) + value, return_inverse=True)
    return stratum


def _quotas(
    n_items: int, stratum: Ints, benchmark: Ints, may_stay: Bools, must_stay: Bools
) -> Ints:
    """Share out the places equally among the benchmarks, and among the strata of each.

    A stratum claims a place for each of its items that may stay, and the `n_items` earliest claims
    are granted. Those for items that must stay come first. Otherwise, a stratum's k-th claim (from
    0) comes at the time (k + 1/2) s, where s is the number of strata in its benchmark. So what one
    stratum cannot fill goes evenly to the others.
    """
    n_strata = stratum.max() + 1
    benchmark_of_stratum = np.zeros(n_strata, int)
    benchmark_of_stratum[stratum] = benchmark
    strata_in_benchmark = np.bincount(benchmark_of_stratum)[benchmark]

    # Each item stands for one possible claim of its stratum.
    claim_number = pd.Series(stratum).groupby(stratum).cumcount().to_numpy()
    is_made = claim_number < np.bincount(stratum, may_stay)[stratum]
    comes_first = claim_number < np.bincount(stratum, must_stay)[stratum]
    times = np.where(comes_first, -1, (claim_number + 0.5) * strata_in_benchmark)

    earliest = np.argsort(times[is_made], kind="stable")[:n_items]
    return np.bincount(stratum[is_made][earliest], minlength=n_strata)
