"""`irt.report` and `irt.gallery`, which write HTML pages that are safe to share."""

from collections.abc import Iterable
from pathlib import Path

from irt.data import ResponseMatrix
from irt.data.response_matrix import each_matrix
from irt.data.versions.verdicts import Sources
from irt.errors import IrtError, option
from irt.interface import public
from irt.io.outputs import Output, writing_file
from irt.io.paths import PathLike
from irt.items.audit.opinions import read_opinions
from irt.models import Fit
from irt.present.pages.disclosure import HARMLESS_OPINION_COLUMNS, as_shown
from irt.present.pages.galleries import write_gallery
from irt.present.pages.reports import report_html
from irt.present.study import Study


@public
def report(
    matrix: ResponseMatrix,
    path: PathLike,
    *,
    include_protected: bool = False,
    fit: Fit | None = None,
    verdicts: Sources | None = None,
    opinions: Sources | None = None,
    force: bool = False,
) -> Path:
    """Write an interactive report as one HTML file that works offline, and return its path.

    It is safe to share: it leaves out protected text (that of a benchmark whose items must not be
    made public), a judge's words on such a benchmark, local paths and reviewers' names, unless
    `include_protected`. Credentials are masked either way. `verdicts` and `opinions` are as for
    `audit`. Only an unedited report of the same benchmark is replaced, unless `force`.

    If `matrix` is a selection of the one that `fit` was made from, abilities and curves are those
    of the whole, and the page says so.

    >>> irt.report(irt.simulate(10, 40), "report.html").name
    'report.html'
    """
    matrix.benchmark.check_not_source(Path(path))
    shown = as_shown(matrix, include_protected)
    if fit and not shown.subjects.index.equals(matrix.subjects.index):
        raise IrtError(
            "The fit names subjects by their local paths, which a page does not show. Rename them "
            f"and fit again, or pass {option('include_protected', True)} for a page of your own."
        )
    if opinions is not None and matrix.benchmark.protected and not include_protected:
        # A judge's words may quote the item.
        opinions = read_opinions(opinions, matrix.items.index)[HARMLESS_OPINION_COLUMNS]

    html = report_html(Study(shown, fit, given_verdicts=verdicts, given_opinions=opinions))
    with writing_file(path, Output("report", matrix.benchmark.name, force)) as scratch:
        scratch.write_text(html, encoding="utf-8", newline="\n")
    return Path(path)


@public
def gallery(
    matrices: ResponseMatrix | Iterable[ResponseMatrix],
    path: PathLike,
    *,
    title: str = "Response matrices",
    include_protected: bool = False,
    force: bool = False,
) -> Path:
    """Write a static site with a report for each matrix into a folder, and return its index's path.

    It leaves out what `report` does, unless `include_protected`. Only an unedited gallery is
    replaced, unless `force`.

    >>> irt.gallery([irt.simulate(10, 40)], "site").name
    'index.html'
    """
    studies = (Study(as_shown(matrix, include_protected)) for matrix in each_matrix(matrices))
    return write_gallery(studies, path, title, force)
