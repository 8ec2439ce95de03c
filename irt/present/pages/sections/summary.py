"""The title, the facts and the headlines."""

from typing import Any

from irt.present.pages.listings import listed
from irt.present.study import Study
from irt.present.tables.provenance import benchmarks_table


def context(study: Study) -> dict[str, Any]:
    facts, benchmarks = study.matrix.benchmark, (case.matrix for case in study.cases.values())
    return {
        "headlines": study.headlines,
        "benchmarks": facts.parts and listed(benchmarks_table(benchmarks), study),
    }
