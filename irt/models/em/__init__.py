"""The default engine: variational EM, under priors that are learnt from the matrix.

Start at `engine.py`, which writes out the model and the objective. `stages.py` builds the model up:
`asymptotes.py` says when to try a floor or a ceiling, and `grouped.py` adds the group effects.
`iteration.py` makes one step, through `items.py`, `prior_step.py`, `abilities.py` and
`extrapolation.py`. `summary.py` turns the last step into estimates and their errors.
"""

from irt.models.em.engine import TOLERANCE, fit_em
from irt.models.em.sample import Sample

__all__ = ["TOLERANCE", "Sample", "fit_em"]
