"""`irt.audit` and `irt.audit_summary` as users call them. The method is in `irt.items.audit`."""

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.versions.verdicts import Sources
from irt.errors import without_notices
from irt.interface import public
from irt.io.paths import PathLike
from irt.models import Fit
from irt.present.items.checks import checks_frame
from irt.present.study import Study
from irt.subjects.labels.reading import Labels


@public
def audit(
    matrix: ResponseMatrix,
    *,
    references: pd.DataFrame | PathLike | None = None,
    fit: Fit | None = None,
    verdicts: Sources | None = None,
    opinions: Sources | None = None,
    labels: Labels = None,
) -> pd.DataFrame:
    """List every item, most suspect first, with its `findings` and their `reason`.

    A finding is one sign of trouble, such as `duplicate`. `suspicion` says how much an item
    deserves a look, and is not a probability. An item's `assessment` is `suspect` if a finding is
    evidence of a flaw, `hard` if strong subjects fail it and nothing points to a flaw, and
    otherwise `fine`. Where an item holds several tests, `suspect_tests` names those that look
    faulty.

    `references` is the result of `grade_references`, or its folder. `verdicts` are people's
    decisions, from `review`. Decided items leave the suspects, and the rest are reordered by what
    those decisions show about which items are flawed. `opinions` are a language model's, from
    `judge`, and add to suspicion. Each of these two is a path, a frame indexed by item, or a list
    of those. `labels` are trusted grades of single responses, as for `rank`, and show which items
    are `misgraded`.

    If `matrix` is a selection of the one that `fit` was made from, abilities, `difficulty` and
    `discrimination` are those of the whole. The evidence for a finding is the selected responses.

    If the responses have a `confidence`, wrong keys are found even from a single run.

    >>> irt.audit(irt.simulate(10, 40))["suspicion"].is_monotonic_decreasing
    True
    """
    study = Study(matrix, fit, references, verdicts, opinions, labels)
    study.notice_limits_of_audit()
    return study.audited


@public
def audit_summary(
    matrix: ResponseMatrix, audited: pd.DataFrame | None = None, *, fit: Fit | None = None
) -> pd.DataFrame:
    """Check the benchmark as a whole: whether each check is `ok`, and its `finding` as a sentence.

    `tested` is False for a check that could not have failed. `audited` is the result of `audit`,
    if it is already at hand. `health` says more about saturation.

    >>> bool(irt.audit_summary(irt.simulate(10, 400)).loc["saturation", "ok"])
    True
    """
    study = Study(matrix, fit)
    with without_notices():
        table = study.audit.table if audited is None else audited
        return checks_frame(study.audit, table, study.health)
