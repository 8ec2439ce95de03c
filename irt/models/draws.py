"""Posterior draws, as plain arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from irt.arrays import Array, Floats
from irt.extras import require


@dataclass(frozen=True, eq=False)
class Draws:
    """Each array is chains x draws, and then subjects for `ability` or items for other vectors."""

    variables: dict[str, Array]

    def rank_probabilities(self) -> Floats:
        ability = self.variables["ability"].reshape(-1, self.variables["ability"].shape[-1])
        n_draws, n_subjects = ability.shape
        shares = np.zeros((n_subjects, n_subjects))
        np.add.at(shares, (np.argsort(-ability, axis=1), np.arange(n_subjects)), 1 / n_draws)
        return shares

    def to_arviz(self, subjects: "pd.Index[str]", items: "pd.Index[str]") -> Any:
        posterior = {name: v for name, v in self.variables.items() if name != "diverging"}
        groups = {"posterior": posterior}
        if "diverging" in self.variables:
            groups["sample_stats"] = {"diverging": self.variables["diverging"].astype(bool)}
        dims = {
            n: ["subject" if n == "ability" else "item"] for n, v in posterior.items() if v.ndim > 2
        }
        coords = {"subject": list(subjects), "item": list(items)}
        return require("arviz_base", "bayes").from_dict(groups, coords=coords, dims=dims)
