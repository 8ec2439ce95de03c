"""What every command that makes a matrix does before and after it reads its source.

Before, it checks the output folder and the form of renamings and links, so that no long read is
wasted. After, it adds what the shared options (`Target`) say to the matrix, prints how the files
were read, and saves the matrix.

A matrix holds the responses of subjects, such as models, to items. Its facts are what it says of
the benchmark as a whole, such as the name and the licence.
"""

import functools
import shlex
import sys
from inspect import Parameter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from typer import Context

import irt
from irt.cli import options, signatures
from irt.cli.building.command_line import CommandLine
from irt.cli.building.target import Target
from irt.cli.output import show
from irt.errors import flag_of
from irt.text.phrases import count, listing, percent

if TYPE_CHECKING:
    from irt import ResponseMatrix
    from irt.readers.account import Account

_DEFAULT_PARENT_FOLDER = Path("matrices")
_HEADING_WIDTH = 10  # characters, in the lines on how the files were read
_N_BENCHMARKS_LISTED = 30
_N_LOST_SUBJECTS_LISTED = 3

# The options that decide how a file is read, and that the line headed "Options" therefore repeats.
_READING_OPTIONS = {
    "blank",
    "columns",
    "counts",
    "date_order",
    "fail_word",
    "lookalikes",
    "lower_is_better",
    "max_score",
    "min_score",
    "missing",
    "pass_word",
    "path_pattern",
    "records",
    "repeats",
    "rows",
    "sheet",
    "test_column",
    "threshold",
}

# Typer passes its context, which knows the command's full name, to a parameter of this type.
_CONTEXT = Parameter("context", Parameter.KEYWORD_ONLY, annotation=Context)


def makes_matrix(command: signatures.Command) -> signatures.Command:
    """Decorate a command that has a parameter `saver`, to which it hands the matrix that it makes.

    In that parameter's place, the user is offered the fields of `Target` as options. See
    `irt.cli.signatures.taking`, which does the same where no record of the command is needed.
    """
    parameters = signatures.spliced_parameters(command, "saver", Target)

    @functools.wraps(command)
    def run(context: Context, **arguments: Any) -> None:
        from irt.readers.account import recording

        for_target, for_command = signatures.split_arguments(arguments, Target)
        target = Target(**for_target)
        _check_output(target)
        with recording() as account:
            saver = Saver(
                target=target,
                new_ids=_new_ids(target.rename),
                links=dict(options.pairs(target.link, "--link", "KIND=URL")),
                command_line=CommandLine(context.command_path, parameters, arguments),
                account=account,
            )
            command(saver=saver, **for_command)

    signatures.set_parameters(run, [_CONTEXT, *parameters])
    return run


class Saver(NamedTuple):
    """Completes and saves the matrix that a command has read.

    Attributes:
        target: The shared options, as they were typed.
        new_ids: From `--rename`, the new id of each subject that is still to be renamed.
        links: From `--link`, the address of each kind of link.
        command_line: The whole command.
        account: The readers' account of how they took the files, which they add to as they go.
    """

    target: Target
    new_ids: dict[str, str]
    links: dict[str, str]
    command_line: CommandLine
    account: "Account"

    def save(self, matrix: "ResponseMatrix", default_name: str) -> None:
        """Apply the shared options, print how the files were read, and write the matrix's folder.

        `default_name` names that folder without `-o`, and the benchmark if nothing else does.
        A dry run writes nothing.
        """
        matrix = self._with_subjects_described(matrix)
        matrix = self._with_facts(matrix, default_name)
        self._show_account(matrix)
        if self.target.dry_run:
            return
        folder = self.target.output or _DEFAULT_PARENT_FOLDER / default_name
        if self.command_line.reads_standard_input:
            _check_replacing_loses_nothing(folder, matrix)
        matrix.save(folder)
        _show_written(folder, matrix)

    def rename_present(self, matrix: "ResponseMatrix") -> "ResponseMatrix":
        """Apply `--rename` to one of several matrices, passing over the subjects that it lacks."""
        present = {old: new for old, new in self.new_ids.items() if old in matrix.subjects.index}
        return matrix.rename(present)

    def after_renaming(self, matrices: list["ResponseMatrix"]) -> "Saver":
        """Return a saver that does not rename again what `rename_present` did in these matrices.

        An old id that none of them had is still tried by `save`, and refused if it is unknown.
        """
        done = {subject for matrix in matrices for subject in matrix.subjects.index}
        still_to_do = {old: new for old, new in self.new_ids.items() if old not in done}
        return self._replace(new_ids=still_to_do)

    def _with_subjects_described(self, matrix: "ResponseMatrix") -> "ResponseMatrix":
        """Apply `--rename`, `--subject-pattern`, `--subjects` and `--date-order`, in that order."""
        from irt.data.columns.naming import columns_from_ids
        from irt.readers.tables import described_by, with_date_order

        if self.new_ids:
            matrix = matrix.rename(self.new_ids)
        if self.target.subject_pattern:
            columns = columns_from_ids(matrix.subjects.index, *self.target.subject_pattern)
            matrix = matrix.with_columns(subjects=columns)
        matrix = described_by(matrix, self.target.subjects, "subject")
        return with_date_order(matrix, self.target.date_order)

    def _with_facts(self, matrix: "ResponseMatrix", default_name: str) -> "ResponseMatrix":
        """Set the facts that the user gave, the command, and the name if there is none yet."""
        target = self.target
        tiers = target.tier_order.split(",") if target.tier_order else []
        facts = {
            "description": target.description,
            "licence": target.licence,
            "credit": target.credit,
            "subject_type": target.subject_type,
            "protected": target.protected,
            "name": target.name or matrix.benchmark.name or default_name,
            "domains": target.domain,
            "covariates": target.covariate,
            "modalities": target.modality,
            "links": matrix.benchmark.links | self.links,
            "tier_order": [tier.strip() for tier in tiers],
            "command": self.command_line.text(),
        }
        return matrix.with_facts(**{name: value for name, value in facts.items() if value})

    def _show_account(self, matrix: "ResponseMatrix") -> None:
        """Print what was taken as subject, item and so on, and the options for that reading."""
        for heading, text in self.account.lines(matrix):
            show(text, indent=" " * _HEADING_WIDTH, first=_margin(heading))

        # A reader of tables notes, for each file, the options that would leave nothing to guess.
        distinct_options = set(self.account.options)
        if len(distinct_options) > 1:
            show("differ between the files", first=_margin("options"))
        elif distinct_options:
            words = self._words_that_repeat_reading(distinct_options.pop())
            # It is not wrapped, so that it can be copied.
            sys.stdout.write(f"{_margin('options')}{shlex.join(words)}\n")

    def _words_that_repeat_reading(self, settled: tuple[tuple[str, str], ...]) -> list[str]:
        """Return the reading options that were typed, and then those that the reader worked out."""
        settled_names = {name for name, _ in settled}
        words = self.command_line.words(_READING_OPTIONS - settled_names)
        for name, value in settled:
            words.extend([flag_of(name), value])
        return words


def _check_output(target: Target) -> None:
    from irt.io import outputs

    if target.output and not target.dry_run:
        outputs.check_folder(target.output, outputs.Output("matrix"))


def _new_ids(renamings: list[str] | None) -> dict[str, str]:
    """Split each `OLD=NEW` at its last equals sign, since an old id such as `lr=0.1` holds one."""
    options.pairs(renamings, "--rename", "OLD=NEW")  # It refuses a text of any other form.
    new_ids = {}
    for renaming in renamings or []:
        old, _, new = renaming.rpartition("=")
        new_ids[old] = new
    return new_ids


def _check_replacing_loses_nothing(folder: Path, matrix: "ResponseMatrix") -> None:
    """Refuse to replace a saved matrix that has no item of this one, or a subject that this lacks.

    This is for results from standard input, and `--force` skips it. With files, irt tells by their
    paths whether it is rebuilding the same matrix. Standard input has no path, so the contents of
    the two matrices must tell.
    """
    from irt.data.storage.folder import FORMAT
    from irt.io import inputs, outputs

    if outputs.is_forced() or not FORMAT.holds(folder):
        return
    with inputs.guarded():  # Reading it must not make it an input of this command.
        earlier = irt.ResponseMatrix.load(folder)
    if earlier.items.index.intersection(matrix.items.index).empty:
        raise outputs.in_the_way(f"{folder} holds a matrix that shares no item with this one")
    lost = earlier.subjects.index.difference(matrix.subjects.index)
    if not lost.empty:
        subjects = listing(lost, _N_LOST_SUBJECTS_LISTED)
        raise outputs.in_the_way(f"{folder} holds results of {subjects}, which these lack")


def _margin(heading: str) -> str:
    return heading.capitalize().ljust(_HEADING_WIDTH)


def _show_written(folder: Path, matrix: "ResponseMatrix") -> None:
    n_subjects, n_items = matrix.shape
    show(
        f"Wrote {folder}: {count(n_subjects, 'subject')} x {count(n_items, 'item')}, "
        f"{count(len(matrix.responses), 'response')}, "
        f"{percent(matrix.share_observed)} of cells observed."
    )
    benchmarks = [part.name for part in matrix.benchmark.parts]  # Only a suite has parts.
    if benchmarks:
        show(f"Benchmarks: {listing(benchmarks, _N_BENCHMARKS_LISTED)}.")
