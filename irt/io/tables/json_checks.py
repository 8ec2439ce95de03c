"""Tells the checks inside one answer from an item's trials, where JSON lists either as objects.

`{"task_id": "a", "checks": [{"passed": true}, {"passed": false}]}` is one answer, which failed.
Under the key `attempts`, the same list is two answers, of which one passed. A record is first made
of each entry. Those that turn out to be checks are then folded back into one, with a list of their
outcomes, which `irt.readers.tables.lists` reads as tests.
"""

from collections.abc import Collection
from typing import NamedTuple

from irt.errors import IrtError, option
from irt.io.tables import names
from irt.io.tables.json_values import Record, fields_of
from irt.text.phrases import quoted

HOLDER = "\0holder"  # The field in which a record has its `Holder`. No heading has a NUL.

_HEADING = "tests passed"  # of the list of outcomes, unless the user named the response
# The keys under which people list answers. The last is that of a map from items to their lists.
_KEYS_OF_ANSWERS = ("results", "responses", "answers", "outputs", "predictions", "completions", "")
# An entry with such a field says what it checks.
_NAMES_OF_CHECKS = ("name", "check", "assert", "assertion", "criterion", "requirement", "metric")


class Holder(NamedTuple):
    """The object that a record was an entry in, and the key of that list."""

    record: Record
    key: str

    @property
    def entries(self) -> list[Record]:
        """The list."""
        entries: list[Record] = self.record[self.key]
        return entries


class _List(NamedTuple):
    """A holder, and the records of its entries. An empty list has one record, with no outcome."""

    holder: Holder
    records: list[Record]


def with_checks_folded(
    records: list[Record],
    counts: str | None,
    columns: Collection[str],
    response: str | None,
    place: str,
) -> list[Record]:
    """Fold the records that are checks of one answer, and take `HOLDER` out of every record.

    Args:
        counts: "trials" or "tests", if the user said what such lists are.
        columns, response: All the columns that the user named, and the one with the outcome.
    """
    marks = [record.pop(HOLDER, None) for record in records]
    pairs = list(zip(marks, records, strict=True))
    of_entries = [record for holder, record in pairs if holder is None or holder.entries]
    if not of_entries or None in marks:
        return of_entries

    lists = _lists_of(pairs)
    holders = [each.holder for each in lists]
    entry_fields = fields_of(entry for holder in holders for entry in holder.entries)
    outcome = _outcome_field(entry_fields, holders[0].key, response)
    other_named_columns = set(columns) - {response}
    if outcome is None or not other_named_columns.isdisjoint(entry_fields):
        return of_entries  # By naming a field of theirs, the user has said what the entries are.

    outer_fields = [
        *holders[0].record,
        *(name for name in of_entries[0] if name not in entry_fields),
    ]
    if not _are_within_one_item(holders, outer_fields, entry_fields, columns, counts):
        return of_entries
    if (counts or _kind_of_entries(holders, entry_fields, place)) == "tests":
        return [_folded(each, entry_fields, outcome, response or _HEADING) for each in lists]
    if any(names.has_role(field, "trial") for field in (*outer_fields, *entry_fields)):
        return of_entries
    return _numbered(lists) if _look_like_checks(holders, entry_fields) else of_entries


def _lists_of(pairs: list[tuple[Holder, Record]]) -> list[_List]:
    lists: list[_List] = []
    for holder, record in pairs:
        if not lists or lists[-1].holder.record is not holder.record:
            lists.append(_List(holder, []))
        lists[-1].records.append(record)
    return lists


def _folded(checks: _List, entry_fields: list[str], outcome: str, heading: str) -> Record:
    holder = checks.holder
    record = {name: value for name, value in checks.records[0].items() if name not in entry_fields}
    if "id" in holder.record:  # It was taken for the id of a run, or hidden by the checks' own.
        record.pop("id (of the run)", None)
        record["id"] = holder.record["id"]
    record |= {name: holder.record[name] for name in entry_fields if name in holder.record}
    return record | {heading: [entry.get(outcome) for entry in holder.entries]}


def _numbered(lists: list[_List]) -> list[Record]:
    """Number the entries as trials. Bare repeated rows would be refused later, as ambiguous."""
    return [
        record | {"trial": str(trial)}
        for holder, records in lists
        for trial, record in enumerate(records, 1)
        if holder.entries
    ]


def _outcome_field(entry_fields: list[str], key: str, response: str | None) -> str | None:
    """Return the entries' field that the user named, perhaps as `key.field`, or the likeliest."""
    if response is None or response == _HEADING:
        positions = names.likely_columns("response", names.keys_of(entry_fields))
        return entry_fields[positions[0]] if positions else None
    field = response.removeprefix(f"{key}.")
    return field if field in entry_fields else None


def _are_within_one_item(
    holders: list[Holder],
    outer_fields: list[str],
    entry_fields: list[str],
    columns: Collection[str],
    counts: str | None,
) -> bool:
    """Tell whether each list is about one item, and its entries are not models, trials or items.

    Tests may have ids of their own, or name the model that judged them. But under a bare `id`,
    lists that share the ids of their entries are runs, and those are their items, unless the
    user says that they are tests.
    """
    if any(names.has_role(field, "trials") for field in entry_fields):
        return False  # Each has a total, so it counts the tests or trials of its own.
    key_says_tests = names.speaks_of_tests(holders[0].key)
    are_tests = key_says_tests or counts == "tests"
    has_usual_id = any(names.is_usual_for(field, "item") for field in outer_fields)
    if key_says_tests and has_usual_id:
        return True
    for field in entry_fields:
        if names.is_usual_for(field, "subject") or names.is_usual_for(field, "trial"):
            return False
    id_fields = [field for field in entry_fields if names.has_role(field, "item")]
    if id_fields:
        ids = [str(entry.get(id_fields[0])) for holder in holders for entry in holder.entries]
        seem_runs = len(holders) == 1 or len(set(ids)) < len(ids)
        if not are_tests or (seem_runs and counts != "tests"):
            return False
    named = [field for field in columns if not names.is_usual_for(field, "subject")]
    return any(names.has_role(field, "item") or field in named for field in outer_fields)


def _look_like_checks(holders: list[Holder], entry_fields: list[str]) -> bool:
    """Checks have names, or differ in number from item to item. Trials seldom do."""
    lengths = {len(holder.entries) for holder in holders if holder.entries}
    return len(lengths) > 1 or any(key in _NAMES_OF_CHECKS for key in names.keys_of(entry_fields))


def _kind_of_entries(holders: list[Holder], entry_fields: list[str], place: str) -> str:
    """Go by the key if it says which. Under a key such as `results`, go by how the entries look."""
    key = holders[0].key
    says_tests = names.speaks_of_tests(key)
    if says_tests != names.speaks_of_trials(key):
        return "tests" if says_tests else "trials"
    are_single = all(len(holder.entries) <= 1 for holder in holders)
    are_numbered = any(names.has_role(field, "trial") for field in entry_fields)
    are_answers = names.key_of(key) in _KEYS_OF_ANSWERS
    if are_single or are_numbered or (are_answers and not _look_like_checks(holders, entry_fields)):
        return "trials"
    where = f" under {quoted(key)}" if key else ""
    raise IrtError(
        f"{place} has several results for each item{where}. If they are repeated attempts, pass "
        f"{option('counts', 'trials')}. If they are the checks of one answer, all of which must "
        f"pass, pass {option('counts', 'tests')}. If each is another model's, name their "
        f"{option('subject_column')}."
    )
