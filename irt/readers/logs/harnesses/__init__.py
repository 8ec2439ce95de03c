"""A reader for the logs of each evaluation harness.

Each module's docstring says what the harness's files look like and what counts as a pass. The
module ends with its `HARNESS`, whose fields are described in `irt.readers.logs.runs`.
"""

from irt.readers.logs.harnesses import (
    bfcl,
    evalplus,
    evalscope,
    every_eval_ever,
    harbor,
    helm,
    inspect,
    lighteval,
    livecodebench,
    lm_eval,
    lmms_eval,
    opencompass,
    promptfoo,
    swebench,
    tau_bench,
    terminal_bench,
)

# A file is read by the first of these that recognises it.
HARNESSES = (
    lm_eval.HARNESS,
    helm.HARNESS,
    evalplus.HARNESS,
    inspect.HARNESS,
    every_eval_ever.HARNESS,
    terminal_bench.HARNESS,
    harbor.HARNESS,
    swebench.HARNESS,
    livecodebench.HARNESS,
    tau_bench.HARNESS,
    bfcl.HARNESS,
    promptfoo.HARNESS,
    lighteval.HARNESS,
    opencompass.HARNESS,
    evalscope.HARNESS,
    lmms_eval.HARNESS,
)
