"""The analyses of one matrix, each run when it is first needed and only once.

A command, the report, the dataset card for the Hugging Face Hub and the review page all draw on a
`Study`, so that they agree with each other and share one fit. The work itself is done in the
modules that it calls. The audit is the search for flawed items, and a model judge is a language
model that has read the items for flaws.
"""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from irt.data import ResponseMatrix, cells_of
from irt.data.columns.naming import display_names
from irt.data.suite import each_benchmark
from irt.data.versions.verdicts import Sources, Verdicts
from irt.errors import Notice, collecting_notices, in_shell, notify
from irt.io.paths import PathLike
from irt.items.audit import Audit
from irt.items.audit.case import ENOUGH_SUBJECTS, Case
from irt.items.audit.checks.of_subjects import FewSubjects
from irt.items.health import Health, health_of
from irt.items.similarity import ResidualCorrelations
from irt.models import Fit
from irt.models.design import NoScaleError
from irt.models.fitting import fit_of
from irt.present.items.audit import (
    assessment_sentence,
    audit_frame,
    count_findings,
    doubted_items,
    reasons_of,
)
from irt.present.items.checks import checks_frame, finding, on_hard_benchmarks
from irt.present.items.health import health_headline
from irt.present.items.item_view import ItemView, view_of
from irt.present.opinions import opinions_by_item
from irt.present.subjects.leaders import who_leads
from irt.present.subjects.ranking import findings_of
from irt.subjects.labels.reading import Labels
from irt.subjects.leaders import Contests, contests_of
from irt.subjects.ranking import Ranking, default_ranking

_MOST_FURTHER_HEADLINES = 3  # after who leads, and whether the benchmark is saturated
_HEADLINE_CHECKS = "(?:^|/)(?:subjects|tiers)$"  # The name of any block comes first.


@dataclass(frozen=True, eq=False)
class Study:
    """A matrix, with what the user gave to go with it, and the results of its analyses.

    Attributes:
        matrix: The responses.
        given_fit: A fit of the matrix, or None to make the default one.
        references: How the items' reference solutions did: the result of `irt.grade_references`, or
            its folder.
        given_verdicts: Reviewers' decisions on items, as paths or frames.
        given_opinions: Model judges' opinions of items, as paths or frames.
        given_labels: Trusted labels of single responses, for the audit, as paths or frames.
    """

    matrix: ResponseMatrix
    given_fit: Fit | None = None
    references: pd.DataFrame | PathLike | None = None
    given_verdicts: Sources | None = None
    given_opinions: Sources | None = None
    given_labels: Labels = None

    # The fit.

    @cached_property
    def _fitting(self) -> tuple[Fit | NoScaleError, list[Notice]]:
        with collecting_notices() as notices:
            try:
                return fit_of(self.matrix, self.given_fit), notices
            except NoScaleError as error:
                return error, notices

    @property
    def _fit_or_error(self) -> Fit | NoScaleError:
        return self._fitting[0]

    @property
    def fit_notices(self) -> list[Notice]:
        """The notices that making the fit gave."""
        return self._fitting[1]

    @property
    def fit(self) -> Fit | None:
        """The given fit or the default one; None if the matrix allows none."""
        return self._fit_or_error if isinstance(self._fit_or_error, Fit) else None

    @property
    def why_no_fit(self) -> str:
        """A sentence for a page on why the matrix allows no fit, or "" if there is one."""
        error = self._fit_or_error
        return error.spelt(in_shell) if isinstance(error, NoScaleError) else ""

    # The subjects.

    @cached_property
    def names(self) -> dict[str, str]:
        """Each subject's name for display, under its id."""
        return display_names(self.matrix.subjects)

    @cached_property
    def ranking(self) -> Ranking:
        """The default ranking of the subjects that have responses."""
        return default_ranking(self.matrix, self.fit)

    @cached_property
    def contests(self) -> Contests:
        """Who leads on each block of items that the same subjects ran, and on a whole suite."""
        return contests_of(self.ranking)

    @cached_property
    def health(self) -> Health:
        """Whether each block is still worth running."""
        return health_of(self.contests)

    @property
    def similarity(self) -> ResidualCorrelations | None:
        """How alike the subjects are; None if the matrix cannot tell."""
        return self.audit.similarity

    # The items.

    @cached_property
    def audit(self) -> Audit:
        """The audit's results, before they are put into words."""
        return Audit(
            self.matrix,
            self.fit,
            self.references,
            self.given_verdicts,
            self.given_opinions,
            self.given_labels,
        )

    @property
    def cases(self) -> dict[str, Case]:
        """Each benchmark under audit, by name."""
        return self.audit.cases

    @property
    def verdicts(self) -> Verdicts:
        """The reviewers' verdicts, as read."""
        return self.audit.verdicts

    @property
    def opinions(self) -> pd.DataFrame:
        """The model judges' opinions, with a row for each item and judge."""
        return self.audit.opinions

    @cached_property
    def worded_opinions(self) -> pd.DataFrame:
        """The `summary` and the `lines` of the opinions on each item that has any."""
        return opinions_by_item(self.opinions)

    @cached_property
    def _reasons(self) -> "pd.Series[str]":
        return reasons_of(self.audit)

    @cached_property
    def first_audit(self) -> pd.DataFrame:
        """The audit's frame before any verdict or opinion, in the order of the items."""
        return audit_frame(self.audit.first_table, self._reasons)

    @cached_property
    def audited(self) -> pd.DataFrame:
        """The audit's frame, as `irt.audit` returns it: most suspect first."""
        return audit_frame(self.audit.table, self._reasons)

    @cached_property
    def finding_counts(self) -> dict[str, int]:
        """The number of items with each finding that occurs."""
        return count_findings(self.audit.table)

    @cached_property
    def checks(self) -> pd.DataFrame:
        """The checks of each benchmark as a whole, apart from saturation, which `health` has."""
        return checks_frame(self.audit, self.audit.table)

    def view(self, item: str, opinions: pd.DataFrame | None = None) -> ItemView:
        """Return all that is known of the item with this id. `opinions` replace the study's."""
        row = self.first_audit.loc[item]
        assert isinstance(row, pd.Series)
        opinions = self.opinions if opinions is None else opinions
        return view_of(self.audit.case_of(item), row, self.names, opinions)

    # The sentences.

    @cached_property
    def hard_benchmarks(self) -> list[str]:
        """A sentence on each benchmark that is so hard that failure alone is no sign of a flaw."""
        return on_hard_benchmarks(self.checks)

    @cached_property
    def assessment(self) -> str:
        """A sentence on how many items are suspects, and how many are hard."""
        return assessment_sentence(self.audit.table)

    @cached_property
    def headlines(self) -> list[str]:
        """The findings for someone who reads nothing else, starting with who leads."""
        facts = self.matrix.benchmark
        further = []
        if not facts.has_mixed_scales:
            further.append(facts.scale.describe_items(cells_of(self.matrix).solve_rate))
        further.append(doubted_items(self.audit.table, facts.subject_noun))
        checks = self.checks.filter(regex=_HEADLINE_CHECKS, axis=0)
        further += [*checks.loc[~checks["ok"], "finding"][:2], *self.hard_benchmarks[:1]]
        further += findings_of(self.ranking)
        kept = [sentence for sentence in further if sentence][:_MOST_FURTHER_HEADLINES]
        return [*who_leads(self.contests), health_headline(self.health), *kept]

    def notice_limits_of_audit(self) -> None:
        """Give a notice if the audit has no fit to rest on, or too few subjects."""
        has_confidence = any(case.doubts is not None for case in self.cases.values())
        if isinstance(self._fit_or_error, NoScaleError) and not has_confidence:
            notify(f"The audit rests on solve rates alone. {self._fit_or_error.message}")
        cases = {name: judged.case for name, judged in self.audit.blocks.items()}
        each_benchmark(cases, _notice_few_subjects)


def _notice_few_subjects(case: Case) -> None:
    if case.n_subjects < ENOUGH_SUBJECTS:
        notify(finding(FewSubjects(case.n_subjects, case.doubts is not None), case.matrix))
