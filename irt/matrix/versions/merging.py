"""Merging matrices, as one benchmark or as a suite."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations

import pandas as pd

from irt.errors import IrtError, notify
from irt.interface import public
from irt.matrix.columns import GROUP
from irt.matrix.response_matrix import ResponseMatrix, each_matrix, recorded
from irt.matrix.versions.joining import joined
from irt.matrix.versions.suites import as_suite
from irt.text.phrases import count, listing, quoted


@public
def merge(
    matrices: ResponseMatrix | Iterable[ResponseMatrix], *more: ResponseMatrix, suite: bool = False
) -> ResponseMatrix:
    """Join matrices, given one by one or as a list, on subject and item ids.

    Refuses when one id stands for different items or subjects, or when one trial has two
    outcomes. A response that stands unchanged in several matrices counts once.

    With `suite`, or if one of them is a suite, each name is a benchmark that keeps its own items
    and facts. Its items' ids become `<name>/<id>`.

    >>> matrix = irt.simulate(10, 40)
    >>> irt.merge(matrix.where(subject="sim-0"), matrix.where(subject="sim-1")).shape
    (2, 40)
    """
    given = [*each_matrix(matrices), *more]
    if not given:
        raise IrtError("There is nothing to merge. Give at least one matrix.")
    is_of_benchmarks = suite or any(one.benchmark.parts for one in given)
    merged = as_suite(given) if is_of_benchmarks else joined(_with_own_groups(given))
    history = tuple(
        step._replace(source=step.source or one.benchmark.name)
        for one in given
        for step in one.benchmark.history
    )
    merged = replace(merged, benchmark=replace(merged.benchmark, history=history))
    detail = count(len(given), "matrix", "matrices") + " as a suite" * is_of_benchmarks
    return recorded(merged, "merge", detail)


def _with_own_groups(parts: list[ResponseMatrix]) -> list[ResponseMatrix]:
    """Where two benchmarks use one label, put each one's name before its groups.

    Parts are of one benchmark if they have the same name, or an item in common.
    """
    grouped = [k for k, part in enumerate(parts) if GROUP in part.items]
    first_of = {k: k for k in grouped}
    for a, b in combinations(grouped, 2):
        name, other = parts[a].benchmark.name, parts[b].benchmark.name
        is_linked = bool(parts[a].items.index.isin(parts[b].items.index).any())
        if name and name == other and not is_linked:
            if parts[a].items[GROUP].dropna().isin(parts[b].items[GROUP]).any():
                notify(
                    f"Joined groups with equal labels, since their matrices are both named "
                    f"{quoted(name)}. If they are two benchmarks, give them different names."
                )
            is_linked = True
        if is_linked:
            keep, drop = sorted((first_of[a], first_of[b]))
            first_of = {k: keep if first == drop else first for k, first in first_of.items()}
    labels = pd.DataFrame(
        {(first_of[k], label) for k in grouped for label in parts[k].items[GROUP].dropna()},
        columns=["benchmark", "label"],
    )["label"]
    if not labels.duplicated().any():
        return parts
    prefixes = {k: parts[first].benchmark.name or str(first + 1) for k, first in first_of.items()}
    notify(
        f"Kept apart the groups of {listing(dict.fromkeys(prefixes.values()))}, which use the same "
        "labels and share no item. If they are parts of one benchmark, give them the same name."
    )
    return [
        replace(part, items=part.items.assign(group=prefixes[k] + "/" + part.items[GROUP]))
        if k in prefixes
        else part
        for k, part in enumerate(parts)
    ]
