"""The report's first section: its title, its headlines and the facts of the benchmark."""

from typing import Any

from irt.present.pages.listings import listed
from irt.present.study import Study
from irt.present.tables.provenance import benchmarks_table


def context(study: Study) -> dict[str, Any]:
    """Return what the template summary.html needs. A matrix's several benchmarks are listed."""
    benchmarks = None
    if study.matrix.benchmark.parts:
        table = benchmarks_table(case.matrix for case in study.cases.values())
        benchmarks = listed(table, study)
    return {"headlines": study.headlines, "benchmarks": benchmarks}
