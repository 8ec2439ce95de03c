"""Benchmarks of measurement-db: Parquet tables of responses, subjects and items."""

from pathlib import Path
from typing import Any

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
_ITEM_COLUMNS = {"content": "text", "testlet_id": "group", "raw_item_id": "raw_item_id"}
_SUBJECT_COLUMNS = {"display_name": "name", "harness": "scaffold"}


def tables_folder(path: Path) -> Path | None:
    folders = (path / "formatted_tables", path)
    return next((f for f in folders if all((f / name).is_file() for name in TABLES)), None)


def read_measurement_db(folder: Path) -> ResponseMatrix:
    """Ids are the database's own, since display names repeat across scaffolds."""
    try:
        responses, subjects, items = (read_outside_parquet(folder / name) for name in TABLES)
        table = responses[["subject_id", "item_id", "response"]].set_axis(
            ["subject", "item", "response"], axis=1
        )
        subjects = _described(subjects, "subject_id", _SUBJECT_COLUMNS, table["subject"])
        items = _described(items, "item_id", _ITEM_COLUMNS, table["item"])
    except (KeyError, pa.ArrowException, OSError) as error:
        raise IrtError(
            f"{folder} is neither a matrix nor a measurement-db benchmark ({error}). "
            "A matrix also has matrix.json."
        ) from None
    if not table["response"].dropna().between(0, 1).all():
        raise IrtError(
            f"{folder}: the responses are not from 0 to 1. Build from "
            f"{TABLES[0]} with {command('build table')}, giving {option('min_score')} and "
            f"{option('max_score')}."
        )
    if n_ungraded := table["response"].isna().sum():
        notify(f"Left unobserved: {count(n_ungraded, 'ungraded response')}.")
    facts = _facts(folder)
    is_reversed = "lower_is_better" in str(facts.get("response_scale"))
    if "trial" in responses:
        table["trial"] = responses["trial"].fillna(1) + (responses["trial"].min() == 0)
    conditions = _texts(responses, "test_condition")
    if conditions.nunique() > 1:
        table["test_condition"] = conditions.replace("", None)
        table, subjects = _with_conditions_apart(table, subjects, conditions)
    interactors = _texts(responses, "interactors")
    if interactors.nunique() > 1:
        table["interactors"] = interactors.replace("", None)
        if table.duplicated(list(table.columns.intersection(KEY))).any():
            # Meeting another partner is one more attempt by the same subject.
            runs = pd.DataFrame({"interactors": interactors, "trial": table.get("trial", 1)})
            table["trial"] = runs.groupby(["interactors", "trial"]).ngroup() + 1
    home = files.absolute(folder)
    return ResponseMatrix.from_long(table, items, subjects, lower_is_better=is_reversed).with_facts(
        name=home.parent.name if home.name == "formatted_tables" else home.name,
        credit="From measurement-db.",
        licence=str(facts.get("license") or facts.get("licence") or ""),
        files=tuple(files.record(folder, folder / name) for name in TABLES),
    )


def _facts(folder: Path) -> dict[Any, Any]:
    if not (folder / FACTS).is_file():
        return {}
    rows = read_records(
        folder / FACTS, lambda name: name in ("license", "licence", "response_scale")
    )
    return rows[0] if rows else {}


def _texts(responses: pd.DataFrame, name: str) -> "pd.Series[str]":
    return as_text(responses.get(name, pd.Series("", responses.index, TEXT))).fillna("")


def _with_conditions_apart(
    table: pd.DataFrame, subjects: pd.DataFrame, conditions: "pd.Series[str]"
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Where an item was run under several conditions, each makes a subject: `<id>@<condition>`."""
    if conditions.groupby([table["subject"], table["item"]]).nunique().max() < 2:
        return table, subjects
    old_ids = as_text(table["subject"])
    new_ids = old_ids.where(conditions == "", old_ids + "@" + conditions)
    origins = old_ids.groupby(new_ids).first()
    subjects = subjects.set_axis(as_text(subjects.index.to_series())).reindex(origins)
    subjects = subjects.set_axis(origins.index).assign(subject_id=origins)
    return table.assign(subject=new_ids), subjects


def _described(
    table: pd.DataFrame, key: str, names: dict[str, str], used: "pd.Series[str]"
) -> pd.DataFrame:
    rows = table[table[key].isin(used)].drop_duplicates(key).set_index(key)
    return rows.filter(list(names)).rename(columns=names)
