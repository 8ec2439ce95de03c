"""The sections of a report, in order.

Each is a module with `context(study)`, which gives what its template of the same name needs.
"""

from irt.present.pages.sections import (
    analyses,
    audit,
    fit,
    matrix,
    methods,
    ranking,
    samples,
    summary,
    trend,
)

SECTIONS = {
    module.__name__.rpartition(".")[2]: module
    for module in (summary, matrix, samples, ranking, trend, audit, analyses, fit, methods)
}
