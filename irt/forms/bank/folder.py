from irt.forms.banks.folder import FORMAT as FORMAT  # MOVED
