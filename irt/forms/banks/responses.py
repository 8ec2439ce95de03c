"""Matching a new subject's results to a bank: its ids to the items, and its scale to the bank's."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats, Ints
from irt.data import Benchmark, ResponseMatrix
from irt.data.scales import PASS_OR_FAIL, check_direction
from irt.data.suite import each_benchmark, named_benchmarks
from irt.data.versions.suites import benchmark_names
from irt.errors import IrtError, command, notify, option
from irt.forms.banks.bank import Bank
from irt.io.ids import TEXT, normal_id, normal_ids, text_of
from irt.text.phrases import count, listing, quoted

# One subject's responses by item id, as shares from 0 to 1. None is an item that could not be run.
Responses = Mapping[str, float | None]


class Matched(NamedTuple):
    """One subject's responses, with the position in the bank of each one's item."""

    items: Ints
    responses: Floats

    def in_bank(self) -> "Matched":
        """Drop the responses whose position is -1, since the bank lacks their items."""
        is_in_bank = self.items >= 0
        return Matched(self.items[is_in_bank], self.responses[is_in_bank])


def match_responses(bank: Bank, responses: Responses) -> Matched:
    """Check a subject's responses, and keep those to items of the bank that could be run."""
    answered = {item: response for item, response in responses.items() if response is not None}
    for item, response in answered.items():
        if not isinstance(response, int | float | np.number | np.bool_) or not 0 <= response <= 1:
            raise IrtError(
                f"The response to {quoted(item)} is {quoted(response)}. Use 1 or 0, or a score as "
                "a share of the scale; or None if it could not be run."
            )
    ids = pd.Index([text_of(item) for item in answered], dtype=TEXT)
    return Matched(positions_in_bank(bank, ids), np.array(list(answered.values()), float)).in_bank()


def positions_in_bank(bank: Bank, ids: "pd.Index[str]") -> Ints:
    """Return each id's position among the bank's items, or -1. It is an error if none is there."""
    positions = normal_ids(bank.items.index).get_indexer(normal_ids(ids))
    unknown = ids[positions < 0]
    if unknown.empty:
        return positions
    if len(unknown) < len(ids):
        notify(f"Ignored {count(len(unknown), 'item')} that the bank lacks: {listing(unknown)}.")
        return positions
    message = (
        f"None of the ids ({listing(ids, 3)}) is in the bank, whose items are "
        f"{listing(bank.items.index, 3)}. Use the same ids."
    )
    if named_benchmarks(bank.benchmark):
        message += (
            " A suite's ids start with the benchmark's name. If yours lack it, "
            f"{command('merge')} with {option('suite', True)} adds it. If they have it twice, "
            "merge without that option."
        )
    raise IrtError(message)


def is_among(bank: Bank, ids: Iterable[str]) -> Bools:
    """Mark the bank's items that have any of these ids."""
    return normal_ids(bank.items.index).isin([normal_id(item) for item in ids])


def check_scales(bank: Bank, results: ResponseMatrix) -> None:
    """Refuse results that were built on another scale than the bank's, benchmark by benchmark.

    Passes and failures also do where the bank's scale runs from 0 to 1 with 1 best, or where they
    were made from scores on the bank's scale.
    """
    facts = bank.benchmark
    absent = set(named_benchmarks(facts)) - set(benchmark_names(results.items.index))
    present = {name: part for name, part in facts.benchmarks.items() if name not in absent}
    each_benchmark(present, partial(_check_scale, whole_bank=facts, results=results.benchmark))


def _check_scale(banked: Benchmark, whole_bank: Benchmark, results: Benchmark) -> None:
    """Check the results' scale for one benchmark of the bank."""
    new = results.benchmarks.get(banked.name, results)
    mismatch = f"The bank is of {banked.scale}, and these results are {new.scale}."
    # Scores that all lie on the ends of a scale look like passes and failures, so those get by.
    if new.scale not in (PASS_OR_FAIL, banked.scale, whole_bank.scale):
        raise IrtError(f"{mismatch} Build them as the bank's matrix was built.")
    if banked.scale.raw.lower_is_better and new.records_direction:
        check_direction([banked.scale, new.scale])
    # Where the bank's scale is other than 0 to 1 with 1 best, even passes and failures must have
    # been made from scores on that scale.
    if not banked.scale.is_unit and banked.scale not in (new.scale, new.scale.raw):
        raise IrtError(
            f"{mismatch} Build them on the bank's scale, with {option('min_score')} and "
            f"{option('max_score')}."
        )
