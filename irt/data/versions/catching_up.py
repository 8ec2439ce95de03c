"""Giving results that join a revised matrix the verdicts that they have not had.

An erratum is a reviewer's verdict that a revision applied: it kept an item, changed its key (the
answer that passes), or dropped it or one of its tests. New results must be given the same verdicts,
or they would be graded differently from those that they join.
"""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from irt.data.benchmark import Erratum
from irt.data.columns.answers import KEY_JOINT
from irt.data.operations.selecting import subset
from irt.data.response_matrix import ResponseMatrix
from irt.data.versions.dropping_tests import without_tests
from irt.data.versions.regrading import count_unexplained, keys_of, rescored
from irt.errors import notify, option
from irt.text.phrases import listing


def caught_up(
    matrix: ResponseMatrix, errata: Sequence[Erratum], known_keys: Mapping[str, str]
) -> ResponseMatrix:
    """Apply to the matrix those of the errata that it lacks, and that change one of its items.

    A rekeyed item is scored again, unless the matrix has its newest key already. If it cannot be,
    it is left out, with a notice. `known_keys` has the items' keys from all the matrices being
    joined, since this one may have no keys of its own.
    """
    applied = set(matrix.benchmark.errata)
    due = [
        erratum
        for erratum in errata
        if erratum not in applied
        and erratum.verdict != "keep"
        and erratum.item in matrix.items.index
    ]
    if not due:
        return matrix
    dropped_items = {erratum.item for erratum in due if erratum.drops_item}
    due_on_kept_items = [erratum for erratum in due if erratum.item not in dropped_items]
    dropped_tests = [(erratum.item, erratum.test) for erratum in due_on_kept_items if erratum.test]

    key_histories = _key_histories(errata, set(matrix.items.index) - dropped_items)
    stated_keys = keys_of(matrix.items)
    changed_items = {erratum.item for erratum in due}
    stale = {
        item: keys
        for item, keys in key_histories.items()
        if item in changed_items and stated_keys.get(item) != keys[-1]
    }
    newest_keys = _newest_usable_keys(matrix.responses, stale)
    ungradable = [item for item in stale if item not in newest_keys]
    if ungradable:
        notify(
            f"Left out of the new results, as their keys were revised: {listing(ungradable)}. To "
            "keep them, build with a column answer; or, if they were graded by the new keys, give "
            f"those with {option('items')}."
        )

    # These results may have been graded by any key that an item has had.
    any_past_key = {item: KEY_JOINT.join(keys) for item, keys in key_histories.items()}
    regraded = rescored(matrix, newest_keys, old_keys={**known_keys, **any_past_key})
    regraded = without_tests(regraded, dropped_tests)
    return subset(regraded, ~matrix.items.index.isin([*dropped_items, *ungradable]))


def _key_histories(errata: Sequence[Erratum], items: Collection[str]) -> dict[str, list[str]]:
    """Return all the keys, oldest first, of each of these items whose key was ever changed."""
    histories: dict[str, list[str]] = {}
    for erratum in errata:
        if erratum.verdict == "rekey" and erratum.item in items:
            histories.setdefault(erratum.item, [erratum.old_key]).append(erratum.new_key)
    return histories


def _newest_usable_keys(
    responses: pd.DataFrame, key_histories: Mapping[str, list[str]]
) -> dict[str, str]:
    """Return the newest key of each item that can be scored again.

    An item can be if it has answers, and comparing them with one of its keys, old or new,
    reproduces all of its responses. Its newest key must also be known: keys are empty in the errata
    of a copy that was shared without its protected text.
    """
    if "answer" not in responses:
        return {}
    on_these_items = responses[responses["item"].isin(list(key_histories))]
    newest_keys = {}
    for item, keys in key_histories.items():
        rows = on_these_items[on_these_items["item"] == item]
        has_answers = rows["answer"].notna().any()
        if keys[-1] and has_answers and any(count_unexplained(rows, key) == 0 for key in keys):
            newest_keys[item] = keys[-1]
    return newest_keys
