from irt.present.items.item_view import ItemView as ItemView  # noqa: F401  MOVED
from irt.present.items.item_view import counted_once as counted_once  # noqa: F401  MOVED
