"""Reads outside results, local or downloaded, into a `ResponseMatrix`.

A matrix holds the responses of subjects, such as models, to items. Each source has a reader:

- `appworld` and `apps` read the files of those two benchmarks.
- `tables` reads a user's own table, and `logs` what an evaluation harness wrote.
- `measurement_db` reads a benchmark of that database.

These choose a reader and its options:

- `opening` has `irt.read`, which opens whatever a path or an address holds.
- `later_results` reads results by the options of the matrix or bank that they are to join.
- `run_history` adds a dated run to a history of runs, for `irt add`.

The readers share these:

- `collector` gathers responses from many files, and `attempt_tests` their results on single tests.
- `account` notes how the files were read, so that the command can tell the user.
- `saved_options` keeps a reader's options in the matrix.

Nothing is imported here, so that opening a saved matrix loads none of the readers.
"""
