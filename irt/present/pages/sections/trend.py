"""The report's section on results over time.

It appears where some column has a date for over 80% of the subjects, and two dates or more. A
leaderboard has none: the section on health shows its best result over time.
"""

from functools import partial
from typing import Any

from irt.data.columns.ordering import date_column
from irt.errors import IrtError, collecting_notices, without_notices
from irt.present.pages.images import plot_of
from irt.present.pages.listings import listed
from irt.present.plots.trends import draw_trend
from irt.present.study import Study
from irt.present.subjects.trend import changes_table, trend_conclusion
from irt.subjects.trend.analysis import analyse_trend
from irt.subjects.trend.history import LeaderboardError

_CHANGES_ON_A_PAGE = 8


def context(study: Study) -> dict[str, Any]:
    """Return what `trend.html` shows. That template says what each name holds."""
    matrix = study.matrix
    dates = date_column(matrix.subjects, least=2)
    if dates is None:
        return {"over": None}
    over = str(dates.name)
    try:
        with without_notices(), collecting_notices() as notices:
            trend = analyse_trend(matrix, over)
    except LeaderboardError:
        return {"over": None}
    except IrtError as error:
        return {"over": over, "why_not": error}

    return {
        "over": over,
        "why_not": None,
        "notices": notices,
        "within": " and ".join(trend.within),
        "conclusion": trend_conclusion(trend),
        "picture": plot_of(partial(draw_trend, trend)),
        "changes": listed(changes_table(trend), study, page=_CHANGES_ON_A_PAGE),
    }
