"""What all commands that make a matrix share: their options, and how they save and describe it."""

import os
import shlex
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Context, Option

from irt.cli import options
from irt.cli.output import show
from irt.text.phrases import count, listing, percent

if TYPE_CHECKING:
    from irt import ResponseMatrix

_READING_OPTIONS = {
    *("path_pattern", "records", "sheet", "rows", "columns", "counts", "test_column", "blank"),
    *("pass_word", "fail_word", "missing", "date_order", "repeats", "lookalikes"),
    *("threshold", "min_score", "max_score", "lower_is_better"),
}


@dataclass
class Target:
    """Where a matrix goes, and what is said about it."""

    context: Context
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

    def __post_init__(self) -> None:
        from irt.io import outputs
        from irt.readers.reading import recording

        self._reading = self.context.with_resource(recording())
        if self.output and not self.dry_run:
            outputs.check_folder(self.output, outputs.Output("matrix"))
        # A subject's old id may hold an equals sign.
        renamings = ("=".join(pair) for pair in options.pairs(self.rename, "--rename", "OLD=NEW"))
        self._names = dict(text.rpartition("=")[::2] for text in renamings)
        self._links = dict(options.pairs(self.link, "--link", "KIND=URL"))

    def renamed(self, matrices: list["ResponseMatrix"]) -> list["ResponseMatrix"]:
        """Before a merge, so that two ids in different matrices can become one subject."""
        names, known = self._names, {id_ for matrix in matrices for id_ in matrix.subjects.index}
        self._names = {old: new for old, new in names.items() if old not in known}
        return [
            m.rename({old: names[old] for old in names if old in m.subjects.index})
            for m in matrices
        ]

    def save(self, matrix: "ResponseMatrix", default_name: str) -> None:
        from irt.data.columns.naming import columns_from_ids
        from irt.readers.tables import described_by, with_date_order

        matrix = matrix.rename(self._names) if self._names else matrix
        if self.subject_pattern:
            columns = columns_from_ids(matrix.subjects.index, *self.subject_pattern)
            matrix = matrix.with_columns(subjects=columns)
        matrix = with_date_order(described_by(matrix, self.subjects, "subject"), self.date_order)
        facts = {
            "description": self.description,
            "licence": self.licence,
            "credit": self.credit,
            "subject_type": self.subject_type,
            "protected": self.protected,
            "name": self.name or matrix.benchmark.name or default_name,
            "domains": self.domain,
            "covariates": self.covariate,
            "modalities": self.modality,
            "links": matrix.benchmark.links | self._links,
            "tier_order": self.tier_order and [tier.strip() for tier in self.tier_order.split(",")],
            "command": _command_line(self.context),
        }
        matrix = matrix.with_facts(**{name: value for name, value in facts.items() if value})
        self._show_reading(matrix)
        if self.dry_run:
            return
        path = self.output or Path("matrices") / default_name
        if Path("-") in self.context.obj.get("paths", ()):
            _check_piped_loses_nothing(path, matrix)
        matrix.save(path)
        sizes = (
            f"{count(matrix.shape[0], 'subject')} x {count(matrix.shape[1], 'item')}, "
            f"{count(len(matrix.responses), 'response')}"
        )
        show(f"Wrote {path}: {sizes}, {percent(matrix.share_observed)} of cells observed.")
        if matrix.benchmark.parts:
            show(f"Benchmarks: {listing((part.name for part in matrix.benchmark.parts), 30)}.")

    def _show_reading(self, matrix: "ResponseMatrix") -> None:
        for heading, text in self._reading.lines(matrix):
            show(text, " " * 10, f"{heading.capitalize():10}")
        match list(dict.fromkeys(self._reading.options)):
            case [found]:
                words = list(_words(self.context, _READING_OPTIONS.difference(dict(found))))
                for name, value in found:
                    words += [f"--{name.replace('_', '-')}", value]
                sys.stdout.write(
                    f"{'Options':10}{shlex.join(words)}\n"
                )  # on one line, to be copied
            case [_, *_]:
                show("differ between the files", first=f"{'Options':10}")


def _check_piped_loses_nothing(path: Path, matrix: "ResponseMatrix") -> None:
    """Standard input has no path to be known by, so its content must tell."""
    from irt.data.storage.folder import FORMAT
    from irt.io import inputs, outputs

    if outputs.is_forced() or not FORMAT.holds(path):
        return
    with inputs.guarded():  # Reading it must not make it an input of this command.
        earlier = type(matrix).load(path)
    if earlier.items.index.intersection(matrix.items.index).empty:
        raise outputs.in_the_way(f"{path} holds a matrix that shares no item with this one")
    lost = earlier.subjects.index.difference(matrix.subjects.index)
    if len(lost):
        raise outputs.in_the_way(f"{path} holds results of {listing(lost, 3)}, which these lack")


def _command_line(context: Context) -> str:
    """The command, without its output and with each path cut to its last part."""
    return shlex.join([*context.command_path.split(), *_words(context, context.obj)])


def _words(context: Context, names: Collection[str]) -> list[str]:
    words: list[str] = []
    for name, value in context.obj.items():
        flag = [] if name in ("paths", "sources") else ["--" + name.replace("_", "-")]
        for one in (value if isinstance(value, list) else [value]) if name in names else ():
            is_path = isinstance(one, Path) or (name == "sources" and not one.startswith("hf:"))
            if is_path or (name == "rename" and one.startswith(("/", "~"))):
                one = Path(os.path.abspath(one)).name  # noqa: PTH100
            words += [] if name == "output" else flag if one is True else [*flag, str(one)]
    return words


takes_target = options.taking("target", Target)
