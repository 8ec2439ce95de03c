"""Takes out what must not be published: protected text, local paths and tokens."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from irt.analysis.bank import ItemBank
from irt.errors import IrtError, notify
from irt.matrix import Benchmark, ResponseMatrix
from irt.matrix.columns import as_categories
from irt.phrases import listing, quoted
from irt.sources.logs.runs import public_name

_FOLDERS = re.compile(
    r"(?:file://|(?<![\w:/.\\<-]))(?:~|\b[A-Za-z]:)?(?:[/\\][\w.@+=-]+)+[/\\](?=[\w.@+=-])|~/"
)
_TOKEN = re.compile(r"\bhf_[A-Za-z0-9]{20,}")
# The benchmark's own words, where a path such as /etc/hosts is part of the task.
_CONTENT = ("text", "key", "answer", "choices", "options")


def public_matrix(matrix: ResponseMatrix) -> ResponseMatrix:
    _check_item_ids(matrix.items.index)
    public = matrix.without_protected_text().rename(_public_ids(matrix.subjects.index))
    tables = {
        name: _cleaned_table(getattr(public, name)) for name in ("responses", "subjects", "items")
    }
    return ResponseMatrix(**tables, benchmark=_cleaned_facts(public.benchmark))


def public_bank(bank: ItemBank) -> ItemBank:
    _check_item_ids(bank.items.index)
    public = bank.without_protected_text()
    subjects = _cleaned_table(public.subjects.rename(index=_public_ids(public.subjects.index)))
    return replace(
        public,
        items=_cleaned_table(public.items),
        subjects=subjects,
        benchmark=_cleaned_facts(public.benchmark),
    )


def _cleaned(text: str) -> str:
    return _TOKEN.sub("hf_***", _FOLDERS.sub("…/", text))


def _public_ids(ids: "pd.Index[str]") -> dict[str, str]:
    new = ids.map(lambda old: public_name(old) if _FOLDERS.match(old) else _cleaned(old))
    if new.has_duplicates:
        raise IrtError(
            "Without their local paths, two subjects would both be"
            f" {quoted(new[new.duplicated()][0])}. Rename them, with --rename when building or with"
            " matrix.rename()."
        )
    if names := {old: name for old, name in zip(ids, new, strict=True) if old != name}:
        notify(f"Published without their local paths: {listing(names.values())}.")
    return names


def _check_item_ids(ids: "pd.Index[str]") -> None:
    roots = tuple(f"{root}/" for root in ("/home", "/Users", "/tmp", Path.home(), Path.cwd()))
    if (ids.str.startswith(roots) | ids.str.match(r"[A-Za-z]:\\")).any():
        raise IrtError(
            "Some item ids are local paths, which are never published. Give the items other ids."
        )


def _cleaned_table(table: pd.DataFrame) -> pd.DataFrame:
    table = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool"]).columns.difference(
        ["subject", "item", *_CONTENT]
    ):
        labels = as_categories(table[name]).categories
        if not labels.equals(cleaned := labels.map(_cleaned)):
            notify(f"Took local paths or tokens out of the column {name}.")
            column = table[name].astype("str").map(dict(zip(labels, cleaned, strict=True)))
            table[name] = column.astype("category" if table[name].dtype == "category" else "str")
    return table


def _cleaned_facts(facts: Benchmark) -> Benchmark:
    texts = {
        name: _cleaned(getattr(facts, name))
        for name in ("name", "description", "licence", "credit", "command")
    }
    links = {
        name: _TOKEN.sub("", url) for name, url in facts.links.items() if re.match("https?://", url)
    }
    return replace(facts, **texts, links=links)  # type: ignore[arg-type]
