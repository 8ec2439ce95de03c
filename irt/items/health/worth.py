"""What each benchmark adds to a suite's ranking, and what it costs to run."""

import re

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix
from irt.data.blocks import Block
from irt.data.columns.known import RESPONSE_COLUMNS
from irt.errors import IrtError, option
from irt.io.ids import codes_of
from irt.stats.rank_correlation import kendall_tau
from irt.subjects.ranking import Ranking
from irt.subjects.ranking.agreement import LEAST_COMPARED, observed_figures
from irt.text.phrases import listing, quoted

# The headings of a response's cost, with the most telling first.
_COST_HEADINGS = ("cost|usd|price", "total.?tokens", "(completion|output).?tokens", "tokens")


def tau_without_each(ranking: Ranking) -> "pd.Series[float]":
    """Return, by benchmark, Kendall's tau between a suite's ranking with it and without it.

    Only the subjects that ran the benchmark are compared, since dropping a figure that was
    predicted from the others changes nothing. It is NaN if they are under five.
    """
    rows = ranking.frame[ranking.frame["accuracy"].notna()]
    observed = observed_figures(ranking).loc[rows.index]
    taus = pd.Series(np.nan, ranking.weights.index)
    for name in observed.columns:
        weight = ranking.weights[name]
        ran_it = rows[observed[name].notna()]
        if len(ran_it) >= LEAST_COMPARED and weight < 1:
            without = (ran_it["accuracy"] - weight * ran_it[name]) / (1 - weight)
            taus[name] = kendall_tau(ran_it["accuracy"].to_numpy(), without.to_numpy())
    return taus


def cost_column(blocks: list[Block[ResponseMatrix]], given: str | None) -> str | None:
    """Return the responses' column of costs: the `given` one, or one that is named like a cost.

    It must have a number in every block. With none, the cost of a block is its number of attempts.
    """
    usable = [
        str(name)
        for name in blocks[0].benchmark.responses.select_dtypes("number")
        if name not in RESPONSE_COLUMNS and all(_costs(block, name).count() for block in blocks)
    ]
    if given is None:
        named = (
            name for like in _COST_HEADINGS for name in usable if re.search(like, name.lower())
        )
        return next(named, None)
    if given not in usable:
        raise IrtError(
            f"The responses have no column {quoted(given)} with numbers for every benchmark. Those "
            f"that they have: {listing(usable)}. Name one for {option('cost')}, or leave it out."
        )
    return given


def cost_of_a_run(block: Block[ResponseMatrix], column: str | None) -> float:
    """Return what one subject spends on all of a block's items, with the usual number of trials."""
    n_attempts = block.n_items_run * float(block.cells.trials.mean())
    return n_attempts if column is None else n_attempts * float(_costs(block, column).mean())


def _costs(block: Block[ResponseMatrix], column: object) -> "pd.Series[float]":
    responses = block.benchmark.responses
    costs = responses.reindex(columns=[column])[column].astype(float)
    return costs[block.is_member[codes_of(responses["item"])]]
