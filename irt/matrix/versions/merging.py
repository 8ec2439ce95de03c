"""Joining matrices on their ids."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

import pandas as pd

from irt.errors import IrtError, command, notify, option
from irt.interface import public
from irt.io.labels import as_text, codes_of, recoded
from irt.matrix.benchmark import Benchmark
from irt.matrix.columns import GROUP, TIER, tidy_attributes
from irt.matrix.columns.tiers import infer_tier_order
from irt.matrix.response_matrix import ResponseMatrix, each_matrix
from irt.matrix.scale import PASS_OR_FAIL, Scale
from irt.matrix.storage.responses import check_size, in_order, in_stored_form, without_repeats
from irt.text.phrases import count, listing, quoted

# Columns that say what an id stands for. Two values for one id mean two different things.
_IDENTIFYING = {"item": ("text", "key", GROUP, TIER), "subject": ("llm", "scaffold")}
_FIX = {
    "item": "Give the items of each benchmark their own ids, or build both from one item table.",
    "subject": f"Rename one of them, with {option('rename')}.",
}

PARTLY_GRADED = (
    f"Only some of these runs were graded by {command('grade')}, so they may not be comparable."
)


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
    parts = [*each_matrix(matrices), *more]
    if parts and (suite or any(part.benchmark.parts for part in parts)):
        from irt.matrix.suites import as_suite  # It builds on this module.

        return as_suite(parts)
    merged = joined(_with_own_groups(parts))
    if any(part.benchmark.scale != merged.benchmark.scale for part in parts):
        notify(
            f"Some of these have passes and failures, which were taken as the two ends of the "
            f"others' {merged.benchmark.scale}."
        )
    return merged


def joined(parts: Sequence[ResponseMatrix]) -> ResponseMatrix:
    """Parts of one benchmark, in which equal labels mean one group."""
    if not parts:
        raise IrtError("There is nothing to merge. Give at least one matrix.")
    facts = [part.benchmark for part in parts]
    scale, graders = _common_scale(facts), distinct_graders(g for one in facts for g in one.graders)
    if len(graders) == 1 and not all(one.graders for one in facts):
        notify(PARTLY_GRADED)
    _notice_unverified_items(parts)
    matrix = stacked(parts, replace(merged_facts(facts), scale=scale, graders=graders))
    if TIER not in matrix.items:
        return matrix
    tiers = matrix.items[TIER].dropna()
    covering = [one.tier_order for one in facts if tiers.isin(one.tier_order).all()]
    order = covering[0] if covering else infer_tier_order(tiers)
    return replace(matrix, benchmark=replace(matrix.benchmark, tier_order=order))


def stacked(parts: Sequence[ResponseMatrix], benchmark: Benchmark) -> ResponseMatrix:
    """All of their rows, under these facts."""
    check_size(sum(len(part.responses) for part in parts))
    subjects = merge_attributes([part.subjects for part in parts], "subject")
    items = merge_attributes([part.items for part in parts], "item")
    tables = [_recoded(part.responses, subjects.index, items.index) for part in parts]
    responses = without_repeats(in_order(pd.concat(tables, ignore_index=True)))
    if back := sorted({e.item for e in benchmark.errata if e.verdict == "drop"} & set(items.index)):
        notify(
            f"These items were dropped by a revision, and are back: {listing(back)}. Revise again."
        )
    return ResponseMatrix(in_stored_form(responses), subjects, items, benchmark)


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
        f"Kept apart the groups of {listing(_distinct(prefixes.values()))}, which use the same "
        "labels and share no item. If they are parts of one benchmark, give them the same name."
    )
    return [
        replace(part, items=part.items.assign(group=prefixes[k] + "/" + part.items[GROUP]))
        if k in prefixes
        else part
        for k, part in enumerate(parts)
    ]


def merge_attributes(tables: Sequence[pd.DataFrame], role: str) -> pd.DataFrame:
    """Stack tables indexed by id and fold each id's rows into one."""
    stacked = pd.concat(tables)
    for name in stacked:
        values = as_text(stacked[name]).dropna()
        distinct = values.str.strip().groupby(level=0).nunique()
        if len(disputed := distinct.index[distinct > 1]):
            if name in _IDENTIFYING[role]:
                # The values stay out of the message for text, which may be protected.
                both = listing(map(quoted, values.loc[disputed[:1]].unique()))
                detail = "" if name == "text" else f" ({both})"
                raise IrtError(
                    f"The id {quoted(disputed[0])} stands for different {role}s: their {name} "
                    f"differs{detail}. {_FIX[role]}"
                )
            notify(f"Kept the first {name} where two differ, for {role} {listing(disputed)}.")
    return tidy_attributes(stacked.groupby(level=0).first(), role)


def distinct_graders(graders: Iterable[dict[str, object]]) -> tuple[dict[str, object], ...]:
    by_text = {json.dumps(grader, sort_keys=True): grader for grader in graders}
    distinct = tuple(by_text[text] for text in sorted(by_text))
    if len(distinct) > 1:
        names = sorted({name for grader in distinct for name in grader})
        differing = [name for name in names if len({str(g.get(name)) for g in distinct}) > 1]
        notify(
            f"These runs were graded differently ({listing(differing)}), so their results may "
            "not be comparable. Grade them again under one set of options."
        )
    return distinct


def _recoded(
    responses: pd.DataFrame, subjects: "pd.Index[str]", items: "pd.Index[str]"
) -> pd.DataFrame:
    responses = responses.copy(deep=False)
    for role, ids in (("subject", subjects), ("item", items)):
        responses[role] = recoded(codes_of(responses[role]), responses[role].cat.categories, ids)
    return responses


def _notice_unverified_items(parts: Sequence[ResponseMatrix]) -> None:
    names = _distinct(part.benchmark.name for part in parts)
    if len(names) > 1 and not all("text" in part.items for part in parts):
        ids = pd.concat([part.items[[]] for part in parts]).index
        if n_shared := ids[ids.duplicated()].nunique():
            notify(
                f"{listing(names)} share {count(n_shared, 'item id')}. With no text to compare, "
                "equal ids were taken to be the same item."
            )


def merged_facts(facts: Sequence[Benchmark]) -> Benchmark:
    """Those that can simply be listed together."""

    def every(name: str, separator: str) -> str:
        return separator.join(_distinct(getattr(one, name) for one in facts))

    return Benchmark(
        name=every("name", " + "),
        description=every("description", " "),
        licence=every("licence", ", "),
        credit=every("credit", " "),
        subject_type=every("subject_type", ", "),
        domains=tuple(domain for one in facts for domain in one.domains),
        modalities=tuple(modality for one in facts for modality in one.modalities),
        links={kind: url for one in reversed(facts) for kind, url in one.links.items()},
        protected=any(one.protected for one in facts),
        terms=every("terms", " "),
        errata=tuple(dict.fromkeys(erratum for one in facts for erratum in one.errata)),
        covariates=tuple(name for one in facts for name in one.covariates),
        files=tuple(sorted({file for one in facts for file in one.files})),
    )


def _common_scale(facts: Sequence[Benchmark]) -> Scale:
    scales = list(dict.fromkeys(one.scale for one in facts if one.scale.has_scores))
    if len(scales) > 1:
        raise IrtError(
            f"These matrices have different scales: {listing(scales)}. Build them on one scale "
            f"or, if they are different benchmarks, merge with {option('suite', True)}."
        )
    return scales[0] if scales else PASS_OR_FAIL


def _distinct(texts: Iterable[str]) -> list[str]:
    return [text for text in dict.fromkeys(texts) if text]
