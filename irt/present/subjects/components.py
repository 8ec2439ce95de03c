"""The effects of language models and scaffolds on ability, as a table.

An agent is a language model in a scaffold, which is the program that gives it prompts and tools.
"""

import pandas as pd

from irt.present.tables import Table, columns
from irt.present.tables.columns import WHOLE
from irt.subjects.components import AbilityComponents


def components_frame(components: AbilityComponents) -> pd.DataFrame:
    """Return the fields that programs get, in Python and as CSV or JSON."""
    return components.effects.assign(assumes_sum=components.assumes_sum)


def components_table(components: AbilityComponents) -> Table:
    """Describe the effects for people."""
    shown = [
        columns.words("part"),
        columns.words("name"),
        columns.figure("effect", "effect"),
        columns.interval("effect"),
        columns.figure("n_subjects", "subjects", WHOLE),
    ]
    notes = []
    if components.assumes_sum:
        shown.append(columns.mark("assumes_sum", "assumes a sum"))
        notes.append("The pairings are too few to check that effects add up.")
    return Table("Components of ability", components_frame(components), shown, notes=notes)
