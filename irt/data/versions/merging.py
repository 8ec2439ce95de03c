"""`irt.merge`: joining matrices, as results on one benchmark or as a suite of several."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations

from irt.data.columns.known import GROUP
from irt.data.contents import check_edits, recorded, replace_facts
from irt.data.response_matrix import ResponseMatrix, each_matrix
from irt.data.versions.comparability import name_of_benchmark
from irt.data.versions.joining import joined_if_comparable
from irt.data.versions.setups import named_by_settings
from irt.data.versions.suites import as_suite
from irt.errors import IrtError, option
from irt.text.phrases import count, quoted


def merge(
    matrices: ResponseMatrix | Iterable[ResponseMatrix],
    *more: ResponseMatrix,
    suite: bool = False,
    comparable: bool = False,
) -> ResponseMatrix:
    """Join matrices on subject and item ids. `irt.merge` describes the rules and the options."""
    parts = [*each_matrix(matrices), *more]
    if not parts:
        raise IrtError("There is nothing to merge. Give at least one matrix.")
    for part in parts:
        check_edits(part)
    parts = named_by_settings(parts)

    detail = count(len(parts), "matrix", "matrices")
    if suite or any(part.benchmark.parts for part in parts):
        merged = as_suite(parts, comparable)
        detail += " as a suite"
    else:
        merged = joined_if_comparable(
            parts if comparable else _with_groups_apart(parts), comparable
        )
    if comparable:
        detail += ", taken to be comparable without a check"

    history = tuple(
        step._replace(source=step.source or part.benchmark.name)
        for part in parts
        for step in part.benchmark.history
    )
    return recorded(replace_facts(merged, history=history), "merge", detail)


def _with_groups_apart(parts: list[ResponseMatrix]) -> list[ResponseMatrix]:
    """If two benchmarks use one label for a group, put each benchmark's name before its groups.

    A group is a set of related items, and two that merely share a label must not become one. The
    merge is refused if either of the two benchmarks has no name.
    """
    first_part_of = _first_parts_of_benchmarks(parts)
    names = {part: name_of_benchmark(first) for part, first in first_part_of.items()}
    groups = {part: set(part.items[GROUP].dropna()) for part in first_part_of}
    has_clash = False
    for part, other in combinations(first_part_of, 2):
        shared_groups = groups[part] & groups[other]
        if first_part_of[part] is first_part_of[other] or not shared_groups:
            continue
        if not (names[part] and names[other]):
            raise IrtError(
                "Two of these matrices share no item, but both have a group "
                f"{quoted(min(shared_groups))}. If they are two benchmarks, pass "
                f"{option('suite', True)}; if they are parts of one, {option('comparable', True)}."
            )
        has_clash = True
    if not has_clash:
        return parts
    return [_with_groups_prefixed(part, names[part]) if names.get(part) else part for part in parts]


def _first_parts_of_benchmarks(parts: list[ResponseMatrix]) -> dict[ResponseMatrix, ResponseMatrix]:
    """Map each part that has groups to the first such part of the same benchmark.

    Two parts are of one benchmark if they have an item in common, or the same name and it is not a
    default. So are two parts that are linked in that way through others.
    """
    first_part_of = {part: part for part in parts if GROUP in part.items}
    for part, other in combinations(list(first_part_of), 2):
        is_named_alike = part.benchmark.has_own_name and part.benchmark.name == other.benchmark.name
        if is_named_alike or part.items.index.isin(other.items.index).any():
            earlier, later = sorted([first_part_of[part], first_part_of[other]], key=parts.index)
            for member, first in first_part_of.items():
                if first is later:
                    first_part_of[member] = earlier
    return first_part_of


def _with_groups_prefixed(matrix: ResponseMatrix, name: str) -> ResponseMatrix:
    return replace(matrix, items=matrix.items.assign(**{GROUP: f"{name}/" + matrix.items[GROUP]}))
