"""The report: one HTML file that works offline."""

from pathlib import Path
from typing import Any

from irt.data import ResponseMatrix, privacy
from irt.data.response_matrix import tests_of
from irt.data.versions.verdicts import Sources
from irt.errors import IrtError, option, without_notices
from irt.interface import public
from irt.io.outputs import Output, writing_file
from irt.io.storage import PathLike
from irt.items.audit.opinions import read_opinions
from irt.items.sampling import sample
from irt.models import Fit
from irt.present.pages import templates
from irt.present.pages.formulas import formulas_in
from irt.present.pages.payload import is_interactive, payload
from irt.present.pages.sections import SECTIONS, samples
from irt.present.study import Study

_EXPLORER = (
    "view",
    "names",
    "painter",
    "gestures",
    "votes",
    "grid",
    "details",
    "panel",
    "explorer",
)
_SCRIPTS = ("dom", "theme", "packing", "prose", "lists", "matrix", "sections")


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
    """Write an interactive report that is safe to share.

    It leaves out protected text, local paths and reviewers' names, unless `include_protected`.
    `verdicts` and `opinions` are as for `audit`. Only an unedited report of the same benchmark is
    replaced, unless `force`.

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
        opinions = read_opinions(opinions, matrix.items.index)[["judge", "flawed"]]
    html = report_html(Study(shown, fit, None, verdicts, opinions))
    with writing_file(path, Output("report", matrix.benchmark.name, force)) as scratch:
        scratch.write_text(html, encoding="utf-8", newline="\n")
    return Path(path)


def as_shown(matrix: ResponseMatrix, include_protected: bool) -> ResponseMatrix:
    """The matrix as a page may show it. No page shows a credential."""
    if include_protected:
        return privacy.without_secrets(matrix)
    try:
        return privacy.public_matrix(matrix)
    except privacy.LocalItemsError as error:
        raise IrtError(
            f"{error.message} For a page of your own, pass {option('include_protected', True)}."
        ) from None


def holds_protected_text(matrix: ResponseMatrix) -> bool:
    if (public := matrix.without_protected_text()) is matrix:
        return False
    return (
        public.items.count().sum() != matrix.items.count().sum()
        or public.responses.count().sum() != matrix.responses.count().sum()
        or tests_of(public).count().sum() != tests_of(matrix).count().sum()
        or public.benchmark != matrix.benchmark
    )


def _is_sensitive(study: Study) -> bool:
    has_words = (study.opinions.drop(columns=["judge", "flawed"]) != "").any(axis=None)
    return holds_protected_text(study.matrix) or (
        study.matrix.benchmark.protected and bool(has_words)
    )


def report_html(study: Study, links: dict[str, str] | None = None, gallery_link: str = "") -> str:
    matrix = study.matrix
    data = payload(study) if is_interactive(matrix) else None
    shared: dict[str, Any] = {
        "study": study,
        "matrix": matrix,
        "facts": matrix.benchmark,
        "data": data,
        "is_sensitive": _is_sensitive(study),
    }
    shared["links"] = links or matrix.benchmark.web_links
    sections = {
        name: templates.part(f"{name}.html", **shared, **section.context(study))
        for name, section in SECTIONS.items()
    }
    return templates.fill(
        "report.html",
        ["base", "report", "lists", "item", "explorer", "print"],
        [*_SCRIPTS, *(_EXPLORER if data else ())],
        sections={name: html for name, html in sections.items() if html.strip()},
        formulas=formulas_in(_texts(data, matrix)),
        gallery_link=gallery_link,
        **shared,
    )


def _texts(data: dict[str, Any] | None, matrix: ResponseMatrix) -> list[str]:
    """Those that the page shows in full."""
    if data is None:
        with without_notices():
            return sample(matrix, samples.N_SHOWN)["text"].dropna().tolist()
    columns = (data["items"].get(name, {}) for name in ("text", "choices"))
    return [text for column in columns for text in column.get("labels", ())]
