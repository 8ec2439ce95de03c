"""The grounds on which a gate fails or is in doubt. Each holds the facts that its sentence needs.

The gates choose among these, and `irt.present.subjects.gates` words them. A `change` is a
difference in shares of the scale, and is negative for a drop. Every drop or fall here is over the
limit, which is the largest drop that the user accepts. It is sure if noise cannot explain it.

A run is one subject, and is named by its id. A series is the runs of one model. A slice is a part
of the items, and a group is a set of related items, which tend to pass or fail together.
"""

from dataclasses import dataclass

# Results that are missing, under either gate.


@dataclass(frozen=True)
class MissingItems:
    """A run lacks items that the `baseline` has or, where that is None, that earlier runs have."""

    run: str
    n_items: int
    baseline: str | None = None


@dataclass(frozen=True)
class LostTrials:
    """A run is short of trials on `n_items`, where the baseline or an earlier run is not."""

    run: str
    n_items: int


@dataclass(frozen=True)
class AbsentSeries:
    """A series was due to run, and did not. The subjects' `columns` tell the series apart."""

    series: str
    last_run: str
    columns: tuple[str, ...]


Lack = MissingItems | LostTrials | AbsentSeries

# What `compare` finds between a baseline and a candidate.


@dataclass(frozen=True)
class SureDrop:
    """The drop is sure, even allowing for the number of slices."""

    change: float


@dataclass(frozen=True)
class PlainDrop:
    """The drop is not sure between groups of items, but `rules.is_plain_drop` fails it."""

    change: float


@dataclass(frozen=True)
class CrashedCandidate:
    """The candidate has only the worst result."""


@dataclass(frozen=True)
class UnsureDrop:
    """The drop is within noise, and the user asked that such a drop fail."""

    change: float


@dataclass(frozen=True)
class SureOnlyAlone:
    """The drop is sure by itself, but not among so many slices."""

    change: float
    n_slices: int


@dataclass(frozen=True)
class NeedsLabels:
    """The drop is within the noise of the labels by which the grader was corrected."""

    change: float


@dataclass(frozen=True)
class NeedsItems:
    """The drop is within noise on `n_items`, and `n_needed` like them would settle it."""

    change: float
    n_items: int
    n_needed: int


@dataclass(frozen=True)
class NeedsGroups:
    """The drop is within noise on `n_groups`, and `n_needed` like them would settle it.

    It `is_sure_among_items` if it would be sure, were the items independent.
    """

    change: float
    n_groups: int
    n_needed: int
    is_sure_among_items: bool


PairFailure = SureDrop | PlainDrop | CrashedCandidate | UnsureDrop
PairDoubt = SureOnlyAlone | NeedsLabels | NeedsItems | NeedsGroups

# What `trend` finds in a series of runs.


@dataclass(frozen=True)
class FallSince:
    """The runs from `run` on are lower than those before it.

    If it `has_several_steps`, the series changed again after `run`, and `change` is the net fall.
    """

    change: float
    run: str
    is_last_run: bool
    has_several_steps: bool = False


@dataclass(frozen=True)
class FallToNothing:
    """The last run, `run`, has only the worst result."""

    change: float
    run: str


@dataclass(frozen=True)
class NewLow:
    """The last run, `run`, is below even the worst run of the first half."""

    change: float
    run: str
    worst_early_run: str


Fall = FallSince | FallToNothing | NewLow


@dataclass(frozen=True)
class UnsureBetweenGroups:
    """A fall is sure among the items, but not between their groups.

    It `lacks_groups` if they are so few that hardly any fall could be sure between them.
    """

    fall: Fall
    lacks_groups: bool


@dataclass(frozen=True)
class PossibleFall:
    """A fall is likely, but is not yet sure enough for a gate that is tried after every run."""

    fall: Fall


@dataclass(frozen=True)
class Unsteady:
    """The runs go up and down far more than their items explain, which could hide a drop."""


@dataclass(frozen=True)
class NeverSound:
    """Every run has only the worst result, so no drop could show."""


@dataclass(frozen=True)
class FirstRun:
    """The series has only this run, so there is nothing to hold it against."""

    run: str


SeriesReason = Fall | UnsureBetweenGroups | PossibleFall | Unsteady | NeverSound | FirstRun

Reason = Lack | PairFailure | PairDoubt | SeriesReason
