"""`irt.simulate`: responses drawn from the model, with the truth kept beside them."""

import numpy as np
import pandas as pd

from irt.arrays import check_dense
from irt.data import ResponseMatrix
from irt.errors import IrtError
from irt.interface import public
from irt.models.families import PASS_FAIL
from irt.models.logistic import expit

_DIFFICULTY_SD = 1.5
_LOG_SLOPE_SD = 0.4


@public
def simulate(subjects: int, items: int, seed: int = 0) -> ResponseMatrix:
    """Simulate a matrix from the two-parameter logistic model, with every cell observed once.

        P(pass) = 1 / (1 + exp(-discrimination (ability - difficulty)))

    Abilities are N(0, 1), difficulties N(0, 1.5^2) and log discriminations N(0, 0.4^2). They are
    kept as the columns `true_ability`, `true_difficulty` and `true_discrimination`.

    >>> list(irt.simulate(10, 40).items)
    ['true_difficulty', 'true_discrimination']
    """
    if subjects < 1 or items < 1 or seed < 0:
        raise IrtError(
            f"Cannot simulate {subjects} subjects on {items} items with seed {seed}. Ask for 1 or "
            "more of each, with a seed from 0."
        )
    check_dense(subjects, items, "The simulation")

    random = np.random.default_rng(seed)
    ability = random.normal(size=subjects)
    difficulty = random.normal(0, _DIFFICULTY_SD, items)
    slope = random.lognormal(0, _LOG_SLOPE_SD, items)
    responses = PASS_FAIL.simulate(expit(slope * (ability[:, None] - difficulty)), 1, random)

    subject_ids = _numbered_ids("sim-", subjects)
    item_ids = _numbered_ids("item-", items)
    matrix = ResponseMatrix.from_wide(
        pd.DataFrame(responses, subject_ids, item_ids),
        pd.DataFrame({"true_difficulty": difficulty, "true_discrimination": slope}, item_ids),
        pd.DataFrame({"true_ability": ability}, subject_ids),
    )
    return matrix.with_facts(
        name="Simulated responses", credit="All of these results are simulated."
    )


def _numbered_ids(prefix: str, n: int) -> list[str]:
    """Pad the numbers with zeros, so that the ids sort in their order."""
    width = len(str(n - 1))
    return [f"{prefix}{number:0{width}}" for number in range(n)]
