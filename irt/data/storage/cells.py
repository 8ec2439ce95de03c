from irt.data.cells import Cells as Cells  # noqa: F401  MOVED
from irt.data.cells import starts_cell as starts_cell  # noqa: F401  MOVED
