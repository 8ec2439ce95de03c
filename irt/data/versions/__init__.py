"""New matrices from old ones: merges, suites and revisions."""
