from irt.subjects.gates.rules import is_plain_drop  # noqa: F401  MOVED
