"""Merging matrices, as one benchmark or as a suite."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations

from irt.data.columns import GROUP
from irt.data.response_matrix import ResponseMatrix, each_matrix, recorded
from irt.data.versions.comparability import name_of_benchmark
from irt.data.versions.joining import joined_if_comparable
from irt.data.versions.setups import named_by_settings
from irt.data.versions.suites import as_suite
from irt.errors import IrtError, option
from irt.interface import public
from irt.text.phrases import count, quoted


@public
def merge(
    matrices: ResponseMatrix | Iterable[ResponseMatrix],
    *more: ResponseMatrix,
    suite: bool = False,
    comparable: bool = False,
) -> ResponseMatrix:
    """Join matrices, given one by one or as a list, on subject and item ids.

    Refuses when one id stands for different items or subjects, or when one trial has two
    outcomes. A response that stands unchanged in several matrices counts once. Logged runs of one
    model under different settings stay separate subjects, as if they had been built together.

    With `suite`, or if one of them is a suite, each name is a benchmark that keeps its own items
    and facts. Its items' ids become `<name>/<id>`.

    Results that were graded differently, or that may be on different items, are refused unless you
    say that they are `comparable`. The history records that you did.

    >>> matrix = irt.simulate(10, 40)
    >>> irt.merge(matrix.where(subject="sim-0"), matrix.where(subject="sim-1")).shape
    (2, 40)
    """
    given = named_by_settings([*each_matrix(matrices), *more])
    if not given:
        raise IrtError("There is nothing to merge. Give at least one matrix.")
    detail = count(len(given), "matrix", "matrices")
    if suite or any(one.benchmark.parts for one in given):
        merged = as_suite(given, comparable)
        detail += " as a suite"
    else:
        merged = joined_if_comparable(given if comparable else _with_own_groups(given), comparable)
    if comparable:
        detail += ", taken to be comparable without a check"
    history = tuple(
        step._replace(source=step.source or one.benchmark.name)
        for one in given
        for step in one.benchmark.history
    )
    merged = replace(merged, benchmark=replace(merged.benchmark, history=history))
    return recorded(merged, "merge", detail)


def _with_own_groups(parts: list[ResponseMatrix]) -> list[ResponseMatrix]:
    """Where two benchmarks use one label, put each one's name before its groups."""
    benchmark_of = _benchmarks_with_groups(parts)
    name_of = {k: name_of_benchmark(parts[first]) for k, first in benchmark_of.items()}
    labels_of = {k: set(parts[k].items[GROUP].dropna()) for k in benchmark_of}
    has_clash = False
    for a, b in combinations(benchmark_of, 2):
        shared = labels_of[a] & labels_of[b]
        if benchmark_of[a] == benchmark_of[b] or not shared:
            continue
        if not name_of[a] or not name_of[b]:
            raise IrtError(
                f"Two of these matrices share no item, but both have a group {quoted(min(shared))}"
                f". If they are two benchmarks, pass {option('suite', True)}; if they are parts of "
                f"one, {option('comparable', True)}."
            )
        has_clash = True
    if not has_clash:
        return parts
    return [
        replace(part, items=part.items.assign(group=name_of[k] + "/" + part.items[GROUP]))
        if name_of.get(k)
        else part
        for k, part in enumerate(parts)
    ]


def _benchmarks_with_groups(parts: list[ResponseMatrix]) -> dict[int, int]:
    """For each part that has groups, the position of the first part of its benchmark.

    Parts are of one benchmark if they have the same name, or an item in common.
    """
    first_of = {k: k for k, part in enumerate(parts) if GROUP in part.items}
    for a, b in combinations(list(first_of), 2):
        facts = parts[a].benchmark
        is_named_alike = facts.has_own_name and facts.name == parts[b].benchmark.name
        if is_named_alike or parts[a].items.index.isin(parts[b].items.index).any():
            kept, dropped = sorted((first_of[a], first_of[b]))
            first_of = {k: kept if first == dropped else first for k, first in first_of.items()}
    return first_of
