"""The next version of a benchmark: fewer or harder items, scored by their plain mean."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Bools, Ints
from irt.data import ResponseMatrix, cells_of, subset
from irt.data.response_matrix import recorded
from irt.data.suite import benchmark_codes
from irt.data.versions.side_tables import read_id_list, with_ids_restored
from irt.errors import IrtError, notify, option, without_notices
from irt.forms.selection.choosing import Panel, Pool
from irt.forms.selection.trial import LEAST_SUBJECTS, Trial, try_selection
from irt.interface import public
from irt.io.labels import as_text, texts_of
from irt.io.storage import PathLike
from irt.items.audit.assessment import SUSPECT
from irt.items.audit.findings import TOO_EASY
from irt.items.audit.labels import compared_text
from irt.models.design import group_codes
from irt.models.fitted import Fit, predictor_of
from irt.present.study import Study
from irt.subjects.slices import check_column
from irt.subjects.standings import standings, with_moves_recorded
from irt.text.phrases import count, listing

Included = PathLike | Iterable[str] | None
_NEAR_TARGET = 0.02


class Selection(NamedTuple):
    matrix: ResponseMatrix
    trial: Trial | None
    summary: str
    shortfalls: list[str]  # sentences on where it is not what was asked for


@public
def select(
    matrix: ResponseMatrix,
    n: int,
    target: float | None = None,
    balance: str | None = None,
    include: Included = None,
    *,
    fit: Fit | None = None,
) -> ResponseMatrix:
    """The `n` items whose plain mean best tells strong subjects apart. Groups stay whole.

    `target` is the mean, as a share, that the strongest quarter of the subjects should get. Each
    value of the item column `balance` gets an equal share. `include` is a list of ids, or a file of
    them, that must stay; other suspects, and all but one of each duplicate, stay out. The result's
    `notices` say how it did on subjects that it did not use.

    >>> irt.select(irt.simulate(20, 200), 40, target=0.5).shape
    (20, 40)
    """
    found = selection_of(matrix, n, target, balance, include, fit)
    on_unseen = found.trial.findings(matrix.benchmark.scale) if found.trial else []
    for finding in (*found.shortfalls, *on_unseen):
        notify(finding)
    return found.matrix


def selection_of(
    matrix: ResponseMatrix,
    n: int,
    target: float | None,
    balance: str | None,
    include: Included,
    fit: Fit | None,
) -> Selection:
    facts, n_items, scale = matrix.benchmark, len(matrix.items), matrix.benchmark.scale
    if not 1 <= n <= n_items:
        raise IrtError(
            f"Cannot select {n:,} of {count(n_items, 'item')}. Ask for 1 to {n_items:,}."
        )
    if target is not None and not 0 <= target <= 1:
        raise IrtError(f"The target is {target:g}. Give a share of the scale, such as 0.5 for 50%.")
    study = Study(matrix, fit)
    pool = _pool(study, n, balance, _required(matrix, include))
    panel = _panel(study)
    tilt = 0.0 if target is None else panel.tilt_for(pool, target)
    if not (chosen := panel.choose(pool, tilt)).any():
        raise IrtError(f"No whole group of sound items fits in {n:,}. Ask for more.")
    mean = float(panel.means(chosen, panel.top_rates))
    trial = try_selection(panel, pool, tilt) if len(panel.values) >= LEAST_SUBJECTS else None
    shortfalls = []
    if chosen.sum() != n:
        shortfalls.append(
            f"It has {chosen.sum():,} items, not {n:,}: groups stay whole and suspects stay out."
        )
    if target is not None and abs(mean - target) > _NEAR_TARGET:
        shortfalls.append(
            f"The target of {scale.shown(target)} is out of reach of sound items that rank well. "
            f"The nearest is {scale.shown(mean)}. Fewer items may come nearer."
        )
    sizes = np.bincount(pool.stratum, chosen).astype(int)
    is_uneven = np.ptp(sizes) > np.bincount(pool.cluster).max()
    if balance and is_uneven:
        shortfalls.append(
            f"The shares by {balance} run from {sizes.min():,} to {sizes.max():,} items, since "
            "some values have too few sound ones, or too many that must stay."
        )
    if not trial:
        shortfalls.append(
            f"With under {LEAST_SUBJECTS} distinct subjects, it could not be tried on unseen ones."
        )
    n_barred = int((~pool.is_allowed & ~chosen).sum())
    terms = [
        f"at {scale.shown(mean)} for the strongest quarter (the aim was {scale.shown(target)})"
        if target is not None
        else "",
        f"in {'unequal' if is_uneven else 'equal'} shares by {balance}" if balance else "",
        f"with {pool.is_required.sum():,} named to stay" * bool(pool.is_required.any()),
        f"without {count(n_barred, 'suspect or copy', 'suspects or copies')}" * bool(n_barred),
    ]
    aim = f"from the {n_items:,} items of {facts.title} those that best tell strong subjects apart"
    selected = recorded(
        subset(matrix, chosen), "choose", ", ".join(filter(None, [aim, *terms])), matrix
    )
    selected = with_moves_recorded(matrix, selected)
    before = float(panel.totals[panel.strongest(0.25)].mean())
    summary = (
        f"Selected {chosen.sum():,} of {count(n_items, 'item')}. The strongest quarter of the "
        f"subjects gets {scale.shown(mean)} on them, against {scale.shown(before)} on all. The "
        f"best result on them is {scale.shown(standings(selected)['accuracy'].max())}."
    )
    return Selection(selected, trial, summary, shortfalls)


def _required(matrix: ResponseMatrix, include: Included) -> Bools:
    ids, items = pd.Index(texts_of(() if include is None else include)), matrix.items.index
    if isinstance(include, Path) or (isinstance(include, str) and include not in items):
        ids = with_ids_restored(read_id_list(Path(include)), items).index
    if len(unknown := ids.difference(items)):
        raise IrtError(
            f"Cannot include what the matrix lacks: {listing(unknown)}. Correct the ids."
        )
    return items.isin(ids)


def _pool(study: Study, n: int, balance: str | None, is_required: Bools) -> Pool:
    matrix, items = study.matrix, study.matrix.items
    with without_notices():
        audited = study.audited.loc[items.index]
    is_copy = (
        audited["findings"]
        .map(lambda own: set(own).difference(TOO_EASY) == {"duplicate"})
        .to_numpy(bool)
    )
    is_suspect = (audited["assessment"] == SUSPECT).to_numpy() & ~is_copy
    is_allowed = is_required | (~is_suspect & (cells_of(matrix).subjects_per_item > 0))
    cluster = pd.factorize(group_codes(items))[0]
    copies = pd.DataFrame(
        {"text": compared_text(items).to_numpy(), "cluster": cluster, "is_required": is_required}
    )
    copies = copies[is_allowed].dropna().sort_values("is_required", ascending=False, kind="stable")
    is_spare = (
        copies["cluster"] != copies.groupby("text")["cluster"].transform("first")
    ) & ~copies["is_required"]
    is_allowed[copies.index[is_spare]] = False
    benchmark, value = benchmark_codes(items, matrix.benchmark), np.zeros(len(items), int)
    if balance:
        check_column(matrix, balance)
        value = pd.factorize(as_text(items[balance]).fillna(""))[0]
    stratum = np.unique(benchmark * len(items) + value, return_inverse=True)[1]
    is_forced = np.isin(cluster, cluster[is_required])
    if is_forced.sum() > n:
        raise IrtError(
            f"With their groups, {is_forced.sum():,} items must stay, which is over {n:,}. Raise "
            f"{option('n')}, or include fewer."
        )
    is_usable = is_forced | ~np.isin(cluster, cluster[~is_allowed])
    return Pool(
        cluster,
        stratum,
        _quotas(n, stratum, benchmark, is_usable, is_forced),
        is_allowed,
        is_required,
    )


def _quotas(n: int, stratum: Ints, benchmark: Ints, is_usable: Bools, is_forced: Bools) -> Ints:
    """Equal for the benchmarks, and for the strata in each, as far as there are items."""
    parents = np.zeros(stratum.max() + 1, int)
    parents[stratum] = benchmark
    place = pd.Series(stratum).groupby(stratum).cumcount().to_numpy()
    most, least = (np.bincount(stratum, one) for one in (is_usable, is_forced))
    turn = np.where(place < least[stratum], -1, (place + 0.5) * np.bincount(parents)[benchmark])
    order = np.argsort(turn, kind="stable")
    return np.bincount(stratum[order[(place < most[stratum])[order]][:n]], minlength=len(parents))


def _panel(study: Study) -> Panel:
    """Near copies count once, and a gap is filled by the fit."""
    matrix, cells = study.matrix, cells_of(study.matrix)
    values = cells.dense(cells.means, dtype=np.float32)
    if (is_gap := np.isnan(values)).any():
        expected = predictor_of(study.fit).dense() if study.fit else np.nan_to_num(cells.solve_rate)
        values = np.where(is_gap, expected, values).astype(np.float32)
    is_counted = cells.items_per_subject > 0
    if study.similarity:
        is_counted &= study.similarity.original == np.arange(len(values))
    if is_counted.sum() < 2:
        raise IrtError("Selecting needs two subjects or more to tell apart. Add results.")
    return Panel(values[is_counted], benchmark_codes(matrix.items, matrix.benchmark))
