"""Writes a gallery: a static site with a report for each matrix, and an index of cards for them."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from irt.data.benchmark import Benchmark
from irt.errors import IrtError
from irt.io.outputs import Output, writing_folder
from irt.io.paths import PathLike
from irt.present.pages.disclosure import holds_protected_text
from irt.present.pages.images import matrix_address
from irt.present.pages.reports import report_html
from irt.present.pages.templates import render_page
from irt.present.study import Study
from irt.present.subjects.leaders import leaders_in_brief
from irt.text.local_paths import plain_stem
from irt.text.phrases import slug

_STYLES = ["base.css", "gallery.css", "print.css"]
_SCRIPTS = [
    "shared/dom.js",
    "shared/numbers.js",
    "shared/search.js",
    "shared/theme.js",
    "gallery.js",
]
# The most pixels of a card's thumbnail.
_THUMBNAIL_HEIGHT = 160
_THUMBNAIL_WIDTH = 360


@dataclass(frozen=True)
class Card:
    """What the index needs of one matrix, so that the matrix itself need not be kept.

    Attributes:
        address: The path of its report within the gallery.
        facts: Its title, description, domains and so on.
        share_observed: The share of its cells, each a subject on an item, that have a response.
        leaders: A sentence on who leads, for each block of items that the same subjects ran.
        thumbnail: A small picture of it, as a `data:` URL.
        is_sensitive: Whether its report holds text that the benchmark's licence protects.
    """

    address: str
    facts: Benchmark
    n_subjects: int
    n_items: int
    share_observed: float
    leaders: list[str]
    thumbnail: str
    is_sensitive: bool


def write_gallery(studies: Iterable[Study], path: PathLike, title: str, force: bool) -> Path:
    """Write the gallery of some studies into the folder `path`, and return the path of its index.

    A study is a matrix with its analyses. Nothing is taken out of it here, so the caller must first
    remove what may not be shown. Without `force`, the only folder that is replaced is an earlier
    gallery that nobody has edited.
    """
    cards: list[Card] = []
    with writing_folder(path, Output("gallery", force=force)) as folder:
        (folder / "reports").mkdir()
        for number, study in enumerate(studies, start=1):
            named_study = _with_name(study, number)
            address = _free_address(named_study, taken=[card.address for card in cards])
            _write_html(folder / address, report_html(named_study, gallery_link="../index.html"))
            cards.append(_card_of(named_study, address))
        if not cards:
            raise IrtError("A gallery needs at least one matrix. Give one.")
        _write_html(folder / "index.html", _index_html(cards, title))
    return Path(path) / "index.html"


def _with_name(study: Study, number: int) -> Study:
    """Name a matrix that has no name after the first file it was read from, or else its number."""
    facts = study.matrix.benchmark
    if facts.name:
        return study
    name = plain_stem(facts.files[0].name) if facts.files else f"Matrix {number}"
    return replace(study, matrix=study.matrix.with_facts(name=name))


def _free_address(study: Study, taken: Container[str]) -> str:
    """Name a report's file after its title, with a number from 2 if that name is taken."""
    stem = slug(study.matrix.benchmark.title, "-") or "matrix"
    address = f"reports/{stem}.html"
    number = 2
    while address in taken:
        address = f"reports/{stem}-{number}.html"
        number += 1
    return address


def _card_of(study: Study, address: str) -> Card:
    matrix = study.matrix
    n_subjects, n_items = matrix.shape
    return Card(
        address=address,
        facts=matrix.benchmark,
        n_subjects=n_subjects,
        n_items=n_items,
        share_observed=matrix.share_observed,
        leaders=leaders_in_brief(study.contests),
        thumbnail=matrix_address(study, _THUMBNAIL_HEIGHT, _THUMBNAIL_WIDTH),
        is_sensitive=holds_protected_text(matrix),
    )


def _index_html(cards: list[Card], title: str) -> str:
    return render_page(
        "gallery.html",
        _STYLES,
        _SCRIPTS,
        title=title,
        cards=cards,
        domains=sorted({domain for card in cards for domain in card.facts.domains}),
        is_sensitive=any(card.is_sensitive for card in cards),
    )


def _write_html(path: Path, html: str) -> None:
    path.write_text(html, encoding="utf-8", newline="\n")
