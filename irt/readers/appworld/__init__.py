"""Reads results on AppWorld, a benchmark of everyday tasks for agents that call apps' APIs.

- `build` has `read_appworld`. Start there.
- `experiments` finds each run's files and names its subject, and `evaluations` reads its verdicts.
- `tasks` reads the tasks' text, levels and splits.
- `bundles` opens AppWorld's encrypted archives, and `downloads` fetches the official ones.
"""

from irt.readers.appworld.build import read_appworld

__all__ = ["read_appworld"]
