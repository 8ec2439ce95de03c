"""`irt.grade` and `irt.grade_references`.

Both run Python programs against the tests of APPS, a benchmark of programming problems.
"""

from pathlib import Path

import pandas as pd

from irt.errors import IrtError, option
from irt.grading.references import grade_reference_solutions
from irt.grading.runs import grade_runs
from irt.grading.scheduling import Workers
from irt.grading.settings import Settings
from irt.interface import public
from irt.io.paths import PathLike
from irt.readers.apps.ids import Split, check_split


@public
def grade(
    generations: PathLike,
    problems: PathLike,
    output: PathLike,
    *,
    split: Split = "test",
    true_ids: PathLike | None = None,
    timeout: float = 4.0,
    memory: int = 2048,
    official: bool = False,
    loose: bool = False,
    unsafe: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    checkers: PathLike | None = None,
    force: bool = False,
) -> pd.DataFrame:
    """Grade programs into `output`, a folder for each subject, which `read_apps` reads.

    Run it again with the same `output` to resume. The result has a row for each subject, with its
    numbers of problems (`n_items`), programs (`n_responses`) and passes (`n_successes`). Each
    subject's `programs.json` has the programs as they were taken from the replies and graded.

    Args:
        generations: The programs that the subjects wrote: APPS's `all_codes.json`, a list of lists,
            JSON Lines, or a folder of such files.
        problems: The problems with their tests; `"hub"` downloads them.
        true_ids: For generations that cover some of the problems and number those from 0, a file of
            the problems' true ids in that order; or the name of their tier of difficulty, such as
            `"interview"`; or `"as-given"` if their numbers are right.
        timeout, memory: CPU seconds for each test, and MiB for each process.
        official: Give the verdicts of APPS's official harness, to compare with published figures.
            It fails many right programs. The column `n_differing` then counts the verdicts that
            are not the default's, and each subject's `differences.csv` says why.
        loose: Run programs as by default, but also accept the printed output that the official
            harness does, such as lines or words in another order. That passes some wrong programs.
        unsafe: Run the programs with no sandbox, and so with full access to this machine.
        workers, scheduler: How many programs run at once, or the address of a Dask cluster.
        checkers: A folder of `<problem id>.py`, each of which decides whether an output of its
            problem is right.
        force: Replace results in `output` that are of other programs, or were edited.

    >>> tests = json.dumps({"inputs": ["2"], "outputs": ["4"]})
    >>> double = ["print(2 * int(input()))"]
    >>> problem = {"id": 0, "question": "", "input_output": tests, "solutions": double}
    >>> _ = Path("test.jsonl").write_text(json.dumps(problem))
    >>> _ = Path("a.json").write_text(json.dumps({"0": double}))
    >>> irt.grade("a.json", "test.jsonl", "graded")["n_successes"].item()
    1
    """
    check_split(split)
    _check_rules(official, loose, checkers)
    return grade_runs(
        generations,
        problems,
        Path(output),
        split=split,
        true_ids=None if true_ids is None else Path(true_ids),
        checkers_folder=checkers,
        settings=Settings(timeout, memory, loose, sandboxed=not unsafe, official=official),
        workers=Workers(workers, scheduler),
        force=force,
    )


@public
def grade_references(
    problems: PathLike,
    output: PathLike,
    *,
    split: Split = "test",
    timeout: float = 4.0,
    memory: int = 2048,
    official: bool = False,
    loose: bool = False,
    unsafe: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    checkers: PathLike | None = None,
    force: bool = False,
) -> pd.DataFrame:
    """Grade the data set's own solutions, and write `references.csv` into `output` for `audit`.

    Those solutions are called references. Each problem's `verdict` is `passes`, `all fail`,
    `no tests`, `no reference`, or `cannot run` if a reference needs a module that the sandbox
    lacks. References are tried until one passes, and `n_rejected` counts those that gave another
    output than the expected one. The options are those of `grade`.

    >>> tests = json.dumps({"inputs": ["2"], "outputs": ["4"]})
    >>> double = ["print(2 * int(input()))"]
    >>> problem = {"id": 0, "question": "", "input_output": tests, "solutions": double}
    >>> _ = Path("test.jsonl").write_text(json.dumps(problem))
    >>> irt.grade_references("test.jsonl", "references")["verdict"].item()
    'passes'
    """
    check_split(split)
    _check_rules(official, loose, checkers)
    return grade_reference_solutions(
        problems,
        Path(output),
        split=split,
        checkers_folder=checkers,
        settings=Settings(timeout, memory, loose, sandboxed=not unsafe, official=official),
        workers=Workers(workers, scheduler),
        force=force,
    )


def _check_rules(official: bool, loose: bool, checkers: PathLike | None) -> None:
    if official and (loose or checkers):
        other = option("checkers") if checkers else option("loose", True)
        raise IrtError(
            f"The official harness has its own way to judge outputs. Pass "
            f"{option('official', True)} or {other}, not both."
        )
