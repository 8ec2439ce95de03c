"""The files of a dataset. The same input gives the same bytes, and so no new commit."""

from dataclasses import replace
from pathlib import Path

from irt.data import ResponseMatrix, cells_of, privacy
from irt.data.storage import folder as matrix_folder
from irt.errors import IrtError, option
from irt.forms.bank import ItemBank
from irt.forms.bank import folder as bank_folder
from irt.io.parquet import write_parquet
from irt.models.fitted import Fit, with_bounds
from irt.present.pages.reports import report_html
from irt.present.pixels import is_worth_folding
from irt.present.plots.heatmaps import heatmap
from irt.present.study import Study
from irt.publish import card

_MATRIX_TABLES = {name: f"{name}.parquet" for name in ("responses", "subjects", "items")}
_FIT_TABLES = {name: f"{name}.parquet" for name in ("subject_parameters", "item_parameters")}
_BANK_TABLES = {name: f"{name}.parquet" for name in ("items", "subjects")}
CARD = "README.md"
MANIFESTS = frozenset({matrix_folder.FORMAT.manifest, bank_folder.FORMAT.manifest})
# Every file that any kind of dataset has. The rest of a repository is the user's.
OWNED = MANIFESTS | {
    *_MATRIX_TABLES.values(),
    *_FIT_TABLES.values(),
    *bank_folder.FILES,
    *matrix_folder.FORMAT.optional_files,
    CARD,
    "heatmap.png",
    "report.html",
}


def write_dataset(
    content: ResponseMatrix | ItemBank, repository: str, folder: Path, fit: Fit | None = None
) -> None:
    if isinstance(content, ItemBank):
        if fit:
            raise IrtError(f"A bank has its own fit. Leave {option('fit')} out.")
        bank = _public_bank(content)
        bank.save(folder)
        text = card.bank_card(
            bank, repository, {name: folder / file for name, file in _BANK_TABLES.items()}
        )
    else:
        shared = privacy.public_matrix(content)
        if fit and not shared.subjects.index.equals(content.subjects.index):
            raise IrtError(
                "The fit names subjects by their local paths, which are never shared. Rename "
                f"them, with {option('rename')}, and fit again."
            )
        text = _write_matrix(shared, repository, folder, fit)
    (folder / CARD).write_text(text, "utf-8", newline="\n")


def _public_bank(bank: ItemBank) -> ItemBank:
    shared = bank.without_protected_text()
    subjects = shared.subjects.rename(index=privacy.public_ids(shared.subjects.index))
    return replace(
        shared,
        notices=(),  # They may name subjects by their local paths.
        _unknown={},
        items=privacy.public_table(shared.items),
        subjects=privacy.public_table(subjects),
        benchmark=privacy.public_facts(shared.benchmark),
    )


def _write_matrix(matrix: ResponseMatrix, repository: str, folder: Path, fit: Fit | None) -> str:
    matrix.save(folder)
    if not matrix.benchmark.has_own_name:
        matrix = matrix.with_facts(name=repository.rpartition("/")[2])
    study = Study(matrix, fit)
    if study.fit:
        for table, name in zip(
            (study.fit.subjects, study.fit.items), _FIT_TABLES.values(), strict=True
        ):
            write_parquet(with_bounds(table).round(4).reset_index(), folder / name)
    heatmap(matrix, folder / "heatmap.png", fold=is_worth_folding(cells_of(matrix)))
    links = matrix.benchmark.web_links | {"hub": f"https://huggingface.co/datasets/{repository}"}
    (folder / "report.html").write_text(report_html(study, links), "utf-8", newline="\n")
    tables = _MATRIX_TABLES | (_FIT_TABLES if study.fit else {})
    tables |= {"errata": matrix_folder.ERRATA} if matrix.benchmark.errata else {}
    tables |= {"tests": matrix_folder.TESTS} if (folder / matrix_folder.TESTS).exists() else {}
    return card.matrix_card(
        study, repository, {name: folder / file for name, file in tables.items()}
    )
