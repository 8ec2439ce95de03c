"""The response matrix: its tables, benchmarks, scales and history, and how it is saved.

Start at `response_matrix`, which has the public class. `contents` has what a matrix holds, and
`cells` the arrays that analyses work on. `suite` handles a matrix of several benchmarks, one
benchmark at a time.
"""

from irt.data.benchmark import Benchmark
from irt.data.cells import Cells
from irt.data.contents import cells_of
from irt.data.operations.selecting import subset
from irt.data.response_matrix import ResponseMatrix
from irt.data.versions.merging import merge

__all__ = ["Benchmark", "Cells", "ResponseMatrix", "cells_of", "merge", "subset"]
