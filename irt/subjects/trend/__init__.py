"""Runs over time: when did something change, and is a drop still in force?

Begin with `analysis`, which has the steps and the result. In the order of those steps:

- `history` puts the runs in order, and parts them into a series for each model.
- `series` holds the results of one series on one slice of the items.
- `changes` finds where a series changes, and `contrast` measures by how much.
- `gate` judges the whole history. It asks `falls` about each series, and `rounds` which are absent.
- `figures` gives each run its figure and interval.
"""
