"""The next version of a matrix, with verdicts applied."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from irt.data import cells_of, subset
from irt.data.benchmark import Erratum
from irt.data.columns.answers import KEY_JOINT, accepted_keys, is_accepted, normal_form
from irt.data.columns.choices import label_of, labelled_choices, with_choices
from irt.data.response_matrix import ResponseMatrix, recorded
from irt.data.suite import benchmarks_of
from irt.data.versions.dropping_tests import checked_tests, without_tests
from irt.data.versions.regrading import check_graded_by_key, keys_of, rescored
from irt.data.versions.verdicts import Sources, read_verdicts
from irt.errors import IrtError, notify, option
from irt.text.phrases import count, listing, quoted

_ORNAMENT = re.compile(r"[\s$€£%,]")


def apply_verdicts(
    matrix: ResponseMatrix, verdicts: Sources, allow_unmatched: bool = False
) -> ResponseMatrix:
    """Drop items, change keys and score the answers again, as `irt.revise` describes."""
    found = read_verdicts(verdicts, matrix.items.index)
    found.notice_disagreements()
    errata, earlier = _errata(matrix, found.decided), matrix.benchmark.errata
    if not errata:
        raise IrtError(
            "There is no new verdict to apply. Fill in keep, rekey or drop for some item."
        )
    new_keys = {one.item: one.new_key for one in errata if one.verdict == "rekey"}
    for one in benchmarks_of(matrix).values():
        if one.items.index.isin(new_keys).any():
            check_graded_by_key(one)
    revised = rescored(matrix, new_keys, keys_of(matrix.items))
    revised = without_tests(revised, [(one.item, one.test) for one in errata if one.test])
    if not allow_unmatched:
        _check_matched(revised, new_keys)
    dropped = [one.item for one in errata if one.drops_item]
    revised = subset(revised, ~revised.items.index.isin(dropped))
    revised = replace(revised, benchmark=replace(revised.benchmark, errata=(*earlier, *errata)))
    detail = describe_errata(errata)
    if n_disputed := found.disputed.index.nunique():
        detail += f", and {count(n_disputed, 'item')} left undecided as reviewers disagree"
    return recorded(revised, "revise", detail, matrix)


def _check_matched(revised: ResponseMatrix, new_keys: dict[str, str]) -> None:
    rates = pd.Series(cells_of(revised).solve_rate, revised.items.index)
    for item, key in new_keys.items():
        if rates[item] > 0:
            continue
        row = with_choices(revised.items.loc[[item]]).iloc[0]
        if not any(is_accepted(label, key) for label in labelled_choices(row.get("choices"), key)):
            raise IrtError(
                f"No answer to {item} matches its new key {quoted(key)}, so every subject would "
                "fail it. Write the key as the answers are written; or, if all of them are wrong, "
                f"pass {option('allow_unmatched', True)}."
            )


def caught_up(
    matrix: ResponseMatrix, errata: Sequence[Erratum], known_keys: dict[str, str]
) -> ResponseMatrix:
    """Results that join a revision get the verdicts that they have not had.

    `known_keys` are those of all that is being joined, since these results may have none.
    """
    due = [e for e in errata if e not in matrix.benchmark.errata and e.item in matrix.items.index]
    if not (changes := [one for one in due if one.verdict != "keep"]):
        return matrix
    dropped = {one.item for one in changes if one.drops_item}
    keys: dict[str, list[str]] = {}  # all that each item has had, the newest last
    for one in errata:
        if one.verdict == "rekey" and one.item not in dropped and one.item in matrix.items.index:
            keys[one.item] = [*keys.get(one.item, [one.old_key]), one.new_key]
    stated = keys_of(matrix.items)
    stale = {
        item: own
        for item, own in keys.items()
        if stated.get(item) != own[-1] and any(e.item == item for e in changes)
    }
    rows = matrix.responses[matrix.responses["item"].isin(list(stale))]
    regradable = {
        item: own[-1]
        for item, own in stale.items()
        if own[-1] and any(_n_unexplained(rows[rows["item"] == item], key) == 0 for key in own)
    }
    if unknown := [item for item in stale if item not in regradable]:
        notify(
            f"Left out of the new results, as their keys were revised: {listing(unknown)}. To keep "
            "them, build with a column answer; or, if they were graded by the new keys, give those "
            f"with {option('items')}."
        )
    tests = [(one.item, one.test) for one in changes if one.test and one.item not in dropped]
    old_keys = known_keys | {item: KEY_JOINT.join(own) for item, own in keys.items()}
    return subset(
        without_tests(rescored(matrix, regradable, old_keys), tests),
        ~matrix.items.index.isin([*dropped, *unknown]),
    )


def _n_unexplained(responses: pd.DataFrame, key: str) -> int | None:
    """How many are not what comparing their answers with the key gives; None with no answers."""
    if "answer" not in responses or responses["answer"].isna().all():
        return None
    return int((responses["response"] != [is_accepted(a, key) for a in responses["answer"]]).sum())


def describe_errata(errata: Sequence[Erratum]) -> str:
    """`2 keys changed, 1 item dropped and 5 reviewed and kept`."""
    n = Counter("test" if one.test else one.verdict for one in errata)
    return f"{count(n['test'], 'test')} dropped, " * bool(n["test"]) + (
        f"{count(n['rekey'], 'key')} changed, {count(n['drop'], 'item')} dropped and "
        f"{n['keep']:,} reviewed and kept"
    )


def checked_key(matrix: ResponseMatrix, item: str, typed: str) -> str:
    """The new key as it is stored, if the item's responses can be scored again by it."""
    check_rescorable(matrix, item)
    row = with_choices(matrix.items.loc[[item]]).iloc[0]
    old, choices = str(row["key"]), labelled_choices(row.get("choices"), str(row["key"]))
    keys = [key.strip() for key in accepted_keys(typed) if key.strip()]
    if not keys:
        raise IrtError(f"The new key of {item} is empty. Give the answer that should pass.")
    if any(normal_form(label) == normal_form(accepted_keys(old)[0]) for label in choices):
        if len(keys) == 1 and label_of(keys[0], choices) is None:
            keys = re.split(r"\s*[,;/|]\s*|\s+or\s+|\s+", keys[0])
        labels = [label_of(key, choices) for key in keys]
        if None in labels:
            raise IrtError(
                f"The new key of {item} is {quoted(typed)}. Give one of "
                f"{listing(choices, 30, 'or')}, or several, as in A | C."
            )
        keys = sorted(filter(None, labels))
    else:
        _check_spelling(matrix, item, keys)
    return KEY_JOINT.join(dict.fromkeys(keys))


def _check_spelling(matrix: ResponseMatrix, item: str, keys: list[str]) -> None:
    """A key of $1,800 would fail every subject that answered 1800."""
    answers = matrix.responses["answer"][matrix.responses["item"] == item].dropna().unique()
    by_bare = {normal_form(_ORNAMENT.sub("", answer)): answer for answer in answers}
    for key in keys:
        meant = by_bare.get(normal_form(_ORNAMENT.sub("", key)))
        if meant and not any(is_accepted(answer, key) for answer in answers):
            raise IrtError(
                f"No answer to {item} is {quoted(key)}, but some are {quoted(meant)}. Write the "
                "key as the answers are written."
            )


def check_rescorable(matrix: ResponseMatrix, item: str) -> None:
    own = matrix.responses[matrix.responses["item"] == item]
    if "answer" not in own or own["answer"].isna().all():
        raise IrtError(
            f"The key of {item} cannot be changed, since the matrix has no answers to it to score "
            "again. Drop the item, or build the matrix with a column answer."
        )
    key = matrix.items.loc[item].get("key")
    if not isinstance(key, str):
        raise IrtError(
            f"{item} has no key to check its answers by. Build the matrix with a column key."
        )
    if n_odd := _n_unexplained(own, key):
        raise IrtError(
            f"The key of {item} cannot be changed: comparing answers with the old key does not "
            f"give back {n_odd:,} of its {count(len(own), 'response')}. Drop the item, or grade "
            "it again."
        )


def _errata(matrix: ResponseMatrix, decided: pd.DataFrame) -> list[Erratum]:
    """One for each verdict that an earlier revision has not applied."""
    latest = {one.item: one for one in matrix.benchmark.errata if not one.test}
    number = 1 + max((one.revision for one in matrix.benchmark.errata), default=0)
    is_known = decided.index.isin(matrix.items.index)
    was_dropped = decided.index.isin(
        [item for item, one in latest.items() if one.verdict == "drop"]
    )
    if len(unknown := decided.index[~is_known & ~was_dropped]):
        raise IrtError(
            f"There are verdicts on items that the matrix lacks: {listing(unknown)}. If a "
            "spreadsheet changed those ids, type them again; otherwise remove their rows."
        )
    if len(gone := decided.index[~is_known & (decided["verdict"] != "drop")]):
        raise IrtError(
            f"An earlier revision dropped {listing(gone)}. To bring an item back, revise the "
            "version before that one."
        )
    errata, overturned = [], []
    for item, verdict, typed, note, reviewer, test in decided[is_known].itertuples():
        if test:
            earlier = [one.test for one in matrix.benchmark.errata if one.item == item]
            names = checked_tests(matrix, item, test, earlier)
            errata += [Erratum(number, item, verdict, "", "", note, reviewer, one) for one in names]
            continue
        old, new, before = "", "", latest.get(item)
        if before and _was_overturned(
            matrix.benchmark.errata, before, verdict, typed, note, reviewer
        ):
            overturned.append(item)
            continue
        if verdict == "rekey":
            new, old = checked_key(matrix, item, typed), str(matrix.items.loc[item, "key"])
            if normal_form(new) == normal_form(old) and not (before and before.verdict == "rekey"):
                raise IrtError(
                    f"The new key of {item} is its old one. Give another, or keep the item."
                )
        if not (
            before and before.verdict == verdict != "drop" and normal_form(new) == normal_form(old)
        ):
            errata.append(Erratum(number, item, verdict, old, new, note, reviewer))
    if overturned:
        notify(
            f"Passed over the verdicts on {listing(overturned)}, which a later revision "
            "overturned. To apply one again, give it a new note."
        )
    return errata


def _was_overturned(
    errata: Sequence[Erratum], latest: Erratum, verdict: str, key: str, note: str, reviewer: str
) -> bool:
    """Whether this very verdict was applied once, and another since."""

    def is_same(one: Erratum) -> bool:
        return (one.verdict, normal_form(one.new_key)) == (verdict, normal_form(key))

    return not is_same(latest) and any(
        one.item == latest.item and is_same(one) and note in one.note and reviewer in one.reviewer
        for one in errata
    )
