"""What the review page shows: the page itself, each item on it, and the results of a search.

`server` sends these, and the script review/requests.js receives them.
"""

from typing import Any

from irt.data import ResponseMatrix
from irt.data.contents import tests_of
from irt.data.versions.new_keys import check_rescorable
from irt.errors import IrtError
from irt.present.items.item_view import ItemView
from irt.present.items.tested_attempts import tested_attempts
from irt.present.opinions import summary_of_opinions
from irt.present.pages.formulas import formulas_in
from irt.present.pages.templates import render_page, render_part
from irt.present.tables.table import rows_of
from irt.reviewing.queue import Queue, Standing
from irt.text.phrases import count, one_line, shortened

_STYLES = ["base.css", "item.css", "tests.css", "review.css"]
_SCRIPTS = [
    "shared/dom.js",
    "shared/phrases.js",
    "shared/theme.js",
    "shared/packing.js",
    "shared/prose.js",
    "shared/grid.js",
    "shared/tests.js",
    "review/requests.js",
    "review/desk.js",
    "review/screen.js",
    "review/actions.js",
    "review/finder.js",
    "review/keys.js",
    "review/start.js",
]
_MOST_MATCHES = 200
_LONGEST_EXCERPT = 140


def page_html(queue: Queue) -> str:
    """Return the review page. It has no item until its script asks for a screen."""
    matrix = queue.study.matrix
    facts = matrix.benchmark
    return render_page(
        "review.html",
        _STYLES,
        _SCRIPTS,
        facts=facts,
        file=queue.file.table.path.name,
        has_keys="key" in matrix.items and "answer" in matrix.responses,
        has_tests=len(tests_of(matrix)) > 0,
        formulas=formulas_in([]),
        is_sensitive=facts.protected,
    )


def screen_of(queue: Queue, item: str | None, skipped: list[str]) -> dict[str, Any]:
    """Return the screen of `item` if the matrix has it, or else of the next that was not skipped.

    A screen has `progress`, the HTML of the counts in the top bar, and `item`, the item's id. That
    is None if no item is left. Otherwise there are also the fields of `_item_fields`.
    """
    standing = queue.standing()
    is_skipped = standing.upcoming.isin(skipped)
    if item not in queue.study.matrix.items.index:
        waiting = standing.upcoming[~is_skipped]
        item = waiting[0] if len(waiting) else None
    progress = render_part("progress.html", standing=standing, n_skipped=int(is_skipped.sum()))
    screen: dict[str, Any] = {"progress": progress, "item": item}
    if item is not None:
        screen.update(_item_fields(queue, standing, item))
    return screen


def search_results(queue: Queue, query: str) -> dict[str, Any]:
    """Return a sentence as `summary`, and `rows` that each have an `item`, `verdict` and `text`.

    Only the first 200 matches are listed, and each text is cut to one line of 140 characters.
    """
    matches = queue.find(query)
    listed = matches.head(_MOST_MATCHES)
    excerpts = [shortened(one_line(text), _LONGEST_EXCERPT) for text in listed["text"]]
    items = count(len(matches), "item")
    summary = f"Found {items}." if query.strip() else f"{items} with a verdict or a note."
    if len(listed) < len(matches):
        summary += f" These are the first {_MOST_MATCHES}."
    return {"rows": rows_of(listed.assign(text=excerpts)), "summary": summary}


def _item_fields(queue: Queue, standing: Standing, item: str) -> dict[str, Any]:
    """Return what the page needs to show an item and to offer verdicts on it.

    html:
        The item, with the evidence on it.
    formulas:
        The trees of the formulas in its texts.
    entry, isApplied:
        What the reviewer has written on it so far, and whether a revision has made that change.
    suggestedKey, whyNoRekey:
        The answer that the audit would make its key, and why its key cannot be changed. Either
        may be "".
    tested:
        Its results test by test, or None.
    suspectTests, whyKeepTests:
        The ids of the tests that the audit doubts, and why none should be dropped, or "".
    """
    study = queue.study
    matrix = study.matrix
    view = study.view(item, standing.opinions)
    entry = queue.file.entry(item)
    tested = tested_attempts(matrix, item, study.names)
    why_no_rekey = _why_no_rekey(matrix, item)
    html = render_part(
        "item.html",
        view=view,
        summary=summary_of_opinions(view.opinions),
        remarks=[remark for remark in queue.remarks() if remark.item == item],
        is_disputed=item in standing.everyone.disputed.index,
        changes=[
            erratum
            for erratum in matrix.benchmark.errata
            if erratum.item == item and erratum.verdict != "keep"
        ],
    )
    texts = [view.text, *(answer.text for answer in view.answers)]
    return {
        "html": html,
        "formulas": formulas_in(texts)["trees"],
        "entry": entry._asdict(),
        "isApplied": queue.file.was_applied(item, entry),
        "suggestedKey": "" if why_no_rekey else view.suggested_key,
        "whyNoRekey": why_no_rekey,
        "tested": tested,
        "suspectTests": view.suspect_tests,
        "whyKeepTests": _why_keep_tests(view, n_tests=len(tested["tests"]) if tested else 0),
    }


def _why_keep_tests(view: ItemView, n_tests: int) -> str:
    """Say why dropping some of an item's tests is no remedy, or "" if it may be."""
    if "several_outputs" in view.findings:
        return (
            "Several outputs may be right here, so the item needs a checker. Dropping tests would "
            "only reward programs that match the rest by luck."
        )
    if n_tests == 0:
        return "These results do not list this item's tests."
    return "This item has only one test. Keep or drop the whole item." if n_tests == 1 else ""


def _why_no_rekey(matrix: ResponseMatrix, item: str) -> str:
    """Say why an item's answers could not be scored again under a new key, or "" if they could."""
    try:
        check_rescorable(matrix, item)
    except IrtError as error:
        return str(error)
    return ""
