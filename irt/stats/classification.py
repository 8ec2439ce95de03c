from irt.stats.robust import auc as auc  # noqa: F401  MOVED
