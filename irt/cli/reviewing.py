"""The commands that lead from suspect items to a corrected benchmark.

With `irt judge` a language model gives opinions on the suspects. With `irt review` a person gives
verdicts on them, and `irt revise` applies those. Each function's docstring is its command's help.
"""

import os
import sys
import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import irt
from irt.cli import options
from irt.cli.output import remark, show, show_table
from irt.text.phrases import count

if TYPE_CHECKING:
    import pandas as pd

    from irt import ResponseMatrix

# A judge is said to doubt an item that it finds at least this likely to be flawed.
_MOVES_SHOWN = 20  # CSV and JSON have all
_DOUBTED_FROM = 0.5


@options.takes_matrix
def judge(
    matrix: "ResponseMatrix",
    model: Annotated[str, Option(metavar="NAME", help="The model's name at the endpoint.")],
    output: Annotated[Path, options.output("FILE", "The opinions. An earlier file is continued.")],
    url: Annotated[
        str | None,
        Option("--url", metavar="URL", help="An OpenAI-compatible endpoint; by default OpenAI's."),
    ] = None,
    n: Annotated[
        int, Option("-n", metavar="N", min=1, help="How many items to judge, most suspect first.")
    ] = 100,
    prompt: Annotated[
        Path | None, Option(metavar="FILE", help="Your own instructions on what a flaw is.")
    ] = None,
    workers: Annotated[int, Option(metavar="N", min=1, help="How many calls run at once.")] = 4,
    timeout: Annotated[
        float, Option(metavar="SECONDS", help="How long to wait for a reply.")
    ] = 120,
    send_protected: Annotated[
        bool, Option("--send-protected", help="Let protected text go to the endpoint.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show one prompt and the cost, and send nothing.")
    ] = False,
    verdicts: options.Verdicts = None,
    fit: options.SavedFit = None,
) -> None:
    """Have a language model read the suspect items. The key is read from OPENAI_API_KEY."""
    table = irt.judge(
        matrix,
        output,
        model=model,
        url=url,
        n=n,
        prompt=_read_instructions(prompt) if prompt else None,
        workers=workers,
        timeout=timeout,
        send_protected=send_protected,
        dry_run=dry_run,
        fit=options.saved_fit(fit),
        verdicts=verdicts,
    )
    if dry_run:
        _show_planned_calls(table)
    else:
        _show_summary_of_opinions(table, output)


@options.takes_titled_matrix
def review(
    matrix: "ResponseMatrix",
    output: Annotated[Path, options.output("FILE", "The verdicts. An earlier file is continued.")],
    sheet: Annotated[
        int | None,
        Option(
            metavar="N",
            parser=options.sheet_length,
            help="Write N items to a CSV or xlsx file to fill in.",
        ),
    ] = None,
    reviewer: Annotated[
        str | None,
        Option(metavar="NAME", help="Who decides; on the page, by default your login name."),
    ] = None,
    port: Annotated[int, Option(metavar="N", help="The page's port; by default a free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
    verdicts: options.Verdicts = None,
    opinions: options.Opinions = None,
    references: options.References = None,
    labels: options.LabelsOfItems = None,
    fit: options.SavedFit = None,
) -> None:
    """Decide on suspect items, one at a time on a page, or in a spreadsheet."""
    with irt.review(
        matrix,
        output,
        sheet=sheet,
        reviewer=reviewer,
        port=port,
        verdicts=verdicts,
        opinions=opinions,
        references=references,
        labels=labels or None,
        fit=options.saved_fit(fit),
    ) as started:
        if sheet:
            _explain_sheet(output, matrix)
            return
        show(f"Review at {started.url}")
        show(f"Each verdict is saved to {output} at once. Stop with Ctrl-C.")
        sys.stdout.flush()  # A program that reads the address from a pipe needs it before the end.
        if browser and _has_display():
            webbrowser.open(started.url)
        _wait_for_ctrl_c()
    show(f"Stopped. To apply the verdicts in {output}, use irt revise.")


def revise(
    source: Annotated[str, Argument(metavar="MATRIX", help=options.MATRIX_HELP)],
    verdicts: Annotated[
        list[Path], Argument(metavar="VERDICTS", help="One file for each reviewer.")
    ],
    output: Annotated[Path, options.output("DIR", "The folder of the next version.")],
    allow_unmatched: Annotated[
        bool, Option("--allow-unmatched", help="Accept a new key that no answer matches.")
    ] = False,
    form: options.Format = "table",
) -> None:
    """Make the next version of a matrix: drop items, change keys and score again."""
    from irt.present.subjects.moves import last_version_table, with_moved_if_long

    revised = irt.revise(irt.read(source), verdicts, allow_unmatched=allow_unmatched)
    revised.save(output)
    number = revised.benchmark.errata[-1].revision
    changes = revised.benchmark.history[-1].detail
    remark(f"Wrote revision {number} to {output}: {changes}.", form)
    moves = last_version_table(revised)
    if moves:
        show_table(with_moved_if_long(moves, _MOVES_SHOWN), form, most=_MOVES_SHOWN)


def _read_instructions(path: Path) -> str:
    from irt import limits
    from irt.io import files

    content = files.read_bytes(path, limits.MEMBER_BYTES)
    instructions = files.decode(content, path).strip()
    if not instructions:
        raise irt.IrtError(f"{path} is empty. Write your instructions in it.")
    return instructions


def _show_planned_calls(plan: "pd.DataFrame") -> None:
    """Show the first item's prompt and the cost of all, from the table of a judge's dry run."""
    if len(plan):
        first_prompt = plan["prompt"].iloc[0]
        for line in f"{first_prompt}\n\n".splitlines():
            show(line)
    items = count(len(plan), "item")
    calls = count(plan["calls"].sum(), "call")
    tokens = count(plan["tokens"].sum(), "token")
    show(
        f"Nothing was sent. For {items} a run makes {calls}, with about {tokens} of input, at 4 "
        "characters each. The replies are extra."
    )


def _show_summary_of_opinions(opinions: "pd.DataFrame", output: Path) -> None:
    """Say how many items got an opinion and how many are doubted, or raise if none got one."""
    n_usable = opinions["flawed"].count()
    if n_usable == 0:
        raise irt.IrtError(f"The judge gave no usable opinion. See the reasons in {output}.")
    n_doubted = (opinions["flawed"] >= _DOUBTED_FROM).sum()
    show(
        f"{output} has model-labelled opinions on {n_usable:,} of the "
        f"{count(len(opinions), 'item')}; the judge doubts {n_doubted:,}. Give it to irt review "
        "with --opinions."
    )


def _explain_sheet(output: Path, matrix: "ResponseMatrix") -> None:
    advice = f"Wrote {output}. Fill in its column verdict with keep or drop."
    if "key" in matrix.items and "answer" in matrix.responses:
        advice += " To correct a key, write rekey and fill in new_key."
    elif "key" in matrix.items:
        advice += " To correct a key, first build the matrix again with a column answer."
    if len(matrix.tests):
        advice += " To drop one test, write drop and name it under test."
    show(advice)


def _has_display() -> bool:
    """Say whether a window can open. If not, Python would start a text browser in this terminal."""
    return sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ


def _wait_for_ctrl_c() -> None:
    with suppress(KeyboardInterrupt):
        while True:  # On Windows, Ctrl-C would not end a wait with no limit.
            time.sleep(60)
