"""Reads a benchmark of measurement-db, a collection of benchmark results in one schema.

A benchmark there is a folder with Parquet tables of responses, subjects and items, and perhaps one
of facts, such as its licence. A response has a `subject_id`, an `item_id` and a `response`. It may
also have a `trial`, a `test_condition` under which it was run, and `interactors`, which are the
partners that the subject met, such as an opponent or a simulated user.
"""

from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from irt.data import ResponseMatrix
from irt.data.columns import KEY
from irt.errors import IrtError, command, notify, option
from irt.io import files
from irt.io.ids import TEXT, as_text
from irt.io.parquet import read_outside_parquet, read_records
from irt.text.phrases import count

TABLES = ("responses.parquet", "subjects.parquet", "items.parquet")
FACTS = "benchmarks.parquet"

_SUBFOLDER = "formatted_tables"
_FACTS_USED = ("license", "licence", "response_scale")
# The database's columns that are kept, and their names in a matrix.
_RESPONSE_COLUMNS = {"subject_id": "subject", "item_id": "item", "response": "response"}
_SUBJECT_COLUMNS = {"display_name": "name", "harness": "scaffold"}
_ITEM_COLUMNS = {"content": "text", "testlet_id": "group", "raw_item_id": "raw_item_id"}


class _Tables(NamedTuple):
    """A benchmark's tables under a matrix's column names. Subjects and items are indexed by id."""

    responses: pd.DataFrame
    subjects: pd.DataFrame
    items: pd.DataFrame


def tables_folder(path: Path) -> Path | None:
    """Return the folder that has the three tables: `path/formatted_tables`, `path` or neither."""
    for folder in (path / _SUBFOLDER, path):
        if all((folder / name).is_file() for name in TABLES):
            return folder
    return None


def read_measurement_db(folder: Path) -> ResponseMatrix:
    """Read the tables in `folder`. Ids are the database's own, since its display names repeat.

    Responses must be from 0 to 1. Lower is better if the facts' `response_scale` says so.
    """
    tables = _read_tables(folder)
    _check_responses(tables.responses["response"], folder)
    tables = _with_conditions_as_subjects(tables)
    responses = _with_partners_as_trials(tables.responses)

    facts = _read_facts(folder)
    lower_is_better = "lower_is_better" in str(facts.get("response_scale"))
    matrix = ResponseMatrix.from_long(
        responses, tables.items, tables.subjects, lower_is_better=lower_is_better
    )
    return matrix.with_facts(
        name=_benchmark_name(folder),
        credit="From measurement-db.",
        licence=str(facts.get("license") or facts.get("licence") or ""),
        files=tuple(files.record(folder, folder / name) for name in TABLES),
    )


def _read_tables(folder: Path) -> _Tables:
    try:
        stored, subjects, items = (read_outside_parquet(folder / name) for name in TABLES)
        responses = stored[list(_RESPONSE_COLUMNS)].rename(columns=_RESPONSE_COLUMNS)
        subjects = _rows_in_use(subjects, "subject_id", responses["subject"], _SUBJECT_COLUMNS)
        items = _rows_in_use(items, "item_id", responses["item"], _ITEM_COLUMNS)
    except (KeyError, pa.ArrowException, OSError) as error:
        raise IrtError(
            f"{folder} is neither a matrix nor a measurement-db benchmark ({error}). "
            "A matrix also has matrix.json."
        ) from None

    if "trial" in stored:
        shift = 1 if stored["trial"].min() == 0 else 0  # A matrix counts trials from 1.
        responses["trial"] = (stored["trial"] + shift).fillna(1)
    for name in ("test_condition", "interactors"):
        texts = as_text(stored.get(name, pd.Series("", stored.index, TEXT))).fillna("")
        if texts.nunique() > 1:  # A column with one value tells no responses apart.
            responses[name] = texts.replace("", None)
    return _Tables(responses, subjects, items)


def _rows_in_use(
    table: pd.DataFrame, id_column: str, ids: "pd.Series[str]", new_names: dict[str, str]
) -> pd.DataFrame:
    """Return the table's first row for each of `ids`, with the columns of `new_names` it has."""
    rows = table[table[id_column].isin(ids)].drop_duplicates(id_column).set_index(id_column)
    return rows.filter(list(new_names)).rename(columns=new_names)


def _check_responses(values: "pd.Series[float]", folder: Path) -> None:
    if not values.dropna().between(0, 1).all():
        raise IrtError(
            f"{folder}: the responses are not from 0 to 1. Build from "
            f"{TABLES[0]} with {command('build table')}, giving {option('min_score')} and "
            f"{option('max_score')}."
        )
    n_ungraded = values.isna().sum()
    if n_ungraded:
        notify(f"Left unobserved: {count(n_ungraded, 'ungraded response')}.")


def _with_conditions_as_subjects(tables: _Tables) -> _Tables:
    """If any subject ran an item under two conditions, split every subject by condition.

    The new ids are `<id>@<condition>`, and responses with no condition keep the old one. Each new
    subject has the columns of the old one, and the old id as its `subject_id`.
    """
    responses = tables.responses
    if "test_condition" not in responses:
        return tables
    conditions = responses["test_condition"].fillna("")
    n_conditions = conditions.groupby([responses["subject"], responses["item"]]).nunique()
    if n_conditions.max() < 2:
        return tables

    old_ids = as_text(responses["subject"])
    new_ids = old_ids.where(conditions == "", old_ids + "@" + conditions)
    old_id_by_new = old_ids.groupby(new_ids).first()
    old_subjects = tables.subjects.set_axis(as_text(tables.subjects.index.to_series()))
    subjects = old_subjects.reindex(old_id_by_new).set_axis(old_id_by_new.index)
    return tables._replace(
        responses=responses.assign(subject=new_ids),
        subjects=subjects.assign(subject_id=old_id_by_new),
    )


def _with_partners_as_trials(responses: pd.DataFrame) -> pd.DataFrame:
    """If any two responses share a subject, item and trial, tell them apart by their partners.

    All trials are then numbered anew from 1, with a number for each pair of partner and old trial.
    """
    if "interactors" not in responses:
        return responses
    if not responses.duplicated(list(responses.columns.intersection(KEY))).any():
        return responses
    meetings = pd.DataFrame(
        {"partner": responses["interactors"].fillna(""), "trial": responses.get("trial", 1)}
    )
    return responses.assign(trial=meetings.groupby(["partner", "trial"]).ngroup() + 1)


def _read_facts(folder: Path) -> dict[Any, Any]:
    path = folder / FACTS
    if not path.is_file():
        return {}
    rows = read_records(path, lambda column: column in _FACTS_USED)
    return rows[0] if rows else {}


def _benchmark_name(folder: Path) -> str:
    full_path = files.absolute(folder)
    return full_path.parent.name if full_path.name == _SUBFOLDER else full_path.name
