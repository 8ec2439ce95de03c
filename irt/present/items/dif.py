"""The advantage of a focal group of subjects on items or on sets of them, as a table.

This is differential item functioning (DIF). The subjects are split into a focal group and the rest.
An advantage is how much easier an item is for the focal group at equal ability, in logits. It is
flagged if it is beyond chance at a false discovery rate of 5%.
"""

from irt.data import ResponseMatrix
from irt.items.dif.advantages import Advantages
from irt.present.tables import Column, Table, columns
from irt.present.tables.columns import ITEM, SIGNED, WHOLE, item_shares
from irt.stats.multiplicity import ALPHA
from irt.text.phrases import count, percent

_ADVANTAGE_COLUMNS = (
    columns.figure("advantage", "advantage", SIGNED),
    columns.interval("advantage", SIGNED),
)


def advantages_table(advantages: Advantages, matrix: ResponseMatrix) -> Table:
    """Describe the advantages. People see every set, but only the items that are flagged."""
    frame = advantages.table
    if advantages.is_by_set:
        shown = _set_columns(str(frame.index.name))
        aside = "Each set is measured against the items that are in no clear set."
        listed = None
    else:
        shown = _item_columns(matrix)
        item_mean = matrix.benchmark.scale.words.item_mean
        aside = f"The last two columns give the plain {item_mean} in each group."
        listed = frame[frame["flagged"]]
    note = (
        f"A positive advantage favours the group with {advantages.focal_name}, and 0.7 doubles its "
        f"odds. It may come from training data, a grader that prefers a style, or a real skill. "
        f"{aside}"
    )
    lead = advantage_findings(advantages, matrix.benchmark.subject_noun)
    return Table(f"Advantage by {frame.index.name}", frame, shown, lead, [note], listed)


def advantage_findings(advantages: Advantages, subject_noun: str) -> list[str]:
    """Say what was found, and what limits it.

    If nothing is flagged and the subjects are too few to tell, this says only that they are too
    few, so that nobody concludes that there is no advantage.
    """
    findings = [
        f"This compares the {count(advantages.n_focal, subject_noun)} with "
        f"{advantages.focal_name} against the {count(advantages.n_reference, 'other')}, at equal "
        "ability."
    ]
    if advantages.table["flagged"].any() or not advantages.has_too_few:
        findings.append(_how_many_are_easier(advantages))
        if advantages.is_confounded:
            findings.append(
                "The two groups hardly overlap in ability, so an advantage is hard to tell from "
                "an item that only the strong can do."
            )
    if advantages.has_too_few:
        findings.append(
            f"These {subject_noun}s are too few to show an advantage on most single items. Whole "
            "sets of items, such as topics, may still show one."
        )
    return findings


def _how_many_are_easier(advantages: Advantages) -> str:
    frame = advantages.table
    if advantages.is_by_set:
        tested = f"{count(len(frame), 'set')} of items by {frame.index.name}"
    else:
        tested = count(frame["p"].count(), "item")
    flagged = frame.loc[frame["flagged"], "advantage"]
    if flagged.empty:
        return f"Of the {tested}, none is clearly easier for either group."
    return (
        f"Of the {tested}, the first group finds {(flagged > 0).sum() or 'none'} clearly easier, "
        f"and the others {(flagged < 0).sum() or 'none'}. Expect at most {percent(ALPHA, 0)} of "
        "those to be false alarms."
    )


def _item_columns(matrix: ResponseMatrix) -> list[Column]:
    units = item_shares(matrix.items, matrix.benchmark)
    return [
        ITEM,
        *_ADVANTAGE_COLUMNS,
        columns.figure("focal_rate", "this group", units),
        columns.figure("other_rate", "the others", units),
    ]


def _set_columns(across: str) -> list[Column]:
    return [
        columns.words(across, kind="name")._replace(is_users_label=True),
        *_ADVANTAGE_COLUMNS,
        columns.figure("n_items", "items", WHOLE),
        columns.mark("flagged", "meaning", "clear", "not clear"),
    ]
