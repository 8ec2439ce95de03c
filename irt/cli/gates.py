"""The commands `compare` and `power`.

With `--max-drop`, `compare` is a gate: a check that exits with 1 if the candidate is too much worse
than the baseline, so that a release can depend on it. `power` says how many items and trials such a
check needs.

A command's docstring is its help. The analyses are imported only inside the commands, so that the
help is instant.
"""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import irt
from irt.cli import options
from irt.cli.console import say
from irt.cli.output import show_table

if TYPE_CHECKING:
    from irt import ResponseMatrix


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
    plot: options.Plot = None,
    weight: options.Weight = None,
    form: options.Format = "table",
) -> None:
    """Compare two subjects item by item, or gate a release on it."""
    from irt.present.subjects.comparison import comparison_table

    comparison = irt.compare(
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
        sys.stdout.write(comparison.to_markdown())
    else:
        is_for_terminal = form == "table"
        show_table(comparison_table(comparison.analysis, is_narrow=is_for_terminal), form)
    if plot:
        comparison.plot(plot)
        say(f"Wrote {plot}.")
    if comparison.lacks_results:
        say("To compare only what both ran, pass --allow-missing.")
    if comparison.failures:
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
    from irt.present.subjects.power import power_table
    from irt.subjects.planning import plan_power

    limit = min(max_drop) if max_drop else 0.0  # Of several, the strictest holds, as in a gate.
    plan = plan_power(matrix, baseline, candidate, drop, limit, options.weights(weight))
    show_table(power_table(plan), form)
