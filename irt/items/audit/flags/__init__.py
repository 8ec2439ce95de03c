"""The audit's flags, each in a file of its name, with its rule and the type of its evidence.

Each file's `find` takes a `Case`, which is one benchmark under audit. It returns the evidence on
every item that gets the flag, under the item's position. `../findings.py` lists the flags, and says
how to add one. `failed_by_the_best.py` has the same form, but its finding carries no flag.
`disputed_by_confidence.py` is a second rule for `disputed_key`.
"""
