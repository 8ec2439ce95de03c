"""Says why the official harness and irt's own rules give a program different verdicts."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from irt.grading.official.testing import GUARD_NOT_RUN, NOT_TEXT
from irt.grading.runner import TIMED_OUT
from irt.grading.verdicts import Verdict
from irt.text.phrases import count

_WRONG_ANSWER = r"^test \d+ of \d+: expected "
# Each cause, under a pattern for the reason of the verdict that failed. The first match counts.
_CAUSES_OF_OFFICIAL_FAILURE = {
    _WRONG_ANSWER: "it feeds the input, or takes or compares the output, in another way",
    GUARD_NOT_RUN: "it never runs code under a __main__ guard",
    NOT_TEXT: "it stops on a test that is not text",
    r"has no attribute '(buffer|reconfigure)'|fileno": "its stdin and stdout are not real files",
    r"'NoneType' object is not callable": "it disables exit() and the like",
    r"NameError|UnboundLocalError": "it makes global variables local, and imports less",
    r"RecursionError": "it keeps Python's limit on recursion",
    r"^compile error": "the program does not load after its imports, or inside a function",
    TIMED_OUT: "it counts time on the clock, and limits all tests together",
}
_CAUSES_OF_OFFICIAL_PASS = {
    _WRONG_ANSWER: "it compares outputs loosely, or runs the program in another way",
}
_OTHER_CAUSE = "it runs the program in another way"


class Difference(NamedTuple):
    """A program that passes under only one set of rules. These are the columns of the saved table.

    Attributes:
        problem: The problem's number.
        sample: Which of the subject's programs for it this is, from 1.
        passes_only: "officially" or "by default".
        cause: What the official harness does, as far as the reason shows.
        reason: Why it failed under the other rules.
    """

    problem: int
    sample: int
    passes_only: str
    cause: str
    reason: str


def difference_between(
    official: Verdict, default: Verdict, problem: int, sample: int
) -> Difference | None:
    """Explain two verdicts on one program, or return None if both pass or both fail."""
    if official.passed == default.passed:
        return None
    if official.passed:
        cause = _cause(default.reason, _CAUSES_OF_OFFICIAL_PASS)
        return Difference(problem, sample, "officially", cause, default.reason)
    cause = _cause(official.reason, _CAUSES_OF_OFFICIAL_FAILURE)
    return Difference(problem, sample, "by default", cause, official.reason)


def summary(differences: Sequence[Difference], n_programs: int) -> str:
    """Say how many verdicts differ, and how many have each cause."""
    sentences = [
        f"The official harness's verdict differs from the default's on {len(differences):,} of "
        f"{count(n_programs, 'program')}."
    ]
    n_with_cause = Counter((found.passes_only, found.cause) for found in differences)
    for (passes_only, cause), number in n_with_cause.most_common():
        verb = "passes" if passes_only == "officially" else "fails"
        sentences.append(f"It {verb} {number:,} because {cause}.")
    return " ".join(sentences)


def _cause(reason: str, causes: dict[str, str]) -> str:
    for pattern, cause in causes.items():
        if re.search(pattern, reason):
            return cause
    return _OTHER_CAUSE
