"""The headline that says who leads."""

import numpy as np

from irt.data import Benchmark, ResponseMatrix, cells_of
from irt.data.suite import named_benchmarks
from irt.subjects.leaders import Leaders
from irt.text.phrases import count, listing


def who_leads(matrix: ResponseMatrix, leaders: Leaders | None) -> str:
    """Name the best of the full runs, which are the subjects that ran 95% of the items or more.

    If there are any, it also says how many subjects that leaves out, and warns if the items were
    chosen on earlier results.
    """
    facts = matrix.benchmark
    noun = facts.subject_noun
    if leaders is None:
        items = "items of every benchmark" if named_benchmarks(facts) else "items"
        return f"No {noun} ran nearly all {items}, so none is named best."

    sentences = [_lead(leaders, facts)]
    n_partial = int(np.count_nonzero(cells_of(matrix).items_per_subject)) - leaders.n_full_runs
    if n_partial:
        sentences.append(f"That leaves out {count(n_partial, 'partial run')}.")
    if any(step.action == "choose" for step in facts.history):
        sentences.append(
            f"The items were chosen on earlier results, which biases the {noun}s that gave those "
            "and inflates the gaps between them."
        )
    return " ".join(sentences)


def _lead(leaders: Leaders, facts: Benchmark) -> str:
    scale = facts.scale
    names = listing(leaders.names, 2)
    figure = scale.shown(leaders.accuracy)
    interval = f"(95% interval {scale.shown_span(leaders.lower, leaders.upper)})"
    if leaders.n_full_runs == 1:
        return f"{names} {scale.words.verb} {figure} {interval}."
    if len(leaders.names) > 1:
        return f"{names} tie for first at {figure}."
    if leaders.n_rivals:
        rivals = count(leaders.n_rivals, f"other {facts.subject_noun}")
        return (
            f"{names} leads at {figure} {interval}, but the data cannot separate it from {rivals}."
        )
    return f"{names} leads at {figure} {interval}, clear of every other {facts.subject_noun}."
