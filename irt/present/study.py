"""The analyses of one matrix, each run when first needed and only once."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from irt.data import ResponseMatrix, cells_of
from irt.data.columns.naming import display_names
from irt.data.suite import benchmarks_of, each_benchmark, stacked_results
from irt.data.versions.verdicts import Sources, Verdicts, read_verdicts
from irt.errors import IrtError, notify, without_notices
from irt.interface import public
from irt.io.storage import PathLike
from irt.items.audit import FLAGS, assessed_as, audit_table, reviewed, summary
from irt.items.audit.assessment import FINE, HARD, SUSPECT
from irt.items.audit.case import Case
from irt.items.audit.item_view import ItemView, view_of
from irt.items.audit.opinions import read_opinions
from irt.items.audit.references import reference_verdicts
from irt.items.similarity import ResidualCorrelations
from irt.models import Fit
from irt.models.design import NoScaleError
from irt.models.fitted import doubt_of_model
from irt.models.fitting import fit_of, own_fits
from irt.subjects import headlines
from irt.subjects.leaders import default_ranking, leaders_of
from irt.subjects.ranking.result import Ranking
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
        return doubt_of_model(self.fit) if self.fit else ""

    @cached_property
    def names(self) -> dict[str, str]:
        """Each subject's name for display."""
        return display_names(self.matrix.subjects)

    @cached_property
    def ranking(self) -> Ranking:
        """In the default order, of the subjects with responses."""
        return default_ranking(self.matrix, self.fit)

    @cached_property
    def leaders(self) -> headlines.Leaders | None:
        """Of those that ran nearly all of every benchmark that counts."""
        return leaders_of(self.ranking)

    @cached_property
    def cases(self) -> dict[str, Case]:
        """By benchmark. Each is audited on its own, by its own fit, tiers and scale."""
        given, fits = self.references, own_fits(self.matrix, self.fit)
        if given is not None and self.matrix.benchmark.is_suite:
            raise IrtError("Reference solutions are of one benchmark. Audit that one on its own.")
        references = None if given is None else reference_verdicts(given, self.matrix.items.index)
        benchmarks = benchmarks_of(self.matrix)
        return {name: Case(one, fits.get(name), references) for name, one in benchmarks.items()}

    @cached_property
    def similarity(self) -> ResidualCorrelations | None:
        own = [case.similarity for case in self.cases.values() if case.similarity]
        return ResidualCorrelations.joined(own) if own else None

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
        table = stacked_results(each_benchmark(self.cases, audit_table), self.matrix.benchmark)
        unrun = self.matrix.items.index.difference(table.index)
        if len(unrun):  # They are of a benchmark that these subjects did not run.
            blank = pd.DataFrame(
                {"suspicion": 0.0, "reason": "", "assessment": FINE}
                | {name: [[]] * len(unrun) for name in ("findings", "suspect_tests")},
                unrun,
            )
            table = pd.concat([table, blank])
        return table.reindex(self.matrix.items.index)

    @cached_property
    def audited(self) -> pd.DataFrame:
        return reviewed(self.first_audit, self.matrix, self.verdicts, self.opinions)

    def view(self, item: str) -> ItemView:
        row = self.first_audit.loc[item]
        assert isinstance(row, pd.Series)
        own = (case for case in self.cases.values() if item in case.matrix.items.index)
        return view_of(next(own, Case(self.matrix, None)), row, self.names, self.opinions)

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
        found = [
            one.about(name) if self.matrix.benchmark.is_suite else one
            for name, case in self.cases.items()
            for one in summary.checks(case, audited)
        ]
        return pd.DataFrame([*found, *further]).set_index("check")

    @cached_property
    def hard_benchmarks(self) -> list[str]:
        """A sentence on each that is simply hard."""
        checks = self.checks.filter(regex="(^|/)difficulty$", axis=0)
        return list(checks.loc[~checks["ok"].astype(bool), "finding"])

    @cached_property
    def assessment(self) -> str:
        n_suspects, n_hard = (len(assessed_as(self.audited, one)) for one in (SUSPECT, HARD))
        return (
            f"Among {count(len(self.audited), 'item')}: {count(n_suspects, 'suspect')}, with a "
            f"sign of a flaw, and {n_hard:,} hard, with no such sign."
        )

    @cached_property
    def headlines(self) -> list[str]:
        sentences = [
            headlines.who_leads(self.matrix, self.leaders),
            self.matrix.benchmark.scale.describe_items(cells_of(self.matrix).solve_rate)
            * (not self.matrix.benchmark.has_mixed_scales),
            headlines.doubted_items(self.audited, self.matrix.benchmark.subject_noun),
            *self.hard_benchmarks[:1],
        ]
        checks = self.checks.reindex(["subjects", "tiers", "saturation"]).dropna()
        worst_first = checks[checks["tested"].astype(bool)].sort_values("ok", kind="stable")
        return [*filter(None, sentences), *worst_first["finding"], *self.ranking.findings][:4]

    def notice_limits_of_audit(self) -> None:
        def notice(case: Case) -> None:
            if case.n_subjects < summary.ENOUGH_SUBJECTS:
                notify(summary.too_few(case))

        if isinstance(self._fitted, NoScaleError):
            notify(f"The audit rests on solve rates alone. {self._fitted.message}")
        each_benchmark(self.cases, notice)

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

    Its `assessment` is `suspect` if there is evidence of a flaw, `hard` if strong subjects fail it
    and nothing says why, and otherwise `fine`. `suspect_tests` names its faulty tests.

    `references` is the result of `grade_references`, or its folder. `verdicts`, from `review`, take
    decided items out of the suspects and reorder the rest by what they show. `opinions`, from
    `judge`, add to suspicion. Each is a path, a frame indexed by item, or a list of those.

    >>> irt.audit(irt.simulate(10, 40))["suspicion"].is_monotonic_decreasing
    True
    """
    study = Study(matrix, fit, references, verdicts, opinions)
    study.notice_limits_of_audit()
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
