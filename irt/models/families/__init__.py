"""One family for each scale that responses can have."""

from irt.arrays import Floats
from irt.models.families.continuous import Continuous
from irt.models.families.family import Family, Likelihood
from irt.models.families.graded import Graded
from irt.models.families.pass_fail import PassFail

__all__ = ["PASS_FAIL", "Continuous", "Family", "Graded", "Likelihood", "family_with"]

PASS_FAIL: Family = PassFail()


def family_with(dispersion: float | Floats | None) -> Family:
    """Only scores have a dispersion."""
    return PASS_FAIL if dispersion is None else Continuous(dispersion)
