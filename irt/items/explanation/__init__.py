"""Why items are hard: their difficulty against their columns and their text.

`analysis` is the way in. `difficulty` says what the responses show of each item's difficulty,
`attributes` and `features` turn items into the columns of a regression, `effects` estimates what
each adds, and `prediction` predicts the difficulty of items that were not seen.
"""
