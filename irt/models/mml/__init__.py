"""The engine `mml`: classical marginal maximum likelihood, as in R's mirt and ltm.

`marginal.py` is the objective, which `binary.py` and `graded.py` complete for their kinds of item.
`engine.py` maximises it, and finds the standard errors.
"""

from irt.models.mml.engine import fit_mml

__all__ = ["fit_mml"]
