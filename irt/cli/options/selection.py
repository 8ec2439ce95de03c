"""Opens the matrix that a command works on, and keeps the part of it that the user asked for.

A matrix holds the responses of subjects, such as models, to items. A command under `@takes_matrix`
has a parameter `matrix`. In its place the user is offered the parameters of `selected`: the
argument MATRIX, and `--where`, `--pool`, `--exclude`, `--scores`, `--tests` and `--top`.
"""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import irt
from irt.cli.options.conditions import narrowed_by
from irt.cli.options.shared import MATRIX_HELP, Where
from irt.cli.signatures import taking
from irt.errors import IrtError, notify, without_notices
from irt.text.phrases import count, listing

if TYPE_CHECKING:
    from irt import ResponseMatrix


def selected(
    source: Annotated[str, Argument(metavar="MATRIX", help=MATRIX_HELP)],
    where: Where = None,
    pool: Annotated[
        str | None, Option(metavar="COLUMN", help="Make one subject of all that share a value.")
    ] = None,
    exclude: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Leave out items: ids, an audit or verdicts. Repeat for more."),
    ] = None,
    scores: Annotated[
        bool,
        Option("--scores", help="Use each attempt's score, such as its share of tests passed."),
    ] = False,
    tests: Annotated[
        bool, Option("--tests", help="Take each test inside an item as an item.")
    ] = False,
    top: Annotated[
        int | None, Option(metavar="N", min=1, help="Keep the first N subjects of the ranking.")
    ] = None,
) -> "ResponseMatrix":
    """Read a matrix, and `select` from it."""
    return select(irt.read(source), where, pool, exclude, scores, tests, top)


@functools.wraps(selected)  # for its signature, so that a command offers the same options
def titled(source: str, **selection: Any) -> "ResponseMatrix":
    """Do as `selected` does, and name an unnamed matrix after its path, to use as a title."""
    matrix = selected(source, **selection)
    if matrix.benchmark.has_own_name:
        return matrix
    return matrix.with_facts(name=_title_from_path(Path(source)))


takes_matrix = taking("matrix", selected)
takes_titled_matrix = taking("matrix", titled)


def select(
    matrix: "ResponseMatrix",
    where: list[str] | None = None,
    pool: str | None = None,
    exclude: list[Path] | None = None,
    scores: bool = False,
    tests: bool = False,
    top: int | None = None,
) -> "ResponseMatrix":
    """Apply the options of `selected`, in this order: scores, exclude, where, tests, pool, top.

    A notice says how many items were excluded, and whose rank that moved.
    """
    if scores and tests:
        raise IrtError("A single test has no score. Give --scores or --tests, one at a time.")
    if scores:
        matrix = matrix.on_scores()
    kept = _without_listed_items(matrix, exclude) if exclude else matrix
    kept = _narrowed_and_pooled(kept, where, tests, pool)
    if exclude:
        with without_notices():  # They would repeat those of the line above, with other counts.
            before = _narrowed_and_pooled(matrix, where, tests, pool)
        _notice_exclusion(before, kept, exclude)
    return _first_of_ranking(kept, top) if top else kept


def _first_of_ranking(matrix: "ResponseMatrix", n_subjects: int) -> "ResponseMatrix":
    """Keep the first subjects of the default ranking. A notice names any that tie with the last."""
    from irt.subjects.standings import standings

    ranks = standings(matrix)["rank"].dropna().sort_values(kind="stable")
    if ranks.empty:
        raise IrtError("No subject has a rank, so --top has none to keep. Use --where instead.")
    kept = ranks.iloc[:n_subjects]
    rest = ranks.iloc[n_subjects:]
    tied = rest.index[rest == kept.iloc[-1]]
    if len(tied):
        notify(f"Left out of the first {n_subjects:,}, though tied with the last: {listing(tied)}.")
    return matrix.where(subject=kept.index)


def _narrowed_and_pooled(
    matrix: "ResponseMatrix", where: list[str] | None, tests: bool, pool: str | None
) -> "ResponseMatrix":
    matrix = narrowed_by(matrix, where or [])
    if tests:
        matrix = matrix.on_tests()
    if pool:
        matrix = matrix.pool(pool)
    return matrix


def _without_listed_items(matrix: "ResponseMatrix", files: list[Path]) -> "ResponseMatrix":
    from irt.items.exclusion import items_to_leave_out

    items = [item for file in files for item in items_to_leave_out(file, matrix)]
    if matrix.items.index.isin(items).all():
        raise IrtError(f"{listing(files)} would leave out every item. Keep only the rows to go.")
    return matrix.without(items)


def _notice_exclusion(before: "ResponseMatrix", after: "ResponseMatrix", files: list[Path]) -> None:
    from irt.present.subjects.moves import rank_moves

    n_items = len(before.items)
    n_left_out = n_items - len(after.items)
    notice = f"Left out {n_left_out:,} of {count(n_items, 'item')}, by {listing(files)}."
    if n_left_out > 0 and len(after.subjects) > 1:
        notice += f" {rank_moves(before, after)}"
    notify(notice)


def _title_from_path(path: Path) -> str:
    """Return the file's name without its suffixes.

    A general name, such as results.csv, gives way to its folder's, but only if the user typed that
    folder, since a title may be published.
    """
    from irt.data.benchmark import USUAL_STEMS
    from irt.text.local_paths import plain_stem

    stem = plain_stem(str(path.absolute()))
    folder = path.parent.name
    if stem.lower() in USUAL_STEMS and folder:
        return folder
    return stem
