"""The options that `irt merge` and every source of `irt build` share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from irt.cli import options


@dataclass(frozen=True)
class Target:
    """Where a new matrix goes, and what the user says about it and its subjects.

    Each field is an option, which its help explains. `irt.cli.building.saving` acts on them.
    """

    output: Annotated[
        Path | None, options.output("DIR", "The matrix folder; by default under matrices/.")
    ] = None
    rename: Annotated[
        list[str] | None, Option(metavar="OLD=NEW", help="Rename a subject. Repeat for more.")
    ] = None
    subjects: Annotated[
        Path | None,
        Option(metavar="FILE", help="A table about the subjects: name, llm, scaffold..."),
    ] = None
    subject_pattern: Annotated[
        list[str] | None,
        Option(
            metavar="PATTERN",
            help="Make columns from subjects' ids: '{scaffold}/{llm}/*'. Repeat for more forms.",
        ),
    ] = None
    name: Annotated[str | None, Option(metavar="TEXT", help="The benchmark's name.")] = None
    description: Annotated[
        str | None, Option(metavar="TEXT", help="A sentence on what the benchmark tests.")
    ] = None
    licence: Annotated[
        str | None,
        Option(
            "--licence", "--license", metavar="ID", help="The benchmark's licence, such as mit."
        ),
    ] = None
    credit: Annotated[
        str | None, Option(metavar="TEXT", help="Who made the benchmark and the results.")
    ] = None
    subject_type: Annotated[
        str | None, Option(metavar="TEXT", help="What the subjects are, such as model or agent.")
    ] = None
    domain: Annotated[
        list[str] | None, Option(metavar="TEXT", help="A domain, such as coding. Repeat for more.")
    ] = None
    modality: Annotated[
        list[str] | None, Option(metavar="TEXT", help="A modality, such as text. Repeat for more.")
    ] = None
    link: Annotated[
        list[str] | None,
        Option(metavar="KIND=URL", help="A link: source, paper, hub or gallery. Repeat for more."),
    ] = None
    tier_order: Annotated[
        str | None, Option(metavar="A,B,C", help="The tiers, from easiest to hardest.")
    ] = None
    covariate: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A column that sorts items into kinds. Repeat for more."),
    ] = None
    protected: Annotated[bool, Option("--protected", help="Never publish the items' text.")] = False
    date_order: Annotated[
        Literal["dmy", "mdy"] | None,
        Option(metavar="ORDER", help="Of dates like 03/04/2024: dmy or mdy."),
    ] = None
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show how the files are read, and write nothing.")
    ] = False
