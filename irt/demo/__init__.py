"""Example results, and their way through the whole pipeline, for `irt demo` and the manual.

`pipeline` runs it all, and `real` opens the real results that ship with irt. The rest is simulated,
with made-up names and text. Each of `appworld`, `apps`, `quiz`, `lm_eval`, `nights` and `programs`
writes one set of raw files, and `simulation` has what the first two share.
"""

from irt.demo.pipeline import run_demo

__all__ = ["run_demo"]
