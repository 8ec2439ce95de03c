"""The response matrix and its folder."""

from irt.data.benchmark import Benchmark
from irt.data.response_matrix import ResponseMatrix, cells_of, subset
from irt.data.storage.cells import Cells
from irt.data.versions.merging import merge

__all__ = ["Benchmark", "Cells", "ResponseMatrix", "cells_of", "merge", "subset"]
