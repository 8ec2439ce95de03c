"""Where the answers given are known: do subjects agree on something other than the key?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import betainc

from irt.arrays import positions
from irt.data.columns.answers import is_accepted
from irt.io.labels import TEXT
from irt.items.audit.case import Case
from irt.items.audit.findings import Disputed, Finding

_LEAST_AGREEING = 3
_BY_CHANCE = 0.05
_PLAUSIBLE_ERRORS = 9  # among which wrong answers to an open question fall by chance
_HARDLY_ANY, _MOST, _NEARLY_ALL = 0.05, 0.75, 0.9


def disputed_key(case: Case) -> Iterator[Finding]:
    if (votes := case.votes) is None:
        return
    is_disputed = (
        (votes.agreement > 0.5)
        & (votes.n_rival > 2 * votes.n_passes)
        & (votes.n_rival_subjects >= _LEAST_AGREEING)
    )
    if votes.is_multiple_choice:
        # A distractor is written to draw a majority, so more is needed.
        is_key_shunned = (votes.agreement >= _MOST) & (
            votes.n_passes <= _HARDLY_ANY * votes.n_answers
        )
        is_disputed &= is_key_shunned | (
            (votes.agreement >= _NEARLY_ALL) & ~(case.strongest.rate > _HARDLY_ANY)
        )
    else:
        n_options = np.clip(votes.n_distinct - 1, 1, _PLAUSIBLE_ERRORS)
        n_elsewhere = votes.n_answers - votes.n_passes - votes.n_rival
        by_chance = n_options * betainc(
            np.maximum(votes.n_rival_subjects, 1), n_elsewhere + 1, 1 / n_options
        )
        is_disputed &= (by_chance < _BY_CHANCE) | (votes.agreement >= _NEARLY_ALL)
    items = case.matrix.items
    keys = pd.Index(items.get("key", pd.Series("", items.index, TEXT)).fillna(""))
    for item in positions(is_disputed):
        answer, counts = votes.rival[item], (int(votes.n_rival[item]), int(votes.n_answers[item]))
        detail = Disputed(
            answer,
            *counts,
            keys[item] or None,
            is_accepted(answer, keys[item]),
            int(votes.n_rival_copies[item]),
        )
        yield Finding(item, "disputed_key", detail, None if detail.is_the_key else answer)
