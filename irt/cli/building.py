"""Commands that make a matrix."""

import os
import shlex
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Option, Typer

import irt
from irt.cli import options, repeats
from irt.cli.output import show
from irt.errors import notify
from irt.text.phrases import count, listing, percent

if TYPE_CHECKING:
    from irt import ResponseMatrix

_READING_OPTIONS = {
    *("path_pattern", "records", "sheet", "rows", "columns", "counts", "test_column", "blank"),
    *("pass_word", "fail_word", "missing", "date_order"),
    *("threshold", "min_score", "max_score", "lower_is_better"),
}
Paths = Annotated[list[Path], Argument(metavar="PATH", help="Files, or folders to search.")]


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
        from irt.matrix.storage.folder import FORMAT
        from irt.sources.reading import recording

        self._reading = self.context.with_resource(recording())
        if self.output:
            FORMAT.check_target(self.output)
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
        from irt.matrix.columns.naming import columns_from_ids
        from irt.matrix.columns.ordering import doubt_of_dates
        from irt.matrix.storage.folder import check_keeps_errata
        from irt.sources.tables import described_by, with_date_order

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
        for _, column in matrix.subjects.items():
            if doubt := doubt_of_dates(column):
                notify(doubt)
        if self.dry_run:
            return
        path = self.output or Path("matrices") / default_name
        check_keeps_errata(path, matrix.benchmark)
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


@takes_target
def appworld(
    target: Target,
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="PATH", help="Bundles, experiments, or folders of them."),
    ] = None,
    tasks: Annotated[
        Path | None,
        Option(metavar="PATH", help="data.bundle or AppWorld's data folder, for the text."),
    ] = None,
    revision: Annotated[
        str | None, Option(metavar="REF", help="Download this revision of the leaderboard.")
    ] = None,
) -> None:
    """From AppWorld results.

    With no PATH, it downloads the newest official leaderboard.
    """
    from irt.sources import reading

    reading.took(
        subject="each experiment's name, less its split",
        item="the tasks' ids",
        response="each task's success",
    )
    target.save(irt.read_appworld(*paths or [], tasks=tasks, revision=revision), "appworld")


@takes_target
def apps(
    paths: Paths,
    target: Target,
    split: options.Split = None,
    problems: Annotated[
        Path | None,
        Option(metavar="PATH", help="The problems, for text and tiers; or hub, to download them."),
    ] = None,
    true_ids: options.TrueIds = None,
    empty: Annotated[
        Literal["fail", "skip"] | None, Option(help="What a sample with no verdict means.")
    ] = None,
) -> None:
    """From APPS results, in the official format or as JSON Lines."""
    from irt.sources import reading

    reading.took(
        subject="each folder's or file's name",
        item="the split and number",
        response="whether all tests pass",
        trial="the samples",
    )
    target.save(
        irt.read_apps(*paths, split=split, problems=problems, true_ids=true_ids, empty=empty),
        "apps",
    )


@takes_target
def table(
    paths: Annotated[
        list[Path],
        Argument(metavar="FILE", help="CSV, TSV, Parquet, JSON or xlsx; - for standard input."),
    ],
    target: Target,
    items: Annotated[
        Path | None,
        Option(metavar="FILE", help="A table about the items: text, tier, group, key..."),
    ] = None,
    rows: Annotated[
        Literal["responses", "subjects", "items"] | None,
        Option(metavar="KIND", help="What the rows are: responses, subjects or items."),
    ] = None,
    subject_column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="The column of subject ids. Repeat to join columns."),
    ] = None,
    item_column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="The column of item ids. Repeat to join columns."),
    ] = None,
    response_column: Annotated[
        str | None, Option(metavar="NAME", help="The column of outcomes.")
    ] = None,
    trial_column: Annotated[
        str | None, Option(metavar="NAME", help="The column that tells repeated attempts apart.")
    ] = None,
    test_column: Annotated[
        str | None, Option(metavar="NAME", help="Each row is one test of an attempt, named here.")
    ] = None,
    threshold: options.Threshold = None,
    min_score: options.MinScore = 0.0,
    max_score: options.MaxScore = 1.0,
    lower_is_better: options.LowerIsBetter = False,
    blank: Annotated[
        Literal["unobserved", "fail"] | None,
        Option(metavar="MEANING", help="What an empty cell is: unobserved or fail."),
    ] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet.")] = None,
    records: Annotated[
        str | None, Option(metavar="PATH", help="Where the records are in JSON, as a.b.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        Option(
            metavar="PATTERN",
            help="A wide table's columns of results, such as 'q*'. Repeat for more.",
        ),
    ] = None,
    counts: Annotated[
        Literal["trials", "tests"] | None,
        Option(metavar="KIND", help="What counts and lists of outcomes are: trials or tests."),
    ] = None,
    pass_word: Annotated[
        list[str] | None, Option(metavar="WORD", help="Your word for a pass. Repeat for more.")
    ] = None,
    fail_word: Annotated[
        list[str] | None, Option(metavar="WORD", help="Your word for a failure. Repeat for more.")
    ] = None,
    missing: Annotated[
        list[str] | None,
        Option(metavar="CODE", help="Your code for unobserved, such as -1. Repeat for more."),
    ] = None,
    path_pattern: Annotated[
        str | None,
        Option(metavar="PATTERN", help="Take columns from paths: '{subject}/{task}.jsonl'."),
    ] = None,
) -> None:
    """From your own table: long, wide or counts."""
    matrix = irt.read_table(
        *paths,
        items=items,
        rows=rows,
        subject_column=subject_column,
        item_column=item_column,
        response_column=response_column,
        trial_column=trial_column,
        test_column=test_column,
        threshold=threshold,
        min_score=min_score,
        max_score=max_score,
        lower_is_better=lower_is_better,
        blank=blank,
        sheet=sheet,
        records=records,
        columns=columns or (),
        counts=counts,
        pass_word=pass_word or (),
        fail_word=fail_word or (),
        missing=missing or (),
        path_pattern=path_pattern,
    )
    target.save(
        matrix,
        paths[0].name.partition(".")[0].strip("-") or "table" if len(paths) == 1 else "table",
    )


@takes_target
def logs(
    paths: Paths,
    target: Target,
    metric: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="The metric, scorer or filter to use. Repeat if tasks differ."),
    ] = None,
    threshold: options.Threshold = None,
    min_score: options.MinScore = 0.0,
    max_score: options.MaxScore = 1.0,
    lower_is_better: options.LowerIsBetter = False,
    all_ids: Annotated[
        Path | None,
        Option(metavar="FILE", help="Every item's id, for logs that leave out failures."),
    ] = None,
) -> None:
    """From logs of a harness, or of a code or agent benchmark.

    It recognises lm-evaluation-harness, Inspect, HELM, Every Eval Ever, lighteval, OpenCompass,
    evalscope, lmms-eval, promptfoo, SWE-bench, Terminal-Bench, Harbor, EvalPlus, BigCodeBench,
    LiveCodeBench, tau-bench, tau2-bench and BFCL.
    """
    target.save(
        irt.read_logs(
            *paths,
            metric=metric or (),
            threshold=threshold,
            min_score=min_score,
            max_score=max_score,
            lower_is_better=lower_is_better,
            all_ids=all_ids,
        ),
        "logs",
    )


@takes_target
def merge(
    sources: Annotated[list[str], Argument(metavar="MATRIX", help=options.MATRIX_HELP)],
    target: Target,
    suite: Annotated[
        bool, Option("--suite", help="Keep each one a benchmark of its own, under its name.")
    ] = False,
) -> None:
    """Join matrices on their subject and item ids, or make a suite of benchmarks."""
    from irt.sources.joining import read_to_merge

    matrices = target.renamed(read_to_merge(sources, suite))
    target.save(irt.merge(matrices, suite=suite), "suite" if suite else "merged")


build = Typer(
    name="build",
    help="Make a matrix from results: appworld, apps, table or logs.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
)
for _source in (appworld, apps, table, logs):
    build.command(cls=repeats.Command)(_source)
