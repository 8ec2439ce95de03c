from irt.present.items.attempt_grid import grid_of as grid_of  # noqa: F401  MOVED
