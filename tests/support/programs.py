"""Simulated programs' results test by test, with inputs and outputs."""

import pandas as pd

import irt
from irt.data.contents import with_tests
from irt.data.storage import tests as stored


def programs(results, text="Print twice the number.", unlisted=()):
    """Return a matrix of two problems. On "p", `results` has each attempt's output on each test.

    Its keys are subjects, or pairs of subject and trial. Test k has the input k and expects 2k. An
    output of True is the right one, False is a wrong one that was not recorded, and "crash" is a
    crash. The subjects in `unlisted` did not compile. Everyone passes the one test of "single".
    """
    rows = []
    for attempt, outputs in results.items():
        subject, trial = attempt if isinstance(attempt, tuple) else (attempt, 1)
        for item, item_outputs in {"p": outputs, "single": [True]}.items():
            rows += [
                {"subject": subject, "item": item, "trial": trial} | _result(k, output)
                for k, output in enumerate(item_outputs, start=1)
            ]
    tests = pd.DataFrame(rows)
    responses = tests.groupby(["subject", "item", "trial"])["passed"].all().reset_index()
    responses["status"] = responses["passed"].map({True: "passed", False: "wrong answer"})
    uncompiled = pd.DataFrame(
        {"subject": unlisted, "item": "p", "trial": 1, "passed": False, "status": "compile error"}
    )
    responses = pd.concat([responses, uncompiled] if unlisted else [responses], ignore_index=True)
    items = pd.DataFrame({"text": [text, "Print 2."]}, ["p", "single"])
    matrix = irt.ResponseMatrix.from_long(responses.rename(columns={"passed": "response"}), items)
    return with_tests(matrix, stored.Tests.of(tests))


def _result(k, output):
    is_recorded = isinstance(output, str) and output != "crash"
    return {
        "test": str(k),
        "passed": output is True,
        "text": str(k),
        "expected": str(2 * k),
        "output": output if is_recorded else None,
        "reason": "runtime error" if output == "crash" else None,
    }
