"""Which checks are made of a benchmark as a whole, and in what order.

The result of a check is a frozen dataclass that holds its figures, and has two attributes more:
`ok`, which is its rule, and `tested`, which is False if the check could not have failed.

To add one:

1. Write the class, and a function that makes it, in the file for what it looks at.
2. Add the class to `Check`, and the call to `check_benchmark`, below.
3. Word it in `irt/present/items/checks.py`.
"""

import pandas as pd

from irt.items.audit.case import ENOUGH_SUBJECTS, Case
from irt.items.audit.checks import of_findings, of_items, of_subjects
from irt.items.similarity import LEAST_SUBJECTS

Check = (
    of_subjects.FewSubjects
    | of_subjects.SureSubjects
    | of_items.Difficulty
    | of_items.TestCoverage
    | of_items.Information
    | of_items.TierOrder
    | of_subjects.AbnormalSubjects
    | of_subjects.NearCopies
    | of_findings.RankingShift
    | of_findings.Clustering
)


def check_benchmark(case: Case, audited: pd.DataFrame) -> dict[str, Check]:
    """Make each check that the benchmark's data allow, and return the results by name.

    `audited` is the audit's table, whose column `findings` names what each item has. It may hold
    the items of other benchmarks too.
    """
    n_subjects = case.n_subjects
    # A row for each item and finding.
    findings = audited["findings"].reindex(case.matrix.items.index).explode().dropna()

    checks: dict[str, Check] = {}
    if n_subjects < ENOUGH_SUBJECTS:
        checks["subjects"] = of_subjects.FewSubjects(n_subjects, case.doubts is not None)
    if case.doubts is not None:
        checks["confidence"] = of_subjects.check_confidence(case, case.doubts)
    if n_subjects >= ENOUGH_SUBJECTS:
        checks["difficulty"] = of_items.check_difficulty(case)
    if case.tests is not None and of_items.has_several_tests(case):
        checks["tests"] = of_items.check_tests(case.tests)
    if case.fit:
        checks["information"] = of_items.check_information(case, case.fit)
    if len(case.tiers) > 1:
        checks["tiers"] = of_items.check_tier_order(case)
    if case.fit and n_subjects >= ENOUGH_SUBJECTS:
        checks["patterns"] = of_subjects.check_patterns(case, case.fit)
    if case.fit and n_subjects >= LEAST_SUBJECTS:
        checks["copies"] = of_subjects.NearCopies(n_subjects, case.similarity)
    # This check ranks again without the items that have a finding other than `SET_ASIDE`.
    if n_subjects > 1 and (findings != of_findings.SET_ASIDE).any():
        checks["ranking"] = of_findings.check_ranking(case, findings)
    for clustering in of_findings.check_clustering(case, findings):
        checks[f"by {clustering.column}"] = clustering
    return checks
