"""Reads users' own tables of results. What is unclear is refused, with the option that settles it.

A *long* table has one response on each row. A *wide* one has a row for each subject and a column
for each item, or the other way round. A file arrives from `irt.io.tables` as a `Grid` of text, and
passes through these modules:

    building      `read_table`, where to start reading
    assembling    joins the files into one matrix
    one_file      the steps for each file, which are:
      paths, exported, nesting, lists    reshape the grid into a plain table
      roles, settling                    find the columns of the subject, the item and the outcome
      layout                             tell long from wide, and what a wide table's rows are
      long, counts, by_test              read a long table
      wide, wide_columns                 read a wide one

They share `options`, `outcomes` (what a cell's text means), `ids`, `trials`, `totals` (rows and
columns that only add up the others) and `attributes` (columns about subjects and items).
"""

from irt.readers.tables.building import described_by, read_table, with_date_order

__all__ = ["described_by", "read_table", "with_date_order"]
