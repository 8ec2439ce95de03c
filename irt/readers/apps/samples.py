"""The outcome of one sample in APPS's results format."""

from collections.abc import Mapping
from typing import Any

from irt.data.columns import COMPILE_ERROR, PASSED, RUNTIME_ERROR, WRONG_ANSWER
from irt.data.storage.tests import DETAILS
from irt.errors import IrtError
from irt.readers.attempt_tests import TestList, numbered_ids
from irt.text.phrases import quoted, shortened

REASON_LENGTH = 400
# -1 and -2 are truthy, so a verdict is only ever looked up here, never tested for truth.
STATUS_OF = {True: PASSED, False: WRONG_ANSWER, -1: RUNTIME_ERROR, -2: COMPILE_ERROR}
_CRASHED = {"reason": "runtime error or time-out"}


def has_message(sample: object) -> bool:
    """Whether this is one fork's `[verdict, "message"]`, and not a verdict for each test."""
    return isinstance(sample, list) and len(sample) == 2 and isinstance(sample[1], str)


def outcome_of(sample: object, place: str) -> dict[str, Any]:
    """The response columns of a sample that is not empty. Its first failure gives the status."""
    if not isinstance(sample, list):
        raise IrtError(
            f"{place}: the sample {quoted(sample)} is not a list. "
            "Each problem needs a list of samples, each a list of one verdict per test."
        )
    verdicts, reason = (sample[:1], sample[1]) if has_message(sample) else (sample, "")
    try:
        statuses = [STATUS_OF[verdict] for verdict in verdicts]
    except (KeyError, TypeError):
        odd = next(v for v in verdicts if isinstance(v, list | dict) or v not in STATUS_OF)
        raise IrtError(
            f"{place}: {quoted(odd)} is not a verdict. Use true, false, -1 (runtime error) or "
            "-2 (compile error)."
        ) from None
    status = next((status for status in statuses if status != PASSED), PASSED)
    return {
        "response": status == PASSED,
        "score": statuses.count(PASSED) / len(statuses),
        "status": status,
        "reason": shortened(reason.strip(), REASON_LENGTH) or None,
    }


def tests_in(sample: list[Any], failures: Mapping[str, list[str]]) -> TestList | None:
    """`failures` is what `irt grade` kept of failed tests, by number. A compile error ran none."""
    if has_message(sample) or not sample or -2 in sample:
        return None
    details = (
        dict.fromkeys((k for k, one in enumerate(sample) if one == -1), _CRASHED)
        if -1 in sample
        else {}
    )
    for number, fields in failures.items():
        if not 1 <= int(number) <= len(sample):
            raise ValueError(number)
        details[int(number) - 1] = dict(zip(DETAILS, fields, strict=False))
    return TestList(
        numbered_ids(len(sample)), bytes(map((1.0).__eq__, sample)), details, numbered=True
    )
