"""A release gate: is the candidate worse than the baseline?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from irt import markdown
from irt.analysis.inference import ALPHA, holm
from irt.analysis.metrics import Values, check_metric, values_of
from irt.analysis.slices import slices
from irt.arrays import Z95, positions
from irt.errors import IrtError, notify, without_notices
from irt.matrix import ResponseMatrix, cells_of
from irt.matrix.columns import text_of
from irt.phrases import count, listing, quoted

OVERALL = "overall"


@dataclass(frozen=True, eq=False)
class Comparison:
    """The result of `compare`.

    Attributes:
        table: A row for the whole and for each slice. `verdict` is `ok`, `regression` or
            `inconclusive` under a gate, and otherwise `better`, `worse` or `within noise`.
        failures: Why the gate failed, a sentence each.
    """

    baseline: str
    candidate: str
    metric: str
    max_drop: float | None
    table: pd.DataFrame
    failures: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def conclusion(self) -> str:
        if self.max_drop is None:
            return (
                f"Overall, the difference is {_points(self.table['difference'].iloc[0])} points: "
                f"{self.table['verdict'].iloc[0]}."
            )
        if self.failures:
            return " ".join(["Failed.", *self.failures])
        unsure = self.table.index[self.table["verdict"] == "inconclusive"]
        caveat = (
            f" Inconclusive, over the limit but within noise: {listing(unsure)}."
            if len(unsure)
            else ""
        )
        return f"Passed: no drop over {100 * self.max_drop:g} points is beyond noise.{caveat}"

    def to_markdown(self) -> str:
        """A summary for a pull request."""
        header = [
            str(self.table.index.name),
            "Baseline",
            "Candidate",
            "Difference (95% interval)",
            "Newly failed",
            "Newly solved",
            "Verdict",
        ]
        rows = [
            [label, *(f"{v:.1%}" if v == v else "–" for v in (row.baseline, row.candidate)),
             f"{_points(row.difference)} ({_points(row.lower)} to {_points(row.upper)})",
             len(row.newly_failed), len(row.newly_solved), row.verdict]
            for label, row in self.table.iterrows()
        ]  # fmt: skip
        title = f"{self.candidate} against {self.baseline}: {self.metric}"
        parts = [
            f"### {markdown.escape(title)}",
            markdown.escape(self.conclusion),
            markdown.table(header, rows),
        ]
        for name in ("newly_failed", "newly_solved"):
            if items := self.table[name].iloc[0]:
                parts.append(
                    f"**{name.replace('_', ' ').capitalize()}:** "
                    f"{markdown.escape(listing(items, 20))}"
                )
        return "\n\n".join(parts) + "\n"

    def __repr__(self) -> str:
        return f"<Comparison of {self.candidate} against {self.baseline}. {self.conclusion}>"


def compare(
    matrix: ResponseMatrix,
    baseline: str,
    candidate: str,
    *,
    metric: str = "accuracy",
    by: str | None = None,
    max_drop: float | None = None,
    fail_inconclusive: bool = False,
    allow_missing: bool = False,
) -> Comparison:
    """Compare two subjects on the items that both ran, overall and for each value of `by`.

    With `max_drop`, a fraction, the comparison is a gate. It fails on a larger drop that is beyond
    noise, allowing for the number of slices, and on items that only the baseline has.
    """
    baseline, candidate = text_of(baseline), text_of(candidate)
    if baseline == candidate:
        raise IrtError(
            f"The baseline and the candidate are both {quoted(baseline)}. Name two subjects."
        )
    if max_drop is not None and not 0 <= max_drop < 1:
        raise IrtError(
            f"The largest drop is {max_drop:g}. Give a fraction, such as 0.02 for 2 points."
        )
    if fail_inconclusive and max_drop is None:
        raise IrtError("Only a gate can be inconclusive. Give --max-drop too.")
    pair = matrix.where(subject=[baseline, candidate])
    check_metric(pair, metric)
    codes = pair.subjects.index.get_indexer(pd.Index([baseline, candidate]))
    rows = [(OVERALL, _compared(pair, metric, *codes))]
    if not rows[0][1]["n_items"]:
        raise IrtError(
            f"{baseline} and {candidate} have no item with a value of {metric} in common."
        )
    with without_notices():
        rows += [
            (label, _compared(part, metric, *codes))
            for label, part in (slices(pair, by) if by else ())
        ]
    table = pd.DataFrame(
        [row for _, row in rows], pd.Index([label for label, _ in rows], name=by or "slice")
    )
    if by in (*table, "verdict"):
        raise IrtError(f"The comparison has its own column {quoted(by)}. Rename the items' column.")
    _notice_lost_trials(pair, *codes)
    is_sure = holm(table.pop("p").to_numpy(), ALPHA)
    change, failures = table["difference"].to_numpy(), []
    if max_drop is None:
        table["verdict"] = np.where(
            is_sure, np.where(change < 0, "worse", "better"), "within noise"
        )
    else:
        is_over = change < -max_drop - 1e-12
        table["verdict"] = np.where(is_over, np.where(is_sure, "regression", "inconclusive"), "ok")
        for row in positions(is_over & (is_sure | fail_inconclusive)):
            noise = "beyond" if is_sure[row] else "though within"
            failures.append(
                f"{table.index[row]}: {metric} drops {-100 * change[row]:.1f} points, {noise} "
                "noise."
            )
    table.loc[table["n_items"] == 0, "verdict"] = "no shared items"
    if n_missing := table["n_missing"].iloc[0]:
        unit = "group" if metric == "group_accuracy" else "item"
        lack = f"{candidate} lacks {count(n_missing, unit)} that {baseline} has"
        if max_drop is None or allow_missing:
            notify(f"{lack}. Only what both ran is compared.")
        else:
            failures.append(f"{lack}; finish the run, or pass --allow-missing.")
    return Comparison(baseline, candidate, metric, max_drop, table, tuple(failures))


def _compared(pair: ResponseMatrix, metric: str, baseline: int, candidate: int) -> dict[str, Any]:
    old, new, n_missing = _paired(values_of(pair, metric), baseline, candidate)
    before, after = old, new
    if metric != "accuracy":
        before, after, _ = _paired(values_of(pair, "accuracy"), baseline, candidate)
    was_solved, is_solved = before.value >= 0.5, after.value >= 0.5
    row = dict.fromkeys(("baseline", "candidate", "difference", "lower", "upper"), np.nan)
    row["p"] = 1.0
    if n := len(old.value):
        changes = np.bincount(old.cluster, new.value.astype(float) - old.value)
        sizes, difference = np.bincount(old.cluster), changes.sum() / n
        # One imagined disagreement keeps the interval open when the two never disagree.
        half = Z95 * np.sqrt(((changes - sizes * difference) ** 2).sum() + (sizes**2).sum() / n) / n
        # The continuity correction, of one typical change, keeps a handful from looking sure.
        squared = changes @ changes + 1e-12
        excess = abs(changes.sum()) - squared / (np.abs(changes).sum() + 1e-6)
        row = {
            "baseline": old.value.mean(),
            "candidate": new.value.mean(),
            "difference": difference,
            "lower": max(difference - half, -1),
            "upper": min(difference + half, 1),
            "p": float(2 * ndtr(-max(excess, 0) / np.sqrt(squared))),
        }
    return row | {
        "n_items": len(before.value) if n else 0,
        "n_missing": n_missing,
        "newly_failed": list(pair.items.index[before.item[was_solved & ~is_solved]]),
        "newly_solved": list(pair.items.index[before.item[~was_solved & is_solved]]),
    }


def _notice_lost_trials(pair: ResponseMatrix, baseline: int, candidate: int) -> None:
    trials = cells_of(pair).dense(cells_of(pair).trials)
    if n_fewer := int((trials[candidate] < trials[baseline]).sum()):
        notify(f"The candidate has fewer trials than the baseline on {count(n_fewer, 'item')}.")


def _paired(values: Values, baseline: int, candidate: int) -> tuple[Values, Values, int]:
    old, new = values.take(values.subject == baseline), values.take(values.subject == candidate)
    _, in_old, in_new = np.intersect1d(old.item, new.item, assume_unique=True, return_indices=True)
    return old.take(in_old), new.take(in_new), len(old.item) - len(in_old)


def _points(fraction: float) -> str:
    return "–" if np.isnan(fraction) else f"{100 * fraction:+.1f}"
