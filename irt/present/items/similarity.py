"""The subjects that are alike, as a table and sentences.

Two subjects are alike if their residuals, which are what ability does not explain of their
responses, are clearly correlated. One is a near copy of the other if that correlation is surely
above `COPY_CORRELATION`, or if it reaches that and they are identical beyond chance.
"""

from collections.abc import Mapping

from irt.data import ResponseMatrix, cells_of
from irt.data.columns.naming import display_names
from irt.data.suite import named_benchmarks
from irt.items.alike_pairs import AlikePairs
from irt.items.similarity import COPY_CORRELATION, ResidualCorrelations
from irt.present.tables import Column, Row, Table, columns
from irt.present.tables.columns import PERCENT, WHOLE
from irt.text.phrases import count, listing, shortened

_MOST_COPIES_NAMED = 3
_LONGEST_NAME = 80
_MANY_SUBJECTS = 30  # From here, the number of independent ones is shown without a decimal.


def similarity_table(alike: AlikePairs, matrix: ResponseMatrix) -> Table:
    """Describe the closest pairs. People see those that are alike, and programs get them all."""
    names = display_names(matrix.subjects)
    shown = [
        columns.subject(names),
        columns.subject(names, "other", "other"),
        columns.figure("n_items", "items", WHOLE),
        columns.figure("agreement", "agreement", PERCENT),
        columns.figure("correlation", "correlation"),
        Column("near_copy", "near copy", _copy_mark, "words"),
    ]

    noun = matrix.benchmark.subject_noun
    if alike.pairs["alike"].any():
        lead = [_how_many_agree(alike, noun), which_are_copies(alike.residuals, names, noun)]
    else:
        lead = [_none_agree(alike, names, noun)]
    if named_benchmarks(matrix.benchmark):
        lead.append("This takes all the benchmarks together, while the audit takes each alone.")
    notes = [
        "The correlation is that of two subjects' surprises: their results, less what their "
        f"abilities predict. A near copy has one clearly above {COPY_CORRELATION}, or more "
        "identical responses than chance could give."
    ]
    cells = cells_of(matrix)
    if cells.repeated or not cells.is_binary:  # Two results can then agree in part.
        notes.append("Agreement is 100% less the mean gap between their results on an item.")
    pairs = alike.pairs.set_index("subject")
    return Table("Subjects that are alike", pairs, shown, lead, notes, pairs[pairs["alike"]])


def which_are_copies(residuals: ResidualCorrelations, names: Mapping[str, str], noun: str) -> str:
    """Name the first few near copies, each with its original."""
    shown = [shortened(names[subject], _LONGEST_NAME) for subject in residuals.ids]
    pairs = [
        (shown[subject], shown[original])
        for subject, original in enumerate(residuals.original)
        if original != subject
    ]
    if not pairs:
        return "None is clearly a near copy of another."
    if len(pairs) == 1:
        [(copy, original)] = pairs
        return f"{copy} is a near copy of {original}."
    phrases = [f"{copy} (of {original})" for copy, original in pairs]
    named = listing(phrases, _MOST_COPIES_NAMED, length=3 * _LONGEST_NAME)
    return f"{count(len(pairs), noun)} are near copies: {named}."


def _none_agree(alike: AlikePairs, names: Mapping[str, str], noun: str) -> str:
    if not alike.residuals.could_find_copies:
        return f"There are too few items to tell whether any {noun}s are alike."
    n_subjects = alike.residuals.has_responses.sum()
    text = (
        f"No two of the {n_subjects:,} {noun}s clearly agree beyond what their abilities explain."
    )
    if len(alike.pairs):
        closest = alike.pairs.iloc[0]
        text += (
            f" The closest, {names[closest['subject']]} and {names[closest['other']]}, correlate "
            f"at {closest['correlation']:.2f}. Among so many pairs, that is not enough to "
            "be sure that they are alike."
        )
    return text


def _how_many_agree(alike: AlikePairs, noun: str) -> str:
    n_alike = int(alike.pairs["alike"].sum())
    n_subjects = alike.residuals.has_responses.sum()
    how_many = f"At least {n_alike:,}" if alike.is_cut_short else f"{n_alike:,}"
    agree = "agrees" if n_alike == 1 else "agree"
    decimals = 1 if n_subjects < _MANY_SUBJECTS else 0
    return (
        f"{how_many} of {count(alike.residuals.n_pairs, 'pair')} clearly {agree} beyond what their "
        f"abilities explain. So as evidence on the items, the {n_subjects:,} {noun}s count as at "
        f"most {alike.n_independent:,.{decimals}f} independent ones."
    )


def _copy_mark(row: Row) -> str:
    if row["near_copy"]:
        return "yes"
    if row["agreement"] == 1:  # Two that fail nearly everything may be identical by chance.
        return "identical, perhaps by chance"
    return ""
