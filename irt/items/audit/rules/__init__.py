"""The rule of each finding, in a file of its name, with the type of its evidence.

Each file's `find` takes a `Case`, which is one benchmark under audit. It returns the evidence on
every item that has the finding, under the item's position. `../findings.py` lists the rules, and
says how to add one. `failed_by_the_best.py` has the same form, but its finding has no name.
`disputed_by_confidence.py` is a second rule for `disputed_key`.
"""
