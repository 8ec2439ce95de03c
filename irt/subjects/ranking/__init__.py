"""Subjects in order, with what the data can and cannot tell apart.

Begin with `rankings`, which has the steps. `rows` makes the table, and `result` holds it.
`frontier` sets it against a cost. `pairwise` and `agreement` say more about a finished ranking.
"""

from irt.subjects.ranking.rankings import default_ranking, rankings_of
from irt.subjects.ranking.result import Ranking

__all__ = ["Ranking", "default_ranking", "rankings_of"]
