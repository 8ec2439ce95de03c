"""The commands `rank` and `label`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import irt
from irt.cli import options
from irt.cli.console import say
from irt.cli.output import emit, show_table
from irt.errors import IrtError, without_notices
from irt.text.phrases import listing

if TYPE_CHECKING:
    from irt import ResponseMatrix


@options.takes_matrix
def rank(
    matrix: "ResponseMatrix",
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
    from irt.subjects.ranking import DEFAULT_METRIC, joined, rankings_of

    is_wide, has_metrics = wide or bool(show) or intervals, len(set(metric or ())) > 1
    others: dict[str, object] = {
        "--by": by,
        "--against": against,
        "--wide": is_wide,
        "several of --metric": has_metrics,
    }
    if parts:
        from irt.present.subjects.components import components_table
        from irt.subjects.components import estimate_components

        others |= {
            "--metric": metric not in (None, ["accuracy"]),
            "--weight": weight,
            "--plot": plot,
        }
        _refuse("--parts", others | {"--pairs": pairs, "--labels": labels})
        show_table(components_table(estimate_components(matrix, options.saved_fit(fit))), form)
        return
    if pairs or is_wide:
        _refuse(*(("--pairs", others) if pairs else ("--wide", {"--against": against})))
    rankings = rankings_of(
        matrix,
        metric or DEFAULT_METRIC,
        by,
        options.saved_fit(fit),
        options.weights(weight),
        against,
        labels,
    )
    if pairs:
        from irt.subjects.ranking.pairwise import pairs_of, pairs_table

        tables = [pairs_table(frame := pairs_of(rankings[0]), rankings[0])]
    else:
        from irt.subjects.ranking.wide import side_by_side, wide_table

        frame, names = joined(rankings), [one.metric for one in rankings]
        if is_wide and matrix.benchmark.is_suite and not by and "ability" not in names:
            with without_notices():
                rankings += rankings_of(matrix, names, "benchmark", rankings[0].fit, labels=labels)
        tables = (
            [wide_table(rankings, show or (), intervals)]
            if is_wide
            else side_by_side(rankings, frame)
        )
    if plot:
        (irt.plot_pairs if pairs else irt.plot_ranking)(frame, plot)
        say(f"Wrote {plot}{f', of {rankings[0].metric} alone' * has_metrics}.")
    if is_wide or not emit(frame, form):
        for table in tables:
            show_table(table, form)


def _refuse(view: str, others: dict[str, object]) -> None:
    if given := [name for name, value in others.items() if value]:
        raise IrtError(f"{view} does not go with {listing(given, last='or')}. Leave one side out.")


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
    words = "a score" if matrix.benchmark.scale.has_scores else "pass or fail"
    say(
        f"Wrote {output}. Put {words} in its {sheet['label'].eq('').sum():,} empty labels, and "
        "give it to irt rank as --labels."
    )
