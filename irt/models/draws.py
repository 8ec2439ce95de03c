"""The posterior draws of a Bayesian fit, as plain arrays that need neither Torch nor Pyro."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from irt.arrays import Array, Floats
from irt.extras import require


@dataclass(frozen=True, eq=False)
class Draws:
    """The draws of each variable, by name.

    `ability` is chains x draws x subjects, and an item parameter chains x draws x items. Only the
    subjects and items that had responses are there. A single number is chains x draws, as is
    `group_spread`, the sd of the subjects' effects on groups of items. So is `diverging`, which
    marks the draws at which the No-U-Turn sampler diverged.
    """

    variables: dict[str, Array]

    @property
    def item_parameters(self) -> list[str]:
        """The names of the variables that have a value for each item."""
        return [
            name for name, draws in self.variables.items() if draws.ndim == 3 and name != "ability"
        ]

    def rank_probabilities(self) -> Floats:
        """Return subjects x ranks, best rank first: the share of draws in which each holds each."""
        n_subjects = self.variables["ability"].shape[-1]
        ability = self.variables["ability"].reshape(-1, n_subjects)
        subject_at_rank = np.argsort(-ability, axis=1)
        shares = np.zeros((n_subjects, n_subjects))
        np.add.at(shares, (subject_at_rank, np.arange(n_subjects)), 1 / len(ability))
        return shares

    def to_arviz(self, subjects: "pd.Index[str]", items: "pd.Index[str]") -> Any:
        """Return the draws as ArviZ's DataTree, labelled with these ids."""
        posterior = dict(self.variables)
        groups = {"posterior": posterior}
        if "diverging" in posterior:
            groups["sample_stats"] = {"diverging": posterior.pop("diverging").astype(bool)}
        dims = {"ability": ["subject"]} | {name: ["item"] for name in self.item_parameters}
        coords = {"subject": list(subjects), "item": list(items)}
        return require("arviz_base", "bayes").from_dict(groups, coords=coords, dims=dims)
