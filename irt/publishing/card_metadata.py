"""The parts of a dataset's card that programs read: its YAML header, and its BibTeX entry."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huggingface_hub import DatasetCardData

from irt import __version__
from irt.data import Benchmark
from irt.present import latex
from irt.text.phrases import one_line, shortened, slug

# The Hub refuses a card whose licence is not on its list. These are the common ones from it.
_HUB_LICENCE = re.compile(
    r"""
    mit | apache-2\.0 | bsd(-[23]-clause)? | isc | mpl-2\.0 | unlicense
    | l?gpl-3\.0 | gpl-2\.0 | agpl-3\.0
    | cc0-1\.0 | cc-by(-sa|-nc|-nd|-nc-sa|-nc-nd)?-4\.0 | cc-by(-sa|-nc|-nc-sa)?-3\.0
    | odc-by | odbl | pddl | unknown
    """,
    re.VERBOSE,
)
_OTHER = "other"  # the Hub's id for any licence that it does not list
# A comma parts two licences, but not a name from its version, as in "Apache, Version 2.0".
_BETWEEN_LICENCES = re.compile(r",(?! *v(?:ersion)? *\d)", re.IGNORECASE)
# The parts of a licence's name that its id lacks, such as the "GNU" and the "v" of "GNU GPLv3".
_FILLER = re.compile(r"\b(the|gnu|licen[cs]e|version|international|universal|only)\b|v(?=\d)")
_LONGEST_FIELD = 200


def yaml_header(facts: Benchmark, title: str, kind: str, tables: Mapping[str, Path]) -> str:
    """Write the header by which the Hub files the dataset, and its viewer finds the tables.

    `kind` is the tag that says what the dataset is, such as "item-bank". Each table becomes a
    config, which is the Hub's name for a table that can be loaded. The first is the default.
    """
    configs: list[dict[str, Any]] = [
        {"config_name": name, "data_files": [{"split": "train", "path": path.name}]}
        for name, path in tables.items()
    ]
    configs[0]["default"] = True
    licences = _licence_ids(facts.licence)
    licence_name = slug(facts.licence, "-") or "custom"
    header = DatasetCardData(
        pretty_name=_as_field(title),
        license=licences[0] if len(licences) == 1 else licences or None,
        license_name=licence_name if _OTHER in licences else None,
        tags=["item-response-theory", kind, "evaluation", *map(_as_field, facts.domains)],
        configs=configs,
    )
    return f"---\n{header.to_yaml()}\n---"


def bibtex_entry(title: str, repository: str) -> str:
    """Write how to cite the dataset. It has no year, as the same input must give the same card."""
    owner = repository.partition("/")[0]
    # A backtick could end the card's block of code. Inner braces keep BibTeX from changing a text.
    fields = {
        "title": "{" + latex.escape(_as_field(title).replace("`", "'")) + "}",
        "author": "{" + latex.escape(owner) + "}",
        "howpublished": f"\\url{{https://huggingface.co/datasets/{repository}}}",
        "note": f"Made with irt {__version__}",
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    return f"@misc{{{slug(repository, '_')},\n{lines}}}"


def _licence_ids(licence: str) -> list[str]:
    """Return the Hub's id for each licence that a user's text names."""
    names = [name for name in _BETWEEN_LICENCES.split(licence) if name.strip()]
    return list(dict.fromkeys(_licence_id(name) for name in names))


def _licence_id(name: str) -> str:
    """Turn a spelling such as `Apache License, Version 2.0`, `GPLv3` or `CC BY 4.0` into an id.

    One that is not recognised gives "other".
    """
    words = re.findall(r"cc0|[a-z]+|\d+(?:\.\d+)?", _FILLER.sub(" ", name.lower()))
    joined = "-".join(words)
    if joined == "cc0":
        return "cc0-1.0"
    clauses_last = re.sub(r"^(\d-clause)-bsd$", r"bsd-\1", joined)  # for "3-clause BSD"
    for spelling in (joined, f"{joined}.0", clauses_last):
        if _HUB_LICENCE.fullmatch(spelling):
            return spelling
    return _OTHER


def _as_field(text: str) -> str:
    return shortened(one_line(text), _LONGEST_FIELD)
