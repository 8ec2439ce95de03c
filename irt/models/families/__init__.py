"""Families: how each kind of response is distributed about what the model expects of it.

`family.py` says what a family must do. `PassFail` is for 1 and 0, `Continuous` for scores, and
`Graded` for a few ordered grades.
"""

from irt.models.families.continuous import Continuous, family_with
from irt.models.families.family import Family, Likelihood
from irt.models.families.graded import Graded
from irt.models.families.pass_fail import PASS_FAIL

__all__ = ["PASS_FAIL", "Continuous", "Family", "Graded", "Likelihood", "family_with"]
