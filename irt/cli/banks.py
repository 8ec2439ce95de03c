"""Commands for item banks."""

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
from irt.text.phrases import count, listing, printable

if TYPE_CHECKING:
    from irt import ItemBank, ResponseMatrix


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
    from irt.forms.bank import item_bank
    from irt.io import outputs
    from irt.items.exclusion import items_to_leave_out

    outputs.check_folder(output, outputs.Output("bank"))
    bank = irt.shorten(
        matrix,
        n,
        whole_groups=whole_groups,
        balance_tiers=balance_tiers,
        avoid=items_to_leave_out(avoid, matrix, spares_easy=False) if avoid else (),
        fit=options.saved_fit(fit),
        weight=options.weights(weight),
    )
    bank.save(output)
    show(" ".join(item_bank.describe(bank)))
    show(f"Wrote {output}. The items to run are in {output / 'form.txt'}.")


@functools.wraps(options.selected)
def _reader(source: str, **selection: Any) -> Callable[["ItemBank"], "ResponseMatrix"]:
    from irt.readers.joining import read_for

    return lambda bank: options.select(
        read_for(source, bank.benchmark, bank.items.index), **selection
    )


@options.taking("read", _reader)
def score(
    bank: Annotated[str, Argument(metavar="BANK", help="A bank's folder, or hf://OWNER/NAME.")],
    read: Callable[["ItemBank"], "ResponseMatrix"],
    form: options.Format = "table",
) -> None:
    """Place new subjects against a bank, from any part of its items."""
    from irt.forms.bank.item_bank import scores_table

    loaded = irt.ItemBank.load(bank)
    show_table(scores_table(loaded, read(loaded)), form)


def propose(
    bank: Annotated[str, Argument(metavar="BANK", help="A bank's folder, or hf://OWNER/NAME.")],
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
    from irt.forms.bank.item_bank import LEAST_TELLING, check_margin, margin_of

    check_margin(margin)
    loaded = irt.ItemBank.load(bank)
    scale = loaded.benchmark.scale
    if responses := _so_far(results, where, loaded):
        row = loaded.estimate(responses)
        if row["n_items"] >= LEAST_TELLING and not any(responses.values()):
            say("Every response so far is the worst possible. Check the run.", "Note")
        say(
            f"From {count(row['n_items'], 'item')}, {scale.words.subject_mean} is "
            f"{scale.shown(row['accuracy'])} (95% interval "
            f"{scale.shown_span(row['lower'], row['upper'])})."
        )
        if margin_of(row) <= margin:
            say("That is precise enough.")
            return
    if items := loaded.propose(responses, n):
        sys.stdout.write("".join(f"{printable(item)}\n" for item in items))
    else:
        say("No item is left to run.")


def _so_far(
    results: str | None, where: list[str] | None, bank: "ItemBank"
) -> dict[str, float | None]:
    from irt.forms.bank.item_bank import check_scales

    if not results or _has_no_rows(Path(results)):
        return {}
    check_scales(bank.benchmark, matrix := _reader(results, where=where)(bank))
    wide = matrix.wide().dropna(how="all")
    if len(wide) > 1:
        raise irt.IrtError(
            f"{results} has {len(wide):,} subjects, and items are proposed for one. Choose it "
            f"with --where subject={wide.index[0]}."
        )
    responses: dict[str, float | None] = {str(k): v for k, v in wide.iloc[0].dropna().items()}
    # Elsewhere an item without a response may be another subject's, or only be described.
    is_own_file = Path(results).is_file() and len(matrix.subjects) == 1 and not where
    if is_own_file and (blank := [item for item in wide.columns if item not in responses]):
        say(
            f"Not proposed again, having been left blank: {listing(blank, 3)}. To try one again, "
            "take it out of the file.",
            "Note",
        )
        responses |= dict.fromkeys(blank)
    return responses


def _has_no_rows(path: Path) -> bool:
    """As when a loop starts, with an empty file or only the header of a table."""
    if not path.is_file() or path.stat().st_size > 1000:
        return False
    lines = path.read_bytes().strip().splitlines()
    return not lines or (len(lines) == 1 and path.suffix in (".csv", ".tsv"))
