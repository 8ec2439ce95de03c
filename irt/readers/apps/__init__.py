"""Reads results on APPS, a benchmark of programming problems that are judged by hidden tests.

- `build` has `read_apps`. Start there.
- `runs` finds each subject's files, and `attempts` reads the verdicts in them.
- `subjects` names the subjects, where rows name their models.
- `problems` reads the problems themselves, and `items` describes the matrix's items from them.
- `ids` knows how problems are numbered, and corrects a run that numbered a subset from 0.

`irt.grading` uses `ids`, `subjects` and `problems` too, and writes the files that `runs` names.
"""

from irt.readers.apps.build import read_apps

__all__ = ["read_apps"]
