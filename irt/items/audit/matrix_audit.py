"""The audit of a whole matrix.

A matrix holds one or more benchmarks. Each is audited on its own, by its own fit, labels of
difficulty and scale of scores, and block by block if different subjects ran different items. The
results are joined into one table. Verdicts (what reviewers decided on items) and opinions (what
language models think of them) then reorder it.
"""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.blocks import BLOCK, blocks_of
from irt.data.suite import benchmarks_of, check_single_benchmark, each_benchmark, stacked_results
from irt.data.versions.verdicts import Sources, Verdicts, read_verdicts
from irt.errors import notify
from irt.io.ids import TEXT
from irt.io.paths import PathLike
from irt.items.audit.after_review import reviewed
from irt.items.audit.assessment import FINE, assess
from irt.items.audit.block_cases import BlockCase, cases_of_blocks
from irt.items.audit.case import Case
from irt.items.audit.findings import Finding, find_all, names_among, suggested_key, suspect_tests
from irt.items.audit.opinions import read_opinions
from irt.items.audit.overturns import count_overturns
from irt.items.audit.references import read_references
from irt.items.audit.suspicion import suspicion_of
from irt.items.similarity import ResidualCorrelations
from irt.models import Fit
from irt.models.fitting import own_fits
from irt.subjects.labels.reading import Labels, read_labels
from irt.text.phrases import count, listing


@dataclass(frozen=True, eq=False)
class Audit:
    """The audit of a matrix. Each part is worked out once, when it is first asked for.

    Attributes:
        matrix: The responses under audit.
        fit: The matrix's fit, or None if none can be made. The audit then rests on solve rates.
        given_references: How the benchmark's own solutions did on its tests: the result of
            `irt.grade_references`, or its folder.
        given_verdicts: Reviewers' tables, as paths or frames.
        given_opinions: Model judges' tables, as paths or frames.
        given_labels: Trusted labels of single responses, as paths or frames.
    """

    matrix: ResponseMatrix
    fit: Fit | None
    given_references: pd.DataFrame | PathLike | None = None
    given_verdicts: Sources | None = None
    given_opinions: Sources | None = None
    given_labels: Labels = None

    @cached_property
    def table(self) -> pd.DataFrame:
        """`first_table` after the verdicts and opinions: most suspect first, decided items last."""
        return reviewed(self.first_table, self.matrix, self.verdicts, self.opinions)

    @cached_property
    def first_table(self) -> pd.DataFrame:
        """A row for each item, in the matrix's order, before any verdict or opinion.

        The columns are `suspicion` (a score of how much the item deserves a look), `findings` (a
        list of names), `solve_rate`, `difficulty`, `discrimination`, `suggested_key` (an answer
        that may be right in place of the official one), `assessment` (suspect, hard or fine) and
        `suspect_tests` (a list of tests' ids). Where responses are scores `mean_score` follows,
        where a benchmark has several blocks `block`, and where there are several benchmarks,
        `benchmark`.
        """
        tables = {name: self._benchmark_table(name) for name in self.cases}
        table = stacked_results(tables, self.matrix.benchmark)
        items = self.matrix.items.index
        unrun = items.difference(table.index)  # Their benchmark has no responses, and so no case.
        if len(unrun):
            table = pd.concat([table, _blank_table(unrun)])
        return table.reindex(items)

    @cached_property
    def findings(self) -> dict[str, list[list[Finding]]]:
        """For each of `blocks`, the findings on each item of its case, in the items' order."""
        return each_benchmark({name: block.case for name, block in self.blocks.items()}, find_all)

    @cached_property
    def blocks(self) -> dict[str, BlockCase]:
        """Each block under its name, with the case by which its items are judged."""
        return cases_of_blocks(blocks_of(self.matrix), self.cases)

    @cached_property
    def cases(self) -> dict[str, Case]:
        """Each benchmark that has responses, under its name."""
        fits = own_fits(self.matrix, self.fit)
        references = None
        if self.given_references is not None:
            check_single_benchmark(
                self.matrix.benchmark,
                "Reference solutions are of one benchmark. Audit that one on its own.",
            )
            references = read_references(self.given_references, self.matrix.items.index)
        labels = None if self.given_labels is None else read_labels(self.matrix, self.given_labels)
        overturns = count_overturns(self.matrix, labels)
        cases = {}
        for name, benchmark in benchmarks_of(self.matrix).items():
            its_overturns = None if overturns is None else overturns.loc[benchmark.items.index]
            cases[name] = Case(benchmark, fits.get(name), references, overturns=its_overturns)
        return cases

    @cached_property
    def similarity(self) -> ResidualCorrelations | None:
        """How alike the subjects are, over the benchmarks that can tell; None if none can."""
        by_benchmark = [case.similarity for case in self.cases.values() if case.similarity]
        return ResidualCorrelations.joined(by_benchmark) if by_benchmark else None

    @cached_property
    def verdicts(self) -> Verdicts:
        """The reviewers' verdicts. A notice names any that are disputed or on unknown items."""
        items = self.matrix.items.index
        verdicts = read_verdicts(self.given_verdicts, items)
        verdicts.notice_disagreements()
        # An item that a revision dropped is rightly absent.
        revised = [erratum.item for erratum in self.matrix.benchmark.errata]
        unknown = verdicts.decided.index.difference(items).difference(revised)
        if len(unknown):
            notify(
                f"Passed over verdicts on {count(len(unknown), 'item')} that the matrix lacks: "
                f"{listing(unknown)}."
            )
        return verdicts

    @cached_property
    def opinions(self) -> pd.DataFrame:
        """The model judges' opinions, with a row for each item and judge."""
        return read_opinions(self.given_opinions, self.matrix.items.index)

    def case_of(self, item: str) -> Case:
        """Return the benchmark that holds this item or, if nobody ran that, the whole matrix."""
        for case in self.cases.values():
            if item in case.matrix.items.index:
                return case
        return Case(self.matrix, None)

    def _benchmark_table(self, benchmark: str) -> pd.DataFrame:
        """Join the rows of a benchmark's blocks. Their difficulties are on its one scale."""
        case = self.cases[benchmark]
        tables = [
            _case_table(judged.case, self.findings[name], case.fit)
            .loc[judged.block.items]
            .assign(**{BLOCK: name})
            for name, judged in self.blocks.items()
            if judged.block.benchmark_name == benchmark
        ]
        table = pd.concat(tables)
        return table if len(self.blocks) > len(self.cases) else table.drop(columns=BLOCK)


def _case_table(case: Case, findings_by_item: list[list[Finding]], fit: Fit | None) -> pd.DataFrame:
    """Return the rows of `Audit.first_table` for one case. `fit` is that of its benchmark."""
    items = case.matrix.items
    names = [names_among(findings) for findings in findings_by_item]
    estimates = fit.items if fit else items[[]]
    estimates = estimates.reindex(index=items.index, columns=["difficulty", "discrimination"])
    keys = [suggested_key(findings) for findings in findings_by_item]
    columns = {
        "suspicion": suspicion_of(case, names),
        "findings": names,
        "solve_rate": case.cells.solve_rate,
        "difficulty": estimates["difficulty"].to_numpy(),
        "discrimination": estimates["discrimination"].to_numpy(),
        "suggested_key": pd.array(keys, TEXT),
        "assessment": [assess(findings) for findings in findings_by_item],
        "suspect_tests": [suspect_tests(findings) for findings in findings_by_item],
        **case.matrix.benchmark.scale.fields_in_own_units(mean_score=case.cells.solve_rate),
    }
    return pd.DataFrame(columns, items.index)


def _blank_table(items: "pd.Index[str]") -> pd.DataFrame:
    """Return rows that hold nothing against these items."""
    columns = {
        "suspicion": 0.0,
        "findings": [[] for _ in items],
        "assessment": FINE,
        "suspect_tests": [[] for _ in items],
    }
    return pd.DataFrame(columns, items)
