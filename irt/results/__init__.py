"""One description of a result's table, which every front end shows."""

from irt.results.columns import Column, Row
from irt.results.table import Table

__all__ = ["Column", "Row", "Table"]
