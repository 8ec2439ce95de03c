"""Results over time, where the subjects have dates."""

from typing import Any

from irt.data.columns.ordering import date_column
from irt.errors import IrtError, without_notices
from irt.present.pages import templates
from irt.present.pages.listings import listed
from irt.present.plots.trends import plot_trend
from irt.present.study import Study
from irt.subjects.trend import trend
from irt.subjects.trend.result import changes_table
from irt.subjects.trend.saturation import saturation_table


def context(study: Study) -> dict[str, Any]:
    matrix, subjects = study.matrix, study.matrix.subjects
    if (dates := date_column(subjects, least=2)) is None:
        return {"over": None}
    try:
        with without_notices():
            found = trend(matrix, str(dates.name))
    except IrtError as error:
        return {"over": dates.name, "why_not": str(error)}
    return {
        "over": dates.name,
        "why_not": "",
        "within": " and ".join(found.within),
        "conclusion": found.conclusion.replace(" No gate was set.", ""),
        "picture": templates.figure_address(plot_trend(found)),
        "changes": listed(changes_table(found), study, page=8),
        "saturation": listed(
            saturation_table(matrix, dates, study.ranking.frame["accuracy"]), study
        ),
    }
