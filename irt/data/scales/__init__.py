"""The kinds of scale, how one is saved, and which results may stand together on one."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from irt.data.scales.pass_fail import PassFail
from irt.data.scales.scale import Scale
from irt.data.scales.scores import Scores
from irt.errors import IrtError, option
from irt.text.phrases import listing, quoted

__all__ = ["PASS_OR_FAIL", "SHARES", "PassFail", "Scale", "Scores"]

KINDS: tuple[type[Scale], ...] = (PassFail, Scores)
PASS_OR_FAIL, SHARES = PassFail(), Scores()


def scores_between(min_score: float, max_score: float, lower_is_better: bool) -> Scores:
    return Scores(float(min_score), float(max_score), bool(lower_is_better))


def settled(given: Scale, is_binary: bool, threshold: float | None = None) -> Scale:
    """The scale of responses that were read as `given`. All 0 or full marks is pass or fail."""
    if threshold is None and not (is_binary and type(given) is Scores and not given.min_score):
        return given
    is_plain = given.is_unit and threshold is None
    return PASS_OR_FAIL if is_plain else PassFail(source=given, threshold=threshold)


def check_direction(scales: Sequence[Scale]) -> None:
    """A 1 that nobody declared may be a pass, or an error. A threshold leaves no such doubt."""
    if len({one.raw.lower_is_better for one in scales if one.pass_mark is None}) > 1:
        raise IrtError(
            "Some of these results are on a scale where lower is better, and some were not built "
            f"so. Build them all with {option('lower_is_better', True)}; where a 1 is a pass, add "
            f"{option('pass_word', 1)} and {option('fail_word', 0)}."
        )


def joint_scale(scales: Sequence[Scale]) -> Scale:
    """For results on one benchmark."""
    scored = list(dict.fromkeys(one for one in scales if one.has_scores))
    if len(scored) > 1:
        raise IrtError(
            f"These matrices have different scales: {listing(scored)}. Build them on one scale "
            f"or, if they are different benchmarks, merge with {option('suite', True)}."
        )
    marks = {one.pass_mark for one in scales if one.pass_mark is not None}
    if len(marks) > 1:
        given = listing(f"{mark:g}" for mark in sorted(marks))
        raise IrtError(
            f"These results were made by different thresholds: {given}. "
            f"Build them with one {option('threshold')}."
        )
    if scored and not all(_is_on(one, scored[0]) for one in scales):
        raise IrtError(
            f"Some of these are passes and failures, and the others are {scored[0]}. Build them "
            f"all on that scale, with {option('min_score')} and {option('max_score')}, or all "
            f"with one {option('threshold')}."
        )
    return next(iter(scored or [one for one in scales if one.raw is not one]), PASS_OR_FAIL)


def _is_on(given: Scale, scores: Scale) -> bool:
    """Scores that all lie at the two ends of their scale are stored as passes and failures."""
    if given.pass_mark is not None:
        return False
    return given.raw == scores or (given.raw.is_unit and scores.is_unit)


def to_json(scale: Scale) -> dict[str, Any]:
    """As a fit and a ranking's `attrs` hold it. The two oldest kinds go without their name."""
    assert type(scale) in KINDS, "A scale that is not in KINDS could not be loaded again."
    content = {name: value for name, value in asdict(scale).items() if value is not None}
    content |= {"source": to_json(scale.raw)} if "source" in content else {}
    named = {} if type(scale) in (PassFail, Scores) else {"kind": type(scale).__name__}
    return content | {"has_scores": scale.has_scores} | named


def from_json(content: Mapping[str, Any]) -> Scale:
    given, kinds = dict(content), {kind.__name__: kind for kind in KINDS}
    usual = Scores if given.pop("has_scores", False) else PassFail
    if (name := given.pop("kind", usual.__name__)) not in kinds:
        raise IrtError(f"This irt does not know the scale {quoted(name)}. Upgrade irt-toolkit.")
    given |= {"source": from_json(given["source"])} if "source" in given else {}
    return kinds[name](**given)
