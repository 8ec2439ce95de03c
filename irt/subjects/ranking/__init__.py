"""Subjects in order, with what the data can and cannot tell apart."""

from irt.subjects.ranking.rankings import default_ranking, rankings_of
from irt.subjects.ranking.result import Ranking

__all__ = ["Ranking", "default_ranking", "rankings_of"]
