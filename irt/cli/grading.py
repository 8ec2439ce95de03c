"""The command that runs programs."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import irt
from irt.cli import options
from irt.cli.output import remark, show_table
from irt.errors import IrtError


def grade(
    problems: Annotated[
        Path,
        Option(metavar="PATH", help="The problems with their tests; or hub, to download them."),
    ],
    output: Annotated[Path, options.output("DIR", "Where results go. Give it again to resume.")],
    generations: Annotated[
        Path | None,
        Argument(metavar="GENERATIONS", help="A file of programs, or a folder of such files."),
    ] = None,
    references: Annotated[
        bool, Option("--references", help="Grade the data set's own solutions.")
    ] = False,
    split: options.Split = None,
    true_ids: options.TrueIds = None,
    timeout: Annotated[float, Option(metavar="SECONDS", help="CPU time for each test.")] = 4.0,
    memory: Annotated[int, Option(metavar="MIB", help="Memory for each process.")] = 2048,
    loose: Annotated[
        bool, Option("--loose", help="Compare outputs as the official harness does.")
    ] = False,
    checkers: Annotated[
        Path | None, Option(metavar="DIR", help="Problems' own checkers, such as 0004.py.")
    ] = None,
    workers: Annotated[
        int | None,
        Option(metavar="N", help="How many programs run at once; by default one a core."),
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    unsafe: Annotated[
        bool, Option("--unsafe", help="No sandbox: programs get full access to this machine.")
    ] = False,
    form: options.Format = "table",
) -> None:
    """Run APPS programs against their hidden tests, in a sandbox."""
    from irt.present.tables import Table, columns

    if references == (generations is not None):
        raise IrtError("Give either GENERATIONS or --references, one at a time.")
    shared: dict[str, Any] = {
        "split": split or "test",
        "timeout": timeout,
        "memory": memory,
        "loose": loose,
        "unsafe": unsafe,
        "workers": workers,
        "scheduler": scheduler,
        "checkers": checkers,
    }
    if generations is not None:
        frame = irt.grade(generations, problems, output, true_ids=true_ids, **shared)
        counts = {"n_items": "problems", "n_responses": "programs", "n_successes": "passed"}
        shown = [
            columns.words("subject"),
            *(columns.figure(*one, columns.WHOLE) for one in counts.items()),
        ]
        show_table(Table("Runs", frame, shown), form)
        remark(f"Wrote {output}. Next: irt build apps {output} --problems {problems}", form)
        return
    frame = irt.grade_references(problems, output, **shared)
    totals = (f"{verdict}: {n:,}" for verdict, n in frame["verdict"].value_counts().items())
    lead = [f"Of {len(frame):,} problems, {'; '.join(totals)}."]
    broken = frame[frame["verdict"].isin(["all fail", "no tests"])]
    shown = list(map(columns.words, ("item", "verdict", "reason")))
    show_table(Table("References", frame, shown, lead, listed=broken), form)
    remark(f"Wrote {output}. Next: irt audit MATRIX --references {output}", form)
