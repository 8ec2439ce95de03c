from irt.present.forms.banks import describe_bank as describe  # noqa: F401  MOVED
