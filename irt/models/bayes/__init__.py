"""The Bayesian engines: `nuts` (the No-U-Turn sampler) and `svi` (variational inference).

They run on Pyro and PyTorch, which are installed with the package's optional extra `bayes`.

Start at `engine.py`. The model is in `density.py` (priors) and `likelihood.py` (responses),
with a fast gradient for its commonest forms in `gradient.py`. `nuts.py` and `svi.py` each draw from
its posterior, the first in the coordinates of `preconditioning.py`. `summary.py` turns draws into
estimates.
"""

from irt.models.bayes.engine import fit_bayesian
from irt.models.bayes.observations import observations_of

__all__ = ["fit_bayesian", "observations_of"]
