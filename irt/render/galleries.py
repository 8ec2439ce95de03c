"""The gallery: a static site with a card and a report for each matrix."""

from collections.abc import Iterable
from pathlib import Path

from irt.errors import IrtError, notify
from irt.matrix import ResponseMatrix
from irt.matrix.privacy import public_matrix
from irt.phrases import slug
from irt.render import pages
from irt.render.reports import holds_protected_text, report_html
from irt.render.study import Study
from irt.storage import FolderFormat, PathLike

FORMAT = FolderFormat("gallery", 1)


def gallery(
    matrices: Iterable[ResponseMatrix],
    path: PathLike,
    *,
    title: str = "Response matrices",
    include_protected: bool = False,
) -> Path:
    """Write the site into a folder, and give the path of its index.

    Protected text and local paths are left out, unless `include_protected`.
    """
    cards: dict[str, dict[str, object]] = {}
    is_sensitive = False
    with FORMAT.writing(path, {"title": title}) as folder:
        (folder / "reports").mkdir()
        for given in matrices:
            matrix = given if include_protected else public_matrix(given)
            is_sensitive |= holds_protected_text(matrix)
            study = Study.of(matrix)
            stem = slug(matrix.benchmark.title, "-") or "matrix"
            names = (
                f"reports/{stem}{f'-{n}' if n > 1 else ''}.html" for n in range(1, len(cards) + 2)
            )
            name = next(name for name in names if name not in cards)
            (folder / name).write_text(report_html(study, "../index.html"), "utf-8", newline="\n")
            cards[name] = {
                "facts": matrix.benchmark,
                "shape": matrix.shape,
                "observed": matrix.share_observed,
                "leader": study.ranking.index[0],
                "best": study.ranking["accuracy"].iloc[0],
                "thumbnail": pages.picture_address(matrix, 160, 360),
            }
        if not cards:
            raise IrtError("A gallery needs at least one matrix. Give one.")
        index = pages.fill(
            "gallery.html",
            ["base", "gallery"],
            ["theme"],
            title=title,
            cards=cards,
            is_sensitive=is_sensitive,
        )
        (folder / "index.html").write_text(index, "utf-8", newline="\n")
    if is_sensitive:
        notify("The gallery holds protected text: do not post it.")
    return Path(path) / "index.html"
