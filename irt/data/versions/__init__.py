"""New versions of a matrix: merges with other results, and revisions by reviewers' verdicts.

`merging` and `revisions` are the two entry points. The other modules are their steps.
"""
