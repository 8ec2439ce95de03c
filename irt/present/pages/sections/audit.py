"""The checks of the whole, the suspect and the easy items, and the errata."""

from typing import Any

from irt.data import cells_of
from irt.items.audit import assessed_as, items_table, suspects_of
from irt.items.audit.assessment import HARD
from irt.present.pages.listings import listed
from irt.present.study import Study
from irt.present.tables.provenance import errata_table


def context(study: Study) -> dict[str, Any]:
    audited, matrix, errata = study.audited, study.matrix, study.matrix.benchmark.errata
    trivial = audited[audited["findings"].map(lambda found: "trivial" in found)]
    return {
        "has_trials": cells_of(matrix).repeated,
        "flags": study.flag_counts,
        "suspects": listed(
            items_table("Suspect items", suspects_of(audited), matrix), study, page=10
        ),
        "hard": listed(
            items_table("Hard items", assessed_as(audited, HARD), matrix),
            study,
            page=5,
            printsAll=False,
        ),
        "trivial": listed(
            items_table("Trivial items", trivial[::-1], matrix), study, page=5, printsAll=False
        ),
        "errata": errata and listed(errata_table(errata), study),
    }
