"""Reads results on AppWorld, a benchmark of everyday tasks for agents that call apps' APIs.

- `build` has `read_appworld`. Start there.
- `gathering` decides which experiments go into the matrix.
- `experiments` finds each one's files and names its subject, and `evaluations` reads its verdicts.
- `leaderboard` holds a submitted experiment against its official figures.
- `tasks` reads the tasks' text, levels and splits.
- `bundles` opens AppWorld's encrypted archives, and `downloads` fetches the official ones.
"""

from irt.readers.appworld.build import read_appworld

__all__ = ["read_appworld"]
