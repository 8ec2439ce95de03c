"""What a gate decides. `compare` and `trend` both return this, and neither puts it into words."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from irt.data.scales import Scale
from irt.errors import IrtError, option
from irt.subjects.gates.limits import Limits, MaxDrop
from irt.subjects.gates.reasons import Lack, Reason

# A `regression` is a drop that fails the gate, and `incomplete` is missing results that fail it.
# What is `inconclusive` fails it only if the user asked for that.
Verdict = Literal["regression", "incomplete", "inconclusive", "ok"]
_WORST_FIRST: tuple[Verdict, ...] = ("regression", "incomplete", "inconclusive")


class Place(NamedTuple):
    """What a gate judges at one time.

    Attributes:
        slice: The label of some of the items, or `overall` for all of them.
        scale: The scale of those items' results.
        series: In a trend, the model whose runs these are. It is empty where there is no name.
    """

    slice: str
    scale: Scale
    series: str = ""


class Finding(NamedTuple):
    """Why one place is not simply `ok`."""

    place: Place
    verdict: Verdict
    reason: Reason


@dataclass(frozen=True, eq=False)
class GateOutcome:
    """A gate's decision. It has passed if it has no failures.

    Attributes:
        max_drop: The limits as the user gave them.
        limits: The limit that this gave each slice.
        failures: The findings that fail the gate.
        doubts: The inconclusive findings that do not fail it.
        allowed: Missing results that would have failed it, had the user not allowed them.
    """

    max_drop: MaxDrop
    limits: Limits
    failures: list[Finding]
    doubts: list[Finding]
    allowed: list[Lack]

    def verdict_on_slice(self, label: str, series: str = "") -> Verdict:
        """Return the worst verdict on one slice of a series."""
        return _worst(
            finding for finding in self._findings_on(series) if finding.place.slice == label
        )

    def verdict_on_series(self, series: str) -> Verdict:
        """Return the worst verdict on any slice of a series."""
        return _worst(self._findings_on(series))

    def _findings_on(self, series: str) -> list[Finding]:
        findings = [*self.failures, *self.doubts]
        return [finding for finding in findings if finding.place.series == series]


def has_passed(gate: GateOutcome | None) -> bool:
    """Say whether a gate passed. Asking where none was set is an error, lest it read as a pass."""
    if gate is None:
        raise IrtError(
            f"No gate was set, so this has neither passed nor failed. Give {option('max_drop')}, "
            "the largest drop that you accept, or read the table."
        )
    return not gate.failures


def _worst(findings: Iterable[Finding]) -> Verdict:
    verdicts = {finding.verdict for finding in findings}
    return next((verdict for verdict in _WORST_FIRST if verdict in verdicts), "ok")
