"""Joining the tables and the facts of several matrices, the parts, on their ids.

A matrix's facts are its `Benchmark`: its name, scale, licence and so on. `irt.merge` uses this
module, and so does a reader that builds one matrix from several files.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from irt.data.benchmark import Benchmark
from irt.data.columns.attributes import tidy_attributes
from irt.data.columns.known import GROUP, TIER
from irt.data.columns.tiers import infer_tier_order
from irt.data.contents import recorded, replace_facts, stored_tests, with_tests
from irt.data.response_matrix import ResponseMatrix
from irt.data.scales import check_direction, joint_scale
from irt.data.storage.responses import check_size, in_order, in_stored_form, without_repeats
from irt.data.storage.tests import stacked_tests
from irt.data.versions.catching_up import caught_up
from irt.data.versions.comparability import check_comparable, distinct_graders, graders_of
from irt.data.versions.numbering import NUMBERING, with_numbering_checked
from irt.data.versions.regrading import keys_of
from irt.data.versions.setups import RUN_SETTINGS, settings_column, setups_in
from irt.errors import IrtError, notify, option
from irt.io.ids import as_text, codes_of, recoded
from irt.text.phrases import listing, quoted

# Columns that say what an id stands for. Two values for one id mean two different things.
_IDENTIFYING = {"item": ("text", "key", GROUP, TIER), "subject": ("llm", "scaffold")}
_ADVICE_ON_CLASH = {
    "item": "Give the items of each benchmark their own ids, or build both from one item table.",
    "subject": f"Rename one of them, with {option('rename')}.",
}
_OFFICIAL_SPLIT = "train|dev|val|validation|test|test_normal|test_challenge"
_BETWEEN_SENTENCES = re.compile(r"(?<=\.) (?=[A-Z])")


def joined_if_comparable(parts: Sequence[ResponseMatrix], comparable: bool) -> ResponseMatrix:
    """Join results that were built apart, if they pass the checks or the user vouches for them."""
    if comparable:
        # The column `NUMBERING` marks runs whose item numbers a reader had to assume. The user's
        # word confirms those numbers, so the marks go.
        confirmed = [
            replace(part, subjects=part.subjects.drop(columns=NUMBERING, errors="ignore"))
            for part in parts
        ]
        return joined(confirmed)
    check_comparable(parts)
    return with_numbering_checked(joined(parts))


def joined(parts: Sequence[ResponseMatrix]) -> ResponseMatrix:
    """Join results on one benchmark, taking equal ids for the same item, subject or group.

    If some parts were revised by reviewers' verdicts (their errata), the others are given the same
    verdicts first.
    """
    all_facts = [part.benchmark for part in parts]
    scale = joint_scale([facts.scale for facts in all_facts])
    check_direction([facts.scale for facts in all_facts if _states_direction(facts)])
    graders = distinct_graders(grader for facts in all_facts for grader in graders_of(facts))
    joint_facts = replace(merged_facts(all_facts), scale=scale, graders=graders)
    if joint_facts.errata:
        keys = {item: key for part in parts for item, key in keys_of(part.items).items()}
        parts = [caught_up(part, joint_facts.errata, keys) for part in parts]
    matrix = recorded(stacked(parts, joint_facts), "build")
    if TIER not in matrix.items:
        return matrix
    return replace_facts(matrix, tier_order=_joint_tier_order(matrix.items[TIER], all_facts))


def stacked(parts: Sequence[ResponseMatrix], benchmark: Benchmark) -> ResponseMatrix:
    """Return one matrix with these facts and all of the parts' rows. A repeated row counts once."""
    check_size(sum(len(part.responses) for part in parts))
    subjects = _folded([part.subjects for part in parts], "subject")
    items = _folded([part.items for part in parts], "item")
    tables = [_recoded_responses(part.responses, subjects.index, items.index) for part in parts]
    responses = without_repeats(in_order(pd.concat(tables, ignore_index=True)))
    responses = in_stored_form(responses.astype({"response": benchmark.scale.response_type}))
    tests = stacked_tests([(stored_tests(part), part.responses) for part in parts])
    return with_tests(ResponseMatrix(responses, subjects, items, benchmark), tests)


def merged_facts(all_facts: Sequence[Benchmark]) -> Benchmark:
    """Combine the facts of several matrices, apart from their scales, graders, tiers and history.

    Texts and lists are joined, but a default name such as `results` is left out if any other tells
    more. Where links, or the options by which the files were read, disagree, the earliest matrix's
    are kept. The result is protected if any is, and has no `command` and no `parts`.
    """
    telling_names = _joined_texts(" + ", (facts.name for facts in all_facts if facts.has_own_name))
    sentences = (
        sentence for facts in all_facts for sentence in _BETWEEN_SENTENCES.split(facts.description)
    )
    last_first = all_facts[::-1]
    return Benchmark(
        name=telling_names or _joined_texts(" + ", (facts.name for facts in all_facts)),
        description=_joined_texts(" ", sentences),
        licence=_joined_texts(", ", (facts.licence for facts in all_facts)),
        credit=_joined_texts(" ", (facts.credit for facts in all_facts)),
        subject_type=_joined_texts(", ", (facts.subject_type for facts in all_facts)),
        terms=_joined_texts(" ", (facts.terms for facts in all_facts)),
        domains=tuple(domain for facts in all_facts for domain in facts.domains),
        modalities=tuple(modality for facts in all_facts for modality in facts.modalities),
        covariates=tuple(name for facts in all_facts for name in facts.covariates),
        errata=tuple(dict.fromkeys(erratum for facts in all_facts for erratum in facts.errata)),
        files=tuple(sorted({file for facts in all_facts for file in facts.files})),
        links={name: url for facts in last_first for name, url in facts.links.items()},
        reading={name: value for facts in last_first for name, value in facts.reading.items()},
        protected=any(facts.protected for facts in all_facts),
        records_direction=any(facts.records_direction for facts in all_facts),
    )


def _joined_texts(separator: str, texts: Iterable[str]) -> str:
    """Join the texts that are not empty, each once."""
    return separator.join(text for text in dict.fromkeys(texts) if text)


def _states_direction(facts: Benchmark) -> bool:
    """Whether the matrix is known to have been built with lower, or with higher, as better."""
    return facts.records_direction or facts.scale.raw.lower_is_better


def _joint_tier_order(tiers: "pd.Series[str]", all_facts: Sequence[Benchmark]) -> tuple[str, ...]:
    """Order the tiers of difficulty as the first part that lists them all, or else by name.

    To go by name is to use the order that the names imply, such as easy before hard.
    """
    tiers = tiers.dropna()
    for facts in all_facts:
        if tiers.isin(facts.tier_order).all():
            return facts.tier_order
    return infer_tier_order(tiers)


def _folded(tables: Sequence[pd.DataFrame], role: str) -> pd.DataFrame:
    """Stack tables of subjects or of items, as `role` says, and fold each id's rows into one.

    The tables must agree on what an id stands for. Any other value, such as a cost, may hold for
    only some of the runs, so where they differ it is left empty, with a notice. There are two
    exceptions: a subject's `run_settings` are all kept, and an item's official split, such as
    `test`, wins over a user's own name for a subset.
    """
    rows = pd.concat(tables)
    if role == "item" and "split" in rows:
        rows["split"] = _without_custom_splits(rows["split"])
    folded = rows.groupby(level=0).first()
    for name in rows.columns:
        if role == "subject" and name == RUN_SETTINGS:
            folded[name] = settings_column(setups_in(rows))
            continue
        values = as_text(rows[name]).dropna()
        n_values = values.str.strip().groupby(level=0).nunique()
        disputed = n_values.index[n_values > 1]
        if len(disputed):
            _check_not_identifying(values[disputed], name, role)
            folded[name] = folded[name].mask(folded.index.isin(disputed))
            notify(f"Left out the {name} of {listing(disputed)}, on which the inputs differ.")
    return tidy_attributes(folded, role)


def _check_not_identifying(disputed_values: "pd.Series[str]", name: str, role: str) -> None:
    """Refuse a disagreement in the column `name` that shows one id to stand for two things.

    One does in an `_IDENTIFYING` column, and in `split` between two official splits.
    """
    if name == "split":
        clashing = disputed_values[_are_official(disputed_values).to_numpy()]
    elif name in _IDENTIFYING[role]:
        clashing = disputed_values
    else:
        return
    if clashing.empty:
        return
    id_ = clashing.index[0]
    values = listing(map(quoted, disputed_values.loc[[id_]].unique()))
    shown_values = "" if name == "text" else f" ({values})"  # Text may be protected.
    raise IrtError(
        f"The id {quoted(id_)} stands for different {role}s: their {name} "
        f"differs{shown_values}. {_ADVICE_ON_CLASH[role]}"
    )


def _without_custom_splits(splits: "pd.Series[str]") -> "pd.Series[str]":
    """Blank a user's own name for a subset, for each item that also has an official split."""
    is_official = _are_official(splits)
    has_official = is_official.groupby(level=0).transform("any")
    return splits.where(is_official.to_numpy() | ~has_official.to_numpy())


def _are_official(splits: "pd.Series[str]") -> "pd.Series[bool]":
    return as_text(splits).fillna("").str.fullmatch(_OFFICIAL_SPLIT, case=False).astype(bool)


def _recoded_responses(
    responses: pd.DataFrame, subjects: "pd.Index[str]", items: "pd.Index[str]"
) -> pd.DataFrame:
    """Give a part's responses the ids of all parts as their categories."""
    responses = responses.copy(deep=False)
    for role, ids in (("subject", subjects), ("item", items)):
        responses[role] = recoded(codes_of(responses[role]), responses[role].cat.categories, ids)
    return responses
