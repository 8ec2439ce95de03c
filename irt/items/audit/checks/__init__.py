"""Checks of a benchmark as a whole, such as whether its tiers are in order.

`checklist.py` says which checks are made, and how to add one. The checks themselves are in files
named for what they look at: the items, the subjects, and the audit's findings. `of_judges.py`
stands apart: it checks the language models that judge items, over all of a matrix's benchmarks at
once.
"""
