"""Sizes past which input is refused before memory is spent on it. docs/limits.md lists them.

Write `limits.NAME` where a limit is used, and do not import the name, so that a test can lower it.
"""

MIB = 2**20
GIB = 2**30

# A matrix of responses
RESPONSES = 500_000_000
TRIALS = 32_767  # of one subject on one item, since trial numbers have 16 bits
EXPANDED_RESPONSES = 200_000_000  # made from a table of counts, such as "7 of 10 passed"
DENSE_CELLS = 250_000_000  # in any full array of subjects x items

# An input file, after unpacking
TABLE_BYTES = 2 * GIB
TABLE_COLUMNS = 1_000_000
JSON_BYTES = 1 * GIB
JSON_DEPTH = 200  # levels of lists and objects
INTEGER_DIGITS = 100_000  # of one number in JSON
LINE_BYTES = 256 * MIB

# An archive, whose files are its members
ARCHIVE_BYTES = 1 * GIB  # as it is stored
ARCHIVE_MEMBERS = 1_000_000
MEMBER_BYTES = 256 * MIB  # one member, unpacked
UNPACKED_BYTES = 4 * GIB  # all members that are read from one archive, unpacked
