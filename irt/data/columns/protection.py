from irt.data.protection import protected_items as protected_items  # noqa: F401  MOVED
from irt.data.protection import public_items as public_items  # noqa: F401  MOVED
