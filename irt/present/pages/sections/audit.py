"""The report's section on the audit: the suspect, hard and trivial items, and the errata.

The audit (`irt.items.audit`) is the search for flawed items. Errata are the verdicts on items that
revisions of the matrix have applied. The template takes the checks of the benchmark as a whole
straight from the study.
"""

from typing import Any

from irt.data import cells_of
from irt.items.audit import HARD, assessed_as, suspects_of
from irt.present.items.audit import has_any_finding, items_table
from irt.present.pages.listings import listed
from irt.present.study import Study
from irt.present.tables.provenance import errata_table


def context(study: Study) -> dict[str, Any]:
    """Return what the template audit.html needs.

    `page` is how many rows a list shows at first. With `printsAll=False`, printing the report gives
    only the rows on show.
    """
    matrix = study.matrix
    audited = study.audited
    suspects = items_table("Suspect items", suspects_of(audited), matrix)
    hard = items_table("Hard items", assessed_as(audited, HARD), matrix)
    least_suspect_first = audited[has_any_finding(audited, ["trivial"])][::-1]
    trivial = items_table("Trivial items", least_suspect_first, matrix)
    errata = matrix.benchmark.errata
    return {
        "has_trials": cells_of(matrix).repeated,
        # The command's notice names the reviewers and their keys, which a public page must not.
        "n_disputed": study.verdicts.disputed.index.nunique(),
        "findings": study.finding_counts,
        "suspects": listed(suspects, study, page=10),
        "hard": listed(hard, study, page=5, printsAll=False),
        "trivial": listed(trivial, study, page=5, printsAll=False),
        "errata": listed(errata_table(errata), study) if errata else None,
    }
