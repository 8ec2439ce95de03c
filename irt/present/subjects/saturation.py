"""How a benchmark wears out from one period to the next, as a table for the report.

A period is a set of subjects that came one after another. A benchmark wears out as the best result
nears the top, and fewer items tell a period's subjects apart.
"""

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.columns.naming import display_names
from irt.io.ids import text_of
from irt.present.tables import Table, columns
from irt.present.tables.columns import WHOLE, share_of
from irt.subjects.trend.saturation import Period
from irt.text.phrases import count


def saturation_table(periods: list[Period], matrix: ResponseMatrix, over: str) -> Table:
    """Describe the periods for people.

    There must be at least one, with the latest last. `over` is the subjects' column of dates.
    """
    scale = matrix.benchmark.scale
    dates = matrix.subjects[over]
    names = display_names(matrix.subjects)
    rows = [
        {
            "period": f"{text_of(dates[period.first])} to {text_of(dates[period.last])}",
            "n_subjects": period.n_subjects,
            "best": period.best,
            "leader": "" if period.leader is None else names[period.leader],
            "n_telling": period.n_telling,
            "n_spent": period.n_spent,
        }
        for period in periods
    ]

    latest = periods[-1]
    shown = [columns.words("period"), columns.figure("n_subjects", "runs", WHOLE)]
    if latest.leader is not None:
        shown.append(columns.figure("best", "best full run so far", share_of(scale)))
        shown.append(columns.words("leader", "by"))
    shown.append(columns.figure("n_telling", "items on which they differ", WHOLE))
    shown.append(columns.figure("n_spent", f"items {scale.words.best}", WHOLE))
    lead = (
        f"Of the {len(matrix.items):,} items, {latest.n_telling:,} still tell the latest "
        f"{count(latest.n_subjects, 'run')} apart."
    )
    return Table("Saturation", pd.DataFrame(rows), shown, [lead])
