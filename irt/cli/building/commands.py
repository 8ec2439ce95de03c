"""The commands `build appworld`, `build apps`, `build table`, `build logs` and `merge`.

Each declares the options of its source, has the library read that source into a matrix, and hands
the matrix to a `Saver`. The decorator `makes_matrix` supplies that, and adds the options that all
five share. A command's docstring is its help.

To add a source, write such a function, and name it in `_SOURCES` and in the help of `build`.
"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

import irt
from irt.cli import options
from irt.cli.building.saving import Saver, makes_matrix
from irt.cli.registering import add_command

Paths = Annotated[list[Path], Argument(metavar="PATH", help="Files, or folders to search.")]
Comparable = Annotated[
    bool, Option("--comparable", help="Join results that may differ in their grading or items.")
]
Partial = Annotated[
    bool, Option("--partial", help="Take what was scored of a run that did not finish.")
]


@makes_matrix
def appworld(
    saver: Saver,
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
    data_version: Annotated[
        str | None, Option(metavar="VERSION", help="Keep the runs on this version of the data.")
    ] = None,
    partial: Partial = False,
) -> None:
    """From AppWorld results.

    With no PATH, it downloads the newest official leaderboard.
    """
    matrix = irt.read_appworld(
        *(paths or []), tasks=tasks, revision=revision, data_version=data_version, partial=partial
    )
    saver.save(matrix, default_name="appworld")


@makes_matrix
def apps(
    paths: Paths,
    saver: Saver,
    split: options.Split = None,
    problems: Annotated[
        Path | None,
        Option(metavar="PATH", help="The problems, for text and tiers; or hub, to download them."),
    ] = None,
    true_ids: options.TrueIds = None,
    empty: Annotated[
        Literal["fail", "skip"] | None, Option(help="What a sample with no verdict means.")
    ] = None,
    comparable: Comparable = False,
) -> None:
    """From APPS results, in the official format or as JSON Lines."""
    matrix = irt.read_apps(
        *paths,
        split=split,
        problems=problems,
        true_ids=true_ids,
        empty=empty,
        comparable=comparable,
    )
    saver.save(matrix, default_name="apps")


@makes_matrix
def table(
    paths: Annotated[
        list[Path],
        Argument(metavar="FILE", help="CSV, TSV, Parquet, JSON or xlsx; - for standard input."),
    ],
    saver: Saver,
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
    repeats: Annotated[
        Literal["trials", "last"] | None,
        Option(metavar="KIND", help="Which repeated rows count: all as trials, or the last."),
    ] = None,
    lookalikes: Annotated[
        Literal["same", "distinct"] | None,
        Option(metavar="KIND", help="What ids such as 7 and 7.0 are: same or distinct."),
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
        repeats=repeats,
        lookalikes=lookalikes,
    )
    saver.save(matrix, default_name=_name_of_tables(paths))


def _name_of_tables(paths: list[Path]) -> str:
    """Return a single file's name up to its first dot, less any hyphens at its ends.

    Several files give "table", and so does a name of which nothing is left, such as `-`.
    """
    if len(paths) > 1:
        return "table"
    stem, _, _ = paths[0].name.partition(".")
    return stem.strip("-") or "table"


@makes_matrix
def logs(
    paths: Paths,
    saver: Saver,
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
    partial: Partial = False,
    comparable: Comparable = False,
    ignore_totals: Annotated[
        bool, Option("--ignore-totals", help="Take a log's samples though its total disagrees.")
    ] = False,
) -> None:
    """From logs of a harness, or of a code or agent benchmark.

    It recognises lm-evaluation-harness, Inspect, HELM, Every Eval Ever, lighteval, OpenCompass,
    evalscope, lmms-eval, promptfoo, SWE-bench, Terminal-Bench, Harbor, EvalPlus, BigCodeBench,
    LiveCodeBench, tau-bench, tau2-bench and BFCL.
    """
    matrix = irt.read_logs(
        *paths,
        metric=metric or (),
        threshold=threshold,
        min_score=min_score,
        max_score=max_score,
        lower_is_better=lower_is_better,
        all_ids=all_ids,
        partial=partial,
        comparable=comparable,
        ignore_totals=ignore_totals,
    )
    saver.save(matrix, default_name="logs")


@makes_matrix
def merge(
    sources: Annotated[list[str], Argument(metavar="MATRIX", help=options.MATRIX_HELP)],
    saver: Saver,
    suite: Annotated[
        bool, Option("--suite", help="Keep each one a benchmark of its own, under its name.")
    ] = False,
    comparable: Comparable = False,
) -> None:
    """Join matrices on their subject and item ids, or make a suite of benchmarks."""
    from irt.readers.later_results import read_to_merge

    matrices = read_to_merge(sources, suite)
    # Renaming comes first, so that two ids in different matrices can become one subject.
    renamed = [saver.rename_present(matrix) for matrix in matrices]
    merged = irt.merge(renamed, suite=suite, comparable=comparable)
    saver.after_renaming(matrices).save(merged, default_name="suite" if suite else "merged")


_SOURCES = (appworld, apps, table, logs)

build = Typer(
    name="build",
    help="Make a matrix from results: appworld, apps, table or logs.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
)
for _source in _SOURCES:
    add_command(build, f"build {_source.__name__}", _source)
