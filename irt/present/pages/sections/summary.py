"""The report's first section: its title, its headlines and the facts of the benchmark."""

from typing import Any

from irt.data.versions.revisions import describe_errata
from irt.present.pages.listings import listed
from irt.present.study import Study
from irt.present.tables.provenance import benchmarks_table, steps_since_built


def context(study: Study) -> dict[str, Any]:
    """Return what the template summary.html needs. A matrix's several benchmarks are listed."""
    benchmarks = None
    if study.matrix.benchmark.parts:
        table = benchmarks_table(case.matrix for case in study.cases.values())
        benchmarks = listed(table, study)
    facts = study.matrix.benchmark
    return {
        "headlines": study.headlines,
        "benchmarks": benchmarks,
        "changes": describe_errata(facts.errata) if facts.errata else "",
        "later_steps": steps_since_built(facts),
    }
