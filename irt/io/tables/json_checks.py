"""Tells the checks inside one answer from an item's trials, where JSON lists either as objects.

`{"task_id": "a", "checks": [{"passed": true}, {"passed": false}]}` is one answer, which failed.
Under the key `attempts`, the same list is two answers, of which one passed. A record is first made
of each entry. Those that turn out to be checks are then folded back into one, with a list of their
outcomes, which `irt.readers.tables.lists` reads as tests.
"""

from collections.abc import Collection
from itertools import groupby
from typing import NamedTuple

from irt.errors import IrtError, option
from irt.io.tables import names
from irt.io.tables.json_values import Record, fields_of
from irt.text.phrases import quoted

HOLDER = "\0holder"  # The field in which a record has its `Holder`. No heading has a NUL.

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
    holders = [record.pop(HOLDER, None) for record in records]
    if not holders or None in holders:
        return records
    groups = [list(group) for _, group in groupby(zip(holders, records, strict=True), _identity)]
    distinct_holders = [group[0][0] for group in groups]
    entry_fields = fields_of(entry for holder in distinct_holders for entry in holder.entries)
    outcome = response or _likeliest_outcome(entry_fields)
    if outcome not in entry_fields or any(
        name in entry_fields for name in set(columns) - {outcome}
    ):
        return records  # The user has said what the entries are, by naming a field of theirs.
    if not _are_within_one_item(distinct_holders[0], entry_fields, columns):
        return records
    if (counts or _kind_of_entries(distinct_holders, entry_fields, place)) == "trials":
        return records

    folded = []
    for [(holder, first), *_] in groups:
        record = {field: first[field] for field in first if field not in entry_fields}
        record |= {field: holder.record[field] for field in entry_fields if field in holder.record}
        folded.append(
            record | {response or "tests passed": [entry.get(outcome) for entry in holder.entries]}
        )
    return folded


def _identity(holder_and_record: tuple[Holder, Record]) -> int:
    holder, _ = holder_and_record
    return id(holder.record)


def _likeliest_outcome(fields: list[str]) -> str | None:
    positions = names.likely_columns("response", names.keys_of(fields))
    return fields[positions[0]] if positions else None


def _are_within_one_item(holder: Holder, entry_fields: list[str], columns: Collection[str]) -> bool:
    """Tell whether the holder is about one item, and the entries are not each a model's or a trial.

    Entries with ids are items themselves, unless they are tests and the holder has a usual id.
    """
    if any(
        names.is_usual_for(field, role) for field in entry_fields for role in ("subject", "trial")
    ):
        return False
    are_tests = names.speaks_of_tests(holder.key)
    if any(names.has_role(field, "item") for field in entry_fields):
        return are_tests and any(names.is_usual_for(field, "item") for field in holder.record)
    return any(
        names.has_role(field, "item")
        or (field in columns and not names.is_usual_for(field, "subject"))
        for field in holder.record
    )


def _kind_of_entries(holders: list[Holder], entry_fields: list[str], place: str) -> str:
    """Go by the key if it says which. Otherwise they are trials, unless they look like checks."""
    key = holders[0].key
    says_tests = names.speaks_of_tests(key)
    if says_tests != names.speaks_of_trials(key):
        return "tests" if says_tests else "trials"
    lengths = {len(holder.entries) for holder in holders}
    are_named = any(field in _NAMES_OF_CHECKS for field in names.keys_of(entry_fields))
    is_numbered = any(names.has_role(field, "trial") for field in entry_fields)
    if lengths == {1} or is_numbered or (len(lengths) == 1 and not are_named):
        return "trials"
    where = f" under {quoted(key)}" if key else ""
    raise IrtError(
        f"{place} has several results for each item{where}. If they are repeated attempts, pass "
        f"{option('counts', 'trials')}. If they are the checks of one answer, all of which must "
        f"pass, pass {option('counts', 'tests')}. If each is another model's, name their "
        f"{option('subject_column')}."
    )
