"""The gallery: a static site with a card and a report for each matrix."""

import itertools
from collections.abc import Container, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from irt.data import ResponseMatrix
from irt.data.response_matrix import each_matrix
from irt.errors import IrtError
from irt.interface import public
from irt.io.outputs import Output, writing_folder
from irt.io.storage import PathLike
from irt.present.pages import templates
from irt.present.pages.reports import as_shown, holds_protected_text, report_html
from irt.present.study import Study
from irt.text.local_paths import plain_stem
from irt.text.phrases import slug


@public
def gallery(
    matrices: ResponseMatrix | Iterable[ResponseMatrix],
    path: PathLike,
    *,
    title: str = "Response matrices",
    include_protected: bool = False,
    force: bool = False,
) -> Path:
    """Write the site into a folder, and give the path of its index.

    It leaves out what `report` does, unless `include_protected`. Only an unedited gallery is
    replaced, unless `force`.

    >>> irt.gallery([irt.simulate(10, 40)], "site").name
    'index.html'
    """
    shown = (as_shown(matrix, include_protected) for matrix in each_matrix(matrices))
    return write_gallery(map(Study, shown), path, title, force)


def write_gallery(studies: Iterable[Study], path: PathLike, title: str, force: bool) -> Path:
    cards: dict[str, dict[str, Any]] = {}
    is_sensitive = False
    with writing_folder(path, Output("gallery", force=force)) as folder:
        (folder / "reports").mkdir()
        for k, study in enumerate(studies, 1):
            if not study.matrix.benchmark.name:
                study = replace(
                    study, matrix=study.matrix.with_facts(name=_untitled(study.matrix, k))
                )
            matrix = study.matrix
            is_sensitive |= holds_protected_text(matrix)
            name = _free_name(slug(matrix.benchmark.title, "-") or "matrix", cards)
            (folder / name).write_text(
                report_html(study, gallery_link="../index.html"), "utf-8", newline="\n"
            )
            cards[name] = {
                "facts": matrix.benchmark,
                "shape": matrix.shape,
                "observed": matrix.share_observed,
                "leaders": study.leaders,
                "thumbnail": templates.picture_address(study, 160, 360),
            }
        if not cards:
            raise IrtError("A gallery needs at least one matrix. Give one.")
        index = templates.fill(
            "gallery.html",
            ["base", "gallery"],
            ["dom", "theme", "gallery"],
            title=title,
            cards=cards,
            domains=sorted({name for card in cards.values() for name in card["facts"].domains}),
            is_sensitive=is_sensitive,
        )
        (folder / "index.html").write_text(index, "utf-8", newline="\n")
    return Path(path) / "index.html"


def _untitled(matrix: ResponseMatrix, position: int) -> str:
    files = matrix.benchmark.files
    return plain_stem(files[0].name) if files else f"Matrix {position}"


def _free_name(stem: str, taken: Container[str]) -> str:
    numbered = (f"{stem}-{number}" for number in itertools.count(2))
    names = (f"reports/{name}.html" for name in itertools.chain([stem], numbered))
    return next(name for name in names if name not in taken)
