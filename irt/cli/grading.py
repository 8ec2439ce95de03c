"""`irt grade`, which runs models' programs or a benchmark's own solutions against its tests."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import irt
from irt.cli import options
from irt.cli.console import say
from irt.cli.output import show_table
from irt.errors import IrtError

if TYPE_CHECKING:
    import pandas as pd

    from irt.present.tables import Table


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
    reference_solutions: Annotated[
        bool, Option("--reference-solutions", help="Grade the data set's own solutions.")
    ] = False,
    split: options.Split = None,
    true_ids: options.TrueIds = None,
    timeout: Annotated[float, Option(metavar="SECONDS", help="CPU time for each test.")] = 4.0,
    memory: Annotated[int, Option(metavar="MIB", help="Memory for each process.")] = 2048,
    official: Annotated[
        bool, Option("--official", help="Give the official harness's verdicts, faults and all.")
    ] = False,
    loose: Annotated[
        bool, Option("--loose", help="Also pass output with lines or words in another order.")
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
    has_generations = generations is not None
    if has_generations == reference_solutions:
        raise IrtError("Give either GENERATIONS or --reference-solutions, one at a time.")
    settings: dict[str, Any] = {
        "split": split or "test",
        "timeout": timeout,
        "memory": memory,
        "official": official,
        "loose": loose,
        "unsafe": unsafe,
        "workers": workers,
        "scheduler": scheduler,
        "checkers": checkers,
    }
    if generations is not None:
        counts = irt.grade(generations, problems, output, true_ids=true_ids, **settings)
        show_table(_runs_table(counts), form)
        say(f"Wrote {output}. Next: irt build apps {output} --problems {problems}")
    else:
        verdicts = irt.grade_references(problems, output, **settings)
        show_table(_references_table(verdicts), form)
        say(f"Wrote {output}. Next: irt audit MATRIX --references {output}")


# These import the tables only when called, so that the help need not load pandas.


def _runs_table(counts: "pd.DataFrame") -> "Table":
    from irt.present.tables import Table, columns

    shown = [
        columns.words("subject"),
        columns.figure("n_items", "problems", columns.WHOLE),
        columns.figure("n_responses", "programs", columns.WHOLE),
        columns.figure("n_successes", "passed", columns.WHOLE),
    ]
    if "n_differing" in counts:
        shown.append(columns.figure("n_differing", "differ from default", columns.WHOLE))
    return Table("Runs", counts, shown)


def _references_table(verdicts: "pd.DataFrame") -> "Table":
    """Count the problems with each verdict, and list those that look broken."""
    from irt.present.tables import Table, columns

    n_problems_with = verdicts["verdict"].value_counts()
    tally = "; ".join(f"{verdict}: {number:,}" for verdict, number in n_problems_with.items())
    summary = f"Of {len(verdicts):,} problems, {tally}."
    broken = verdicts[verdicts["verdict"].isin(["all fail", "no tests"])]
    shown = [columns.words("item"), columns.words("verdict"), columns.words("reason")]
    return Table("References", verdicts, shown, [summary], listed=broken)
