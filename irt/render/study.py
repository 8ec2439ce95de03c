"""The analyses that a report and a dataset card present, run once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import pandas as pd

from irt import models
from irt.analysis.audit import audit, audit_summary
from irt.analysis.fitting import fit_of
from irt.analysis.ranking import ranking_table
from irt.errors import without_notices
from irt.matrix import ResponseMatrix, cells_of
from irt.models.design import NoScaleError
from irt.phrases import count, shortened


@dataclass(frozen=True, eq=False)
class Study:
    matrix: ResponseMatrix
    fit: models.Fit | None
    why_no_fit: str
    ranking: pd.DataFrame
    audited: pd.DataFrame
    checks: pd.DataFrame

    @classmethod
    def of(cls, matrix: ResponseMatrix, fit: models.Fit | None = None) -> Self:
        why_no_fit = ""
        try:
            fit = fit_of(matrix, fit)
        except NoScaleError as error:
            why_no_fit = str(error)
        with without_notices():  # The page says these things itself.
            ranking = ranking_table(matrix, "accuracy").dropna(subset="accuracy")
            audited = audit(matrix, fit=fit)
        ranking["ability"] = fit.subjects["ability"] if fit else float("nan")
        return cls(
            matrix, fit, why_no_fit, ranking, audited, audit_summary(matrix, audited, fit=fit)
        )

    @cached_property
    def findings(self) -> list[str]:
        """Three or four sentences for someone who reads nothing else."""
        sentences = [self._leader(), self._constant_items()]
        flags = self.audited["findings"].explode()
        doubts = flags[flags.isin(["inverted", "disputed_key"])]
        if len(doubts):
            cause = (
                "weaker subjects do better"
                if (doubts == "inverted").all()
                else "subjects agree on another answer, or weaker ones do better"
            )
            suspects = count(doubts.index.nunique(), "item")
            sentences.append(f"{suspects} may have a wrong key or grader: {cause}.")
        wanted = self.checks.reindex(["subjects", "tiers", "saturation"]).dropna()
        return [*sentences, *wanted.sort_values("ok", kind="stable")["finding"]][:4]

    def _leader(self) -> str:
        best, name = self.ranking.iloc[0], shortened(self.ranking.index[0], 80)
        figure = f"{best['accuracy']:.1%} (95% interval {best['lower']:.1%} to {best['upper']:.1%})"
        if len(self.ranking) == 1:
            return f"{name} passes {figure}."
        other = f"other {self.matrix.benchmark.subject_noun}"
        if n_rivals := int(best["rank_worst"]) - 1:
            return (
                f"{name} leads at {figure}, but the data cannot separate it from "
                f"{count(n_rivals, other)}."
            )
        return f"{name} leads at {figure}, clear of every {other}."

    def _constant_items(self) -> str:
        rates = cells_of(self.matrix).solve_rate
        never, always = (
            f"{n:,}" if n else "none" for n in ((rates == 0).sum(), (rates == 1).sum())
        )
        return (
            f"Of {count(len(rates), 'item')}, {never} went unsolved, and {always} passed on every "
            "attempt."
        )
