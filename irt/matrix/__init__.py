"""The response matrix and its folder."""

from irt.matrix.benchmark import Benchmark
from irt.matrix.response_matrix import ResponseMatrix, cells_of, subset
from irt.matrix.storage.cells import Cells
from irt.matrix.versions.merging import merge

__all__ = ["Benchmark", "Cells", "ResponseMatrix", "cells_of", "merge", "subset"]
