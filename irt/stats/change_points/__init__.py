"""Change points in a sequence of runs of the same items, on plain arrays.

- `runs` holds the runs, and says how much they vary when nothing changes.
- `outliers` finds single bad runs, which are set aside before any change is looked for.
- `level` and `behaviour` are the two tests. Each gives the best `split` of a stretch of runs.
- `outages` finds runs that pass nothing for long, and `turns` where a few items change together.
- `search` applies them over and over, and `drifts` turns a staircase of steps into a ramp.
- `slope` finds a steady rise or fall that is too gradual for any one cut.
"""

from irt.stats.change_points.level import between_runs
from irt.stats.change_points.outliers import find_outliers
from irt.stats.change_points.runs import Runs, Span
from irt.stats.change_points.search import find_splits
from irt.stats.change_points.split import Split

__all__ = ["Runs", "Span", "Split", "between_runs", "find_outliers", "find_splits"]
