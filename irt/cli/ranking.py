"""The commands `rank` and `label`.

As in every command, the library is imported only once it is needed, so that the help is instant.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import irt
from irt.cli import options
from irt.cli.console import say
from irt.cli.output import emit, remark, show_table
from irt.errors import IrtError, without_notices
from irt.text.phrases import listing

if TYPE_CHECKING:
    from irt import Fit, ResponseMatrix
    from irt.present.tables import Table
    from irt.subjects.ranking import Ranking


@options.takes_matrix
def rank(
    matrix: "ResponseMatrix",
    n: options.FirstRows = None,
    metric: options.Metrics = None,
    by: options.By = None,
    wide: Annotated[
        bool, Option("--wide", help="One table, with a column for each slice and metric.")
    ] = False,
    show: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN", help="With --wide, add a column of the subjects. Repeat for more."
        ),
    ] = None,
    intervals: Annotated[
        bool, Option("--intervals", help="With --wide, add each figure's interval.")
    ] = False,
    pairs: Annotated[bool, Option("--pairs", help="Compare every two subjects.")] = False,
    labels: options.Labels = None,
    parts: Annotated[
        bool, Option("--parts", help="Split ability into the effects of llm and scaffold.")
    ] = False,
    plot: options.Plot = None,
    against: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Mark the frontier against a cost, a size or a date."),
    ] = None,
    weight: options.Weight = None,
    fit: options.SavedFit = None,
    form: options.Format = "table",
) -> None:
    """Rank the subjects, with intervals and ranges of ranks."""
    is_wide = wide or bool(show) or intervals
    wide_option = "--wide" if wide else "the wide table of --show and --intervals"
    # The options that ask for what neither --parts nor --pairs can show.
    ranking_options = {
        "--by": by,
        "--against": against,
        wide_option: is_wide,
        "several of --metric": len(set(metric or ())) > 1,
    }
    if parts:
        mean_options = {
            "--metric": metric not in (None, ["accuracy"]),
            "--weight": weight,
            "--plot": plot,
            "--pairs": pairs,
            "--labels": labels,
        }
        _refuse_beside("--parts", ranking_options | mean_options)
        _show_components(matrix, options.saved_fit(fit), form, n)
        return
    if pairs:
        _refuse_beside("--pairs", ranking_options)
    elif against:
        _refuse_beside("--against", {wide_option: is_wide})

    from irt.subjects.ranking import rankings_of

    rankings = rankings_of(
        matrix,
        metric or None,
        by=by,
        fit=options.saved_fit(fit),
        weight=options.weights(weight),
        against=against,
        labels=labels,
    )
    if pairs:
        _show_pairs(rankings[0], plot, form, n)
    elif is_wide:
        show_table(_wide_table(matrix, rankings, show or [], intervals, labels), form, n)
        _plot(rankings, plot, n)
    else:
        if not by and form not in ("csv", "json"):
            _show_leaders(rankings[0], form, is_default=not (metric or weight or labels))
        _show_rankings(rankings, form, n)
        _plot(rankings, plot, n)


def _refuse_beside(view: str, other_options: Mapping[str, object]) -> None:
    in_use = [name for name, value in other_options.items() if value]
    if in_use:
        raise IrtError(f"{view} does not go with {listing(in_use, last='or')}. Leave one side out.")


def _show_components(matrix: "ResponseMatrix", fit: "Fit | None", form: str, n: int | None) -> None:
    from irt.present.subjects.components import components_table
    from irt.subjects.components import estimate_components

    show_table(components_table(estimate_components(matrix, fit)), form, n)


def _show_pairs(ranking: "Ranking", plot: Path | None, form: str, n: int | None) -> None:
    from irt.present.subjects.pairs import pairs_table
    from irt.subjects.ranking.pairwise import pairs_of

    table = pairs_table(pairs_of(ranking))
    show_table(table, form, n)
    if plot:
        irt.plot_pairs(table.frame, plot)
        say(f"Wrote {plot}.")


def _show_leaders(ranking: "Ranking", form: str, is_default: bool) -> None:
    """Say who leads. In the default ranking, each block of items has a leader of its own."""
    from irt.data.blocks import BLOCK, have_different_takers
    from irt.present.subjects.leaders import first_place, leaders_above_table
    from irt.subjects.leaders import contests_of
    from irt.subjects.ranking.rankings import of_those_that_ran

    if not is_default:
        for sentence in first_place(ranking):
            remark(sentence, form)
        return
    for headline in leaders_above_table(contests_of(of_those_that_ran(ranking))):
        remark(headline, form)
    if have_different_takers(ranking.matrix) and BLOCK not in ranking.matrix.items:
        remark("To rank by the plain mean on each, use --by block.", form)


def _show_rankings(rankings: list["Ranking"], form: str, n: int | None) -> None:
    """Print a table for each value of `--by` or, as CSV or JSON, one that has them all."""
    from irt.present.subjects.ranking import first_rows, ranking_frame, ranking_tables

    if form in ("csv", "json"):
        emit(first_rows(ranking_frame(rankings), rankings[0].by, n), form)
        return
    *earlier, last = ranking_tables(rankings, n)
    for table in earlier:  # Only the last says that it was cut short, as only it has notes.
        show_table(replace(table, listed=table.shown.iloc[:n]), form)
    show_table(last, form, n)


def _wide_table(
    matrix: "ResponseMatrix",
    rankings: list["Ranking"],
    about: list[str],
    has_intervals: bool,
    labels: list[Path] | None,
) -> "Table":
    """Put the rankings side by side.

    A suite, which is a matrix of several benchmarks, also gets a ranking on each benchmark, unless
    `--by` was given or ability is among the metrics.
    """
    from irt.data.suite import benchmark_columns
    from irt.present.subjects.wide import wide_table
    from irt.subjects.ranking import rankings_of

    metrics = [ranking.metric for ranking in rankings]
    by = benchmark_columns(matrix.benchmark)
    if by and rankings[0].by is None and "ability" not in metrics:
        with without_notices():  # The overall rankings have given them.
            by_benchmark = rankings_of(matrix, metrics, by=by, fit=rankings[0].fit, labels=labels)
        rankings = [*rankings, *by_benchmark]
    return wide_table(rankings, about, has_intervals)


def _plot(rankings: list["Ranking"], path: Path | None, n: int | None) -> None:
    if path is None:
        return
    from irt.present.subjects.ranking import first_rows, ranking_frame

    first, *others = rankings
    irt.plot_ranking(first_rows(ranking_frame([first]), first.by, n), path)
    say(f"Wrote {path}, of {first.metric} alone." if others else f"Wrote {path}.")


@options.takes_matrix
def label(
    matrix: "ResponseMatrix",
    output: Annotated[Path, options.output("FILE", "The sheet, as CSV.")],
    n: Annotated[
        int | None, Option("-n", metavar="N", min=1, help="How many labels for each subject.")
    ] = None,
    margin: Annotated[
        float | None,
        Option(metavar="X", help="In place of -n: enough for this margin, such as 0.03."),
    ] = None,
    labels: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Labels so far, to keep. Repeat for more.")
    ] = None,
    seed: options.Seed = 0,
) -> None:
    """Draw random responses to label, for correcting a grader."""
    from irt.io.outputs import Output, writing_file
    from irt.text.spreadsheet import kept_as_typed, save_csv

    sheet = irt.label_sheet(matrix, n, margin=margin, labels=labels, seed=seed)
    sheet[["subject", "item"]] = sheet[["subject", "item"]].map(kept_as_typed)
    instead = "To draw more, name a new file and give this one as --labels"
    with writing_file(output, Output("sheet of labels", instead=instead)) as scratch:
        save_csv(sheet, scratch)
    words = matrix.benchmark.scale.words.label
    say(
        f"Wrote {output}. Put {words} in its {sheet['label'].eq('').sum():,} empty labels, and "
        "give it to irt rank as --labels."
    )
