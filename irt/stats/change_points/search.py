"""Finding all of the changes in a sequence of runs, by binary segmentation.

The best cut of the runs is tested. If it is a change, each side is searched in the same way. A
change is one of level (the mean moves) or of behaviour (other items pass).
"""

from irt.stats.change_points.behaviour import change_of_behaviour
from irt.stats.change_points.drifts import with_drifts
from irt.stats.change_points.level import change_of_level
from irt.stats.change_points.runs import Runs, Span
from irt.stats.change_points.split import Split, Stretch

# These are shares of alpha. The quarter that they leave is for looking again in halves.
_LEVEL_SHARE = 0.5
_BEHAVIOUR_SHARE = 0.25
_STRICTER_IN_HALVES = 5  # Three halves have 1.5 times the cuts, and 0.75 * 1.5 / 5 is under 0.25.
_RUNS_TO_HALVE = 12


def find_splits(runs: Runs, alpha: float) -> list[Split]:
    """Return the changes in order. If nothing changed, the chance of any is about `alpha` or less.

    By Bonferroni's rule, each of the n - 1 cuts among n runs is tested at alpha / (n - 1). The
    changes that are found are tested again, and steps that follow a ramp become one drift.
    """
    alpha_of_cut = alpha / max(len(runs) - 1, 1)
    places = _search(runs, Span(0, len(runs)), alpha_of_cut)
    return with_drifts(runs, _tested_again(runs, places, alpha_of_cut))


def _search(runs: Runs, span: Span, alpha: float) -> list[int]:
    """Return the position of the first run after each change in `span`, in order."""
    split = _best_split(runs, span, alpha) or _split_in_a_half(runs, span, alpha)
    if split is None:
        return []
    earlier = _search(runs, Span(span.start, split.at), alpha)
    later = _search(runs, Span(split.at, span.stop), alpha)
    return [*earlier, split.at, *later]


def _split_in_a_half(runs: Runs, span: Span, alpha: float) -> Split | None:
    """Look in the first, middle and last half, where a change that is later undone may show.

    That is done only among 12 runs or more, and at a fifth of `alpha`. The first one found is
    taken.
    """
    if span.n_runs < _RUNS_TO_HALVE:
        return None
    half = span.n_runs // 2
    for start in (span.start, span.start + half // 2, span.stop - half):
        split = _best_split(runs, Span(start, start + half), alpha / _STRICTER_IN_HALVES)
        if split is not None:
            return split
    return None


def _tested_again(runs: Runs, places: list[int], alpha: float) -> list[Split]:
    """Place and test each change again, on the runs between the changes on either side of it.

    The search did not yet know those neighbours. A change that is no longer sure is dropped.
    """
    if not places:
        return []
    splits = []
    start = 0
    for stop in [*places[1:], len(runs)]:
        split = _best_split(runs, Span(start, stop), alpha)
        if split is not None:
            splits.append(split)
            start = split.at
    return splits


def _best_split(runs: Runs, span: Span, alpha: float) -> Split | None:
    """Return the change that either test finds in `span`.

    The level is tested at half of `alpha`, and behaviour at a quarter. If both find one, it is the
    level's, unless that of behaviour has the smaller p and lies among the level's likely places.
    """
    if span.n_runs < 2:
        return None
    stretch = Stretch.of(runs, span)
    level = change_of_level(runs, stretch, alpha * _LEVEL_SHARE)
    behaviour = change_of_behaviour(runs, stretch, alpha * _BEHAVIOUR_SHARE)
    if level is None or behaviour is None:
        return level or behaviour
    # A swap of models moves the level a little too, and the behaviour places it better.
    is_same_change = level.earliest <= behaviour.at <= level.latest
    if is_same_change and behaviour.p < level.p:
        return behaviour._replace(moves_level=True)
    return level
