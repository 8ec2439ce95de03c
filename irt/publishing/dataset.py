"""Writes the files of a dataset for the Hugging Face Hub.

A dataset is a saved response matrix or item bank, with nothing private left in it, and a card (its
README). A matrix's dataset also has a heatmap, a report and, if it can be fitted, the fit's
parameters. The same input gives the same bytes, so that publishing it again makes no commit.
"""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from irt.api.banks import ItemBank
from irt.api.heatmaps import heatmap
from irt.data import ResponseMatrix, cells_of, privacy
from irt.data.storage import folder as matrix_folder
from irt.errors import IrtError, option
from irt.forms.banks import folder as bank_folder
from irt.io.parquet import write_parquet
from irt.models.result import Fit
from irt.models.tables import with_bounds
from irt.present.pages.reports import report_html
from irt.present.pixels import is_worth_folding
from irt.present.plots.records import dates_of, draw_records
from irt.present.study import Study
from irt.publishing import card

_MATRIX_TABLES = {name: f"{name}.parquet" for name in ("responses", "subjects", "items")}
_FIT_TABLES = {name: f"{name}.parquet" for name in ("subject_parameters", "item_parameters")}
_BANK_TABLES = {name: f"{name}.parquet" for name in ("items", "subjects")}
_HEATMAP = "heatmap.png"
_REPORT = "report.html"
CARD = "README.md"
# A saved matrix or bank has a manifest, so either of these shows that irt wrote a dataset.
MANIFESTS = frozenset({matrix_folder.FORMAT.manifest, bank_folder.FORMAT.manifest})
# Every file that any kind of dataset has. The rest of a repository is the user's.
OWNED = MANIFESTS | {
    *_MATRIX_TABLES.values(),
    *_FIT_TABLES.values(),
    *bank_folder.FILES,
    *matrix_folder.FORMAT.optional_files,
    CARD,
    card.RECORDS,
    _HEATMAP,
    _REPORT,
}


def write_dataset(
    content: ResponseMatrix | ItemBank, repository: str, folder: Path, fit: Fit | None = None
) -> None:
    """Write into an empty folder all that is published of a matrix or a bank."""
    if isinstance(content, ItemBank):
        text = _write_bank(content, repository, folder, fit)
    else:
        text = _write_matrix(content, repository, folder, fit)
    (folder / CARD).write_text(text, "utf-8", newline="\n")


def _write_bank(bank: ItemBank, repository: str, folder: Path, fit: Fit | None) -> str:
    """Write a bank's files, and return its card."""
    if fit:
        raise IrtError(f"A bank has its own fit. Leave {option('fit')} out.")
    shared = _public_bank(bank)
    shared.save(folder)
    return card.bank_card(shared, repository, _paths(_BANK_TABLES, folder))


def _public_bank(bank: ItemBank) -> ItemBank:
    shared = bank.without_protected_text()
    subjects = shared.subjects.rename(index=privacy.public_ids(shared.subjects.index))
    return replace(
        shared,
        notices=(),  # They may name subjects by their local paths.
        items=privacy.public_table(shared.items),
        subjects=privacy.public_table(subjects),
        benchmark=privacy.public_facts(shared.benchmark),
    )


def _write_matrix(matrix: ResponseMatrix, repository: str, folder: Path, fit: Fit | None) -> str:
    """Write a matrix's files, and return its card."""
    shared = privacy.public_matrix(matrix)
    if fit and not shared.subjects.index.equals(matrix.subjects.index):
        raise IrtError(
            "The fit names subjects by their local paths, which are never shared. Rename "
            f"them, with {option('rename')}, and fit again."
        )
    shared.save(folder)
    if not shared.benchmark.has_own_name:  # The pictures and the report need a title.
        shared = shared.with_facts(name=repository.rpartition("/")[2])
    study = Study(shared, fit)

    tables = dict(_MATRIX_TABLES)
    if study.fit:
        _write_estimates(study.fit.subjects, folder / _FIT_TABLES["subject_parameters"])
        _write_estimates(study.fit.items, folder / _FIT_TABLES["item_parameters"])
        tables |= _FIT_TABLES
    for name, file in (("errata", matrix_folder.ERRATA), ("tests", matrix_folder.TESTS)):
        if (folder / file).exists():
            tables[name] = file

    heatmap(shared, folder / _HEATMAP, fold=is_worth_folding(cells_of(shared)))
    if dates_of(study.health) is not None:
        draw_records(study.health, folder / card.RECORDS)
    links = shared.benchmark.web_links | {"hub": f"https://huggingface.co/datasets/{repository}"}
    (folder / _REPORT).write_text(report_html(study, links), "utf-8", newline="\n")
    return card.matrix_card(study, repository, _paths(tables, folder))


def _write_estimates(estimates: pd.DataFrame, path: Path) -> None:
    # Later decimals differ between machines, and would make a new commit of the same results.
    write_parquet(with_bounds(estimates).round(4).reset_index(), path)


def _paths(files: dict[str, str], folder: Path) -> dict[str, Path]:
    return {name: folder / file for name, file in files.items()}
