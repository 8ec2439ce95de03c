"""What the two tests for a change share: the runs that they cut, and the cut that they find.

A run is one evaluation of a model, and a cut is a place between two runs. One test is of the level
(the runs' mean moves), and the other of behaviour (other items pass).
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtr

from irt.arrays import Floats
from irt.stats.change_points.runs import Runs, Span

# A change lies, with 95% confidence, where z^2 is within this of its peak (Siegmund, 1988).
_LIKELY_FALL = 7.35  # -2 log(1 - sqrt(0.95))


class Split(NamedTuple):
    """A change in a sequence of runs. Places are positions among the runs.

    Attributes:
        at: The first run after the change. Of a drift, it is the middle.
        earliest: The first place at which the change may lie, or where a drift begins.
        latest: The last such place, or where a drift ends.
        p: The p-value, with no allowance for the many places that were tried.
        moves_level: Whether the test of the level found it, and not only that of behaviour.
        is_drift: Whether the level moves bit by bit, from `earliest` to `latest`.
        p_of_level: That of the test of the level, where `p` may be another test's.
    """

    at: int
    earliest: int
    latest: int
    p: float
    moves_level: bool
    is_drift: bool = False
    p_of_level: float | None = None

    @property
    def steady_until(self) -> int:
        """The first run that has left the old level."""
        return self.earliest if self.is_drift else self.at

    @property
    def steady_from(self) -> int:
        """The first run that has the new level."""
        return self.latest if self.is_drift else self.at


class Stretch(NamedTuple):
    """Some consecutive runs, made ready for testing every cut between two of them.

    Attributes:
        span: Where they are among all of the runs.
        ran: Runs x items. It is 1 where an item was run, and otherwise 0.
        residuals: Runs x items. It is each value less its item's mean here, or 0 if not run.
        sizes: Cuts x items. It is n1 n2 / (n1 + n2), for an item that was run n1 times before the
            cut and n2 times after it.
    """

    span: Span
    ran: Floats
    residuals: Floats
    sizes: Floats

    @classmethod
    def of(cls, runs: Runs, span: Span) -> Self:
        ran = runs.ran[span.rows]
        n_before = ran.cumsum(axis=0)[:-1]
        return cls(span, ran, centred(runs.values[span.rows], ran), cut_sizes(n_before, ran))


def centred(values: Floats, ran: Floats) -> Floats:
    """Subtract each item's mean from its values, and leave 0 where it was not run."""
    item_means = values.sum(axis=0) / np.maximum(ran.sum(axis=0), 1)
    return np.asarray(values - ran * item_means)


def cut_sizes(n_before: Floats, ran: Floats) -> Floats:
    """Return n1 n2 / (n1 + n2) for items with n1 = `n_before` of their runs before a cut."""
    return np.asarray(n_before * (1 - n_before / np.maximum(ran.sum(axis=0), 1)))


def students_p(old: Floats, new: Floats) -> float:
    """Return the two-sided p of Student's t between two sets of runs, with a pooled variance."""
    degrees = len(old) + len(new) - 2
    variance = (len(old) * old.var() + len(new) * new.var()) / degrees
    t = abs(new.mean() - old.mean()) / np.sqrt(variance * (1 / len(old) + 1 / len(new)) + 1e-30)
    return 2 * float(stdtr(degrees, -t))


def split_at_peak(span: Span, heights: Floats, z: float, p: float, moves_level: bool) -> Split:
    """Place a change at the highest cut, and say between which cuts it may lie.

    `heights` has a test's statistic h_k for each cut k of `span`, and `z` is the standard score at
    the peak. Cut k is a likely place if (z h_k / max h)^2 >= z^2 - 7.35.
    """
    places = np.arange(span.start + 1, span.stop)
    likely = places[(z * heights / heights.max()) ** 2 >= z**2 - _LIKELY_FALL]
    return Split(
        at=int(places[heights.argmax()]),
        earliest=int(likely[0]),
        latest=int(likely[-1]),
        p=float(p),
        moves_level=moves_level,
    )
