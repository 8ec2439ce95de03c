"""The commands `add`, which puts a dated run into a history, and `trend`, which watches it.

A history is a matrix whose subjects are runs, and a series is the runs of one model. With
`--max-drop`, `trend` is a gate: a check that exits with 1 if a series has fallen too far or lacks
results. A command's docstring is its help. The analyses are imported only inside the commands, so
that the help is instant.
"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import irt
from irt.cli import options
from irt.cli.console import say
from irt.cli.output import show, show_table
from irt.errors import Notice, in_shell
from irt.text.phrases import count, listing

if TYPE_CHECKING:
    from irt import ResponseMatrix


def add(
    history: Annotated[
        Path, Argument(metavar="HISTORY", help="A matrix folder, which may be new.")
    ],
    results: Annotated[str, Argument(metavar="RESULTS", help=options.MATRIX_HELP)],
    date: Annotated[
        str, Option("--date", metavar="DATE", help="The run's date, perhaps with a time.")
    ],
    model: Annotated[
        str | None, Option(metavar="NAME", help="The run's model; by default its subject's id.")
    ] = None,
) -> None:
    """Add a dated run to a history, or complete one. It is safe to repeat."""
    from irt.readers.run_history import add_run

    matrix, added, completed = add_run(history, results, date, model)
    runs = count(len(matrix.subjects), "run")
    sentences = []
    if added:
        sentences.append(f"Added {listing(added)}.")
    if completed:
        sentences.append(f"Added the missing results of {listing(completed)}.")
    if added or completed:
        sentences.append(f"{history} has {runs}.")
    else:
        sentences.append(f"{history} has that run already, among {runs}.")
    show(" ".join(sentences))


@options.takes_matrix
def trend(
    matrix: "ResponseMatrix",
    over: Annotated[
        str, Option(metavar="COLUMN", help="The subjects' date, time or step.")
    ] = "date",
    within: Annotated[
        str | None,
        Option(metavar="COLUMN", help="A series for each value; by default for each model."),
    ] = None,
    one_series: Annotated[
        bool, Option("--one-series", help="Take all runs as one series, whatever their models.")
    ] = False,
    by: options.By = None,
    max_drop: Annotated[
        list[str] | None,
        Option(
            metavar="[SLICE=]X",
            help="Exit 1 if a drop over X is still in force, or if results are missing. Repeat for "
            "slices.",
        ),
    ] = None,
    accept: Annotated[
        list[str] | None,
        Option(metavar="RUN", help="Gate only from this run or date on. Repeat for other series."),
    ] = None,
    fail_inconclusive: options.FailInconclusive = False,
    allow_missing: options.AllowMissing = False,
    runs: Annotated[bool, Option("--runs", help="Print the runs, not the changes.")] = False,
    plot: options.Plot = None,
    weight: options.Weight = None,
    form: options.Format = "table",
) -> None:
    """Find when a model's results changed, or gate on a lasting drop."""
    from irt.present.subjects.gates import advice_on_history
    from irt.present.subjects.trend import changes_table, runs_table

    result = irt.trend(
        matrix,
        over,
        within,
        by,
        options.limits(max_drop),
        accept=accept or (),
        weight=options.weights(weight),
        one_series=one_series,
        allow_missing=allow_missing,
        fail_inconclusive=fail_inconclusive,
    )
    if runs:
        show_table(runs_table(result.analysis), form)
    elif form == "markdown":
        sys.stdout.write(result.to_markdown())
    else:
        show_table(changes_table(result.analysis), form)
    if plot:
        irt.plot_trend(result, plot)
        say(f"Wrote {plot}.")

    gate = result.analysis.gate
    if gate is not None and gate.failures:
        advice = advice_on_history(gate)
        if advice:
            say(Notice(advice).spelt(in_shell))
        raise Exit(1)
