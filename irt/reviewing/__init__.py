"""From suspect items to verdicts: to keep an item, to change its key, or to drop it.

`reviews` starts a review. A person decides either on a page (`server`, `screens`, `queue` and
`verdict_file`) or in a spreadsheet (`sheet`). `judging` has a language model read the items first.
The page and the judge both save their rows through `shared_table`.
"""
