"""Arguments and options that several commands share, so that they are spelt alike."""

import functools
import inspect
import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import irt
from irt.cli.conditions import narrowed_by
from irt.errors import IrtError, notify, without_notices
from irt.text.phrases import count, listing

if TYPE_CHECKING:
    from irt import Fit, ResponseMatrix

Command = Callable[..., None]

MATRIX_HELP = "A matrix folder, a table file, or hf://OWNER/NAME."
Format = Annotated[
    Literal["table", "csv", "json", "markdown", "latex"],
    Option("--format", metavar="FORMAT", help="table, csv, json, markdown or latex."),
]
By = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="Slice by a column of the items. Repeat for more."),
]
_METRICS = "By default accuracy; or ability, group_accuracy, score, compiled, pass@K or pass^K."
Metric = Annotated[str | None, Option(metavar="NAME", help=_METRICS)]
Metrics = Annotated[list[str] | None, Option(metavar="NAME", help=f"{_METRICS} Repeat for more.")]
Labels = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="Correct the grader by these trusted labels. Repeat for more."),
]
AllowMissing = Annotated[
    bool,
    Option("--allow-missing", help="Gate on what was run, though items or trials are missing."),
]
FailInconclusive = Annotated[
    bool, Option("--fail-inconclusive", help="Also fail where the gate is inconclusive.")
]
Most = Annotated[
    int | None,
    Option(
        "-n", metavar="N", min=1, help="How many to print; by default 15, or all as CSV or JSON."
    ),
]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Also draw it, as PNG, SVG or PDF.")]
Seed = Annotated[int, Option(metavar="N", help="The seed of the random choices.")]
Split = Annotated[Literal["test", "train"] | None, Option(help="The APPS split; by default test.")]
TrueIds = Annotated[
    Path | None,
    Option(metavar="FILE", help="For a run counted from 0: its ids, its tier, or as-given."),
]
Threshold = Annotated[
    float | None, Option(metavar="X", help="Make passes and failures: the worst score that passes.")
]
MinScore = Annotated[float, Option(metavar="X", help="The lowest possible score.")]
MaxScore = Annotated[float, Option(metavar="X", help="The highest possible score.")]
LowerIsBetter = Annotated[
    bool, Option("--lower-is-better", help="Lower scores are better, as for an error rate.")
]
Verdicts = Annotated[
    list[Path] | None, Option(metavar="FILE", help="Verdicts so far. Repeat for more reviewers.")
]
Opinions = Annotated[
    list[Path] | None, Option(metavar="FILE", help="The output of irt judge. Repeat for more.")
]
SavedFit = Annotated[
    Path | None, Option("--fit", metavar="DIR", help="Use this fit, saved by irt fit -o.")
]
Weight = Annotated[
    list[str] | None,
    Option(
        metavar="NAME=W", help="A benchmark's weight in a suite, in place of 1. Repeat for more."
    ),
]
Where = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN=VALUE",
        help="Keep these items or subjects. Also != < > <= >=. Repeat for more values or columns.",
    ),
]
References = Annotated[
    Path | None, Option(metavar="DIR", help="The output of irt grade --references.")
]


def output(metavar: str, help_: str) -> Any:
    return Option("--output", "-o", metavar=metavar, help=help_)


def pairs(texts: list[str] | None, option: str, form: str) -> list[tuple[str, str]]:
    for text in texts or []:
        if not text.partition("=")[0] or "=" not in text:
            raise IrtError(f'{option} takes {form}, not "{text}".')
    return [(name, value) for name, _, value in (text.partition("=") for text in texts or [])]


def saved_fit(path: Path | None) -> "Fit | None":
    return irt.Fit.load(path) if path else None


def weights(texts: list[str] | None) -> dict[str, float]:
    found: dict[str, float] = {}
    for name, text in pairs(texts, "--weight", "NAME=W"):
        try:
            weight = float(text)
        except ValueError:
            raise IrtError("--weight takes a name and a number, as in mmlu=2.") from None
        if name in found and found[name] != weight:
            raise IrtError(f"--weight gives {name} both {found[name]:g} and {weight:g}. Keep one.")
        found[name] = weight
    return found


def limits(texts: list[str] | None) -> float | dict[str, float] | None:
    """Of two limits for one slice, the stricter holds."""
    found: dict[str, float] = {}
    for text in texts or []:
        name, _, number = text.rpartition("=")
        name = name.strip() or "overall"
        try:
            limit = float(number)
        except ValueError:
            limit = math.nan
        if not 0 <= limit < 1:
            raise IrtError(
                f'The largest drop is "{number}". Give a share of the scale, such as 0.02 for 2%, '
                "or for one slice, NAME=0.02."
            )
        found[name] = min(found.get(name, limit), limit)
    return found["overall"] if set(found) == {"overall"} else found or None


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
) -> "ResponseMatrix":
    return select(irt.read(source), where, pool, exclude, scores, tests)


@functools.wraps(selected)
def titled(source: str, **selection: Any) -> "ResponseMatrix":
    """Many tables are called results.csv, and such a name gives way to the folder's."""
    from irt.data.benchmark import USUAL_STEMS
    from irt.text.local_paths import plain_stem

    matrix, path = selected(source, **selection), Path(source)
    if matrix.benchmark.has_own_name:
        return matrix
    name = plain_stem(str(path.absolute()))
    if name.lower() in USUAL_STEMS:
        name = path.parent.name or name  # only if it was typed, since a title may be published
    return matrix.with_facts(name=name)


def select(
    matrix: "ResponseMatrix",
    where: list[str] | None = None,
    pool: str | None = None,
    exclude: list[Path] | None = None,
    scores: bool = False,
    tests: bool = False,
) -> "ResponseMatrix":
    def narrowed(matrix: "ResponseMatrix") -> "ResponseMatrix":
        matrix = narrowed_by(matrix, where or [])
        matrix = matrix.on_tests() if tests else matrix
        return matrix.pool(pool) if pool else matrix

    if scores and tests:
        raise IrtError("A single test has no score. Give --scores or --tests, one at a time.")
    matrix = matrix.on_scores() if scores else matrix
    if not exclude:
        return narrowed(matrix)
    from irt.items.exclusion import items_to_leave_out
    from irt.present.subjects.moves import rank_moves

    ids = [id_ for path in exclude for id_ in items_to_leave_out(path, matrix)]
    if matrix.items.index.isin(ids).all():
        raise IrtError(f"{listing(exclude)} would leave out every item. Keep only the rows to go.")
    kept = narrowed(matrix.without(ids))
    with without_notices():
        whole = narrowed(matrix)
    n_items, n_kept = len(whole.items), len(kept.items)
    moves = f" {rank_moves(whole, kept)}" if len(kept.subjects) > 1 and n_kept < n_items else ""
    notify(
        f"Left out {n_items - n_kept:,} of {count(n_items, 'item')}, by {listing(exclude)}.{moves}"
    )
    return kept


def taking(name: str, make: Callable[..., Any]) -> Callable[[Command], Command]:
    """Give a command the parameters of `make` in place of `name`, which gets the result."""

    def decorate(command: Command) -> Command:
        shared = inspect.signature(make).parameters
        parameters = []
        for parameter in inspect.signature(command).parameters.values():
            parameters += list(shared.values()) if parameter.name == name else [parameter]
        # The help lists a command's own options before those that it shares.
        parameters.sort(key=lambda p: p.name in shared and p.default is not p.empty)

        defaults = {p.name: p.default for p in parameters}

        @functools.wraps(command)
        def wrapper(**arguments: Any) -> None:
            if context := arguments.pop("context", None):  # It is told what the user chose.
                context.obj = {k: v for k, v in arguments.items() if v != defaults[k]}
                arguments["context"] = context
            made = make(**{key: arguments.pop(key) for key in shared if key in arguments})
            command(**arguments, **{name: made})

        by_keyword = [p.replace(kind=p.KEYWORD_ONLY) for p in parameters]
        wrapper.__signature__ = inspect.Signature(by_keyword)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {p.name: p.annotation for p in parameters}
        return wrapper

    return decorate


takes_matrix = taking("matrix", selected)
takes_titled_matrix = taking("matrix", titled)
