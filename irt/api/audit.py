"""`irt.audit` and `irt.audit_summary`."""

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.versions.verdicts import Sources
from irt.errors import without_notices
from irt.interface import public
from irt.io.paths import PathLike
from irt.models import Fit
from irt.present.items.checks import checks_frame
from irt.present.study import Study


@public
def audit(
    matrix: ResponseMatrix,
    *,
    references: pd.DataFrame | PathLike | None = None,
    fit: Fit | None = None,
    verdicts: Sources | None = None,
    opinions: Sources | None = None,
) -> pd.DataFrame:
    """List every item, most suspect first, with its `findings` (its flags) and their `reason`.

    Its `assessment` is `suspect` if there is evidence of a flaw, `hard` if strong subjects fail it
    and nothing says why, and otherwise `fine`. `suspect_tests` names its faulty tests.

    `references` is the result of `grade_references`, or its folder. `verdicts`, from `review`, take
    decided items out of the suspects and reorder the rest by what they show. `opinions`, from
    `judge`, add to suspicion. Each is a path, a frame indexed by item, or a list of those.

    >>> irt.audit(irt.simulate(10, 40))["suspicion"].is_monotonic_decreasing
    True
    """
    study = Study(matrix, fit, references, verdicts, opinions)
    study.notice_limits_of_audit()
    return study.audited


@public
def audit_summary(
    matrix: ResponseMatrix, audited: pd.DataFrame | None = None, *, fit: Fit | None = None
) -> pd.DataFrame:
    """Check the benchmark as a whole: whether each check is `ok`, and its `finding` as a sentence.

    `tested` is False for a check that could not have failed. `audited` is the result of `audit`,
    if it is already at hand.

    >>> bool(irt.audit_summary(irt.simulate(10, 40)).loc["saturation", "ok"])
    True
    """
    study = Study(matrix, fit)
    with without_notices():
        return checks_frame(study.audit, study.audit.table if audited is None else audited)
