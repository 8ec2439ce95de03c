"""Every golden result, by the file that pins it.

After a deliberate change, run `python -m tests.golden.cases`, and read the difference. Give the
names of files, such as `audits` or `rank-by`, to write only those.
"""

import sys
import warnings

import irt
from tests.golden import (
    audits,
    commands,
    edges,
    estimates,
    forms,
    gates,
    graders,
    on_kinds,
    options,
    trends,
)
from tests.golden.pins import pin_path, record, write_pins
from tests.golden.tables import FOLDER, TABLES, as_csv

# The name of a file in `pinned`, then of a case in it, and the function that gives its result.
CASES = {
    **on_kinds.CASES,
    "audits": audits.CASES,
    "commands": commands.CASES,
    "edges": edges.CASES,
    "estimates": estimates.CASES,
    "forms": forms.CASES,
    "gates": gates.CASES,
    "graders": graders.CASES,
    "options": options.CASES,
    "trends": trends.CASES,
}


def main(names):
    warnings.simplefilter("ignore", irt.Notice)
    for name in names or [*TABLES, *CASES]:
        if name in TABLES:
            (FOLDER / f"{name}.csv").write_text(as_csv(name))
        else:
            write_pins(pin_path(name), {case: record(run) for case, run in CASES[name].items()})


if __name__ == "__main__":
    main(sys.argv[1:])
