"""The gallery: a static site with a card and a report for each matrix."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from irt.analysis.study import Study
from irt.errors import IrtError, notify
from irt.interface import public
from irt.io.folders import FolderFormat
from irt.io.storage import PathLike
from irt.matrix import ResponseMatrix
from irt.matrix.privacy import public_matrix
from irt.matrix.response_matrix import each_matrix
from irt.render.pages import templates
from irt.render.pages.reports import holds_protected_text, report_html
from irt.text.local_paths import plain_stem
from irt.text.phrases import slug

FORMAT = FolderFormat("gallery")


@public
def gallery(
    matrices: ResponseMatrix | Iterable[ResponseMatrix],
    path: PathLike,
    *,
    title: str = "Response matrices",
    include_protected: bool = False,
) -> Path:
    """Write the site into a folder, and give the path of its index.

    Protected text and local paths are left out, unless `include_protected`.

    >>> irt.gallery([irt.simulate(10, 40)], "site").name
    'index.html'
    """
    shown = (
        given if include_protected else public_matrix(given) for given in each_matrix(matrices)
    )
    return write_gallery(map(Study, shown), path, title)


def write_gallery(studies: Iterable[Study], path: PathLike, title: str) -> Path:
    cards: dict[str, dict[str, Any]] = {}
    is_sensitive = False
    earlier = _linked_reports(Path(path) / "index.html")
    with FORMAT.writing(path, {"title": title}, stale=earlier) as folder:
        (folder / "reports").mkdir()
        for k, study in enumerate(studies, 1):
            if not study.matrix.benchmark.name:
                study = replace(
                    study, matrix=study.matrix.with_facts(name=_untitled(study.matrix, k))
                )
            matrix = study.matrix
            is_sensitive |= holds_protected_text(matrix)
            stem = slug(matrix.benchmark.title, "-") or "matrix"
            name = next(
                name
                for name in (f"reports/{stem}{f'-{n}' * (n > 1)}.html" for n in itertools.count(1))
                if name not in cards and (name in earlier or not Path(path, name).exists())
            )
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
    if is_sensitive:
        notify("The gallery holds protected text: do not post it.")
    return Path(path) / "index.html"


def _untitled(matrix: ResponseMatrix, position: int) -> str:
    files = matrix.benchmark.files
    return plain_stem(files[0].name) if files else f"Matrix {position}"


def _linked_reports(index: Path) -> set[str]:
    """The reports that an earlier gallery wrote. Any other file is the user's."""
    page = index.read_text("utf-8", "replace") if index.is_file() else ""
    return set(
        re.findall(r'<li[^>]*>\s*<a href="(reports/[a-z0-9-]+\.html)">\s*<img src="data:', page)
    )
