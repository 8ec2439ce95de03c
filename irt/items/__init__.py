"""Which items are broken, trivial or hard, and why.

- `audit` finds the items that are worth a maintainer's look.
- `samples` picks examples from hard to easy, and `explanation` says why items are hard.
- `dif` finds the items that are easier for one group of subjects, at equal ability.
- `similarity` and `alike_pairs` find the subjects that agree beyond what their abilities explain.
- `exclusion` reads which items a file means to leave out.
"""
