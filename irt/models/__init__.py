"""Item response models: a `ResponseMatrix` goes in, and a `Fit` comes out.

Start at `estimation.py`, which runs an engine (a method of estimation: `em`, `mml` or `bayes`) with
one of the `families` (the likelihoods of a response), and at `result.py`, which is the `Fit`.
Analyses get their fit through `fitting.py`, and read it as arrays through `prediction.py`.
"""

from irt.models.estimation import estimate
from irt.models.result import Fit

__all__ = ["Fit", "estimate"]
