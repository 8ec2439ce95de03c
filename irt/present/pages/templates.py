"""Fills the HTML templates of irt/present/web, for reports, galleries and the review page.

A template escapes every value that it is given, so a user's text is never taken for HTML. The only
exceptions are made here, by wrapping a text in `Markup`.
"""

import base64
import functools
import hashlib
import json
import re
from collections.abc import Sequence
from importlib import resources
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from irt import __version__
from irt.errors import IrtError, Notice, in_shell
from irt.present.items.item_view import counted_once
from irt.present.tables.provenance import licence_in_words, scale_in_words, version_in_words
from irt.text.phrases import capitalised, count, listing, percent, shortened


def render_page(
    template: str, styles: Sequence[str], scripts: Sequence[str], **variables: Any
) -> str:
    """Return a whole page, from a template that extends page.html.

    `styles` and `scripts` name files in the folders web/styles and web/scripts. They are put into
    the page in the order given, and the scripts become one module, so each script must come after
    those that it takes anything from.
    """
    style = _join_files("styles", styles)
    script = _join_files("scripts", scripts)
    # The page's security policy lets only the script with this digest run.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = _environment().get_template(template)
    return page.render(
        style=Markup(style), script=Markup(script), digest=digest, version=__version__, **variables
    )


def render_part(template: str, **variables: Any) -> Markup:
    """Return a part of a page, which another template can take without escaping it again."""
    return Markup(_environment().get_template(template).render(**variables))


def _join_files(folder: str, names: Sequence[str]) -> str:
    files = resources.files("irt.present") / "web" / folder
    return "\n".join((files / name).read_text(encoding="utf-8") for name in names)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("irt.present", "web/templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "capitalised": capitalised,
        "coordinate": "{:.1f}".format,
        "counted": count,
        "counted_once": counted_once,
        "css_percent": "{:.1%}".format,
        "embedded": _embedded_json,
        "in_shell": _spelt_for_shell,
        "licence_in_words": licence_in_words,
        "listing": listing,
        "number": "{:,}".format,
        "opening": _opening,
        "percent": percent,
        "scale_in_words": scale_in_words,
        "share_of_cells": _share_of_cells,
        "shortened": shortened,
        "url_component": functools.partial(quote, safe=""),
        "version_in_words": version_in_words,
    }
    return environment


def _embedded_json(content: object) -> Markup:
    """Write JSON for a script element.

    Each `<` is escaped, so that no text can close the element. Other letters stay as they are, so
    that a search of the file finds the text that it holds.
    """
    text = json.dumps(content, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return Markup(text.replace("<", "\\u003c"))


def _spelt_for_shell(message: IrtError | Notice) -> str:
    """Write a message with its options as the command line has them, like the rest of a page."""
    return message.spelt(in_shell)


def _opening(text: str, length: int) -> str:
    """Return a text if it is short enough, or else its first sentence, which may have to be cut."""
    if len(text) > length:
        text = re.split(r"(?<=\.) (?=[A-Z])", text, maxsplit=1)[0]
    return shortened(text, length)


def _share_of_cells(share: float) -> str:
    """Write the share of a matrix that is observed: `97.3%`, but `100%` for all."""
    return percent(share, 0 if share == 1 else 1)
