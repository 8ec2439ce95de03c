"""Commands that compare subjects."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import irt
from irt.cli import options
from irt.cli.console import say
from irt.cli.output import emit, show_table
from irt.errors import IrtError

if TYPE_CHECKING:
    from irt import ResponseMatrix


@options.takes_matrix
def rank(
    matrix: "ResponseMatrix",
    metric: options.Metric = None,
    by: options.By = None,
    parts: Annotated[
        bool, Option("--parts", help="Split ability into the llm's part and the scaffold's.")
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
    from irt.analysis.ranking import DEFAULT_METRIC, ranking_of

    if parts:
        from irt.analysis.components import components_table

        if by or plot or against or weight or metric not in (None, "accuracy"):
            raise IrtError(
                "--parts splits ability, and goes with none of --metric, --by, --against, "
                "--weight and --plot."
            )
        show_table(components_table(irt.split_ability(matrix, fit=options.saved_fit(fit))), form)
        return
    ranking = ranking_of(
        matrix,
        metric or DEFAULT_METRIC,
        by,
        options.saved_fit(fit),
        options.weights(weight),
        against,
    )
    if plot:
        irt.plot_ranking(ranking.to_frame(), plot)
        say(f"Wrote {plot}.")
    if not emit(ranking.frame, form):
        for table in ranking.tables():
            show_table(table, form)


@options.takes_matrix
def compare(
    matrix: "ResponseMatrix",
    baseline: Annotated[
        str, Argument(metavar="BASELINE", help="The id of the subject to hold on to.")
    ],
    candidate: Annotated[str, Argument(metavar="CANDIDATE", help="The id of the new subject.")],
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
    fail_inconclusive: Annotated[
        bool, Option("--fail-inconclusive", help="Also fail on a drop over X that is within noise.")
    ] = False,
    allow_missing: Annotated[
        bool, Option("--allow-missing", help="Let the candidate lack items.")
    ] = False,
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
    )
    if form == "markdown":
        sys.stdout.write(result.to_markdown())
    else:
        show_table(table_of(result, is_narrow=form == "table"), form)
    if result.failures:
        if result.table["n_missing"].iloc[0] and not allow_missing:
            say("To compare only what both ran, pass --allow-missing.")
        raise Exit(1)


@options.takes_matrix
def power(
    matrix: "ResponseMatrix",
    baseline: Annotated[
        str | None,
        Argument(metavar="BASELINE", help="By default, typical neighbours in the ranking."),
    ] = None,
    candidate: Annotated[str | None, Argument(metavar="CANDIDATE")] = None,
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
