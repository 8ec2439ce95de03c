"""The analyses of one matrix, each run when first needed and only once."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from irt.analysis import headlines
from irt.analysis.audit import FLAGS, audit_table, reviewed, summary
from irt.analysis.audit.case import Case
from irt.analysis.audit.item_view import ItemView, view_of
from irt.analysis.audit.opinions import read_opinions
from irt.analysis.audit.references import reference_verdicts
from irt.analysis.fitting import fit_of
from irt.analysis.ranking import ranking_table
from irt.analysis.suite_ranking import agreement, unusual
from irt.errors import IrtError, notify, without_notices
from irt.interface import public
from irt.io.storage import PathLike
from irt.matrix import ResponseMatrix, cells_of
from irt.matrix.columns import BENCHMARK
from irt.matrix.columns.naming import display_names
from irt.matrix.privacy import notice_protected
from irt.matrix.suites import benchmarks_of
from irt.matrix.versions.verdicts import Sources, Verdicts, read_verdicts
from irt.models import Fit
from irt.models.design import NoScaleError
from irt.models.fitted import with_bounds
from irt.text.phrases import count, listing


@dataclass(frozen=True, eq=False)
class Study:
    """What the commands, the report and the card draw on."""

    matrix: ResponseMatrix
    given_fit: Fit | None = None
    references: pd.DataFrame | PathLike | None = None
    given_verdicts: Sources | None = None
    given_opinions: Sources | None = None

    @property
    def fit(self) -> Fit | None:
        return self._fitted if isinstance(self._fitted, Fit) else None

    @property
    def why_no_fit(self) -> str:
        return "" if self.fit else str(self._fitted)

    @property
    def doubt_of_model(self) -> str:
        if not (self.fit and (better := self.fit.details.get("better_model"))):
            return ""
        allows = (
            "guessing" if better == "3pl" else "guessing, and for items that even the best fail"
        )
        return (
            f"The {better}, a model that allows for {allows}, probably fits better, so abilities "
            "may be off by more than their intervals."
        )

    def shown_ability(self, subject: str) -> str:
        """Of one with only the best result or only the worst, the bound."""
        return self._shown_abilities.get(subject, "–")

    @cached_property
    def _shown_abilities(self) -> dict[str, str]:
        if not self.fit:
            return {}
        rows = with_bounds(self.fit.subjects)[["ability", "lower", "upper"]].dropna(how="all")
        return {
            id_: f"{value:z.2f}"
            if value == value
            else f"over {low:.2f}"
            if low == low
            else f"under {high:.2f}"
            for id_, value, low, high in rows.itertuples()
        }

    @cached_property
    def names(self) -> dict[str, str]:
        """Each subject's name for display."""
        return display_names(self.matrix.subjects)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """By accuracy, of the subjects with responses."""
        with without_notices():  # A page says these things itself.
            table = ranking_table(self.matrix, "accuracy", self.fit)
        if not self.matrix.benchmark.is_suite:
            table = table.dropna(subset="accuracy")
        return table.assign(ability=self.fit.subjects["ability"] if self.fit else float("nan"))

    @cached_property
    def leaders(self) -> headlines.Leaders | None:
        full = self.matrix.subjects.index[headlines.full_runs(cells_of(self.matrix))]
        if self.parts:  # A small benchmark counts as much as a large one.
            ranking = self.ranking.dropna(subset="accuracy")
            full = ranking.index[ranking["predicted"].str.len() == 0]
        if not len(full):
            return None
        ranking = self.ranking
        if len(full) < len(ranking):
            with without_notices():
                ranking = ranking_table(self.matrix.where(subject=full), "accuracy")
        return headlines.leaders_in(ranking.rename(index=self.names))

    @cached_property
    def parts(self) -> dict[str, "Study"]:
        """A suite's benchmarks. Each is audited on its own, by its own fit, tiers and scale."""
        if not self.matrix.benchmark.is_suite:
            return {}
        if self.references is not None:
            raise IrtError("Reference solutions are of one benchmark. Audit that one on its own.")
        studies = {name: Study(part) for name, part in benchmarks_of(self.matrix).items()}
        with without_notices():  # Each would name the subjects that did not run it.
            _ = [study.fit for study in studies.values()]
        return studies

    @cached_property
    def case(self) -> Case:
        given, items = self.references, self.matrix.items.index
        references = None if given is None else reference_verdicts(given, items)
        return Case(self.matrix, self.fit, references)

    @cached_property
    def verdicts(self) -> Verdicts:
        found, items = (
            read_verdicts(self.given_verdicts, self.matrix.items.index),
            self.matrix.items.index,
        )
        found.notice_disagreements()
        applied = [erratum.item for erratum in self.matrix.benchmark.errata]
        if len(unknown := found.decided.index.difference(items).difference(applied)):
            notify(
                f"Passed over verdicts on {count(len(unknown), 'item')} that the matrix lacks: "
                f"{listing(unknown)}."
            )
        return found

    @cached_property
    def opinions(self) -> pd.DataFrame:
        return read_opinions(self.given_opinions, self.matrix.items.index)

    @cached_property
    def first_audit(self) -> pd.DataFrame:
        """From the responses alone."""
        if not self.parts:
            return audit_table(self.case)
        table = pd.concat(part.first_audit for part in self.parts.values()).reindex(
            self.matrix.items.index
        )
        table["findings"] = [
            flags if isinstance(flags, list) else [] for flags in table["findings"].tolist()
        ]
        return table.fillna({"suspicion": 0, "reason": ""}).assign(
            benchmark=self.matrix.items[BENCHMARK]
        )

    @cached_property
    def audited(self) -> pd.DataFrame:
        return reviewed(self.first_audit, self.matrix, self.verdicts, self.opinions)

    def view(self, item: str) -> ItemView:
        row = self.first_audit.loc[item]
        assert isinstance(row, pd.Series)
        return view_of(
            self.parts.get(row.get(BENCHMARK, ""), self).case, row, self.names, self.opinions
        )

    @cached_property
    def flag_counts(self) -> dict[str, int]:
        counts = self.audited["findings"].explode().value_counts()
        return {flag: int(counts[flag]) for flag in FLAGS if flag in counts}

    @cached_property
    def checks(self) -> pd.DataFrame:
        judges = summary.judges_records(self.opinions, self.verdicts.is_flawed)
        return self.checks_of(self.audited, judges)

    def checks_of(
        self, audited: pd.DataFrame, further: Iterable[summary.Check] = ()
    ) -> pd.DataFrame:
        if not self.parts:
            return summary.summary_table(self.case, audited, further)
        own = [
            one._replace(check=f"{name}/{one.check}", finding=f"{name}: {one.finding}")
            for name, part in self.parts.items()
            for one in summary.checks(part.case, audited)
        ]
        return pd.DataFrame([*own, *further]).set_index("check")

    @cached_property
    def suite_findings(self) -> list[str]:
        if not self.parts:
            return []
        return [*agreement(self.ranking, list(self.parts)), *unusual(self.fit, self.names)]

    @cached_property
    def headlines(self) -> list[str]:
        sentences = [
            headlines.who_leads(self.matrix, self.leaders),
            headlines.constant_items(self.matrix),
            headlines.doubted_items(self.audited, self.matrix.benchmark.subject_noun),
        ]
        checks = self.checks.reindex(["subjects", "tiers", "saturation"]).dropna()
        worst_first = checks[checks["tested"].astype(bool)].sort_values("ok", kind="stable")
        return [*filter(None, sentences), *worst_first["finding"], *self.suite_findings][:4]

    def notice_limits_of_audit(self) -> None:
        if self.parts:  # Each benchmark's checks say so.
            return
        if isinstance(self._fitted, NoScaleError):
            notify(f"The audit rests on solve rates alone. {self._fitted.message}")
        if self.case.n_subjects < summary.ENOUGH_SUBJECTS:
            notify(summary.too_few(self.case))

    @cached_property
    def _fitted(self) -> Fit | NoScaleError:
        try:
            return fit_of(self.matrix, self.given_fit)
        except NoScaleError as error:
            return error


@public
def audit(
    matrix: ResponseMatrix,
    *,
    references: pd.DataFrame | PathLike | None = None,
    fit: Fit | None = None,
    verdicts: Sources | None = None,
    opinions: Sources | None = None,
) -> pd.DataFrame:
    """Every item, most suspect first, with its `findings` (a list of flags) and their `reason`.

    `references` is the result of `grade_references`, or its folder. `verdicts`, from `review`, take
    decided items out of the suspects and reorder the rest by what they show. `opinions`, from
    `judge`, add to suspicion. Each is a path, a frame indexed by item, or a list of those.

    >>> irt.audit(irt.simulate(10, 40))["suspicion"].is_monotonic_decreasing
    True
    """
    study = Study(matrix, fit, references, verdicts, opinions)
    study.notice_limits_of_audit()
    if "disputed_key" in study.flag_counts:
        notice_protected(matrix.benchmark, ["answer"], "The audit")
    return study.audited


@public
def audit_summary(
    matrix: ResponseMatrix, audited: pd.DataFrame | None = None, *, fit: Fit | None = None
) -> pd.DataFrame:
    """Checks of the benchmark as a whole: whether each is `ok`, and its `finding` as a sentence.

    `tested` is False for a check that could not have failed. `audited` is the result of `audit`,
    if it is already at hand.

    >>> bool(irt.audit_summary(irt.simulate(10, 40)).loc["saturation", "ok"])
    True
    """
    study = Study(matrix, fit)
    with without_notices():
        return study.checks if audited is None else study.checks_of(audited)
