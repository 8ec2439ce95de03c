"""Joining the tables and the facts of several matrices, on their ids."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from irt.data.benchmark import Benchmark
from irt.data.columns import GROUP, TIER, tidy_attributes
from irt.data.columns.tiers import infer_tier_order
from irt.data.response_matrix import ResponseMatrix, recorded
from irt.data.scales import check_direction, joint_scale
from irt.data.storage.responses import (
    check_size,
    in_order,
    in_stored_form,
    response_type,
    without_repeats,
)
from irt.data.storage.tests import stacked_tests
from irt.data.versions.comparability import check_comparable, distinct_graders
from irt.data.versions.numbering import NUMBERING, with_numbering_checked
from irt.data.versions.regrading import keys_of
from irt.data.versions.revisions import caught_up
from irt.data.versions.setups import RUN_SETTINGS, settings_column, setups_in
from irt.errors import IrtError, notify, option
from irt.io.labels import as_text, codes_of, recoded
from irt.text.phrases import listing, quoted

# Columns that say what an id stands for. Two values for one id mean two different things.
_IDENTIFYING = {"item": ("text", "key", GROUP, TIER), "subject": ("llm", "scaffold")}
_OFFICIAL_SPLIT = "train|dev|val|validation|test|test_normal|test_challenge"
_FIX = {
    "item": "Give the items of each benchmark their own ids, or build both from one item table.",
    "subject": f"Rename one of them, with {option('rename')}.",
}


def joined_if_comparable(parts: Sequence[ResponseMatrix], comparable: bool) -> ResponseMatrix:
    """Join results that were built apart. With `comparable`, the user vouches for them."""
    if comparable:
        vouched = [
            replace(part, subjects=part.subjects.drop(columns=NUMBERING, errors="ignore"))
            for part in parts
        ]
        return joined(vouched)
    check_comparable(parts)
    return with_numbering_checked(joined(parts))


def joined(parts: Sequence[ResponseMatrix]) -> ResponseMatrix:
    """Parts of one benchmark, in which equal labels mean one group."""
    facts = [part.benchmark for part in parts]
    scale = joint_scale([one.scale for one in facts])
    check_direction(
        [one.scale for one in facts if one.records_direction or one.scale.raw.lower_is_better]
    )
    graders = distinct_graders(grader for one in facts for grader in one.graders or ({},))
    whole = replace(merged_facts(facts), scale=scale, graders=graders)
    if whole.errata:
        keys = {item: key for part in parts for item, key in keys_of(part.items).items()}
        parts = [caught_up(part, whole.errata, keys) for part in parts]
    matrix = recorded(stacked(parts, whole), "build")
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
    """Stack tables indexed by id and fold each id's rows into one.

    The tables must agree on what an id stands for. Any other value, such as a cost, may hold for
    only some of the runs, so where they differ it is left empty.
    """
    stacked = pd.concat(tables)
    if role == "item" and "split" in stacked:
        stacked["split"] = _without_custom_splits(stacked["split"])
    folded = stacked.groupby(level=0).first()
    for name in stacked:
        if role == "subject" and name == RUN_SETTINGS:
            folded[name] = settings_column(setups_in(stacked))
            continue
        values = as_text(stacked[name]).dropna()
        n_values = values.str.strip().groupby(level=0).nunique()
        disputed = n_values.index[n_values > 1]
        if disputed.empty:
            continue
        is_in_two_splits = name == "split" and _are_official(values[disputed]).all()
        if name in _IDENTIFYING[role] or is_in_two_splits:
            # The values stay out of the message for text, which may be protected.
            both = listing(map(quoted, values.loc[disputed[:1]].unique()))
            detail = "" if name == "text" else f" ({both})"
            raise IrtError(
                f"The id {quoted(disputed[0])} stands for different {role}s: their {name} "
                f"differs{detail}. {_FIX[role]}"
            )
        folded[name] = folded[name].mask(folded.index.isin(disputed))
        notify(f"Left out the {name} of {listing(disputed)}, on which the inputs differ.")
    return tidy_attributes(folded, role)


def _without_custom_splits(splits: "pd.Series[str]") -> "pd.Series[str]":
    """An item of the test split stays so, though someone ran it in a subset of their own."""
    is_official = _are_official(splits)
    has_official = is_official.groupby(level=0).transform("any")
    return splits.where(is_official.to_numpy() | ~has_official.to_numpy())


def _are_official(splits: "pd.Series[str]") -> "pd.Series[bool]":
    return as_text(splits).fillna("").str.fullmatch(_OFFICIAL_SPLIT, case=False).astype(bool)


def _recoded(
    responses: pd.DataFrame, subjects: "pd.Index[str]", items: "pd.Index[str]"
) -> pd.DataFrame:
    responses = responses.copy(deep=False)
    for role, ids in (("subject", subjects), ("item", items)):
        responses[role] = recoded(codes_of(responses[role]), responses[role].cat.categories, ids)
    return responses


def merged_facts(facts: Sequence[Benchmark]) -> Benchmark:
    """Those that can simply be listed together."""

    def every(name: str, separator: str) -> str:
        return separator.join(_distinct(getattr(one, name) for one in facts))

    return Benchmark(
        name=" + ".join(_distinct(one.name for one in facts if one.has_own_name))
        or every("name", " + "),
        description=_distinct_sentences(one.description for one in facts),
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
        reading={name: value for one in reversed(facts) for name, value in one.reading.items()},
        files=tuple(sorted({file for one in facts for file in one.files})),
    )


def _distinct(texts: Iterable[str]) -> list[str]:
    return [text for text in dict.fromkeys(texts) if text]


def _distinct_sentences(texts: Iterable[str]) -> str:
    sentences = (sentence for text in texts for sentence in re.split(r"(?<=\.) (?=[A-Z])", text))
    return " ".join(_distinct(sentences))
