"""One description of a result's table, for the terminal, the report and the dataset card alike."""

from irt.present.tables.columns import Column, Row
from irt.present.tables.table import Table

__all__ = ["Column", "Row", "Table"]
