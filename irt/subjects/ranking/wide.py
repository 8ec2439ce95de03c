"""The table of a paper: a row for each subject, and a column for each slice and metric."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from irt.data.columns import TIER
from irt.errors import IrtError, option
from irt.io.labels import text_of
from irt.present.tables import Column, Row, Table, columns
from irt.present.tables.columns import BEST, DECIMAL, TIED, Unit, share_of
from irt.subjects.labels import CORRECTED
from irt.subjects.metrics import metric_name, scale_of_metric
from irt.subjects.ranking.result import CHOSE_ITEMS, PARTIAL, UNCHECKED, Ranking, marks_of
from irt.subjects.ranking.uneven import as_ordered_by
from irt.subjects.slices import labels_in_order
from irt.text.phrases import listing, quoted, tier_name


def wide_table(
    rankings: Sequence[Ranking], about: Sequence[str] = (), has_intervals: bool = False
) -> Table:
    """`about` names columns of the subjects, which replace the name if they tell all apart."""
    subjects, order = rankings[0].matrix.subjects, rankings[0].order
    if unknown := [name for name in about if name not in subjects]:
        raise IrtError(
            f"The subjects have no column {listing(map(quoted, unknown), last='or')} for "
            f"{option('show')}. They have {listing(subjects.columns, 12)}."
        )
    described = subjects.loc[order, list(dict.fromkeys(about))]
    is_named = bool(about) and not described.duplicated().any()
    shown = [
        *[columns.subject(rankings[0].names)] * (not is_named),
        *map(_about, described.columns),
    ]
    if "unchecked" in rankings[0].frame and rankings[0].frame["unchecked"].any():
        has_intervals = True  # Only they show how far off such a figure may be.
    blocks = [described]
    for label in dict.fromkeys(label for one in rankings for label in one.slices):
        for ranking in (one for one in rankings if label in one.slices):
            block, own = _block(ranking, label, has_intervals)
            blocks, shown = [*blocks, block.reindex(order)], [*shown, *own]
    if "chose_items" in rankings[0].frame:
        blocks.append(rankings[0].frame[["chose_items"]].groupby(level=0).any().reindex(order))
    frame = pd.concat(blocks, axis=1)
    if len(twice := frame.columns[frame.columns.duplicated()]):
        raise IrtError(
            f"The table has its own column {quoted(twice[0])}. Rename the subjects' column."
        )
    return Table("Results", frame, shown, notes=list(_notes(rankings, frame)), shrinks=True)


def side_by_side(rankings: Sequence[Ranking], joined: pd.DataFrame) -> list[Table]:
    """The first one's tables, with the others' figures and intervals at the right."""
    first, *others = rankings
    tables = replace(first, frame=joined).tables()
    for k, facts in enumerate(first.slices.values()):
        for name in (one.metric for one in others):
            scale = scale_of_metric(facts, name)
            unit = DECIMAL if name == "ability" else share_of(scale)
            kept = [one for one in tables[k].columns if one.name != name]
            added = (
                Column(name, metric_name(name, scale), partial(_figure, name=name, unit=unit)),
                columns.interval(name, unit, (f"{name} lower", f"{name} upper")),
            )
            tables[k] = replace(tables[k], columns=[*kept, *added])
    return tables


def _about(name: str) -> Column:
    return Column(
        name,
        name,
        lambda row: text_of(row[name]) if row[name] == row[name] else "",
        "words",
        is_users_label=True,
    )


def _block(ranking: Ranking, label: str, has_intervals: bool) -> tuple[pd.DataFrame, list[Column]]:
    rows = ranking.frame[ranking.frame[ranking.by] == label] if ranking.by else ranking.frame
    rows, metric = as_ordered_by(rows, ranking.metric)
    scale = scale_of_metric(ranking.slices[label], metric)
    is_tier = label in labels_in_order(ranking.matrix, TIER)
    group = tier_name(label) if is_tier else label or "overall" * ranking.matrix.benchmark.is_suite
    name, unit = f"{group} {metric}".strip(), DECIMAL if metric == "ability" else share_of(scale)
    places = rows[["rank", "rank_best"]].astype(float)
    fields = {
        name: rows[metric],
        f"{name} lower": rows["lower"],
        f"{name} upper": rows["upper"],
        f"{name} mark": np.select(
            [places["rank"] == 1, places["rank_best"] == 1], [BEST, TIED], ""
        ),
    }
    if "predicted" in rows:
        fields[f"{name} predicted"] = rows["predicted"].str.len().gt(0) & rows[metric].notna()
    if metric != "ability" and "partial" in rows and rows["partial"].any():
        fields[f"{name} partial"] = rows["partial"]
    heading = metric_name(metric, scale).replace("_", " ")
    figure = Column(
        name,
        heading + " (lower is better)" * unit.is_reversed,
        lambda row: _figure(row, name, unit),
        group=group,
        mark=lambda row: str(row[f"{name} mark"]),
    )
    interval = columns.interval(name, unit, (f"{name} lower", f"{name} upper"))._replace(
        group=group
    )
    return pd.DataFrame(fields, rows.index), [figure, *[interval] * has_intervals]


def _figure(row: Row, name: str, unit: Unit) -> str:
    is_predicted = row.get(f"{name} predicted") is True
    is_partial = row.get(f"{name} partial") is True
    return marks_of(row, is_predicted, is_partial) + unit.shown(row[name])


def _notes(rankings: Sequence[Ranking], table: pd.DataFrame) -> Iterator[str]:
    frame, marks = rankings[0].frame, table.filter(regex=" mark$")
    if len(table) > 2 and len(unsure := marks.columns[marks.ne("").mean() > 0.9]):
        yield (
            f"Too few items or groups to tell {len(table):,} subjects apart, allowing for their "
            f"many comparisons: {listing(unsure.str.removesuffix(' mark'))}."
        )
    if any("predicted" in one.frame and any(one.frame["predicted"].dropna()) for one in rankings):
        yield "A figure marked * is wholly or partly predicted."
    if "uncorrected" in frame:
        yield CORRECTED
        if frame["unchecked"].any():
            yield UNCHECKED
    if table.columns.str.endswith(" partial").any():
        yield PARTIAL
    if "chose_items" in table:
        yield CHOSE_ITEMS
