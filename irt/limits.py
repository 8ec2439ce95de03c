"""Sizes past which input is refused before memory is spent on it. See docs/limits.md."""

MIB = 2**20
GIB = 2**30

RESPONSES = 500_000_000
TRIALS = 32_767  # of one subject on one item; trial numbers are 16-bit
EXPANDED_RESPONSES = 200_000_000  # made from a table of counts
DENSE_CELLS = 250_000_000  # in any subjects x items view

TABLE_BYTES = 2 * GIB  # after unpacking
TABLE_COLUMNS = 1_000_000
JSON_BYTES = 1 * GIB
JSON_DEPTH = 200
INTEGER_DIGITS = 100_000
LINE_BYTES = 256 * MIB

ARCHIVE_BYTES = 1 * GIB
ARCHIVE_MEMBERS = 1_000_000
MEMBER_BYTES = 256 * MIB  # one member, unpacked
UNPACKED_BYTES = 4 * GIB  # all members read from one archive
