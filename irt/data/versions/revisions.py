"""The next version of a matrix, with reviewers' verdicts applied. `irt.revise` calls this.

A verdict keeps an item, gives it a new key (the answer that passes), or drops it or some of its
tests. Each one that is applied is recorded with the matrix as an erratum.
"""

from collections.abc import Mapping, Sequence

import pandas as pd

from irt.data.benchmark import Erratum
from irt.data.columns.answers import is_accepted, normal_form
from irt.data.contents import cells_of, recorded, replace_facts
from irt.data.operations.selecting import subset
from irt.data.response_matrix import ResponseMatrix
from irt.data.suite import benchmarks_of
from irt.data.versions import new_keys
from irt.data.versions.dropping_tests import checked_tests, without_tests
from irt.data.versions.regrading import check_graded_by_key, keys_of, rescored
from irt.data.versions.verdicts import Sources, read_verdicts
from irt.errors import IrtError, notify, option
from irt.text.phrases import count, listing, quoted


def apply_verdicts(
    matrix: ResponseMatrix, verdicts: Sources, allow_unmatched: bool = False
) -> ResponseMatrix:
    """Change keys and score the answers again, drop tests and items, and record it all.

    Items on which reviewers disagree are left as they are, and it is an error if no verdict is new.
    A new key that no answer matches is refused as a likely slip, unless it is the label of one of
    the item's choices or `allow_unmatched` is set.
    """
    review = read_verdicts(verdicts, matrix.items.index)
    review.notice_disagreements()
    errata = _new_errata(matrix, review.decided)
    if not errata:
        raise IrtError(
            "There is no new verdict to apply. Fill in keep, rekey or drop for some item."
        )
    keys = {erratum.item: erratum.new_key for erratum in errata if erratum.verdict == "rekey"}
    dropped_tests = [(erratum.item, erratum.test) for erratum in errata if erratum.test]
    dropped_items = [erratum.item for erratum in errata if erratum.drops_item]

    for benchmark in benchmarks_of(matrix).values():
        if benchmark.items.index.isin(keys).any():
            check_graded_by_key(benchmark)
    revised = rescored(matrix, keys, old_keys=keys_of(matrix.items))
    revised = without_tests(revised, dropped_tests)
    if not allow_unmatched:
        _check_matched(revised, keys)
    revised = subset(revised, ~revised.items.index.isin(dropped_items))
    revised = replace_facts(revised, errata=(*matrix.benchmark.errata, *errata))

    detail = describe_errata(errata)
    n_disputed = review.disputed.index.nunique()
    if n_disputed:
        detail += f", and {count(n_disputed, 'item')} left undecided as reviewers disagree"
    return recorded(revised, "revise", detail, matrix)


def describe_errata(errata: Sequence[Erratum]) -> str:
    """Count errata in words, as `2 keys changed, 1 item dropped and 5 items kept after review`.

    Each item counts by where it ended up. So it is not among the kept if any erratum changed it,
    and its key and tests do not count if it was dropped later.
    """
    dropped = {erratum.item for erratum in errata if erratum.drops_item}
    on_the_rest = [erratum for erratum in errata if erratum.item not in dropped]
    tests = [erratum for erratum in on_the_rest if erratum.test]
    rekeyed = {erratum.item for erratum in on_the_rest if erratum.verdict == "rekey"}
    kept = {erratum.item for erratum in on_the_rest} - rekeyed - {test.item for test in tests}
    tallies = [
        (len(tests), "test", "dropped"),
        (len(rekeyed), "key", "changed"),
        (len(dropped), "item", "dropped"),
        (len(kept), "item", "kept after review"),
    ]
    return listing(f"{count(n, noun)} {fate}" for n, noun, fate in tallies if n)


def _new_errata(matrix: ResponseMatrix, decided: pd.DataFrame) -> list[Erratum]:
    """Return an erratum for each of the `decided` verdicts that no earlier revision has applied."""
    earlier = matrix.benchmark.errata
    revision = 1 + max((erratum.revision for erratum in earlier), default=0)
    latest_by_item = {erratum.item: erratum for erratum in earlier if not erratum.test}
    _check_items_exist(matrix, decided, latest_by_item)

    errata = []
    overturned = []
    present = decided[decided.index.isin(matrix.items.index)]
    for item, verdict, typed_key, note, reviewer, typed_tests in present.itertuples():
        proposed = Erratum(revision, item, verdict, "", typed_key, note, reviewer)
        latest = latest_by_item.get(item)
        if typed_tests:
            gone = [erratum.test for erratum in earlier if erratum.item == item]
            tests = checked_tests(matrix, item, typed_tests, gone)
            errata += [proposed._replace(test=test) for test in tests]
        elif latest and _was_overturned(proposed, latest, earlier):
            overturned.append(item)
        else:
            erratum = _erratum_on_item(matrix, proposed, latest)
            if erratum:
                errata.append(erratum)
    if overturned:
        notify(
            f"Passed over the verdicts on {listing(overturned)}, which a later revision "
            "overturned. To apply one again, give it a new note."
        )
    return errata


def _check_items_exist(
    matrix: ResponseMatrix, decided: pd.DataFrame, latest_by_item: Mapping[str, Erratum]
) -> None:
    """Refuse a verdict on an item that the matrix lacks, unless it repeats that item's drop."""
    dropped = [item for item, erratum in latest_by_item.items() if erratum.verdict == "drop"]
    absent = decided[~decided.index.isin(matrix.items.index)]
    unknown = absent.index[~absent.index.isin(dropped)]
    if len(unknown):
        raise IrtError(
            f"There are verdicts on items that the matrix lacks: {listing(unknown)}. If a "
            "spreadsheet changed those ids, type them again; otherwise remove their rows."
        )
    wanted_back = absent.index[absent["verdict"] != "drop"]
    if len(wanted_back):
        raise IrtError(
            f"An earlier revision dropped {listing(wanted_back)}. To bring an item back, revise "
            "the version before that one."
        )


def _erratum_on_item(
    matrix: ResponseMatrix, proposed: Erratum, latest: Erratum | None
) -> Erratum | None:
    """Check a verdict on a whole item. Return None if its `latest` erratum did the same already."""
    repeats_verdict = latest is not None and latest.verdict == proposed.verdict
    if proposed.verdict == "drop":
        return proposed
    if proposed.verdict == "keep":
        return None if repeats_verdict else proposed
    new_key = new_keys.checked_key(matrix, proposed.item, proposed.new_key)
    old_key = str(matrix.items.loc[proposed.item, "key"])
    if normal_form(new_key) != normal_form(old_key):
        return proposed._replace(old_key=old_key, new_key=new_key)
    if repeats_verdict:
        return None
    raise IrtError(
        f"The new key of {proposed.item} is its old one. Give another, or keep the item."
    )


def _was_overturned(proposed: Erratum, latest: Erratum, earlier: Sequence[Erratum]) -> bool:
    """Whether an earlier revision applied this verdict, and a later one decided otherwise.

    The earlier note and reviewer must also contain the proposed ones, so that a fresh verdict to
    the same effect counts. They need not be equal, since an erratum lists all who agreed.
    """
    if _decide_alike(latest, proposed):
        return False
    return any(
        erratum.item == proposed.item
        and _decide_alike(erratum, proposed)
        and proposed.note in erratum.note
        and proposed.reviewer in erratum.reviewer
        for erratum in earlier
    )


def _decide_alike(first: Erratum, second: Erratum) -> bool:
    has_same_key = normal_form(first.new_key) == normal_form(second.new_key)
    return first.verdict == second.verdict and has_same_key


def _check_matched(revised: ResponseMatrix, keys: Mapping[str, str]) -> None:
    """Refuse a new key that passes no answer, unless it is the label of one of the choices."""
    solve_rates = pd.Series(cells_of(revised).solve_rate, revised.items.index)
    for item, key in keys.items():
        if solve_rates[item] > 0:
            continue
        if not any(is_accepted(label, key) for label in new_keys.choices_of(revised, item, key)):
            raise IrtError(
                f"No answer to {item} matches its new key {quoted(key)}, so every subject would "
                "fail it. Write the key as the answers are written; or, if all of them are wrong, "
                f"pass {option('allow_unmatched', True)}."
            )
