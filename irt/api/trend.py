"""`irt.trend`, and the `irt.Trend` that it returns.

Each subject is a run, such as one night's, and a series is the runs of one model. A slice is the
items that share a value of some column. A gate is a check that passes or fails, so that a release
or an alert can depend on it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.suite import Weights
from irt.errors import IrtError
from irt.interface import public
from irt.io.paths import PathLike
from irt.present.subjects.gates import doubts_in_words, failures_in_words, finding_in_words
from irt.present.subjects.trend import (
    changes_frame,
    runs_frame,
    trend_caveats,
    trend_conclusion,
    trend_markdown,
)
from irt.subjects.gates.limits import GateOptions, MaxDrop
from irt.subjects.gates.outcome import has_passed
from irt.subjects.trend.analysis import TrendAnalysis, analyse_trend
from irt.subjects.trend.gate import TooFewGroupsError
from irt.text import notebook

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Trend:
    """The result of `trend`. With `max_drop` it is true if it `passed`, so it can be asserted.

    Attributes:
        table: A row for each run, in order. `unadjusted` is what it got on the items that it ran.
            `accuracy` and its interval are for all of the series' items, and are `adjusted` if
            that takes predictions for some. A run is `blank` if it has only the worst result. An
            `outlier` is a crashed run, or one far above or below those on both sides of it, and
            is left out of the search for changes. A run is `unlinked` if it shares no item with an
            earlier one, so that no change can be seen at it. Under a gate, each series' last run
            has a `verdict`, as in a `Comparison`.
        changes: A row for each change in each series and slice. `subject` is the likeliest first
            run after it, though that may be any from `earliest` to `latest`. Its `kind` is `step`,
            `drift` (a gradual change over those runs) or `behaviour` (other items pass, but
            accuracy may stay the same). `p` is about the `difference` or, for behaviour, about the
            `turnover`, which is 0.1 if one item in ten goes from always passing to always failing,
            or back. `before` and `after` are on the items that both sides ran, unless they are
            `adjusted`. Where too few items changed to say that others would have, the interval is
            about `these_items_only`. A change at the last run is not yet `confirmed`. Under a gate,
            `verdict` is the gate's on that series and slice, as of the last run.
        failures: Why the gate failed, a sentence each.
        doubts: Why it may have missed a drop.
        caveats: What else limits the result, such as missing items that were allowed.
        within: The columns that tell the series apart.
        analysis: The numbers from which the rest is written. It is internal, and may change.

    >>> irt.trend(irt.simulate(2, 400), over="true_ability", max_drop=0.02).passed
    True
    """

    table: pd.DataFrame
    changes: pd.DataFrame
    over: str
    max_drop: MaxDrop
    failures: tuple[str, ...]
    doubts: tuple[str, ...]
    caveats: tuple[str, ...]
    within: tuple[str, ...]
    analysis: TrendAnalysis
    notices: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        """Whether the gate did not fail. Without `max_drop` there is none, and this raises."""
        return has_passed(self.analysis.gate)

    @property
    def conclusion(self) -> str:
        """The result in a few sentences. A gate's opens with Failed, Inconclusive or Passed."""
        return trend_conclusion(self.analysis)

    def to_markdown(self) -> str:
        """Return a summary for a pull request or a chat message, with the latest changes."""
        return trend_markdown(self.analysis)

    @public
    def plot(
        self, path: PathLike | None = None, *, ax: "Axes | None" = None, force: bool = False
    ) -> "Axes":
        """Draw the runs and the changes, as `irt.plot_trend` does."""
        from irt.present.plots.trends import draw_trend  # Matplotlib is slow to import.

        return draw_trend(self.analysis, path, ax, force=force)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"<Trend over {self.over}. {self.conclusion}>"

    def _repr_html_(self) -> str:
        with_counts = self.changes.assign(
            newly_failed=self.changes["newly_failed"].map(len),
            newly_solved=self.changes["newly_solved"].map(len),
        )
        shown = self.table if self.changes.empty else with_counts
        lines = [self.conclusion, *self.notices]
        return notebook.summary(f"Trend over {self.over}", lines, shown)


@public
def trend(
    matrix: ResponseMatrix,
    over: str = "date",
    within: str | None = None,
    by: str | Sequence[str] | None = None,
    max_drop: MaxDrop = None,
    *,
    accept: str | Sequence[str] = (),
    weight: Weights = None,
    one_series: bool = False,
    allow_missing: bool = False,
    fail_inconclusive: bool = False,
) -> Trend:
    """Order the subjects by the column `over`, and find the changes, overall and by `by`.

    Each value of the subjects' column `within` is a series of its own. By default that is each
    `model` or `agent`, where several are run side by side; `one_series` takes all runs as one.

    With `max_drop`, as for `compare`, it is a gate. It fails on a larger drop that noise cannot
    explain, or that is too large to doubt, if the series has not recovered by its last run. With
    `fail_inconclusive`, any of the result's `doubts` fails it too. Unless `allow_missing`, it also
    fails if a series lacks its latest run, or that run lacks items or trials that earlier ones
    have. `accept` names a run, or a value of `over`, before which the gate does not look.

    >>> matrix = irt.simulate(2, 400)
    >>> irt.trend(matrix, over="true_ability").table["accuracy"].size
    2
    """
    try:
        analysis = analyse_trend(
            matrix,
            over,
            within=within,
            one_series=one_series,
            by=by,
            weight=weight,
            options=GateOptions(max_drop, fail_inconclusive, allow_missing),
            accept=accept,
        )
    except TooFewGroupsError as error:
        raise IrtError(f"{finding_in_words(error.doubt)} {error.message}") from None
    return Trend(
        table=runs_frame(analysis).copy(),
        changes=changes_frame(analysis),
        over=over,
        max_drop=max_drop,
        failures=failures_in_words(analysis.gate),
        doubts=doubts_in_words(analysis.gate),
        caveats=trend_caveats(analysis),
        within=analysis.within,
        analysis=analysis,
    )
