"""Two ways to let a few items stand in for a whole benchmark, so that less needs to be run.

A selection (`selections`) is a new, smaller benchmark that is scored by its plain mean. An item
bank (`banks`) keeps the whole benchmark, and predicts a result on it from a short form, which is a
short list of its items. Both pick their items with `choosing`, each under its own criterion.
"""
