"""Commands that compare subjects."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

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
    from irt.analysis.ranking import DEFAULT_METRIC, joined, rankings_of

    is_wide, has_metrics = wide or bool(show) or intervals, len(set(metric or ())) > 1
    others: dict[str, object] = {
        "--by": by,
        "--against": against,
        "--wide": is_wide,
        "several of --metric": has_metrics,
    }
    if parts:
        from irt.analysis.components import components_table

        others |= {
            "--metric": metric not in (None, ["accuracy"]),
            "--weight": weight,
            "--plot": plot,
        }
        _refuse("--parts", others | {"--pairs": pairs, "--labels": labels})
        show_table(components_table(irt.split_ability(matrix, fit=options.saved_fit(fit))), form)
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
        from irt.analysis.ranking.pairwise import pairs_of, pairs_table

        tables = [pairs_table(frame := pairs_of(rankings[0]), rankings[0])]
    else:
        from irt.analysis.ranking.wide import side_by_side, wide_table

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


@options.takes_matrix
def compare(
    matrix: "ResponseMatrix",
    baseline: Annotated[
        str, Argument(metavar="BASELINE", help="The subject to compare against, by id or name.")
    ],
    candidate: Annotated[
        str, Argument(metavar="CANDIDATE", help="The new subject, by id or name.")
    ],
    metric: options.Metric = None,
    by: options.By = None,
    max_drop: Annotated[
        list[str] | None,
        Option(
            metavar="[SLICE=]X",
            help=(
                "Exit 1 if a drop is over X, a share of the scale such as 0.02, and noise cannot "
                "explain that there is one; or if items are missing. Repeat for slices."
            ),
        ),
    ] = None,
    fail_inconclusive: options.FailInconclusive = False,
    allow_missing: options.AllowMissing = False,
    labels: options.Labels = None,
    weight: options.Weight = None,
    form: options.Format = "table",
) -> None:
    """Compare two subjects item by item, or gate a release on it."""
    from irt.analysis.comparison.result import table_of

    result = irt.compare(
        matrix,
        baseline,
        candidate,
        metric=metric or "accuracy",
        by=by,
        max_drop=options.limits(max_drop),
        fail_inconclusive=fail_inconclusive,
        allow_missing=allow_missing,
        weight=options.weights(weight),
        labels=labels,
    )
    if form == "markdown":
        sys.stdout.write(result.to_markdown())
    else:
        show_table(table_of(result, is_narrow=form == "table"), form)
    if result.failures:
        if result.lacks_results:
            say("To compare only what both ran, pass --allow-missing.")
        raise Exit(1)


@options.takes_matrix
def power(
    matrix: "ResponseMatrix",
    baseline: Annotated[
        str | None,
        Argument(metavar="BASELINE", help="As for irt compare; by default a typical pair."),
    ] = None,
    candidate: Annotated[
        str | None, Argument(metavar="CANDIDATE", help="The other of that pair.")
    ] = None,
    drop: Annotated[
        float, Option(metavar="X", help="The true drop to be seen, as a share of the scale.")
    ] = 0.02,
    max_drop: Annotated[
        list[float] | None,
        Option(metavar="X", help="The gate's limit, as for irt compare; by default 0."),
    ] = None,
    weight: options.Weight = None,
    form: options.Format = "table",
) -> None:
    """Say how many items and trials the gate needs to see a drop."""
    from irt.analysis.planning import power_table

    limit = min(max_drop or [0.0])
    plans = irt.power(
        matrix, baseline, candidate, drop=drop, max_drop=limit, weight=options.weights(weight)
    )
    show_table(power_table(matrix, plans, drop, limit, baseline is None), form)
