from irt.api.banks import ItemBank as ItemBank  # noqa: F401  MOVED
from irt.forms.banks import folder as folder  # noqa: F401  MOVED
