"""Why subjects fail, from what the grader recorded.

Start at `causes.py`, which gives each failed attempt one cause. `breakdown.py` counts those,
`on_items.py` explains one subject's failures on given items, and `lone.py` finds the tests that one
subject alone fails.
"""
