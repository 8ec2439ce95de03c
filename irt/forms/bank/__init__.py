from irt.api.banks import ItemBank as ItemBank  # MOVED
from irt.forms.banks import folder as folder  # MOVED
