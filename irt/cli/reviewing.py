"""Commands that lead from suspect items to a corrected benchmark."""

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
    from irt import ResponseMatrix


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
    from irt import limits
    from irt.io import files

    words = (
        files.decode(files.read_bytes(prompt, limits.MEMBER_BYTES), prompt).strip()
        if prompt
        else None
    )
    if words == "":
        raise irt.IrtError(f"{prompt} is empty. Write your instructions in it.")
    table = irt.judge(
        matrix,
        output,
        model=model,
        url=url,
        n=n,
        prompt=words,
        workers=workers,
        timeout=timeout,
        send_protected=send_protected,
        dry_run=dry_run,
        fit=options.saved_fit(fit),
        verdicts=verdicts,
    )
    if dry_run:
        for line in "".join(table["prompt"].head(1) + "\n\n").splitlines():
            show(line)
        show(
            f"Nothing was sent. For {count(len(table), 'item')} a run makes "
            f"{count(table['calls'].sum(), 'call')}, with about "
            f"{count(table['tokens'].sum(), 'token')} of input, at 4 characters each. The replies "
            "are extra."
        )
        return
    if not table["flawed"].count():
        raise irt.IrtError(f"The judge gave no usable opinion. See the reasons in {output}.")
    show(
        f"{output} has model-labelled opinions on {table['flawed'].count():,} of the "
        f"{count(len(table), 'item')}; the judge doubts {(table['flawed'] >= 0.5).sum():,}. Give "
        "it to irt review with --opinions."
    )


@options.takes_titled_matrix
def review(
    matrix: "ResponseMatrix",
    output: Annotated[Path, options.output("FILE", "The verdicts. An earlier file is continued.")],
    sheet: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Write N items to a CSV or xlsx file to fill in."),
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
        fit=options.saved_fit(fit),
    ) as started:
        if sheet:
            show(
                f"Wrote {output}. Fill in verdict with keep, rekey or drop, and new_key for a "
                "rekey."
                + " To drop one test, write drop and name it under test."
                * (len(matrix.tests) > 0)
            )
            return
        show(f"Review at {started.url}")
        show(f"Each verdict is saved to {output} at once. Stop with Ctrl-C.")
        sys.stdout.flush()
        # Without a display, Python would start a text browser in this terminal.
        if browser and (
            sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
        ):
            webbrowser.open(started.url)
        with suppress(KeyboardInterrupt):
            while True:  # On Windows, Ctrl-C would not end a wait with no limit.
                time.sleep(60)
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
    from irt.present.tables.provenance import last_version_table

    matrix = irt.read(source)
    revised = irt.revise(matrix, verdicts, allow_unmatched=allow_unmatched)
    revised.save(output)
    number = revised.benchmark.errata[-1].revision
    remark(f"Wrote revision {number} to {output}: {revised.benchmark.history[-1].detail}.", form)
    moves = last_version_table(revised)
    if moves:
        show_table(moves, form)
