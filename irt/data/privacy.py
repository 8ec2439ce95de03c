"""Making a matrix fit to share.

What is published should hold no protected text (that of a benchmark whose items must not be made
public), no credential, no local path and no person's name or e-mail address. `public_matrix` takes
those out, for a dataset or a report. It leaves the text of an unprotected task whole, since a path
or an example key may be part of the task. `without_secrets` takes out only credentials, for an
export that stays with the user.

Errata are the reviewers' verdicts on items that a revision of the matrix applied.
"""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from irt.data.benchmark import Benchmark, Erratum
from irt.data.columns.known import RESPONSE_COLUMNS, Role, role_of, shareable
from irt.data.columns.secrets import ANSWER_COLUMNS, rewritten, text_columns, without_credentials
from irt.data.contents import check_edits, tests_of, with_lineage_of, with_tests
from irt.data.history import Step
from irt.data.protection import shareable_item_columns
from irt.data.response_matrix import ResponseMatrix
from irt.data.storage.tests import Tests, tidy_tests
from irt.errors import IrtError, notify, option
from irt.io.ids import as_categories, as_text
from irt.text import secrets
from irt.text.local_paths import WEB_ADDRESS, public_name, without_paths
from irt.text.people import AnswerMask, names_a_person, without_addresses
from irt.text.phrases import listing, quoted

_ID_COLUMNS = ("subject", "item", "test")
# A path, an address or an example key in these columns is part of the task.
_TASK_COLUMNS = ["text", "key", "choices", "options", "expected"]
# Under these headings, a credential of any shape may turn up.
_RISKY_HEADING = re.compile(
    r"\b(reasons?|logs?)\b|_reason|error|exception|traceback|stderr|message|token|secret|password",
    re.IGNORECASE,
)
_USUAL_ROOTS = ("home", "Users", "root", "tmp", "mnt", "data", "scratch", "work", "workspace")
_ROOT_FOLDER = r"^/(\w[\w.-]{0,99})/"
_WINDOWS_OR_HOME_PATH = r"([A-Za-z]:\\|\\\\|~/)"


class LocalItemsError(IrtError):
    """The items cannot be named without telling where the user's files are."""


def public_matrix(matrix: ResponseMatrix) -> ResponseMatrix:
    """Return the matrix as it may be published.

    Protected text goes, and subjects get their `public_ids`. The tables and the facts are cleaned
    by `public_table` and `public_facts`. In answers, e-mail addresses and the names of home folders
    are masked too, unless the text of some task has them.
    """
    shared = matrix.without_protected_text().rename(public_ids(matrix.subjects.index))
    answer_mask = AnswerMask.sparing(_texts_of_tasks(shared.items))
    public = ResponseMatrix(
        _with_answers_masked(public_table(shared.responses), answer_mask),
        public_table(shared.subjects),
        public_table(shared.items),
        public_facts(_without_errata_of_removed_items(shared), shared.subjects.index),
    )
    tests = _with_answers_masked(public_table(tests_of(shared)), answer_mask)
    return with_tests(with_lineage_of(public, matrix), Tests.of(tests))


def without_secrets(matrix: ResponseMatrix) -> ResponseMatrix:
    """Return the matrix with credentials masked in its tables.

    Local paths, addresses and protected text stay. The ids of items and tests, the text of tasks
    and the benchmark's facts are left whole.
    """
    check_edits(matrix)
    masked_ids = {old: secrets.without_credentials(old) for old in matrix.subjects.index}
    changed_ids = {old: new for old, new in masked_ids.items() if old != new}
    if changed_ids:
        _check_distinct(pd.Index(masked_ids.values()), "credentials")
        matrix = matrix.rename(changed_ids)
    masked = ResponseMatrix(
        _with_credentials_masked(matrix.responses),
        _with_credentials_masked(matrix.subjects),
        _with_credentials_masked(matrix.items),
        matrix.benchmark,
    )
    return with_tests(with_lineage_of(masked, matrix), Tests(partial(_masked_tests, matrix)))


def notice_protected(facts: Benchmark, columns: Iterable[str], holder: str) -> None:
    """Give a notice if `holder`, a file about to be written, shows protected `columns`."""
    allowed = [*shareable_item_columns(facts), *shareable(RESPONSE_COLUMNS)]
    shown = [name for name in columns if name not in allowed]
    if facts.protected and shown:
        notify(f"{holder} holds protected text ({listing(shown)}): do not post it.")


def public_ids(subjects: "pd.Index[str]") -> dict[str, str]:
    """Return a new id for each subject whose id is a local path, or holds a credential."""
    new_ids = {old: without_paths(public_name(old)) for old in subjects}
    _check_distinct(pd.Index(new_ids.values()), "local paths")
    return {old: new for old, new in new_ids.items() if old != new}


def public_table(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table of subjects, items, responses or tests as it may be published.

    Credentials are masked everywhere but in ids and the text of tasks. The rest of the cleaning
    passes over tasks, answers and the ids of subjects and items. A column whose heading says that
    it names people gets numbers in place of the names. Local paths are cut to their last part.
    E-mail addresses are masked, except in the names of tests and in columns that arrange the items,
    such as `group`, where masking could make two labels one. A `url` stays only if it is a web
    address, since even the end of a path to a transcript tells of the user's files.
    """
    if table.index.name == "item":
        _check_item_ids(table.index)
    table = _with_only_web_urls(_with_credentials_masked(table))
    for name in text_columns(table):
        role = role_of(name)
        if role is Role.CONTENT or name in ("output", "expected", "subject", "item"):
            continue
        if names_a_person(name):
            aliases = _aliases(as_categories(table[name]).categories, name)
            table[name] = rewritten(table[name], aliases.__getitem__)
        table[name] = rewritten(table[name], without_paths)
        if name != "test" and role is not Role.DESIGN:
            table[name] = rewritten(table[name], without_addresses)
    return table


def public_facts(facts: Benchmark, subjects: Container[str] = ()) -> Benchmark:
    """Return the facts as they may be published. The history names only these `subjects`.

    Local paths and credentials are taken out of the texts that describe the benchmark, its files
    and its history. Reviewers are numbered, and links that are not web addresses go.
    """
    return replace(
        facts,
        errata=_public_errata(facts.errata),
        history=tuple(_public_step(step, subjects) for step in facts.history),
        files=tuple(replace(file, name=without_paths(file.name)) for file in facts.files),
        parts=tuple(public_facts(part) for part in facts.parts),
        name=without_paths(facts.name),
        description=without_paths(facts.description),
        licence=without_paths(facts.licence),
        terms=without_paths(facts.terms),
        credit=without_paths(facts.credit),
        command=without_paths(facts.command),
        links={name: without_paths(url) for name, url in facts.web_links.items()},
    )


def _with_only_web_urls(table: pd.DataFrame) -> pd.DataFrame:
    if "url" not in text_columns(table):
        return table
    urls = as_text(table["url"])
    urls = urls.where(urls.str.match(WEB_ADDRESS, na=False))
    if urls.isna().all():
        return table.drop(columns="url")
    return table.assign(url=as_categories(urls) if table["url"].dtype == "category" else urls)


def _public_step(step: Step, subjects: Container[str]) -> Step:
    step = step.naming_only(subjects)
    return step._replace(detail=without_paths(step.detail), source=without_paths(step.source))


def _without_errata_of_removed_items(matrix: ResponseMatrix) -> Benchmark:
    """Return the facts without the errata of items that were selected away after a revision.

    Such items may be a secret test set, which their errata would give away. An item that a revision
    dropped stays listed, without its note, so that it can be dropped from later results too.
    """
    facts = matrix.benchmark
    actions = [step.action for step in facts.history]
    since_revision = actions[actions.index("revise") :] if "revise" in actions else []
    if {"select", "choose", "exclude"}.isdisjoint(since_revision):
        return facts
    errata = []
    for erratum in facts.errata:
        if erratum.item in matrix.items.index:
            errata.append(erratum)
        elif erratum.drops_item:
            errata.append(erratum._replace(note=""))
    return replace(facts, errata=tuple(errata))


def _public_errata(errata: Sequence[Erratum]) -> tuple[Erratum, ...]:
    """Number the reviewers, and clean their notes."""
    reviewers = (name for erratum in errata for name in _reviewers_of(erratum))
    aliases = _aliases(reviewers, "reviewer")
    return tuple(
        erratum._replace(
            note=_public_note(erratum.note, aliases),
            reviewer=", ".join(aliases[name] for name in _reviewers_of(erratum)),
        )
        for erratum in errata
    )


def _reviewers_of(erratum: Erratum) -> list[str]:
    return [name for name in erratum.reviewer.split(", ") if name]


def _public_note(note: str, aliases: Mapping[str, str]) -> str:
    """Replace reviewers' names by their aliases, and mask paths, addresses and credentials.

    A name, or a word of one, stays if it is in lower case or has under three characters, since it
    may be an ordinary word too.
    """
    for name, alias in aliases.items():
        for form in (name, *name.split()):
            is_proper_name = len(form) > 2 and not form.islower()
            if is_proper_name:
                note = re.sub(rf"\b{re.escape(form)}\b", alias, note)
    return secrets.without_random_words(without_addresses(without_paths(note)))


def _aliases(people: Iterable[str], noun: str) -> dict[str, str]:
    """Number people, as `reviewer 1`, since what stands for one is often an address or a login."""
    distinct = dict.fromkeys(people)
    return {person: f"{noun} {number}" for number, person in enumerate(distinct, 1)}


def _with_credentials_masked(table: pd.DataFrame) -> pd.DataFrame:
    """Mask credentials in all text but ids and tasks.

    Under a risky heading, any long word that mixes letters and digits, as a key does, goes too.
    """
    columns = [name for name in text_columns(table) if name not in (*_ID_COLUMNS, *_TASK_COLUMNS)]
    table = without_credentials(table, columns)
    for name in columns:
        if _RISKY_HEADING.search(name):
            table[name] = rewritten(table[name], secrets.without_random_words)
    return table


def _masked_tests(matrix: ResponseMatrix) -> pd.DataFrame:
    return tidy_tests(_with_credentials_masked(tests_of(matrix)))


def _texts_of_tasks(items: pd.DataFrame) -> Iterator[str]:
    for name in items.columns.intersection(_TASK_COLUMNS):
        yield from as_categories(items[name]).categories


def _with_answers_masked(table: pd.DataFrame, mask: AnswerMask) -> pd.DataFrame:
    names = table.columns.intersection(ANSWER_COLUMNS)
    return table.assign(**{name: rewritten(table[name], mask) for name in names})


def _check_distinct(new_ids: "pd.Index[str]", removed: str) -> None:
    if new_ids.has_duplicates:
        raise IrtError(
            f"Without their {removed}, two subjects would both be "
            f"{quoted(new_ids[new_ids.duplicated()][0])}. Rename them, with {option('rename')}."
        )


def _check_item_ids(ids: "pd.Index[str]") -> None:
    """Refuse item ids that are local paths. They cannot be renamed, since others join on them.

    An id is taken for one if it starts like a Windows path, or with `~/`, or with `/NAME/` where
    NAME is in `_USUAL_ROOTS` or is a folder at the root of this machine.
    """
    roots = ids.str.extract(_ROOT_FOLDER, expand=False).dropna().unique()
    has_local_root = any(root in _USUAL_ROOTS or Path("/", root).is_dir() for root in roots)
    if has_local_root or ids.str.match(_WINDOWS_OR_HOME_PATH).any():
        raise LocalItemsError(
            "Some item ids are local paths, which are never shared. Give the items other ids."
        )
