from irt.items.audit.flags.duplicate import compared_text as compared_text  # noqa: F401  MOVED
