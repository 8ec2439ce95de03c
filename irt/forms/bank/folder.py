from irt.forms.banks.folder import FILES as FILES  # MOVED
from irt.forms.banks.folder import FORMAT as FORMAT  # MOVED
