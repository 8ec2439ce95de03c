from irt.forms.banks.folder import FILES as FILES  # noqa: F401  MOVED
from irt.forms.banks.folder import FORMAT as FORMAT  # noqa: F401  MOVED
