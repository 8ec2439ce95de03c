"""Selections: the next version of a benchmark, with fewer or harder items and a plain mean.

`selecting` is the way in. `eligible` says which items may be chosen, `panel` holds the results
that they are judged by, `criterion` says which are best, and `trial` tries the method on subjects
that it did not use.
"""
