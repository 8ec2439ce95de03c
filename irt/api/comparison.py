"""`irt.compare`, and the `irt.Comparison` that it returns.

A gate is a comparison that passes or fails, so that a release can depend on it. A slice is the
items that share a value of some column. A suite is a matrix of several benchmarks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.scales import Scale
from irt.data.suite import Weights
from irt.interface import public
from irt.io.paths import PathLike
from irt.present.subjects.comparison import (
    comparison_caveats,
    comparison_conclusion,
    comparison_frame,
    comparison_markdown,
    comparison_title,
)
from irt.present.subjects.gates import failures_in_words
from irt.subjects.comparison.analysis import ComparisonAnalysis, compare_subjects
from irt.subjects.gates.limits import OVERALL, GateOptions, MaxDrop
from irt.subjects.gates.outcome import has_passed
from irt.subjects.labels import Labels
from irt.text import notebook

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Comparison:
    """The result of `compare`. With `max_drop` it is true if it `passed`, so it can be asserted.

    Attributes:
        table: A row for the whole and for each slice. Under a gate, `verdict` is `ok`,
            `regression`, `inconclusive`, or `incomplete` if missing results fail it. Otherwise it
            is `better`, `worse` or `within noise`. `p` makes no allowance for the other rows, and
            is under 0.05 just where the row's interval excludes 0. `detectable` is the smallest
            true drop that would be found four times in five. It is NaN with `labels`, or if it is
            more than the baseline has to lose. Where responses are scores, the table's figures are
            shares of the `scale`, from 0 (worst) to 1 (best), and `newly_failed` and `newly_solved`
            list the items that moved by a quarter of it.
        failures: Why the gate failed, a sentence each.
        caveats: What limits the verdicts, a sentence each.
        lacks_results: Whether missing items or trials are among the failures.
        analysis: The numbers from which the rest is written. It is internal, and may change.

    >>> irt.compare(irt.simulate(10, 400), "sim-9", "sim-6").table["verdict"].item()
    'better'
    """

    baseline: str
    candidate: str
    metric: str
    max_drop: MaxDrop
    table: pd.DataFrame
    failures: tuple[str, ...]
    caveats: tuple[str, ...]
    lacks_results: bool
    analysis: ComparisonAnalysis
    notices: tuple[str, ...] = ()

    @property
    def scale(self) -> Scale:
        """The scale of which the overall figures are shares."""
        return self.analysis.scales[OVERALL]

    @property
    def passed(self) -> bool:
        """Whether the gate did not fail. Without `max_drop` there is none, and this raises."""
        return has_passed(self.analysis.gate)

    @property
    def conclusion(self) -> str:
        """The result in a few sentences. A gate's opens with Failed, Inconclusive or Passed."""
        return comparison_conclusion(self.analysis)

    def to_markdown(self) -> str:
        """Return a summary for a pull request."""
        return comparison_markdown(self.analysis)

    @public
    def plot(
        self, path: PathLike | None = None, *, ax: "Axes | None" = None, force: bool = False
    ) -> "Axes":
        """Draw each change with its interval, and any limit, as `irt.plot_comparison` does."""
        from irt.present.plots.comparison import draw_comparison  # Matplotlib is slow to import.

        return draw_comparison(self.analysis, path, ax, force=force)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"<Comparison of {self.candidate} against {self.baseline}. {self.conclusion}>"

    def _repr_html_(self) -> str:
        with_counts = self.table.assign(
            newly_failed=self.table["newly_failed"].map(len),
            newly_solved=self.table["newly_solved"].map(len),
        )
        lines = [self.conclusion, *self.notices]
        return notebook.summary(comparison_title(self.analysis), lines, with_counts)


@public
def compare(
    matrix: ResponseMatrix,
    baseline: str,
    candidate: str,
    *,
    metric: str = "accuracy",
    by: str | Sequence[str] | None = None,
    max_drop: MaxDrop = None,
    fail_inconclusive: bool = False,
    allow_missing: bool = False,
    weight: Weights = None,
    labels: Labels = None,
) -> Comparison:
    """Compare two subjects, by id or name, on the items that both ran: overall and by `by`.

    With `max_drop`, a fraction, the comparison is a gate. It fails on a drop that is larger than
    that limit and that differs from zero beyond noise. A drop over the limit also fails if it is
    too large to doubt, as when the candidate loses nearly all that the baseline had. Any other drop
    over the limit is inconclusive, and fails only with `fail_inconclusive`. Items or trials that
    only the baseline has fail the gate too, unless `allow_missing`.

    `max_drop` may map slices to their limits. One given for `overall`, the whole, also holds for
    each slice that has none. The whole is tested at the 5% level, and the slices share another 5%
    by Holm's rule.

    A suite is compared overall, with `weight` as for `rank`, and on each benchmark. `labels` are
    trusted verdicts on some responses, which correct those of the automatic grader, as for `rank`.

    >>> matrix = irt.simulate(10, 40)
    >>> irt.compare(matrix, "sim-9", "sim-6", max_drop=0.02).passed
    True
    """
    analysis = compare_subjects(
        matrix,
        baseline,
        candidate,
        metric=metric,
        by=by,
        weight=weight,
        labels=labels,
        options=GateOptions(max_drop, fail_inconclusive, allow_missing),
    )
    failures = analysis.gate.failures if analysis.gate else []
    return Comparison(
        baseline=analysis.baseline,
        candidate=analysis.candidate,
        metric=metric,
        max_drop=max_drop,
        table=comparison_frame(analysis).copy(),
        failures=failures_in_words(analysis.gate, metric),
        caveats=comparison_caveats(analysis),
        lacks_results=any(failure.verdict == "incomplete" for failure in failures),
        analysis=analysis,
    )
