"""Each run's figure and interval, on a footing that lets the runs of a series be compared.

A series is the runs of one model. A run's own figure is the estimator's, as in a ranking. But items
come and go, and a run of easier items would look better. So where the runs of a series differ in
their items, each is given its level instead, which is what it would get on all of them.
"""

import numpy as np
import pandas as pd

from irt.arrays import ratio
from irt.errors import IrtError
from irt.subjects.estimator import Estimator
from irt.subjects.trend.changes import Track
from irt.text.phrases import quoted


def figures_of_runs(
    tracks: list[Track], estimator: Estimator, dates: "pd.Series[str]"
) -> pd.DataFrame:
    """Tabulate the runs of these tracks, series by series and in order, indexed by id.

    `dates` is the subjects' column that orders the runs. The table has these columns:

    - `series`, and the column of `dates` under its own name;
    - `accuracy`, the run's level, and `lower` and `upper`, its own 95% interval moved to there and
      kept within 0 to 1;
    - `unadjusted`, its figure on the `n_items` that it ran;
    - `adjusted`, which is true if it lacks some of its series' items, so that the two may differ;
    - `unlinked`, which is true if there are earlier runs, and none has any of those items;
    - `outlier`, which is true of a run that departs from its neighbours, and does not last;
    - `blank`, which is true if it has only the worst result.
    """
    as_run = _figures_as_run(estimator, dates.index)
    runs = pd.concat([_figures_of_track(track, as_run) for track in tracks])
    if dates.name in (*runs.columns, "subject", "verdict"):
        raise IrtError(
            f"The trend has its own column {quoted(dates.name)}. Rename the subjects' column."
        )
    runs.insert(1, dates.name, dates)
    return runs


def _figures_as_run(estimator: Estimator, subjects: "pd.Index[str]") -> pd.DataFrame:
    """Give each subject its `mean`, and how far its interval reaches `below` and `above` that.

    The mean is sum w_b m_b over the benchmarks b that it ran, with their weights scaled to add up
    to 1. Each arm of the interval is sqrt(sum (w_b arm_b)^2) (Zou and Donner, 2008). A ranking
    predicts a benchmark that was skipped. This does not, since a trend is about what was run.
    """
    by_benchmark = estimator.figures().intervals
    weights = estimator.weights.to_numpy() * ~np.isnan(by_benchmark.mean)
    weights = ratio(weights, weights.sum(axis=1, keepdims=True))
    below = weights * (by_benchmark.mean - by_benchmark.lower)
    above = weights * (by_benchmark.upper - by_benchmark.mean)
    figures = {
        "mean": np.nansum(weights * by_benchmark.mean, axis=1),
        "below": np.sqrt(np.nansum(below**2, axis=1)),
        "above": np.sqrt(np.nansum(above**2, axis=1)),
    }
    return pd.DataFrame(figures, subjects)


def _figures_of_track(track: Track, as_run: pd.DataFrame) -> pd.DataFrame:
    series = track.series
    ran = series.runs.ran
    figures = as_run.loc[series.ids]
    levels = np.where(ran.all(axis=1), figures["mean"], series.levels)
    was_run_so_far = np.maximum.accumulate(ran)
    shares_an_earlier_item = (ran[1:] * was_run_so_far[:-1]).any(axis=1)
    columns = {
        "series": track.place.series,
        "accuracy": levels,
        "lower": np.maximum(levels - figures["below"], 0),
        "upper": np.minimum(levels + figures["above"], 1),
        "unadjusted": figures["mean"],
        "n_items": ran.sum(axis=1).astype(int),
        "adjusted": ~ran.all(axis=1),
        "unlinked": np.append(False, ~shares_an_earlier_item),
        "outlier": track.is_outlier,
        "blank": ~series.runs.values.any(axis=1),
    }
    return pd.DataFrame(columns, series.ids)
