"""What is shared holds no protected text, credential, local path or person's address."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from irt.data.benchmark import Benchmark, Erratum
from irt.data.columns import BENCHMARK, ITEM_COLUMNS, RESPONSE_COLUMNS, Role, role_of, shareable
from irt.data.columns.secrets import ANSWER_COLUMNS, rewritten, text_columns, without_credentials
from irt.data.response_matrix import ResponseMatrix, tests_of
from irt.data.storage.tests import Tests, tidy_tests
from irt.errors import IrtError, notify, option
from irt.io.labels import as_categories
from irt.text import secrets
from irt.text.local_paths import public_name, without_paths
from irt.text.people import AnswerMask, names_a_person, without_addresses
from irt.text.phrases import listing, quoted

_USUAL_ROOTS = ("home", "Users", "root", "tmp", "mnt", "data", "scratch", "work", "workspace")
_IDS = ("subject", "item", "test")
# A path, an address or an example key in these is part of the task.
_BENCHMARKS_OWN_WORDS = ["text", "key", "choices", "options", "expected"]
# Under these, a credential of any shape may turn up.
_RISKY_HEADING = re.compile(
    r"\b(reasons?|logs?)\b|_reason|error|exception|traceback|stderr|message|token|secret|password",
    re.IGNORECASE,
)


class LocalItemsError(IrtError):
    """The items cannot be named without telling where the user's files are."""


def public_matrix(matrix: ResponseMatrix) -> ResponseMatrix:
    shared = matrix.without_protected_text().rename(public_ids(matrix.subjects.index))
    answers = AnswerMask.sparing(_words_of_benchmark(shared.items))
    return ResponseMatrix(
        _with_answers_masked(public_table(shared.responses), answers),
        public_table(shared.subjects),
        public_table(shared.items),
        public_facts(_with_own_errata(shared), shared.subjects.index),
        _tests=Tests.of(_with_answers_masked(public_table(tests_of(shared)), answers)),
    )


def without_secrets(matrix: ResponseMatrix) -> ResponseMatrix:
    """With credentials masked. Local paths, addresses and protected text stay."""
    masked_ids = {id_: secrets.without_credentials(id_) for id_ in matrix.subjects.index}
    if changed := {old: new for old, new in masked_ids.items() if old != new}:
        _check_distinct(pd.Index(masked_ids.values()), "credentials")
        matrix = matrix.rename(changed)
    return ResponseMatrix(
        _masked(matrix.responses),
        _masked(matrix.subjects),
        _masked(matrix.items),
        matrix.benchmark,
        _tests=Tests(lambda: tidy_tests(_masked(tests_of(matrix)))),
    )


def notice_protected(facts: Benchmark, columns: Iterable[str], holder: str) -> None:
    """Say so if something about to be written shows these columns, and any is protected."""
    allowed = shareable(ITEM_COLUMNS | RESPONSE_COLUMNS) + [BENCHMARK] * bool(facts.parts)
    if facts.protected and (shown := [name for name in columns if name not in allowed]):
        notify(f"{holder} holds protected text ({listing(shown)}): do not post it.")


def public_ids(subjects: "pd.Index[str]") -> dict[str, str]:
    """A new id for each subject whose own is a local path, or holds a credential."""
    new = subjects.map(lambda old: without_paths(public_name(old)))
    _check_distinct(new, "local paths")
    return {old: name for old, name in zip(subjects, new, strict=True) if old != name}


def public_table(table: pd.DataFrame) -> pd.DataFrame:
    if table.index.name == "item":
        _check_item_ids(table.index)
    table = _masked(table)
    for name in text_columns(table):
        is_content = role_of(name) is Role.CONTENT or name in ("output", "expected")
        if is_content or name in ("subject", "item"):
            continue
        if names_a_person(name):
            aliases = _aliases(as_categories(table[name]).categories, name)
            table[name] = rewritten(table[name], aliases.__getitem__)
        table[name] = rewritten(table[name], without_paths)
        if name not in _IDS and role_of(name) is not Role.DESIGN:
            table[name] = rewritten(table[name], without_addresses)
    return table


def public_facts(facts: Benchmark, subjects: Container[str] = ()) -> Benchmark:
    """The history keeps the results of these `subjects` alone."""
    return replace(
        facts,
        errata=_public_errata(facts.errata),
        history=tuple(
            step._replace(
                detail=without_paths(step.detail),
                source=without_paths(step.source),
                moves=tuple(one for one in step.moves if one[0] in subjects),
            )
            for step in facts.history
        ),
        files=tuple(replace(file, name=without_paths(file.name)) for file in facts.files),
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


def _with_own_errata(matrix: ResponseMatrix) -> Benchmark:
    """Without the keys and notes of items that were selected away, which may be held out.

    An item that a revision dropped stays listed, so that later results can lose it too.
    """
    facts = matrix.benchmark
    actions = [step.action for step in facts.history]
    since_revision = actions[actions.index("revise") :] if "revise" in actions else []
    if not {"select", "choose", "exclude"}.intersection(since_revision):
        return facts
    errata = tuple(
        erratum if erratum.item in matrix.items.index else erratum._replace(note="")
        for erratum in facts.errata
        if erratum.item in matrix.items.index or erratum.drops_item
    )
    return replace(facts, errata=errata)


def _check_distinct(ids: "pd.Index[str]", removed: str) -> None:
    if ids.has_duplicates:
        raise IrtError(
            f"Without their {removed}, two subjects would both be "
            f"{quoted(ids[ids.duplicated()][0])}. Rename them, with {option('rename')}."
        )


def _masked(table: pd.DataFrame) -> pd.DataFrame:
    spared = (*_IDS, *_BENCHMARKS_OWN_WORDS)
    columns = [name for name in text_columns(table) if name not in spared]
    table = without_credentials(table, columns)
    for name in filter(_RISKY_HEADING.search, columns):
        table[name] = rewritten(table[name], secrets.without_random_words)
    return table


def _words_of_benchmark(items: pd.DataFrame) -> Iterator[str]:
    for name in items.columns.intersection(_BENCHMARKS_OWN_WORDS):
        yield from as_categories(items[name]).categories


def _with_answers_masked(table: pd.DataFrame, mask: AnswerMask) -> pd.DataFrame:
    names = table.columns.intersection(ANSWER_COLUMNS)
    return table.assign(**{name: rewritten(table[name], mask) for name in names})


def _aliases(people: Iterable[str], role: str = "reviewer") -> dict[str, str]:
    """People are numbered, since what stands for one is often an address or a login name."""
    return {name: f"{role} {k}" for k, name in enumerate(dict.fromkeys(people), 1)}


def _public_errata(errata: Sequence[Erratum]) -> tuple[Erratum, ...]:
    def reviewers_of(erratum: Erratum) -> list[str]:
        return list(filter(None, erratum.reviewer.split(", ")))

    aliases = _aliases(name for erratum in errata for name in reviewers_of(erratum))

    def public_note(note: str) -> str:
        for name, alias in aliases.items():
            for form in (name, *name.split()):
                # A login or a file's name may be an ordinary word too.
                is_proper_name = len(form) > 2 and not form.islower()
                if is_proper_name:
                    note = re.sub(rf"\b{re.escape(form)}\b", alias, note)
        return secrets.without_random_words(without_addresses(without_paths(note)))

    return tuple(
        erratum._replace(
            note=public_note(erratum.note),
            reviewer=", ".join(aliases[name] for name in reviewers_of(erratum)),
        )
        for erratum in errata
    )


def _check_item_ids(ids: "pd.Index[str]") -> None:
    """Items cannot be renamed here, since others will join on their ids."""
    roots = ids.str.extract(r"^/(\w[\w.-]{0,99})/", expand=False).dropna().unique()
    is_local = any(root in _USUAL_ROOTS or Path("/", root).is_dir() for root in roots)
    if is_local or ids.str.match(r"([A-Za-z]:\\|\\\\|~/)").any():
        raise LocalItemsError(
            "Some item ids are local paths, which are never shared. Give the items other ids."
        )
