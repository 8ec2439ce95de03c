"""Running less: two ways to stand a few items in for a whole benchmark.

A selection (`selections`) is a new, smaller benchmark that is scored by its plain mean. An item
bank (`banks`) keeps the whole benchmark, and predicts a result on it from a short form. Both pick
their items with `choosing`, each under its own criterion.
"""
