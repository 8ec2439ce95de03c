"""Sets the example at the end of a docstring as code, where Markdown would see a quotation."""

import re
from typing import Any

import griffe


class FencedExamples(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if docstring := obj.docstring:
            docstring.value = re.sub(r"(?ms)^>>> .*", r"```pycon\n\g<0>\n```", docstring.value)
