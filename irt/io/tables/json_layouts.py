"""Finds the records in a JSON document, in any of the layouts in which people save results.

A *record* is an object that stands for one row of a table, and a *table* here is a list of objects.
An *outcome* is a result, such as true or 0. Numbers arrive as text, so 0 is "0". A *verdict* is an
outcome in words. A *run* is an object with one model's results, and perhaps its name and totals.
`irt.io.tables.names` lists the *known* headings, and says which stand for an item or an outcome.

This module only finds the rows. An object within a record stays whole, and is opened later, if the
results lie in it, by `irt.readers.tables.nesting`. The document is taken to have the shape that it
seems to, often by its first object alone, so call these functions within `jsonfiles.shaped_like`.
"""

from collections.abc import Iterable
from itertools import islice, zip_longest
from typing import Any

from irt.errors import IrtError, option
from irt.io.tables import names
from irt.io.tables.json_checks import HOLDER, Holder
from irt.io.tables.json_values import Record, fields_of, is_nested, is_one_or_zero
from irt.text.outcomes import OUTCOME_WORDS
from irt.text.phrases import listing, quoted

# The keys under which people usually put their results.
_RESULTS_KEYS = (
    "results",
    "data",
    "rows",
    "records",
    "samples",
    "details",
    "outcomes",
    "eval",
    "evaluations",
    "predictions",
)
# The words that show a record to be one graded attempt. "success" and "failure" may say only how a
# whole run ended. Graders of code write the last two where there was nothing to test.
_VERDICTS = (OUTCOME_WORDS.keys() - {"success", "failure"}) | {"no_code", "no_function"}

# How many of a list's or an object's values are looked at, to tell what it holds.
_VALUES_SEARCHED = 200
_NESTED_VALUES_SEARCHED = 3

_ABSENT = object()  # Stands where one column is shorter than the others.


def find_records(document: Any, place: str) -> list[Record]:
    """Return the records of a list or an object, by the first layout that fits it."""
    if isinstance(document, dict):
        return _records_of_object(document, place)
    if document and isinstance(document[0], list):
        header, *rows = document
        return _records_of_rows(header, rows, place)
    return _records_of_table(document, place)


def records_under(document: Any, path: list[str], place: str) -> list[Record]:
    """Return the records that these keys lead to.

    Each record gains the single values that stand beside the keys, such as the model's name, unless
    it has such a field itself. Nothing is gained from an object with pandas' key `schema`.
    An entry of a list also gains its `HOLDER`, for `irt.io.tables.json_checks`.
    """
    if not path:
        return find_records(document, place)
    key, *deeper_keys = path
    contents = document if isinstance(document, dict) else {}
    if not is_nested(contents.get(key)):
        raise IrtError(
            f"{place} has no records under {quoted(key)}. Its keys there are "
            f"{listing(map(quoted, contents), 12)}."
        )
    records = records_under(contents[key], deeper_keys, place)
    if "schema" in contents:  # pandas, with orient="table"
        return records
    shared = _shared_fields(contents, records)
    if contents[key] == []:  # It may be an answer with no checks, which must not vanish.
        return [shared | {HOLDER: Holder(contents, key)}]
    if _is_table(contents[key]):
        shared[HOLDER] = Holder(contents, key)
    return [shared | record for record in records]


def lists_items(value: Any) -> bool:
    """Tell whether a value is a table whose first record has a field for the item."""
    return _is_table(value) and any(names.has_role(field, "item") for field in value[0])


# The layouts


def _records_of_object(document: Record, place: str) -> list[Record]:
    if _is_one_record(document):
        return [document]
    if "columns" in document and "data" in document:
        return _records_of_pandas_split(document, place)
    if _is_by_pandas_columns(document):
        return _records_of_pandas_columns(document)

    results_key = _key_of_results(document, place)
    if results_key is not None:  # {"model": "a", "results": [...]}
        return records_under(document, [results_key], place)

    values = list(document.values())
    if all(_is_table(value) for value in values):
        return _records_of_named_tables(document)
    if _is_lists_by_heading(document):
        rows = zip_longest(*values, fillvalue=_ABSENT)
        return _records_of_rows(list(document), rows, place)
    if all(isinstance(value, dict) for value in values):
        return _records_of_named_objects(document, place)
    if names.count_known(document) >= 2:  # {"model": "a", "task": "q1", "score": 0.5}
        return [document]
    return [{"item": item, "response": value} for item, value in document.items()]  # {"q1": 1}


def _records_of_table(table: list[Record], place: str) -> list[Record]:
    """Return a table's objects or, if the first holds a table of results, the records in each.

    The second is `[{"model": "a", "results": [{"item": "q1", "correct": true}, ...]}, ...]`.
    """
    key = _key_of_inner_results(_example_of(table)) if table else None
    if key is None:
        return table
    records = []
    for holder in table:
        records += records_under(holder, [key], place)
    return records


def _example_of(table: list[Record]) -> Record:
    """Return the first object, unless it has an empty list where a later one has a table."""
    empty_keys = [key for key, value in table[0].items() if value == []]
    for record in table[:_VALUES_SEARCHED]:
        if any(_is_table(record.get(key)) for key in empty_keys):
            return record
    return table[0]


def _key_of_inner_results(record: Record) -> str | None:
    """Return the key of a record's one table of outcomes, unless the record is itself an attempt.

    An attempt's table holds the checks behind its outcome. A record is taken for an attempt if it
    has both an item and an outcome, or if it has a verdict and its table names no items.
    """
    keys = [key for key, value in record.items() if _is_table(value) and _holds_outcomes(value)]
    if len(keys) != 1:
        return None
    [key] = keys
    has_outcome = any(names.names_an_outcome(field) for field in record if field != key)
    if _has_item_id(record) and has_outcome:
        return None
    if _has_verdict(record) and not lists_items(record[key]):
        return None
    return key


def _is_one_record(document: Record) -> bool:
    is_py_irt_subject = "subject_id" in document and isinstance(document.get("responses"), dict)
    return is_py_irt_subject or (_has_verdict(document) and _has_item_id(document))


def _records_of_pandas_split(document: Record, place: str) -> list[Record]:
    """Read pandas' orient="split": `{"columns": [...], "index": [...], "data": [[...], ...]}`."""
    records = _records_of_rows(document["columns"], document["data"], place)
    if "index" in document:
        return _with_ids(records, document["index"], heading="")
    return records


def _is_by_pandas_columns(document: Record) -> bool:
    """Tell whether it is pandas' orient="columns": `{"model": {"0": "a", "1": "b"}, ...}`.

    Two of its keys must be known headings. One is enough if each column's first three rows are
    numbered.
    """
    if not all(isinstance(column, dict) for column in document.values()):
        return False
    first_row_ids = [row_id for column in document.values() for row_id in islice(column, 3)]
    are_rows_numbered = all(row_id.isdecimal() for row_id in first_row_ids)
    n_needed = 1 if are_rows_numbered else 2
    return names.count_known(document) >= n_needed


def _records_of_pandas_columns(document: Record) -> list[Record]:
    row_ids = fields_of(document.values())
    records = []
    for row_id in row_ids:
        records.append({heading: column.get(row_id) for heading, column in document.items()})
    return _with_ids(records, row_ids, heading="")


def _records_of_named_tables(tables: Record) -> list[Record]:
    """Read `{"a": [{...}], "b": [...]}`. Keys are models if any table names items, else items."""
    heading = "model" if any(lists_items(table) for table in tables.values()) else "item"
    records = []
    for id_, table in tables.items():
        shared = {heading: id_, HOLDER: Holder({heading: id_, "": table}, key="")}
        records += [shared | record for record in table]
    return records


def _is_lists_by_heading(document: Record) -> bool:
    """Tell whether it is `{"item": [...], "correct": [...]}`, and not lists of outcomes by id.

    Every value must be a list, and either some key is a known heading or some list has no outcomes.
    """
    if not all(isinstance(value, list) for value in document.values()):
        return False
    are_all_outcomes = all(_holds_outcomes(value) for value in document.values())
    return names.count_known(document) > 0 or not are_all_outcomes


def _records_of_named_objects(document: Record, place: str) -> list[Record]:
    """Read `{"a": {...}, "b": {...}}`, in which each object is a run or a record."""
    objects = list(document.values())
    results_key = _key_beside_totals(objects)
    if results_key is not None:
        records = []
        for model, run in document.items():
            run_records = records_under(run, [results_key], place)
            records += [{"model": model} | record for record in run_records]
        return records

    # In {"7": {"question": "Why?", "correct": true}} the key is the item, and the wording is not.
    first = objects[0]
    has_outcome = any(names.names_an_outcome(field) for field in first)
    has_subject = any(names.is_usual_for(field, "subject") for field in first)
    has_id = has_subject or _has_item_id(first) or "id" in names.keys_of(first)
    heading = "item" if has_outcome and not has_id else ""
    return _with_ids(objects, list(document), heading)


def _records_of_rows(header: list[Any], rows: Iterable[Any], place: str) -> list[Record]:
    records = []
    for number, row in enumerate(rows, 1):
        if len(row) != len(header) or _ABSENT in row:
            raise IrtError(
                f"{place}, record {number} does not have one value for each of {listing(header)}. "
                "Write null where one is missing."
            )
        records.append(dict(zip(header, row, strict=True)))
    return records


def _with_ids(records: list[Record], ids: list[Any], heading: str) -> list[Record]:
    return [{heading: id_} | record for id_, record in zip(ids, records, strict=True)]


def _shared_fields(run: Record, records: list[Record]) -> Record:
    """Return a run's single values, for each of its records to gain.

    Its total must not pass for a record's outcome, nor its id for an item's, so those are renamed.
    """
    has_items = lists_items(records)
    shared = {}
    for field, value in run.items():
        if is_nested(value):
            continue
        is_total = names.names_an_outcome(field) or names.has_role(field, "trials")
        would_mislead = is_total or (field == "id" and has_items)
        heading = f"{field} (of the run)" if would_mislead else field
        shared[heading] = value
    return shared


# Which key holds the results


def _key_of_results(document: Record, place: str) -> str | None:
    """Return the one key that holds the results, or None if there is no such key.

    The candidates are the keys of the first of these kinds that occurs: a usual key such as
    `results` that holds outcomes; any key that holds outcomes, in a table or beside single values;
    any key with a table. Every table that `_may_hold_attempts` is then a candidate too, and two or
    more are refused.

    There is none if the keys are ids. They are taken for ids if there are several, each has a
    table, all or none hold outcomes, and no usual key does.
    """
    with_table = [key for key, value in document.items() if _is_table(value)]
    with_outcomes = [
        key for key, value in document.items() if _is_collection(value) and _holds_outcomes(value)
    ]
    usual = [key for key in with_outcomes if names.key_of(key) in _RESULTS_KEYS]
    are_all_tables = len(with_table) == len(document) > 1
    are_alike = len(with_outcomes) in (0, len(document))
    if are_all_tables and are_alike and not usual:
        return None

    has_single_values = not all(is_nested(value) for value in document.values())
    plausible = [key for key in with_outcomes if has_single_values or key in with_table]
    preferred = usual or plausible or with_table
    if not preferred:
        return None
    rivals = [key for key in with_table if _may_hold_attempts(key, document[key])]
    candidates = list(dict.fromkeys(preferred + rivals))
    if len(candidates) > 1:
        raise IrtError(
            f"{place}: the results could be under {listing(map(quoted, candidates), last='or')}. "
            f"Choose with {option('records')}."
        )
    return candidates[0]


def _may_hold_attempts(key: str, table: list[Record]) -> bool:
    """Tell whether a table names items, and has outcomes or is under a key such as `failures`."""
    lists_failures = names.key_of(key) in (*names.FAILURE_COUNTS, "errors")
    return lists_items(table) and (lists_failures or _holds_outcomes(table))


def _key_beside_totals(runs: list[Record]) -> str | None:
    """Return the key of the outcomes, if each run is like `{"total": 3, "results": ...}`."""
    first_run = runs[0]
    has_totals = any(
        names.has_role(field, "trials") or names.key_of(field) in ("accuracy", "acc")
        for field in first_run
    )
    if not has_totals:
        return None
    for key in first_run:
        if names.key_of(key) in _RESULTS_KEYS and _are_by_item([run.get(key) for run in runs]):
            return key
    return None


def _are_by_item(results_of_runs: list[Any]) -> bool:
    """Tell whether runs' results are outcomes by item: tables of items, or maps with shared ids."""
    first = results_of_runs[0]
    if not all(_is_collection(results) for results in results_of_runs):
        return False
    if not _holds_outcomes(first):
        return False
    if _is_table(first):
        return lists_items(first)
    maps = [results for results in results_of_runs if isinstance(results, dict)]
    return all(first.keys() & results.keys() for results in maps)


# What a value holds


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _is_collection(value: Any) -> bool:
    """Tell whether a value is a table or a map from ids: an object with no outcome field."""
    if isinstance(value, dict):
        return not any(names.names_an_outcome(field) for field in value)
    return _is_table(value)


def _holds_outcomes(value: list[Any] | Record) -> bool:
    """Tell whether, at some depth, a field is named for an outcome or all values are 1 or 0.

    Nulls are ignored. Only the first 200 values at each level are looked at. If some are lists or
    objects, the first three of those are searched, and the single values beside them are not.
    """
    if isinstance(value, dict):
        if any(names.names_an_outcome(field) for field in islice(value, _VALUES_SEARCHED)):
            return True
        children = list(islice(value.values(), _VALUES_SEARCHED))
    else:
        children = value[:_VALUES_SEARCHED]
    nested = [child for child in children if is_nested(child)]
    if nested:
        return any(_holds_outcomes(child) for child in nested[:_NESTED_VALUES_SEARCHED])
    present = [child for child in children if child is not None]
    return bool(present) and all(is_one_or_zero(child) for child in present)


def _has_item_id(record: Record) -> bool:
    return any(names.is_usual_for(field, "item") for field in record)


def _has_verdict(record: Record) -> bool:
    """Tell whether a field that is named for an outcome holds a word such as true or "failed"."""
    outcomes = [value for field, value in record.items() if names.names_an_outcome(field)]
    return any(not is_nested(value) and str(value).lower() in _VERDICTS for value in outcomes)
