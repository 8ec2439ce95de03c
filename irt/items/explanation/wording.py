"""An explanation, in sentences."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from irt.arrays import Z95
from irt.data.response_matrix import ResponseMatrix
from irt.data.scales import Scale
from irt.items.explanation.features import Category
from irt.present.tables import Column, Row, Table, columns
from irt.present.tables.columns import ITEM, SIGNED, WHOLE, item_shares, share_of
from irt.text.phrases import count, listing, quoted

if TYPE_CHECKING:
    from irt.items.explanation import Explanation

_MOST_TERMS = 12


def verdict(found: "Explanation") -> str:
    names = [one.name for one in found._model.attributes]
    if found._model.vocabulary:
        names = [name for name in names if not name.endswith(" in the text")] + ["the text"]
    source = listing(names, 3) if len(names) < 5 else count(len(names), "attribute")
    held_out = "items" if found._model.holds_out_groups else "items of the same few groups"
    figure = f"on held-out {held_out} the rank correlation is {found.correlation:.2f}"
    if not found.beats_chance:
        return f"Difficulty is predicted no better than chance from {source}: {figure}."
    how = "well" if found.correlation >= 0.7 else "partly" if found.correlation >= 0.3 else "weakly"
    return (
        f"Difficulty is {how} predicted from {source}: {figure}, where 0 is chance and 1 is "
        "perfect."
    )


def findings(found: "Explanation") -> list[str]:
    """The terms that mark hard and easy items."""
    if not (found.beats_chance and found._model.vocabulary):
        return []
    effect = found.terms["effect"]
    marks = [
        f"Words that mark {kind} items: {listing(map(quoted, terms), _MOST_TERMS)}."
        for kind, terms in (("hard", effect.index[effect > 0]), ("easy", effect.index[effect < 0]))
        if len(terms)
    ]
    return marks or ["No single word clearly marks hard or easy items."]


def effects_table(found: "Explanation") -> Table:
    """The surest first."""
    kinds = {one.name for one in found._model.attributes if isinstance(one, Category)}

    def label(row: Row) -> str:
        return f"{row['attribute']}{': ' if row['attribute'] in kinds else ' '}{row['value']}"

    is_adjusted = len(found._model.attributes) > 1
    shown = [
        Column("attribute", "attribute", label, "name"),
        columns.figure("n_items", "items", WHOLE),
        *[columns.figure("plain_effect", "alone", SIGNED)] * is_adjusted,
        columns.figure("effect", "adjusted" if is_adjusted else "effect", SIGNED),
        columns.interval("effect", SIGNED),
        Column("p", "meaning", partial(_meaning, scale=found.benchmark.scale), "words"),
    ]
    note = (
        "An effect is added difficulty, in standard deviations of ability, for a step of a "
        "number or date, or for a category against the average item. It need not be a cause."
    ) + (
        " Adjusted, it has the other attributes held equal. That differs from its effect alone, "
        "even in sign, where attributes go together and share the credit."
    ) * is_adjusted
    effects = found.effects.sort_values("p", kind="stable")
    return Table("Effects", effects, shown, [verdict(found), *findings(found)], [note])


def items_table(found: "Explanation", matrix: ResponseMatrix) -> Table:
    units = item_shares(matrix.items, matrix.benchmark)
    shown = [
        ITEM,
        columns.figure("solve_rate", found.benchmark.scale.words.item_mean, units),
        columns.figure("predicted_solve_rate", "predicted", units),
        columns.figure("excess", "excess, in sds"),
    ]
    return Table("Harder than predicted", found.items, shown, [verdict(found)])


def much_harder(found: "Explanation", matrix: ResponseMatrix) -> list[Table]:
    """The items above their 95% interval, if there are any and the predictions are of use."""
    items = found.items[found.items["excess"] > Z95]
    lead = (
        f"Much harder than predicted, and so worth an audit: {len(items):,} of "
        f"{count(len(found.items), 'item')}. Chance alone would put about "
        f"{0.025 * len(found.items):,.0f} there."
    )
    table = replace(items_table(found, matrix), lead=[lead], listed=items)
    return [table] if found.beats_chance and len(items) else []


def predictions_table(found: "Explanation", predicted: pd.DataFrame) -> Table:
    scale = found.benchmark.scale
    unit, ends = share_of(scale, rough=True), ("solve_rate_lower", "solve_rate_upper")
    shown = [
        ITEM,
        columns.figure("difficulty", "difficulty"),
        columns.interval("difficulty"),
        columns.figure("solve_rate", scale.words.item_mean, unit),
        columns.interval("solve_rate", unit, ends)._replace(label="its interval"),
    ]
    if predicted["unfamiliar"].ne("").any():
        shown.append(columns.words("unfamiliar", "unlike those seen in"))
    n_subjects = len(found._model.likelihood.abilities)
    note = f"These are predictions, for the {n_subjects:,} subjects of the matrix."
    return Table("Predictions", predicted, shown, [verdict(found)], [note])


def _meaning(row: Row, scale: Scale) -> str:
    if not row["clear"]:
        return "could be chance"
    change = row["solve_rate_change"]
    way = "lower" if scale.changes(change) < 0 else "higher"
    kind = "harder" if row["effect"] > 0 else "easier"
    is_turned = row["effect"] * row["plain_effect"] < 0
    only = ", but only with the others held equal" * is_turned
    return f"{kind}: {scale.words.item_mean} {scale.shown_gap(change)} {way}{only}"
