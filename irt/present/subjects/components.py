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
    notes = ["An effect is how much ability a part adds, against the average of its kind."]
    if components.assumes_sum:
        shown.append(columns.mark("assumes_sum", "assumes a sum"))
        notes.append("The pairings are too few to check that effects add up.")
    return Table(
        "Components of ability", components_frame(components), shown, _strongest(components), notes
    )


def _strongest(components: AbilityComponents) -> list[str]:
    """Name the llm and the scaffold with the largest effects, and how far each kind spreads."""
    sentences = []
    for part, effects in components.effects.reset_index().groupby("part"):
        best = effects.sort_values("effect")["name"].iloc[-1]
        spread = effects["effect"].max() - effects["effect"].min()
        sentences.append(
            f"The best {part} is {best}, which adds {spread:.2f} more to ability than the worst."
        )
    return [" ".join(sentences)]
