"""Putting a matrix on a scale: the one that it was read on, or that of its attempts' scores.

A scale says what the raw results could be, such as pass or fail, or a score from 1 to 10. A
response is stored as a share of it, from 0 (worst) to 1 (best). A threshold is the worst raw score
that passes.
"""

from dataclasses import replace

from irt.data.contents import Matrix, recorded
from irt.data.operations.selecting import subset
from irt.data.scales import SHARES, Scale, stored_scale
from irt.data.storage.responses import as_shares
from irt.errors import IrtError, notify
from irt.text.phrases import count, listing


def on_scale(matrix: Matrix, raw: Scale, threshold: float | None = None) -> Matrix:
    """Record the scale `raw`, and any `threshold`, by which one benchmark's results were read.

    The responses must be shares from 0 to 1 already. Only the type that holds them may change.
    """
    assert not matrix.benchmark.is_suite
    shares = as_shares(matrix.responses["response"].to_numpy(), SHARES)
    scale = stored_scale(raw, is_binary=shares.dtype.kind != "f", threshold=threshold)
    responses = matrix.responses
    if responses["response"].dtype != scale.response_type:
        responses = responses.copy(deep=False)
        responses["response"] = shares.astype(scale.response_type)
    return replace(matrix, responses=responses, benchmark=replace(matrix.benchmark, scale=scale))


def on_scores(matrix: Matrix) -> Matrix:
    """Take the column `score` as the response. An attempt without one becomes unobserved.

    A matrix whose responses are scores already is returned as it is.
    """
    if matrix.benchmark.scale.has_scores:
        return matrix
    if "score" not in matrix.responses:
        raise IrtError(
            "These results give only passes and failures, and no score. Analyse them as they are."
        )
    has_score = matrix.responses["score"].notna().to_numpy()
    if not has_score.all():
        subjects = matrix.responses["subject"][~has_score].unique()
        notify(
            f"Left unobserved: {count((~has_score).sum(), 'response')} with no score, of "
            f"{listing(subjects, 3)}."
        )
    kept = subset(matrix, responses=has_score)
    responses = kept.responses.assign(response=kept.responses["score"]).drop(columns="score")
    scored = replace(kept, responses=responses, benchmark=kept.benchmark.with_scale(SHARES))
    return recorded(scored, "score", "", matrix)
