"""Which scale results are stored on, when they are first read and when several sets are joined.

A scale is either passes and failures, or scores between two bounds. Its `raw` is the scale on which
the results were given, and its `pass_mark` is any threshold that made passes of them.
"""

from collections.abc import Sequence

from irt.data.scales.pass_fail import PASS_OR_FAIL, PassFail
from irt.data.scales.scale import Scale
from irt.data.scales.scores import Scores
from irt.errors import IrtError, option
from irt.text.phrases import listing


def stored_scale(raw: Scale, is_binary: bool, threshold: float | None = None) -> Scale:
    """Return the scale of responses whose values were given on the scale `raw`.

    They are passes and failures if a `threshold` made them so. They are passes and failures too if
    `raw` is a plain `Scores` that starts at 0, and every value lies at one end of it or the other
    (`is_binary`). Otherwise they stay on `raw`.
    """
    if threshold is not None:
        return PassFail(source=raw, threshold=threshold)
    if is_binary and type(raw) is Scores and raw.min_score == 0:
        return PASS_OR_FAIL if raw.is_unit else PassFail(source=raw)
    return raw


def check_direction(scales: Sequence[Scale]) -> None:
    """Refuse results of which only some were built with lower as better.

    In the results that were not, a 1 may mean a pass, or may mean an error whose direction the user
    forgot to give. A threshold leaves no such doubt, so results made by one are left out of this
    check.
    """
    directions = {scale.raw.lower_is_better for scale in scales if scale.pass_mark is None}
    if len(directions) > 1:
        raise IrtError(
            "Some of these results are on a scale where lower is better, and some were not built "
            f"so. Build them all with {option('lower_is_better', True)}; where a 1 is a pass, add "
            f"{option('pass_word', 1)} and {option('fail_word', 0)}."
        )


def joint_scale(scales: Sequence[Scale]) -> Scale:
    """Return the scale for several sets of results on one benchmark, or refuse to join them.

    At most one threshold may have been used. If all are passes and failures, so is the result. If
    any are scores, all must have been given on that one scale, with no threshold, and it is the
    result.
    """
    score_scales = list(dict.fromkeys(scale for scale in scales if scale.has_scores))
    if len(score_scales) > 1:
        raise IrtError(
            f"These matrices have different scales: {listing(score_scales)}. Build them on one "
            f"scale or, if they are different benchmarks, merge with {option('suite', True)}."
        )
    _check_one_threshold(scales)
    if not score_scales:
        # One that knows its raw scale is preferred, so that later results are read by that too.
        return next((scale for scale in scales if scale.raw is not scale), PASS_OR_FAIL)
    scores = score_scales[0]
    if not all(_was_given_on(scale, scores) for scale in scales):
        raise IrtError(
            f"Some of these are passes and failures, and the others are {scores}. Build them "
            f"all on that scale, with {option('min_score')} and {option('max_score')}, or all "
            f"with one {option('threshold')}."
        )
    return scores


def _check_one_threshold(scales: Sequence[Scale]) -> None:
    thresholds = {scale.pass_mark for scale in scales if scale.pass_mark is not None}
    if len(thresholds) > 1:
        listed = listing(f"{threshold:g}" for threshold in sorted(thresholds))
        raise IrtError(
            f"These results were made by different thresholds: {listed}. "
            f"Build them with one {option('threshold')}."
        )


def _was_given_on(scale: Scale, scores: Scale) -> bool:
    """Whether results that are stored on `scale` were given on the scale `scores`.

    They may be stored as passes and failures merely because all lay at the two ends of `scores`.
    """
    if scale.pass_mark is not None:
        return False
    return scale.raw == scores or (scale.raw.is_unit and scores.is_unit)
