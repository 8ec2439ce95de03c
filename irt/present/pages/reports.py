"""Puts a report together: one HTML page about one matrix, with its data, styles and scripts.

It shows whatever is in its study, which is the matrix with its analyses. `irt.report`, a gallery
and `irt.publish` each take out beforehand what must not be shown.
"""

from typing import Any

from irt.data import ResponseMatrix, cells_of
from irt.data.suite import named_benchmarks
from irt.errors import without_notices
from irt.present.items.samples import sample_frame
from irt.present.pages.disclosure import is_sensitive
from irt.present.pages.formulas import formulas_in
from irt.present.pages.glossary import FINDING_MEANINGS, terms_in
from irt.present.pages.payload import is_interactive, payload
from irt.present.pages.sections import (
    analyses,
    audit,
    fit,
    health,
    methods,
    ranking,
    samples,
    summary,
    trend,
)
from irt.present.pages.sections import matrix as matrix_section
from irt.present.pages.templates import render_page, render_part
from irt.present.study import Study

# The sections in order: the name of each one's template, and what gives that its variables.
SECTIONS = {
    "summary": summary.context,
    "matrix": matrix_section.context,
    "samples": samples.context,
    "ranking": ranking.context,
    "health": health.context,
    "trend": trend.context,
    "audit": audit.context,
    "analyses": analyses.context,
    "fit": fit.context,
    "methods": methods.context,
}

# The samples are the benchmark's own words, and the methods cite a source for each term.
_NOT_GLOSSED = ("samples", "methods")

_STYLES = [
    "base.css",
    "report.css",
    "lists.css",
    "item.css",
    "tests.css",
    "explorer.css",
    "print.css",
]
_SCRIPTS = [
    "shared/dom.js",
    "shared/numbers.js",
    "shared/phrases.js",
    "shared/search.js",
    "shared/theme.js",
    "shared/packing.js",
    "shared/prose.js",
    "report/address.js",
    "report/printing.js",
    "report/matrix.js",
    "report/csv.js",
    "report/lists.js",
    "report/columns.js",
    "report/sections.js",
]
# These follow the others, if the matrix is small enough to be explored cell by cell.
_EXPLORER_SCRIPTS = [
    "explorer/view.js",
    "explorer/names.js",
    "explorer/layout.js",
    "explorer/labels.js",
    "explorer/images.js",
    "explorer/painter.js",
    "explorer/gestures.js",
    "explorer/votes.js",
    "shared/grid.js",
    "shared/tests.js",
    "explorer/tested.js",
    "explorer/curve.js",
    "explorer/attempts.js",
    "explorer/details.js",
    "explorer/panel.js",
    "explorer/sources.js",
    "explorer/controls.js",
    "explorer/address.js",
    "explorer/surroundings.js",
    "explorer/headings.js",
    "explorer/explorer.js",
    "explorer/start.js",
]


def report_html(study: Study, links: dict[str, str] | None = None, gallery_link: str = "") -> str:
    """Return the HTML of a study's report.

    `links` are the addresses to show under its title, by name, in place of the benchmark's own.
    `gallery_link` is the address of the gallery that the report is part of, if there is one.
    """
    matrix = study.matrix
    data = payload(study) if is_interactive(matrix) else None
    common_variables = {
        "study": study,
        "matrix": matrix,
        "facts": matrix.benchmark,
        "suite_benchmarks": named_benchmarks(matrix.benchmark),
        "links": links or matrix.benchmark.web_links,
        "data": data,
        "is_sensitive": is_sensitive(study),
    }
    return render_page(
        "report.html",
        _STYLES,
        [*_SCRIPTS, *(_EXPLORER_SCRIPTS if data else []), "report/ready.js"],
        sections=_render_sections(study, common_variables),
        formulas=formulas_in(_typeset_texts(matrix, data)),
        gallery_link=gallery_link,
        **common_variables,
    )


def _render_sections(study: Study, common_variables: dict[str, Any]) -> dict[str, str]:
    """Return the HTML of each section by name, leaving out those that have nothing to show.

    The glossary comes last, since it explains the terms that the others use.
    """
    sections: dict[str, str] = {}
    for name, variables_of in SECTIONS.items():
        html = render_part(f"{name}.html", **common_variables, **variables_of(study))
        if html.strip():
            sections[name] = html
    return sections | {"glossary": _render_glossary(study, sections)}


def _render_glossary(study: Study, sections: dict[str, str]) -> str:
    texts = [html for name, html in sections.items() if name not in _NOT_GLOSSED]
    # These terms may be only in an item's details, which a script writes.
    if study.fit:
        texts.append("discrimination")
    if cells_of(study.matrix).repeated:
        texts.append("trial")
    findings = {finding: FINDING_MEANINGS[finding] for finding in study.finding_counts}
    return render_part("glossary.html", terms=terms_in(" ".join(texts)), findings=findings)


def _typeset_texts(matrix: ResponseMatrix, data: dict[str, Any] | None) -> list[str]:
    """Return the texts that the page shows in full, in which formulas are looked for.

    Those are the items' texts and choices in `data`, the embedded matrix. If the matrix is too
    large to embed, they are the texts of the sample items.
    """
    if data is None:
        with without_notices():
            return sample_frame(matrix, samples.N_SHOWN)["text"].dropna().tolist()
    texts = []
    for column in ("text", "choices"):
        if column in data["items"]:
            texts += data["items"][column]["labels"]
    return texts
