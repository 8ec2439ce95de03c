"""`irt.failures` as users call it. The method is in `irt.subjects.failures`."""

import pandas as pd

from irt.data import ResponseMatrix
from irt.interface import public
from irt.present.subjects.failures import failures_frame
from irt.subjects.failures.breakdown import break_down


@public
def failures(matrix: ResponseMatrix) -> pd.DataFrame:
    """Say why each subject fails, with a row for each `subject` and `cause` that occurs.

    `count` is the number of its failed attempts with that cause, and `share` is that over all of
    its failed attempts. An attempt has one cause. A program that times out or crashes on any test
    counts under that, whatever it does on the others.

    - A program "did not compile", "timed out", "crashed", "printed nothing" or gave a "wrong
      answer". If the grader does not tell a crash from a time-out, it "crashed or timed out".
    - An agent "did damage" if it fails a test that doing nothing passes, and otherwise "did not
      finish".
    - A model that answers questions gave a "wrong answer", or "gave no answer".

    Any other `status` is a cause under its own name, and so is a short `reason` that recurs. The
    rest are "not known".

    >>> rows = {"subject": "a", "item": ["q1", "q2"], "response": [1, 0], "status": ["", "refused"]}
    >>> irt.failures(irt.ResponseMatrix.from_long(pd.DataFrame(rows)))["cause"].tolist()
    ['refused']
    """
    return failures_frame(break_down(matrix))
