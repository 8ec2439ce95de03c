"""Joining the tables and the facts of several matrices, on their ids."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from irt.errors import IrtError, command, notify, option
from irt.io.labels import as_text, codes_of, recoded
from irt.matrix.benchmark import Benchmark
from irt.matrix.columns import GROUP, TIER, tidy_attributes
from irt.matrix.columns.tiers import infer_tier_order
from irt.matrix.response_matrix import ResponseMatrix, recorded
from irt.matrix.scales import check_direction, joint_scale
from irt.matrix.storage.responses import (
    check_size,
    in_order,
    in_stored_form,
    response_type,
    without_repeats,
)
from irt.matrix.storage.tests import stacked_tests
from irt.matrix.versions.revisions import caught_up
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


def joined(parts: Sequence[ResponseMatrix]) -> ResponseMatrix:
    """Parts of one benchmark, in which equal labels mean one group."""
    facts = [part.benchmark for part in parts]
    scale = joint_scale([one.scale for one in facts])
    check_direction(
        [one.scale for one in facts if one.records_direction or one.scale.raw.lower_is_better]
    )
    graders = distinct_graders(g for one in facts for g in one.graders)
    if len(graders) == 1 and not all(one.graders for one in facts):
        notify(PARTLY_GRADED)
    _notice_unverified_items(parts)
    whole = replace(merged_facts(facts), scale=scale, graders=graders)
    matrix = recorded(stacked([caught_up(part, whole.errata) for part in parts], whole), "build")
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
    responses = responses.astype({"response": response_type(benchmark.scale)})
    tests = stacked_tests([(part._tests, part.responses) for part in parts])
    return ResponseMatrix(in_stored_form(responses), subjects, items, benchmark, _tests=tests)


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
        name=" + ".join(_distinct(one.name for one in facts if one.has_own_name))
        or every("name", " + "),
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


def _distinct(texts: Iterable[str]) -> list[str]:
    return [text for text in dict.fromkeys(texts) if text]
