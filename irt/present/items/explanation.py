"""What makes items hard, as sentences and tables.

Difficulty was predicted from the items' attributes, such as a topic or a length, and perhaps from
the words of their text. The predictions were tested on held-out items, and `beats_chance` says
whether they did better than noise could. An item's `excess` is its difficulty less its held-out
prediction, in standard deviations.
"""

from dataclasses import replace
from functools import partial

import pandas as pd

from irt.arrays import Z95
from irt.data import ResponseMatrix
from irt.data.scales import Scale
from irt.items.explanation.analysis import ExplainedDifficulty
from irt.items.explanation.attributes import Category
from irt.items.explanation.features import TEXT_MEASURES
from irt.present.tables import Column, Row, Table, columns
from irt.present.tables.columns import ITEM, SIGNED, WHOLE, item_shares, share_of
from irt.present.tables.units import in_own_units
from irt.text.phrases import count, listing, quoted

_MOST_SOURCES_NAMED = 4
_MOST_TERMS_NAMED = 12
# The held-out correlations from which difficulty is said to be well, and partly, predicted.
_WELL = 0.7
_PARTLY = 0.3
_SHARE_ABOVE_INTERVAL = 0.025  # of sound items, that chance puts above a 95% interval


def verdict(explained: ExplainedDifficulty) -> str:
    """Say how well difficulty is predicted, and from what."""
    sources = _sources(explained)
    held_out = "items" if explained.predictor.holds_out_groups else "items of the same few groups"
    figure = (
        f"On held-out {held_out}, the predictions have a rank correlation of "
        f"{explained.correlation:.2f} with difficulty"
    )
    if not explained.beats_chance:
        return (
            f"These items do not show that difficulty can be predicted from {sources}. {figure}, "
            "which is not clearly above 0."
        )
    if explained.correlation >= _WELL:
        how = "well"
    elif explained.correlation >= _PARTLY:
        how = "partly"
    else:
        how = "weakly"
    return f"Difficulty is {how} predicted from {sources}. {figure}, where 1 would be perfect."


def findings(explained: ExplainedDifficulty) -> list[str]:
    """Give the verdict, and then up to 12 words that mark hard items, and 12 for easy ones.

    Words are mentioned only if the text was used and the predictions beat chance.
    """
    if not (explained.beats_chance and explained.predictor.features.vocabulary):
        return [verdict(explained)]
    effects = explained.terms["effect"]
    terms_by_kind = {"Hard": effects.index[effects > 0], "Easy": effects.index[effects < 0]}
    marks = [
        f"{kind} items more often have {_list_terms(terms)} in their text."
        for kind, terms in terms_by_kind.items()
        if len(terms)
    ]
    return [verdict(explained), *(marks or ["No single word clearly marks hard or easy items."])]


def effects_table(explained: ExplainedDifficulty) -> Table:
    """Describe the attributes' effects, with the smallest p-value first."""
    note = (
        "An effect is how much harder than average such items are, on the scale of ability. It "
        "need not be a cause."
    )
    attributes = explained.predictor.features.attributes
    if not all(isinstance(attribute, Category) for attribute in attributes):
        note += " For a number or a date, it is the effect of the increase that the row names."
    if len(attributes) > 1:
        effect_columns = [
            columns.figure("plain_effect", "alone", SIGNED),
            columns.figure("effect", "adjusted", SIGNED),
        ]
        note += (
            ' "Adjusted" holds the other attributes equal, and "alone" does not. Where attributes '
            "go together, the two can differ, even in sign."
        )
    else:
        effect_columns = [columns.figure("effect", "effect", SIGNED)]
    shown = [
        Column("attribute", "attribute", partial(effect_label, explained), "name"),
        columns.figure("n_items", "items", WHOLE),
        *effect_columns,
        columns.interval("effect", SIGNED),
        Column("p", "meaning", partial(_meaning, explained.benchmark.scale), "words"),
    ]
    surest_first = explained.effects.sort_values("p", kind="stable")
    return Table("Effects", surest_first, shown, findings(explained), [note])


def effect_label(explained: ExplainedDifficulty, row: Row) -> str:
    """Name a row of the effects: `topic: algebra` for a category, or `length +100`."""
    attributes = explained.predictor.features.attributes
    categories = {attribute.name for attribute in attributes if isinstance(attribute, Category)}
    joint = ": " if row["attribute"] in categories else " "
    return f"{row['attribute']}{joint}{row['value']}"


def items_table(explained: ExplainedDifficulty, matrix: ResponseMatrix) -> Table:
    """List every item, by how much harder it is than predicted."""
    units = item_shares(matrix.items, matrix.benchmark)
    shown = [
        ITEM,
        columns.figure("solve_rate", explained.benchmark.scale.words.item_mean, units),
        columns.figure("predicted_solve_rate", "predicted", units),
        columns.figure("excess", "excess"),
    ]
    note = "The excess is how much harder an item is than predicted, in standard deviations."
    return Table("Harder than predicted", explained.items, shown, [verdict(explained)], [note])


def much_harder_table(explained: ExplainedDifficulty, matrix: ResponseMatrix) -> Table | None:
    """List the items whose excess is over 1.96, and so above the prediction's 95% interval.

    Return None if there are none, or if the predictions do not beat chance.
    """
    much_harder = explained.items[explained.items["excess"] > Z95]
    if much_harder.empty or not explained.beats_chance:
        return None
    n_items = len(explained.items)
    verb = "is" if len(much_harder) == 1 else "are"
    lead = (
        f"{len(much_harder):,} of the {count(n_items, 'item')} {verb} much harder than predicted, "
        f"which can be a sign of a flaw. About {_SHARE_ABOVE_INTERVAL * n_items:,.0f} would be by "
        "chance alone."
    )
    return replace(items_table(explained, matrix), lead=[lead], listed=much_harder)


def predictions_frame(explained: ExplainedDifficulty, predicted: pd.DataFrame) -> pd.DataFrame:
    """Return the fields that programs get. `predicted` has the predictions for new items."""
    frame = predicted.copy()
    frame.insert(list(frame.columns).index("unfamiliar"), "beats_chance", explained.beats_chance)
    return in_own_units(frame, "solve_rate", explained.benchmark.scale)


def predictions_table(explained: ExplainedDifficulty, predicted: pd.DataFrame) -> Table:
    """Describe the predictions for new items, which are in `predicted`."""
    scale = explained.benchmark.scale
    unit = share_of(scale, rough=True)
    rate_interval = columns.interval("solve_rate", unit, ("solve_rate_lower", "solve_rate_upper"))
    shown = [
        ITEM,
        columns.figure("difficulty", "difficulty"),
        columns.interval("difficulty"),
        columns.figure("solve_rate", scale.words.item_mean, unit),
        rate_interval._replace(label="its interval"),
    ]
    if predicted["unfamiliar"].ne("").any():
        shown.append(columns.words("unfamiliar", "unlike those seen in"))
    n_subjects = len(explained.predictor.likelihood.abilities)
    note = f"These are predictions, for the {n_subjects:,} subjects of the matrix."
    frame = predictions_frame(explained, predicted)
    return Table("Predictions", frame, shown, [verdict(explained)], [note])


def _sources(explained: ExplainedDifficulty) -> str:
    """Name what difficulty was predicted from, or count the sources if they are more than four."""
    features = explained.predictor.features
    names = [attribute.name for attribute in features.attributes]
    if features.vocabulary:
        names = [name for name in names if name not in TEXT_MEASURES] + ["the text"]
    if len(names) > _MOST_SOURCES_NAMED:
        return count(len(names), "attribute")
    return listing(names, _MOST_SOURCES_NAMED)


def _meaning(scale: Scale, row: Row) -> str:
    """Put an effect in plain terms, such as `harder: solve rate 4.0 points lower`."""
    if not row["clear"]:
        return "no clear effect"
    kind = "harder" if row["effect"] > 0 else "easier"
    change = row["solve_rate_change"]
    direction = "lower" if scale.changes(change) < 0 else "higher"
    text = f"{kind}: {scale.words.item_mean} {scale.shown_gap(change)} {direction}"
    if row["effect"] * row["plain_effect"] < 0:
        text += ", but only with the others held equal"
    return text


def _list_terms(terms: "pd.Index[str]") -> str:
    return listing([quoted(term) for term in terms], _MOST_TERMS_NAMED, last="or")
