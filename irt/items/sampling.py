"""Example items, from the hardest to the easiest."""

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix, cells_of
from irt.data.columns import TIER
from irt.data.suite import item_scales
from irt.errors import IrtError
from irt.interface import public
from irt.io.labels import TEXT
from irt.present.tables import Column, Table, columns
from irt.present.tables.columns import ITEM, item_shares
from irt.present.tables.units import items_in_own_units
from irt.subjects.standings import standings
from irt.text.phrases import shortened

OUTCOMES = ("solved_by", "partly_solved_by", "failed_by")


@public
def sample(matrix: ResponseMatrix, n: int = 8, *, seed: int = 0) -> pd.DataFrame:
    """Pick `n` items spread evenly over the range of solve rates, lowest first.

    Items with text, and those that most subjects ran, are preferred. `solved_by`,
    `partly_solved_by` and `failed_by` list who passed every trial, some and none, strongest first.
    On scores they list who is in each third of the scale.

    >>> len(irt.sample(irt.simulate(10, 40), 3))
    3
    """
    if n < 1 or seed < 0:
        raise IrtError(
            f"Cannot sample {n} items with seed {seed}. Ask for 1 or more, with a seed from 0."
        )
    cells, items = cells_of(matrix), matrix.items
    rates, coverage = cells.solve_rate, cells.subjects_per_item
    lacks_text = items["text"].isna().to_numpy() if "text" in items else np.zeros(len(items), bool)
    has_enough_text = (~lacks_text & (coverage > 0)).sum() >= 3 * n
    penalty = (1000 if has_enough_text else 0.06) * lacks_text + 0.06 * (
        1 - coverage / coverage.max()
    )
    penalty += 1e-6 * np.random.default_rng(seed).random(len(items))
    chosen, n = [], min(n, int(np.count_nonzero(coverage)))
    lowest, highest = np.nanmin(rates), np.nanmax(rates)
    targets = np.linspace(lowest, highest, n) if n > 1 else np.array([(lowest + highest) / 2])
    for step, target in enumerate([*targets[-1:], *targets[:-1]]):
        # The two ends are exact; between them, a near miss with text is better than a hit without.
        item = int(np.nanargmin(np.abs(rates - target) * (100 if step < 2 else 1) + penalty))
        chosen.append(item)
        penalty[rates == rates[item]] += 1
        penalty[item] = np.nan
    chosen.sort(key=lambda item: rates[item])
    table = (
        items.iloc[chosen].filter([TIER, "text"]).reindex(columns=[*items.filter([TIER]), "text"])
    )
    table = table.astype({"text": TEXT})
    table.insert(0, "solve_rate", rates[chosen])
    picked = cells.take(np.isin(cells.item, chosen))
    order = np.argsort(standings(matrix)["rank"].to_numpy()[picked.subject], kind="stable")
    names = matrix.subjects.index[picked.subject[order]]
    item_of = picked.item[order]
    scales = item_scales(items.iloc[chosen], matrix.benchmark).values()
    levels = [scale.levels(picked.means[order]) for scale in scales]
    for level, name in enumerate(OUTCOMES):
        who = (
            names[(own == level) & (item_of == item)]
            for item, own in zip(chosen, levels, strict=True)
        )
        table[name] = pd.Series(map(list, who), table.index, object)
    return items_in_own_units(table, "solve_rate", matrix)


def sample_table(sampled: pd.DataFrame, matrix: ResponseMatrix) -> Table:
    facts = matrix.benchmark
    rate = columns.figure(
        "solve_rate", facts.scale.words.item_mean, item_shares(matrix.items, facts)
    )
    text = Column(
        "text", "text", lambda row: shortened(columns.words("text").text(row), 400), "words"
    )
    return Table("Sample items", sampled, [ITEM, rate, text])
