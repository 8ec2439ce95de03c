"""Reads any table file as a `Grid`: a header, and cells of text, so that `007` stays `007`.

Start at `formats.read_grid`. What the cells mean is decided later, in `irt.readers.tables`.

    grid          the `Grid` itself
    formats       tells a file's format from its content, and reads Parquet
    delimited     CSV and its relatives
    in_memory     a user's frame, in place of a file
    workbooks     xlsx
    json_tables   JSON and JSON Lines, with `json_layouts` to find the records in a document
    json_checks   tells the checks inside one answer from an item's trials
    json_values   turns JSON objects into columns, whether they are a file's records or its cells
    headers       finds the header, and clears away titles, blank rows and footnotes
    names         what a heading stands for, in files and in frames alike
"""
