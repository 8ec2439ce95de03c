"""Builds a matrix from the logs of evaluation harnesses.

A harness is a program that runs a model on a benchmark and grades it, such as Inspect or the
evaluator of SWE-bench. Each has a reader in `harnesses`, which turns its files into the `Run` and
`Sample` of `runs`. The other modules know nothing of any file's layout. Start with `building`,
which calls them in order.
"""

from irt.readers.logs.building import read_logs, read_scored
from irt.readers.logs.finding import format_of
from irt.readers.logs.scoring import Scoring

__all__ = ["Scoring", "format_of", "read_logs", "read_scored"]
