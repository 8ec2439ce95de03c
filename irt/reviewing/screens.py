"""What the review page shows: the page itself, each item on it, and the results of a search.

`server` sends these, and the script review/requests.js receives them.
"""

from typing import Any

from irt.data import ResponseMatrix
from irt.data.columns.answers import KEY_JOINT
from irt.data.contents import tests_of
from irt.data.versions.new_keys import check_rescorable
from irt.data.versions.verdicts import describe
from irt.errors import IrtError
from irt.present.items.attempt_grid import grid_of
from irt.present.pages.formulas import formulas_in
from irt.present.pages.templates import render_page, render_part
from irt.present.tables.table import rows_of
from irt.reviewing.queue import Queue, Standing
from irt.text.phrases import count, one_line, shortened

_STYLES = ["base.css", "item.css", "review.css"]
_SCRIPTS = [
    "shared/dom.js",
    "shared/phrases.js",
    "shared/theme.js",
    "shared/packing.js",
    "shared/prose.js",
    "review/requests.js",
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
    facts = queue.study.matrix.benchmark
    return render_page(
        "review.html",
        _STYLES,
        _SCRIPTS,
        facts=facts,
        file=queue.shared_table.path.name,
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
    heading = "Found" if query.strip() else "With your verdict or note, the last first"
    summary = f"{heading}: {count(len(matches), 'item')}."
    if len(listed) < len(matches):
        summary += f" These are the first {_MOST_MATCHES}."
    return {"rows": rows_of(listed.assign(text=excerpts)), "summary": summary}


def _item_fields(queue: Queue, standing: Standing, item: str) -> dict[str, Any]:
    """Return what the page needs to show an item and to offer verdicts on it.

    html:
        The item, with the evidence on it.
    formulas:
        The trees of the formulas in its texts.
    entry:
        What the reviewer has written on it so far.
    suggestedKey, whyNoRekey:
        The answer that the audit would make its key, and why its key cannot be changed. Either
        may be "".
    suspectTests:
        The tests that the audit doubts, as one text; or None if the item has no tests.
    """
    study = queue.study
    view = study.view(item)
    entry = queue.entry(item)
    tests = tests_of(study.matrix)
    grid = grid_of(tests[tests["item"] == item], study.names)
    disputed = standing.everyone.disputed
    dispute = describe(disputed.loc[[item]]) if item in disputed.index else ""
    why_no_rekey = _why_no_rekey(study.matrix, item)
    texts = [view.text, *(answer.text for answer in view.answers)]
    html = render_part("item.html", view=view, grid=grid, dispute=dispute, decided=entry.in_words)
    return {
        "html": html,
        "formulas": formulas_in(texts)["trees"],
        "entry": entry._asdict(),
        "suggestedKey": "" if why_no_rekey else view.suggested_key,
        "whyNoRekey": why_no_rekey,
        "suspectTests": KEY_JOINT.join(view.suspect_tests) if grid else None,
    }


def _why_no_rekey(matrix: ResponseMatrix, item: str) -> str:
    """Say why an item's answers could not be scored again under a new key, or "" if they could."""
    try:
        check_rescorable(matrix, item)
    except IrtError as error:
        return str(error)
    return ""
