"""Working the review page, and reading what it saved."""

import pandas as pd

SKIP = "→"
UNDO = "↶"
_NAMED_KEYS = {"\n": "Enter", "\t": "Tab", "\b": "Backspace", SKIP: "ArrowRight", UNDO: "Control+z"}


def saved(path):
    """Return each row of a file of verdicts, as its filled cells joined by spaces."""
    table = pd.read_csv(path, dtype="str").fillna("")
    return [" ".join(filter(None, row)) for row in table.to_numpy()]


def ready(page):
    """Wait until the page has finished its last action."""
    page.wait_for_function("() => 'ready' in document.body.dataset")


def type_in(page, text):
    """Type each character when the page is ready for it. A line break is Enter."""
    for character in text:
        ready(page)
        if character in _NAMED_KEYS:
            page.keyboard.press(_NAMED_KEYS[character])
        else:
            page.keyboard.type(character)
    ready(page)


def open_item(page, item):
    """Go to an item through the search."""
    page.click("#find")
    page.fill("#query", item)
    page.keyboard.press("Enter")
    page.wait_for_selector("#finder", state="hidden")
    ready(page)
    assert page.inner_text("h2 .id") == item
