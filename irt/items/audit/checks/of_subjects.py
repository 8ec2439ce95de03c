"""Checks of the subjects, which are the models or agents on whose results an audit rests.

Each result has `ok`, and `tested`, which is False if the check could not have failed.
"""

from dataclasses import dataclass

import numpy as np

from irt.items.audit.case import Case
from irt.items.audit.confidence import Doubts
from irt.items.similarity import ResidualCorrelations
from irt.models import Fit
from irt.stats.multiplicity import bonferroni_z
from irt.stats.robust import robust_sd

_ABNORMAL_INFIT = 1.3


@dataclass(frozen=True)
class FewSubjects:
    """A warning that under `ENOUGH_SUBJECTS` ran: too few to tell a broken item from a hard one.

    If it `has_confidence`, the audit has that to go by.
    """

    n_subjects: int
    has_confidence: bool = False

    ok = False
    tested = True


@dataclass(frozen=True)
class AbnormalSubjects:
    """The subjects that pass hard items while failing easy ones, as after a leak or a faulty run.

    Attributes:
        infits: The infit of each such subject, under its id, highest first. Infit is the sum of a
            subject's squared residuals over what the fit expects of it, so 1 is normal.
    """

    infits: dict[str, float]

    tested = True

    @property
    def ok(self) -> bool:
        """Whether there is no such subject."""
        return not self.infits


def check_patterns(case: Case, fit: Fit) -> AbnormalSubjects:
    """Find the subjects whose infit is above 1.3, and stands apart from the others'.

    The cube root r of a mean of n squares is near normal, with variance 2 / (9 n) (Wilson and
    Hilferty). Here n is the number of items that the subject ran. A subject stands apart if

        r > median of r + z max(robust sd of r, sqrt(2 / (9 n)))

    where r is the cube root of its infit, the robust sd is 1.4826 x the median absolute deviation,
    and z is Bonferroni's two-sided 5% value for this many subjects.
    """
    n_items = case.cells.items_per_subject
    has_run = n_items > 0
    infits = fit.subjects["infit"][has_run]
    roots = infits ** (1 / 3)
    sd = np.maximum(robust_sd(roots), np.sqrt(2 / 9 / n_items[has_run]))
    stands_apart = roots > roots.median() + bonferroni_z(len(roots)) * sd
    abnormal = infits[(infits > _ABNORMAL_INFIT) & stands_apart].sort_values(ascending=False)
    return AbnormalSubjects(dict(zip(abnormal.index, abnormal, strict=True)))


@dataclass(frozen=True)
class NearCopies:
    """Whether some subjects respond so like others that they add no independent evidence.

    Attributes:
        n_subjects: The subjects with responses.
        similarity: How alike they are; None if the matrix is too large to tell.
    """

    n_subjects: int
    similarity: ResidualCorrelations | None

    @property
    def ok(self) -> bool:
        """Whether no near copy was found."""
        return self.similarity is None or self.similarity.n_copies == 0

    @property
    def tested(self) -> bool:
        """Whether a copy was found, or there are enough items that an exact one would have been."""
        if self.similarity is None:
            return False
        return self.similarity.n_copies > 0 or self.similarity.could_find_copies


@dataclass(frozen=True)
class SureSubjects:
    """Whether any subject is reliable enough, when it is sure, for its confidence to dispute a key.

    Attributes:
        n_subjects: The subjects with a confidence.
        n_reliable: Those that are ever sure, as `irt.items.audit.confidence` defines it.
    """

    n_subjects: int
    n_reliable: int

    tested = True

    @property
    def ok(self) -> bool:
        """Whether there is such a subject."""
        return self.n_reliable > 0


def check_confidence(case: Case, doubts: Doubts) -> SureSubjects:
    """Count the subjects that have a confidence, and those that are ever sure."""
    subjects = case.matrix.responses["subject"]
    return SureSubjects(
        n_subjects=subjects[doubts.n_as_sure > 0].nunique(),
        n_reliable=subjects[doubts.is_sure].nunique(),
    )
