"""The checks of the whole, the suspect and the easy items, and the errata."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from irt.analysis.audit import suspects_of
from irt.analysis.study import Study
from irt.matrix import cells_of
from irt.matrix.versions.revisions import describe_errata
from irt.render.pages import listings
from irt.render.pages.listings import Column, listing, words


def context(study: Study) -> dict[str, Any]:
    audited, errata = study.audited, study.matrix.benchmark.errata
    trivial = audited[audited["findings"].map(lambda found: "trivial" in found)]
    changes = pd.DataFrame(
        [
            one._asdict() | {"change": one.change}
            for one in sorted(errata, key=lambda one: one.verdict == "keep")
        ]
    )
    columns = partial(_item_columns, study)
    return {
        "has_trials": cells_of(study.matrix).repeated,
        "flags": study.flag_counts,
        "suspects": listing("Suspect items", suspects_of(audited), columns, page=10),
        "trivial": listing("Trivial items", trivial[::-1], columns, page=5, printsAll=False),
        "errata": errata and listing("Errata", changes, _errata_columns),
        "errata_in_brief": describe_errata(errata),
    }


def _item_columns(study: Study, audited: pd.DataFrame) -> Iterator[Column]:
    yield words("Item", audited.index, "item")
    heading = study.matrix.benchmark.scale.item_mean.capitalize()
    yield listings.rates(heading, audited["solve_rate"], study)
    yield listings.questions("Why", audited.index, study)


def _errata_columns(errata: pd.DataFrame) -> Iterator[Column]:
    yield words("Item", errata["item"], "item")
    for name in ("revision", "change", "reviewer", "note"):
        yield words(name.capitalize(), errata[name])
