"""The title, the facts and the headlines."""

from typing import Any

from irt.analysis.study import Study
from irt.render.pages.listings import listed
from irt.results.provenance import benchmarks_table, history_in_words


def context(study: Study) -> dict[str, Any]:
    facts, benchmarks = study.matrix.benchmark, (case.matrix for case in study.cases.values())
    return {
        "headlines": study.headlines,
        "history": history_in_words(facts),
        "benchmarks": facts.parts and listed(benchmarks_table(benchmarks), study),
    }
