"""The commands of item banks: `shorten` makes one, and `score` and `propose` use it.

A bank keeps the fitted parameters of a benchmark's items, so that a new subject can be scored from
a few of them. Its short form is the set of items chosen for that. The parameter `form` is another
thing: the option `--format`.

Each command imports its analysis only when it runs, so that the help appears at once.
"""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import irt
from irt.cli import options
from irt.cli.console import say
from irt.cli.output import show, show_table
from irt.text.phrases import listing, printable

if TYPE_CHECKING:
    from irt import ItemBank, ResponseMatrix

BankPath = Annotated[str, Argument(metavar="BANK", help="A bank's folder, or hf://OWNER/NAME.")]
# New results are read as the bank's own were, so reading must wait until the bank is open.
ResultsReader = Callable[["ItemBank"], "ResponseMatrix"]

_LONGEST_HEADER = 1000  # bytes. A larger file of results surely has rows.


@options.takes_matrix
def shorten(
    matrix: "ResponseMatrix",
    output: Annotated[Path, options.output("DIR", "The bank's folder.")],
    n: Annotated[
        int | None, Option("-n", metavar="N", help="The form's length; by default every item.")
    ] = None,
    whole_groups: Annotated[
        bool, Option("--whole-groups", help="Take the items of a group together.")
    ] = False,
    balance_tiers: Annotated[
        bool, Option("--balance-tiers", help="Keep the tiers in proportion.")
    ] = False,
    avoid: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Keep items out of the form, but in the total: ids, an audit or verdicts.",
        ),
    ] = None,
    weight: options.Weight = None,
    fit: options.SavedFit = None,
) -> None:
    """Make an item bank, with a short form of the benchmark."""
    from irt.io import outputs
    from irt.items.exclusion import items_to_leave_out
    from irt.present.forms.banks import describe_bank

    outputs.check_folder(output, outputs.Output("bank"))  # before the slow part
    bank = irt.shorten(
        matrix,
        n,
        whole_groups=whole_groups,
        balance_tiers=balance_tiers,
        avoid=items_to_leave_out(avoid, matrix, spares_harmless=False) if avoid else (),
        fit=options.saved_fit(fit),
        weight=options.weights(weight),
    )
    bank.save(output)
    show(" ".join(describe_bank(bank)))
    show(f"Wrote {output}. The items to run are in {output / 'form.txt'}.")


def _read_results(source: str, bank: "ItemBank", **selection: Any) -> "ResponseMatrix":
    """Read results on the bank's scale, and narrow them by options such as `where`."""
    from irt.readers.later_results import read_like

    return options.select(read_like(source, bank.benchmark, bank.items.index), **selection)


# It borrows the signature of `options.selected`, so that `score` gets the usual argument MATRIX and
# options such as `--where`.
@functools.wraps(options.selected)
def _results_reader(source: str, **selection: Any) -> ResultsReader:
    return functools.partial(_read_results, source, **selection)


@options.taking("read", _results_reader)
def score(
    bank: BankPath,
    read: ResultsReader,
    form: options.Format = "table",
) -> None:
    """Place new subjects against a bank, from any part of its items."""
    from irt.forms.banks.scoring import score_subjects
    from irt.present.forms.banks import scores_table

    item_bank = irt.ItemBank.load(bank)
    matrix = read(item_bank)
    show_table(scores_table(score_subjects(item_bank, matrix), item_bank, matrix), form)


def propose(
    bank: BankPath,
    results: Annotated[
        str | None, Argument(metavar="RESULTS", help="One subject's results so far, if any.")
    ] = None,
    n: Annotated[int, Option("-n", metavar="N", min=1, help="How many ids to print.")] = 10,
    margin: Annotated[
        float, Option(metavar="X", help="Stop once the 95% interval is this far either way.")
    ] = 0.03,
    where: options.Where = None,
) -> None:
    """Print the ids to run next, or none once the estimate is precise enough."""
    from irt.forms.banks.proposing import check_margin
    from irt.forms.banks.responses import match_responses
    from irt.forms.banks.scoring import estimate_subject
    from irt.present.forms.banks import describe_estimate

    check_margin(margin)
    item_bank = irt.ItemBank.load(bank)
    responses = _responses_so_far(results, where, item_bank)
    if responses:
        estimate = estimate_subject(item_bank, match_responses(item_bank, responses))
        if estimate.is_all_worst:
            say("Every response so far is the worst possible. Check the run.", "Note")
        say(describe_estimate(estimate, item_bank.benchmark.scale))
        if estimate.margin <= margin:
            say("That is precise enough.")
            return

    # Only ids go to standard output, so that a shell loop can read them.
    items = item_bank.propose(responses, n)
    sys.stdout.write("".join(f"{printable(item)}\n" for item in items))
    if not items:
        say("No item is left to run.")


def _responses_so_far(
    results: str | None, where: list[str] | None, bank: "ItemBank"
) -> dict[str, float | None]:
    """Read one subject's responses by item id, and refuse the results of several.

    A blank item gets None, for "could not be run", only if `results` is a file that lists a single
    subject and there is no `where`. Otherwise it is left out.
    """
    from irt.forms.banks.responses import check_scales

    if not results or _has_no_rows(Path(results)):
        return {}
    matrix = _read_results(results, bank, where=where)
    check_scales(bank, matrix)
    by_subject = matrix.wide().dropna(how="all")
    if len(by_subject) > 1:
        raise irt.IrtError(
            f"{results} has {len(by_subject):,} subjects, and items are proposed for one. Choose "
            f"it with --where subject={by_subject.index[0]}."
        )
    by_item = by_subject.iloc[0]
    responses: dict[str, float | None] = {
        str(item): response for item, response in by_item.dropna().items()
    }

    # Elsewhere a blank may be another subject's item, or one that is listed though nobody ran it.
    is_own_file = Path(results).is_file() and len(matrix.subjects) == 1 and not where
    blank_items = list(by_item.index[by_item.isna()])
    if is_own_file and blank_items:
        say(
            f"Not proposed again, having been left blank: {listing(blank_items, 3)}. To try one "
            "again, take it out of the file.",
            "Note",
        )
        responses |= dict.fromkeys(blank_items, None)
    return responses


def _has_no_rows(path: Path) -> bool:
    """Say whether a small file is empty or one line of CSV or TSV, as it is when a loop starts."""
    if not path.is_file() or path.stat().st_size > _LONGEST_HEADER:
        return False
    lines = path.read_bytes().strip().splitlines()
    return not lines or (len(lines) == 1 and path.suffix in (".csv", ".tsv"))
