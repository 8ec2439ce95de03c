"""Differential item functioning (DIF): items that are easier for one group, at equal ability.

`groups` parts the subjects in two and the items into sets, `item_model` tests each item,
`matching` prepares the abilities that it holds equal, and `advantages` gives the results.
"""
