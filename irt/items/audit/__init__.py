"""The audit: which items are worth a maintainer's look, and on what evidence.

Start at `matrix_audit.Audit`. It gives each item three things:

- Findings, such as `inverted` or `duplicate`. Each has its rule in a file of its name in `rules/`.
- A suspicion, the score by which items are ordered (`suspicion.py`, then `after_review.py`).
- An assessment: suspect, hard or fine (`assessment.py`).

`checks/` judges a benchmark as a whole, and nothing else here depends on it. All results are
numbers and typed evidence, which `irt.present.items` puts into words.
"""

from irt.items.audit.after_review import reviewed
from irt.items.audit.assessment import HARD, SUSPECT, assessed_as, suspects_first, suspects_of
from irt.items.audit.findings import FINDING_NAMES, NO_FLAW
from irt.items.audit.matrix_audit import Audit
from irt.items.audit.rules.duplicate import compared_text

__all__ = [
    "FINDING_NAMES",
    "HARD",
    "NO_FLAW",
    "SUSPECT",
    "Audit",
    "assessed_as",
    "compared_text",
    "reviewed",
    "suspects_first",
    "suspects_of",
]
