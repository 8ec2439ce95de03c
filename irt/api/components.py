"""`irt.split_ability` as users call it. The method is in `irt.subjects.components`."""

import pandas as pd

from irt.data import ResponseMatrix
from irt.interface import public
from irt.models import Fit
from irt.present.subjects.components import components_frame
from irt.subjects.components import estimate_components


@public
def split_ability(matrix: ResponseMatrix, *, fit: Fit | None = None) -> pd.DataFrame:
    """Estimate ability = mean + the llm's effect + the scaffold's effect.

    Each subject pairs a language model with a scaffold, the program that runs it as an agent. The
    subjects' columns `llm` and `scaffold` name them. The effects of the models average 0, and so do
    those of the scaffolds.

    Intervals allow for the error of each ability, and for pairings that do better or worse than the
    sum of their two effects. If the pairings are too few to show such departures, the intervals
    leave them out, and `assumes_sum` is true.

    >>> matrix = irt.simulate(4, 40)
    >>> parts = matrix.subjects.assign(llm=list("aabb"), scaffold=list("xyxy"))
    >>> len(irt.split_ability(matrix.with_columns(subjects=parts)))
    4
    """
    return components_frame(estimate_components(matrix, fit))
