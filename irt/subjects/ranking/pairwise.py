"""The difference between every two subjects of a ranking. `irt.pairs` calls this.

A ranking gives each subject the range of ranks that the data cannot rule out, by testing it against
every other. This lists those tests, one pair to a row.
"""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import pandas as pd

from irt import progress
from irt.arrays import Z95, Floats
from irt.errors import IrtError, option, without_notices
from irt.stats.paired import Difference
from irt.subjects.estimator import Estimator
from irt.subjects.overall import overall_of
from irt.subjects.ranking.result import Ranking
from irt.subjects.ranking.rows import fit_that_predicts
from irt.subjects.separation import lead_of

_MOST_SUBJECTS = 500

# Gives one subject's lead over another, from their positions in `matrix.subjects`.
_Test = Callable[[int, int], Difference]


@dataclass(frozen=True, eq=False)
class Pairs:
    """The differences between the subjects of a ranking.

    Attributes:
        frame: A row for every two ranked subjects, with the columns that `irt.pairs` describes.
        ranking: The ranking. The differences are in what it is `ordered_by`.
    """

    frame: pd.DataFrame
    ranking: Ranking


def pairs_of(ranking: Ranking) -> Pairs:
    """Test each ranked subject against each one below it. There must be from 2 to 500.

    Among n subjects, p_adjusted = min((n - 1) p, 1). That is Bonferroni's rule for one subject's
    comparisons, which the ranges of ranks use too.
    """
    rows = ranking.frame[ranking.frame["rank"].notna()]
    if not 2 <= len(rows) <= _MOST_SUBJECTS:
        raise IrtError(
            f"Pairs are for 2 to {_MOST_SUBJECTS} ranked subjects, and there are {len(rows):,}. "
            f"Choose them with {option('where')}."
        )
    is_by_ability = ranking.ordered_by == "ability"
    test = _test_of_abilities(ranking) if is_by_ability else _test_of_means(ranking)
    pairs = _each_pair(rows.index, ranking.matrix.subjects.index, test)
    pairs["p_adjusted"] = (pairs["p"] * (len(rows) - 1)).clip(upper=1)
    if not is_by_ability:
        pairs["partial"] = _involves(pairs, list(rows.index[rows["partial"]]))
    if "predicted" in rows:
        counted = set(ranking.weights.index[ranking.weights > 0])
        predicted = [id_ for id_, names in rows["predicted"].items() if counted.intersection(names)]
        pairs["predicted"] = _involves(pairs, predicted)
    return Pairs(pairs, ranking)


def _each_pair(best_first: "pd.Index[str]", all_ids: "pd.Index[str]", test: _Test) -> pd.DataFrame:
    positions = all_ids.get_indexer(best_first).tolist()
    rows = []
    with progress.step("Comparing pairs", math.comb(len(positions), 2)) as advance:
        for first, second in combinations(positions, 2):
            rows.append((all_ids[first], all_ids[second], *test(first, second)))
            advance(1)
    return pd.DataFrame(rows, columns=["subject", "other", *Difference._fields])


def _involves(pairs: pd.DataFrame, ids: list[Hashable]) -> "pd.Series[bool]":
    return pairs["subject"].isin(ids) | pairs["other"].isin(ids)


def _test_of_means(ranking: Ranking) -> _Test:
    matrix = ranking.matrix
    with without_notices():  # The ranking has given them.
        estimator = Estimator.of(matrix, ranking.metric, ranking.weights, ranking.is_corrected)
        fit = fit_that_predicts(ranking.fit, ranking.metric, ranking.is_corrected)
        overall = overall_of(matrix, estimator, fit, insisted=ranking.weights.index)
    return partial(lead_of, estimator, overall)


def _test_of_abilities(ranking: Ranking) -> _Test:
    assert ranking.fit is not None
    estimates = ranking.fit.subjects
    return partial(_lead_in_ability, estimates["ability"].to_numpy(), estimates["se"].to_numpy())


def _lead_in_ability(ability: Floats, se: Floats, first: int, second: int) -> Difference:
    """Test z = (a_1 - a_2) / sqrt(se_1^2 + se_2^2), taking the two abilities as independent."""
    lead = ability[first] - ability[second]
    lead_se = math.hypot(se[first], se[second])
    p = math.erfc(abs(lead) / lead_se / math.sqrt(2))
    return Difference(lead, lead - Z95 * lead_se, lead + Z95 * lead_se, p)
