"""The differences between every two subjects, as a frame for programs and a table for people."""

import pandas as pd

from irt.present.subjects import marks
from irt.present.subjects.ranking import has_own_names
from irt.present.tables import Table, columns
from irt.present.tables.columns import SIGNED, Unit, change_on
from irt.stats.multiplicity import ALPHA
from irt.subjects.metrics import metric_name, scale_of_metric
from irt.subjects.ranking.pairwise import Pairs
from irt.text.phrases import count


def pairs_frame(pairs: Pairs) -> pd.DataFrame:
    """Return the fields that programs get, in Python and as CSV or JSON.

    They include the metric, the units and the names, so that `irt.plot_pairs` can draw the frame
    without the matrix.
    """
    ranking = pairs.ranking
    frame = pairs.frame.assign(metric=ranking.ordered_by)
    scale = scale_of_metric(ranking.matrix.benchmark, ranking.ordered_by)
    if scale.has_scores:
        frame["score_difference"] = scale.changes(frame["difference"])
    if has_own_names(ranking):
        frame["name"] = frame["subject"].map(ranking.names)
        frame["other_name"] = frame["other"].map(ranking.names)
    return frame


def pairs_table(pairs: Pairs) -> Table:
    """Describe the pairs for people, and say how many of them differ."""
    ranking = pairs.ranking
    frame = pairs_frame(pairs)
    metric = ranking.ordered_by
    scale = scale_of_metric(ranking.matrix.benchmark, metric)
    unit = SIGNED if metric == "ability" else change_on(scale)
    shown = [
        columns.subject(ranking.names),
        columns.subject(ranking.names, "other", "other"),
        columns.figure("difference", f"lead in {metric_name(metric, scale)}", unit),
        columns.interval("difference", unit),
        columns.figure("p", "p", Unit(_p_value)),
        columns.figure("p_adjusted", "adjusted", Unit(_p_value)),
    ]
    if "partial" in frame and frame["partial"].any():
        shown.append(columns.mark("partial", "one has gaps"))
    if "predicted" in frame and frame["predicted"].any():
        shown.append(columns.mark("predicted", "partly predicted"))

    n_differing = (frame["p_adjusted"] < ALPHA).sum()
    lead = f"There is a clear difference in {n_differing:,} of {count(len(frame), 'pair')}."
    notes = [
        "A difference is clear if its adjusted p is under 0.05. The adjustment accounts for "
        "comparing each subject with all of the others."
    ]
    if ranking.is_corrected:
        notes.append(marks.CORRECTED)
    if ranking.has_unchecked:
        notes.append(marks.UNCHECKED)
    return Table("Pairs", frame, shown, [lead], notes, shrinks=True)


def _p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"
