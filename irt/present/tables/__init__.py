"""One description of a result's table, which every front end shows."""

from irt.present.tables.columns import Column, Row
from irt.present.tables.table import Table

__all__ = ["Column", "Row", "Table"]
