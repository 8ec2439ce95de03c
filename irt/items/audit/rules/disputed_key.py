"""The audit's finding `disputed_key`: subjects agree on an answer that is marked wrong.

It needs the answers that were given. An item's key is its official answer, its rival is its
commonest failing answer, and its agreement is the rival's share of all its answers. Near copies are
subjects (models or agents) whose responses are so alike that they are not independent evidence.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betainc

from irt.arrays import Bools, positions
from irt.data.columns.answers import Votes, is_accepted
from irt.items.audit.case import Case
from irt.items.audit.categories import category_columns, clusters

_LEAST_SUBJECTS = 3
_LEAST_RIVALS_PER_PASS = 2

# Shares of an item's answers.
_HARDLY_ANY = 0.05
_MAJORITY = 0.5
_MOST = 0.75
_NEARLY_ALL = 0.9

_BY_CHANCE = 0.05
_MOST_PLAUSIBLE_ERRORS = 9  # among which the wrong answers to an open question fall by chance


class DisputedKey(NamedTuple):
    """The evidence.

    Attributes:
        answer: The rival.
        n_votes: How often it was given.
        n_answers: How many answers the item has in all.
        key: The item's key, if it is known.
        matches_key: Whether the rival is the key, and fails all the same. The grader is then at
            fault.
        n_copies: The subjects that gave the rival and are near copies of another that did.
        category: The item's topic or the like, if the key is disputed only because many other
            keys there are disputed.
    """

    answer: str
    n_votes: int
    n_answers: int
    key: str | None
    matches_key: bool
    n_copies: int
    category: str | None = None


def find(case: Case) -> dict[int, DisputedKey]:
    """Return the items whose key is disputed, by position.

    The rival must be over half of the answers and over twice the passes, and come from three
    subjects or more, with near copies counted once. A further test follows, which depends on
    whether the benchmark is multiple choice. That test is waived in a category with clearly more
    than its share of disputed keys, where a wrong key is far likelier to begin with. Where
    responses are scores, none is disputed.
    """
    votes = case.votes
    if votes is None:
        return {}
    has_majority = (
        (votes.agreement > _MAJORITY)
        & (votes.n_rival > _LEAST_RIVALS_PER_PASS * votes.n_passes)
        & (votes.n_rival_subjects >= _LEAST_SUBJECTS)
    )
    if votes.is_multiple_choice:
        is_disputed = has_majority & _is_more_than_a_distractor(case, votes)
    else:
        is_disputed = has_majority & _is_more_than_chance(votes)

    found = {item: _evidence(case, votes, item) for item in positions(is_disputed)}
    for _, categories in category_columns(case.matrix).items():
        for cluster in clusters(pd.Series(is_disputed, categories.index), categories):
            for item in positions(has_majority & categories.isin([cluster.category])):
                evidence = _evidence(case, votes, item)._replace(category=str(cluster.category))
                found.setdefault(item, evidence)
    return found


def _is_more_than_a_distractor(case: Case, votes: Votes) -> Bools:
    """On multiple choice, mark the rivals that are too popular to be just a tempting wrong choice.

    Such a choice may well draw a majority. So the rival needs 75% of the answers while at most 5%
    pass, or else 90% while the strongest quarter of the subjects pass at most 5% of their attempts.
    That holds too if they made none.
    """
    everyone_shuns_key = votes.n_passes <= _HARDLY_ANY * votes.n_answers
    strongest_shun_key = np.nan_to_num(case.strongest.rate) <= _HARDLY_ANY
    most_agree = votes.agreement >= _MOST
    nearly_all_agree = votes.agreement >= _NEARLY_ALL
    return np.asarray((most_agree & everyone_shuns_key) | (nearly_all_agree & strongest_shun_key))


def _is_more_than_chance(votes: Votes) -> Bools:
    """On open questions, mark the rivals with 90% of the answers, or too many to be chance.

    Say that r subjects gave the rival, with near copies counted once, and that e failing answers
    went elsewhere. If wrong answers fall evenly among m plausible errors, the chance that any of
    those draws so many is

        at most m P(Binomial(r + e, 1 / m) >= r)

    and that must be under 5%. m is the number of different answers in the whole benchmark less
    one, kept from 1 to 9.
    """
    n_errors = np.clip(votes.n_distinct - 1, 1, _MOST_PLAUSIBLE_ERRORS)
    n_agreeing = np.maximum(votes.n_rival_subjects, 1)
    n_elsewhere = votes.n_answers - votes.n_passes - votes.n_rival
    chance = n_errors * betainc(n_agreeing, n_elsewhere + 1, 1 / n_errors)
    return np.asarray((chance < _BY_CHANCE) | (votes.agreement >= _NEARLY_ALL))


def _evidence(case: Case, votes: Votes, item: int) -> DisputedKey:
    items = case.matrix.items
    stored_key = items["key"].iloc[item] if "key" in items else None
    key = stored_key if isinstance(stored_key, str) else ""
    return DisputedKey(
        answer=votes.rival[item],
        n_votes=int(votes.n_rival[item]),
        n_answers=int(votes.n_answers[item]),
        key=key or None,
        matches_key=is_accepted(votes.rival[item], key),
        n_copies=int(votes.n_rival_copies[item]),
    )
