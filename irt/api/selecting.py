"""`irt.select` as users call it. The method is in `irt.forms.selections`."""

from irt.data import ResponseMatrix
from irt.errors import notify
from irt.forms.selections.eligible import Included
from irt.forms.selections.selecting import Aims, select_items
from irt.interface import public
from irt.models import Fit
from irt.present.forms.selections import described_version, shortfalls, trial_findings


@public
def select(
    matrix: ResponseMatrix,
    n: int,
    target: float | None = None,
    balance: str | None = None,
    include: Included = None,
    *,
    fit: Fit | None = None,
) -> ResponseMatrix:
    """Keep the `n` items whose plain mean best tells strong subjects apart. Groups stay whole.

    A group is a set of related items. `target` is the mean, from 0 to 1, that the strongest quarter
    of the subjects should get. Each value of the item column `balance` gets an equal share of the
    items. `include` is a list, a frame or a file of ids that must stay. Apart from those, the
    items that `audit` finds suspect stay out, and so do all but one of each set of duplicates. If
    there are enough subjects, the result's `notices` say how the method did on some that were held
    out of the choice.

    >>> irt.select(irt.simulate(20, 200), 40, target=0.5).shape
    (20, 40)
    """
    selection = select_items(matrix, Aims(n, target, balance, include), fit)
    findings = shortfalls(selection)
    if selection.trial:
        findings += trial_findings(selection.trial, matrix.benchmark.scale)
    for finding in findings:
        notify(finding)
    return described_version(selection)
