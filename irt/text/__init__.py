"""Work on plain text, which knows nothing of benchmarks.

- Wording: `phrases` for messages and tables, and `notebook` for a result's display.
- Reading: `outcomes` lists the words that people write for a pass and for a failure.
- Making text safe to share: `secrets`, `local_paths` and `people` take private things out of it,
  and `spreadsheet` keeps it from being run as a formula.
"""
