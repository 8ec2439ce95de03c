"""Users' text in Markdown, as a CommonMark parser reads it."""

import html

import pytest
from markdown_it import MarkdownIt

from irt.present import markdown


@pytest.mark.parametrize(
    "text", ["1. a", "12. a", "2024) a", "- a", "# a", "> a", "*a* _b_ `c`", "[a](b)", "<b>a</b>"]
)
def test_escaped_text_is_one_plain_paragraph(text):
    assert MarkdownIt().render(markdown.escape(text)) == f"<p>{html.escape(text)}</p>\n"
