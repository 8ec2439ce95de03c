"""One description of a result's table, which the terminal, the report and the card all show."""

from irt.present.tables.columns import Column, Row
from irt.present.tables.table import Table

__all__ = ["Column", "Row", "Table"]
