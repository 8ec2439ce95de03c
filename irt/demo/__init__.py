"""Simulated results, and their way through the whole pipeline, for `irt demo` and the manual.

`pipeline` runs it all. Each of `appworld`, `apps`, `quiz`, `nights` and `programs` writes one set
of raw files, and `simulation` has what the first two share. Every name and text is made up.
"""

from irt.demo.pipeline import run_demo

__all__ = ["run_demo"]
