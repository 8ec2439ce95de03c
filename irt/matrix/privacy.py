"""Takes out what must not be published: protected text, local paths and tokens."""

from collections.abc import Container, Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from irt.errors import IrtError, notify, option
from irt.io.labels import TEXT, as_categories
from irt.matrix.benchmark import Benchmark
from irt.matrix.columns import BENCHMARK, ITEM_COLUMNS, RESPONSE_COLUMNS, Role, role_of, shareable
from irt.matrix.response_matrix import ResponseMatrix, tests_of
from irt.matrix.storage.tests import Tests
from irt.text.local_paths import public_name, without_paths
from irt.text.phrases import listing, quoted

_USUAL_ROOTS = ("home", "Users", "root", "tmp", "mnt", "data", "scratch", "work", "workspace")


def public_matrix(matrix: ResponseMatrix) -> ResponseMatrix:
    shared = matrix.without_protected_text().rename(public_ids(matrix.subjects.index))
    responses, subjects, items = map(
        public_table, (shared.responses, shared.subjects, shared.items)
    )
    tests = Tests.of(public_table(tests_of(shared)))
    return ResponseMatrix(
        responses, subjects, items, public_facts(shared.benchmark, subjects.index), _tests=tests
    )


def notice_protected(facts: Benchmark, columns: Iterable[str], holder: str) -> None:
    """Say so if something about to be written shows these columns, and any is protected."""
    allowed = shareable(ITEM_COLUMNS | RESPONSE_COLUMNS) + [BENCHMARK] * bool(facts.parts)
    if facts.protected and (shown := [name for name in columns if name not in allowed]):
        notify(f"{holder} holds protected text ({listing(shown)}): do not post it.")


def public_ids(subjects: "pd.Index[str]") -> dict[str, str]:
    """A new id for each subject whose own is a local path."""
    new = subjects.map(lambda old: without_paths(public_name(old)))
    if new.has_duplicates:
        raise IrtError(
            "Without their local paths, two subjects would both be "
            f"{quoted(new[new.duplicated()][0])}. Rename them, with {option('rename')}."
        )
    if names := {old: name for old, name in zip(subjects, new, strict=True) if old != name}:
        notify(f"Shared without their local paths: {listing(names.values())}.")
    return names


def public_table(table: pd.DataFrame) -> pd.DataFrame:
    if table.index.name == "item":
        _check_item_ids(table.index)
    table = table.copy(deep=False)
    texts = table.select_dtypes(exclude=["number", "bool"]).columns
    # In content, a path such as /etc/hosts is part of the task.
    content = [name for name in texts if role_of(name) is Role.CONTENT]
    for name in texts.difference(["subject", "item", "output", "expected", *content]):
        labels = as_categories(table[name]).categories
        if not labels.equals(cleaned := labels.map(without_paths)):
            notify(f"Took local paths or tokens out of the column {name}.")
            column = table[name].astype(TEXT).map(dict(zip(labels, cleaned, strict=True)))
            table[name] = column.astype("category" if table[name].dtype == "category" else TEXT)
    return table


def public_facts(facts: Benchmark, subjects: Container[str] = ()) -> Benchmark:
    """The history keeps the results of these `subjects` alone."""
    return replace(
        facts,
        errata=tuple(
            one._replace(note=without_paths(one.note), reviewer=without_paths(one.reviewer))
            for one in facts.errata
        ),
        history=tuple(
            step._replace(
                detail=without_paths(step.detail),
                source=without_paths(step.source),
                moves=tuple(one for one in step.moves if one[0] in subjects),
            )
            for step in facts.history
        ),
        parts=tuple(map(public_facts, facts.parts)),
        unknown={},  # What a later version added may not be for sharing.
        name=without_paths(facts.name),
        description=without_paths(facts.description),
        licence=without_paths(facts.licence),
        terms=without_paths(facts.terms),
        credit=without_paths(facts.credit),
        command=without_paths(facts.command),
        links={name: without_paths(url) for name, url in facts.web_links.items()},
    )


def _check_item_ids(ids: "pd.Index[str]") -> None:
    """Items cannot be renamed here, since others will join on their ids."""
    roots = ids.str.extract(r"^/(\w[\w.-]{0,99})/", expand=False).dropna().unique()
    is_local = any(root in _USUAL_ROOTS or Path("/", root).is_dir() for root in roots)
    if is_local or ids.str.match(r"([A-Za-z]:\\|\\\\|~/)").any():
        raise IrtError(
            "Some item ids are local paths, which are never shared. Give the items other ids."
        )
