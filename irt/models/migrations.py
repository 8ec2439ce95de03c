"""Opening fits that were saved in formats 1 and 2. Only `fit_folder.py` calls this, as it reads.

A fit in format 1 is valid in format 2, which only added scores, so one step leads from both to
format 3. Fields were added to both over time, and any of those may be missing. A suite is a matrix
of several benchmarks, and the manifest is the folder's fit.json.

    In formats 1 and 2                          In format 3
    `notices` may be missing                    always there
    `benchmarks` only for some suites           always there, and empty if the fit has no others
    `details.scale` in its old form             with its `kind`
    the tables may lack the column `bound`      always there
"""

from pathlib import Path

import numpy as np
import pandas as pd

from irt.data.storage.migrations import scale_from_format_2
from irt.io.folders import Manifest
from irt.models.tables import estimate_name


def manifest_from_format_2(manifest: Manifest, folder: Path) -> Manifest:
    """Return a fit's manifest in format 3."""
    details = dict(manifest["details"])
    if "scale" in details:
        details["scale"] = scale_from_format_2(details["scale"])
    # Version 0.2 could load a later fit, and save its benchmarks' names without their folders.
    has_folders = (folder / "benchmarks").is_dir()
    return manifest | {
        "details": details,
        "notices": manifest.get("notices", []),
        "benchmarks": manifest.get("benchmarks", []) if has_folders else [],
    }


def table_from_format_2(table: pd.DataFrame) -> pd.DataFrame:
    """Return a fit's subjects or items with the column `bound`.

    `bound` is 1 if the data show only that a value is above some figure, -1 if only that it is
    below one, and otherwise 0. A row that is `on_prior` has only the best result or only the worst.
    Its estimate then usually lies far to one side of the mean ability, which is 0, so its sign is
    taken as that of the bound. One with no responses is `on_prior` too, but has no estimate, and
    gets 0.
    """
    if "bound" in table:
        return table
    side = np.sign(table[estimate_name(table)].fillna(0))
    return table.assign(bound=np.where(table["on_prior"], side, 0).astype(np.int8))
