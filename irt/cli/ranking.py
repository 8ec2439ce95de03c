"""Commands that compare subjects."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import irt
from irt.cli import options
from irt.cli.console import say
from irt.cli.output import (
    Columns,
    Row,
    amount,
    decimal,
    emit,
    mean_columns,
    named_rows,
    rank_span,
    remark,
    rows_of,
    show_table,
    span,
)
from irt.errors import IrtError
from irt.text.phrases import listing, percent

if TYPE_CHECKING:
    import pandas as pd

    from irt import ResponseMatrix


@options.takes_matrix
def rank(
    matrix: "ResponseMatrix",
    metric: options.Metric = "accuracy",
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
    if parts:
        if by or plot or against or weight or metric != "accuracy":
            raise IrtError(
                "--parts splits ability, and goes with none of --metric, --by, --against, "
                "--weight and --plot."
            )
        return _show_parts(irt.split_ability(matrix, fit=options.saved_fit(fit)), form)
    ranking = irt.rank(
        matrix,
        metric,
        by,
        fit=options.saved_fit(fit),
        weight=options.weights(weight),
        against=against,
    )
    if plot:
        irt.plot_ranking(ranking, plot)
        say(f"Wrote {plot}.")
    if emit(ranking, form):
        return None
    for label, group in groupby(named_rows(ranking, matrix), lambda row: row.get(by)):
        if by:
            remark(f"{by} {label}", form)
        rows = list(group)
        part = (
            matrix.where(benchmark=label)
            if by == "benchmark" and matrix.benchmark.parts
            else matrix
        )
        show_table(rows, _ranking_columns(part, rows, metric, against), form)
    legend = 'Intervals are 95%. "ranks" are those that the data cannot rule out.'
    legend += " Lower scores are better." * (
        matrix.benchmark.scale.lower_is_better and metric != "ability"
    )
    if "predicted" in ranking:
        legend += f" Benchmarks count {'as weighted' if weight else 'alike'}."
        legend += " A figure marked * is wholly or partly predicted." * any(
            ranking["predicted"].dropna()
        )
    if against:
        legend += f" On the frontier, nothing is better at the same {against} or below."
    for sentence in (legend, *ranking.attrs.get("findings", ())):
        remark(sentence, form)
    return None


def _ranking_columns(
    matrix: "ResponseMatrix", rows: list[Row], metric: str, against: str | None
) -> Columns:
    from irt.analysis.metrics import metric_name, scale_of_metric

    columns: dict[str, Any] = {
        "#": lambda row: str(row["rank"] or "-"),
        "subject": lambda row: row["subject"],
    }
    scale = scale_of_metric(matrix, metric)
    benchmarks = [
        part
        for part in matrix.benchmark.parts
        if rows[0].get("predicted") is not None
        and any(row.get(part.name) is not None for row in rows)
    ]
    if metric == "ability":
        columns["ability"] = lambda row: decimal(row["ability"])
        columns["interval"] = lambda row: span(row["lower"], row["upper"], decimal)
    else:
        columns |= mean_columns(
            scale, metric, "overall" if benchmarks else metric_name(metric, scale)
        )
    if benchmarks:
        columns["overall"] = lambda row: (
            "*" * bool(row["predicted"] and row["rank"]) + scale.shown(row[metric])
        )
    columns["ranks"] = rank_span
    for part in benchmarks:
        own = part.scale if metric in ("accuracy", "score") else scale
        columns[part.name] = partial(_figure, part.name, own.shown)
    if not benchmarks:
        if metric != "ability":
            columns["ability"] = lambda row: decimal(row["ability"])
        elif "accuracy" in rows[0]:
            columns[matrix.benchmark.scale.subject_mean] = lambda row: matrix.benchmark.scale.shown(
                row["accuracy"]
            )
        columns["coverage"] = lambda row: percent(row["coverage"], int(row["coverage"] < 1))
    if against:
        columns[against] = lambda row: amount(row[against])
        columns["frontier"] = lambda row: "yes" * row["on_frontier"]
    return columns


def _figure(benchmark: str, shown: Callable[[float], str], row: Row) -> str:
    return "*" * (benchmark in row["predicted"]) + shown(row[benchmark])


def _show_parts(effects: "pd.DataFrame", form: str) -> None:
    if not emit(effects, form):
        columns: Columns = {
            "part": lambda row: row["part"],
            "name": lambda row: row["name"],
            "effect": lambda row: decimal(row["effect"]),
            "95% interval": lambda row: span(row["lower"], row["upper"], decimal),
            "subjects": lambda row: str(row["n_subjects"]),
        }
        show_table(rows_of(effects), columns, form)


@options.takes_matrix
def compare(
    matrix: "ResponseMatrix",
    baseline: Annotated[
        str, Argument(metavar="BASELINE", help="The id of the subject to hold on to.")
    ],
    candidate: Annotated[str, Argument(metavar="CANDIDATE", help="The id of the new subject.")],
    metric: options.Metric = "accuracy",
    by: options.By = None,
    max_drop: Annotated[
        float | None,
        Option(
            metavar="X",
            help=(
                "Exit 1 if a drop is over X, a share of the scale such as 0.02, and noise cannot "
                "explain that there is one; or if items are missing."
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
    result = irt.compare(
        matrix,
        baseline,
        candidate,
        metric=metric,
        by=by,
        max_drop=max_drop,
        fail_inconclusive=fail_inconclusive,
        allow_missing=allow_missing,
        weight=options.weights(weight),
    )
    if form == "markdown":
        sys.stdout.write(result.to_markdown())
    elif emit(result.table, form):
        say(result.conclusion)
    else:
        from irt.analysis.comparison import item_headings, shown_rows

        header = (
            str(result.table.index.name),
            "baseline",
            "candidate",
            "change",
            "95% interval",
            "verdict",
        )
        rows = [dict(enumerate(row)) for row in shown_rows(result)]
        show_table(rows, {name: itemgetter(k) for k, name in enumerate(header)}, form)
        for name, heading in item_headings(result.scale).items():
            items = result.table[name].iloc[0]
            remark(f"{heading} ({len(items):,}): {listing(items, 3)}.", form)
        remark(result.conclusion, form)
    if not result.passed:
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
        float, Option(metavar="X", help="The gate's limit, as for irt compare.")
    ] = 0.0,
    weight: options.Weight = None,
    form: options.Format = "table",
) -> None:
    """Say how many items and trials the gate needs to see a drop."""
    plans = irt.power(
        matrix, baseline, candidate, drop=drop, max_drop=max_drop, weight=options.weights(weight)
    )
    if emit(plans, form):
        return
    columns: Columns = {
        "plan": lambda row: row["plan"],
        "items": lambda row: f"{row['n_items']:,}",
        "trials": lambda row: str(row["trials"]),
        "power": lambda row: percent(row["power"], 0),
    }
    # Where trials change nothing, one plan stands for all.
    show_table(rows_of(plans[:2] if plans["n_items"][1:].nunique() == 1 else plans), columns, form)
    remark(" ".join(_power_remarks(matrix, plans, drop, max_drop, baseline is None)), form)


def _power_remarks(
    matrix: "ResponseMatrix", plans: "pd.DataFrame", drop: float, max_drop: float, is_typical: bool
) -> Iterator[str]:
    loss = f"a true loss of {matrix.benchmark.scale.shown_gap(drop)}"
    gate = f"a gate with --max-drop {max_drop:g}"
    if matrix.benchmark.is_suite:
        yield (
            f"Power is the probability that {loss} overall fails the overall row of {gate}. A "
            "benchmark's own row may fail it too, so this is a floor. Items are counted over all "
            "benchmarks, in today's proportions."
        )
    else:
        yield f"Power is the probability that {loss} fails {gate} and no slices."
    yield f"It rests on how much these disagree: {listing(plans.attrs['pair'])}."
    if is_typical:
        yield "They are typical neighbours in the ranking. For a top model, name two at the top."
    if "group" not in matrix.items:
        yield "Items are taken as independent; if some are related, give them a group."
