"""Selections: fewer or harder items for a benchmark's next version, scored by their plain mean.

`selecting` is the way in. `eligible` says which items may be chosen, `panel` holds the results
that they are judged by, `criterion` says which are best, and `trial` tries the method on subjects
that it did not use.
"""
