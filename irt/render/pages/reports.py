"""The report: one HTML file that works offline."""

from pathlib import Path
from typing import Any

from irt.analysis.audit.opinions import read_opinions
from irt.analysis.sampling import sample
from irt.analysis.study import Study
from irt.errors import notify, option, without_notices
from irt.interface import public
from irt.io.storage import PathLike, replacing_file
from irt.matrix import ResponseMatrix
from irt.matrix.response_matrix import tests_of
from irt.matrix.versions.verdicts import Sources
from irt.models import Fit
from irt.render.pages import templates
from irt.render.pages.formulas import formulas_in
from irt.render.pages.payload import is_interactive, payload
from irt.render.pages.sections import SECTIONS, samples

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
    omit_protected: bool = False,
    fit: Fit | None = None,
    verdicts: Sources | None = None,
    opinions: Sources | None = None,
) -> Path:
    """Write an interactive report. `omit_protected` leaves out text that must not be public.

    `verdicts` and `opinions` are as for `audit`.

    >>> irt.report(irt.simulate(10, 40), "report.html").name
    'report.html'
    """
    matrix.benchmark.check_not_source(Path(path))
    shown = matrix.without_protected_text() if omit_protected else matrix
    if omit_protected and matrix.benchmark.protected and opinions is not None:
        opinions = read_opinions(opinions, matrix.items.index)[
            ["judge", "flawed"]
        ]  # The rest may quote.
    study = Study(shown, fit, None, verdicts, opinions)
    if _is_sensitive(study):
        notify(
            f"The report holds protected text: do not post it. {option('omit_protected', True)} "
            "leaves the text out."
        )
    html = report_html(study)
    with replacing_file(path) as scratch:
        scratch.write_text(html, encoding="utf-8", newline="\n")
    return Path(path)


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
        is_sensitive=_is_sensitive(study),
        **shared,
    )


def _texts(data: dict[str, Any] | None, matrix: ResponseMatrix) -> list[str]:
    """Those that the page shows in full."""
    if data is None:
        with without_notices():
            return sample(matrix, samples.N_SHOWN)["text"].dropna().tolist()
    columns = (data["items"].get(name, {}) for name in ("text", "choices"))
    return [text for column in columns for text in column.get("labels", ())]
