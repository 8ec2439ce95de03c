"""The command that runs programs."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import irt
from irt.cli import options
from irt.cli.output import Columns, emit, rows_of, show, show_table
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
    workers: Annotated[
        int | None, Option(metavar="N", help="Programs run at once; by default one a core.")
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
    }
    if generations is not None:
        table = irt.grade(generations, problems, output, true_ids=true_ids, **shared)
        if not emit(table, form):
            columns: Columns = {
                "subject": lambda row: row["subject"],
                "problems": lambda row: f"{row['n_items']:,}",
                "programs": lambda row: f"{row['n_responses']:,}",
                "passed": lambda row: f"{row['n_successes']:,}",
            }
            show_table(rows_of(table), columns)
            show()
            show(f"Wrote {output}. Next: irt build apps {output}")
        return
    table = irt.grade_references(problems, output, **shared)
    if not emit(table, form):
        if broken := rows_of(table[table["verdict"].isin(["all fail", "no tests"])]):
            show_table(
                broken,
                {name: lambda row, name=name: row[name] for name in ("item", "verdict", "reason")},
            )
            show()
        totals = (f"{verdict}: {n:,}" for verdict, n in table["verdict"].value_counts().items())
        show(f"Of {len(table):,} problems, {'; '.join(totals)}.")
        show(f"Wrote {output}. Next: irt audit MATRIX --references {output}")
