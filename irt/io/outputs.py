"""Decides what may be replaced. Whatever irt writes for a user goes through here.

The rule: irt replaces only its own earlier, unedited output for the same thing. Anything else that
is in the way stops it, unless the user says `force`. An earlier output is known by its receipt
(`irt.io.receipts`), and it is for the same thing if it is of the same kind, and

- on the command line, the same command wrote it, and all of its inputs are given again. More may
  be added, and `Receipt.has_inputs_among` excuses some that no longer exist;
- where no inputs are named, as is usual in Python, it is for a benchmark of the same name.

An empty file or folder needs no `force`, and nor does a file that already has the new content. Even
`force` does not replace what `irt.io.atomic_writes` protects, such as an input of the command.
"""

import filecmp
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from irt.errors import IrtError, command, option
from irt.io import atomic_writes, inputs, layouts, receipts
from irt.io.paths import PathLike, files_below, is_vacant
from irt.io.receipts import EarlierOutput, Receipt
from irt.text.phrases import listing

_WRITE_ELSEWHERE = "Write somewhere else"
_LONGEST_PATH_SHOWN = 200


@dataclass(frozen=True)
class Request:
    """What the user asked for. In Python there is most often no request, and all of it is empty.

    Attributes:
        command: The command's name, such as "report".
        sources: The paths of its inputs, or any other words that name one, such as an address.
        force: Whether the user said to replace whatever is in the way.
    """

    command: str = ""
    sources: Sequence[PathLike] = ()
    force: bool = False


@dataclass(frozen=True)
class Output:
    """What is to be written.

    Attributes:
        kind: A noun, such as "report".
        name: The benchmark's name.
        force: Whether to replace whatever is in the way.
        request: The command and inputs to record, in place of those on the command line.
        instead: The advice if the user's own work is in the way.
        detail: What a later writer's message should add about it, such as " as a revision".
    """

    kind: str
    name: str = ""
    force: bool = False
    request: Request | None = None
    instead: str = _WRITE_ELSEWHERE
    detail: str = ""


_NO_REQUEST = Request()
_current_request: ContextVar[Request] = ContextVar("current_request", default=_NO_REQUEST)


@contextmanager
def requested(request: Request) -> Iterator[None]:
    """Treat whatever the block writes as the output of this request. The command line calls it."""
    token = _current_request.set(request)
    try:
        yield
    finally:
        _current_request.reset(token)


def is_forced(force: bool = False) -> bool:
    """Tell whether the user forces the output, by this argument or on the command line."""
    return force or _current_request.get().force


@contextmanager
def writing_file(path: PathLike, output: Output) -> Iterator[Path]:
    """Give a scratch path that replaces `path`, if the block succeeds and the rule allows it."""
    target = Path(path)
    with atomic_writes.replacing_file(target) as scratch:
        yield scratch
        if atomic_writes.is_in_scratch(target):  # It is part of an output that has the receipt.
            return
        if _has_content_to_lose(target, scratch) and not is_forced(output.force):
            _check_may_replace(target, receipts.recognise_file(target), output)
        receipts.add_to_file(scratch, target, _receipt_for(target, output))


@contextmanager
def writing_folder(path: PathLike, output: Output, shared: tuple[str, ...] = ()) -> Iterator[Path]:
    """Give a scratch folder that replaces `path`, if the block succeeds and the rule allows it.

    Files that the user added to the old folder stay. If a new file has the name of one, that is an
    error, unless `force` replaces it. The user may edit the files named in `shared`, so the caller
    must carry those edits over.
    """
    target = Path(path)
    if atomic_writes.is_in_scratch(target):  # It is part of a larger output, which has the receipt.
        target.mkdir(parents=True, exist_ok=True)
        yield target
        return
    with atomic_writes.locked(target):
        check_folder(target, output)
        our_old_files = _files_that_irt_wrote(target)
        with atomic_writes.replacing_folder(target, stale=our_old_files) as scratch:
            yield scratch
            if not is_forced(output.force):
                _check_spares_users_files(target, scratch, [*our_old_files, *shared])
            receipts.add_to_folder(scratch, _receipt_for(target, output), shared)


def check_folder(path: PathLike, output: Output) -> None:
    """Raise if the rule forbids writing this folder. Ask before long work, lest it be wasted."""
    target = Path(path)
    if target.is_file():
        raise IrtError(f"{target} is a file. Give the name of a folder to write.")
    sources = _request_for(output).sources
    if target.exists() and any(Path(source).resolve() == target.resolve() for source in sources):
        raise inputs.is_an_input(target)
    if not is_vacant(target) and not is_forced(output.force):
        _check_may_replace(target, receipts.recognise_folder(target), output)


def in_the_way(what: str, instead: str = _WRITE_ELSEWHERE) -> IrtError:
    """Return the error for something that only `force` replaces. `what` opens the message."""
    return IrtError(
        f"{what}, so it was left alone. {instead}, or pass {option('force', True)} to replace it."
    )


def _check_may_replace(target: Path, earlier: EarlierOutput | None, output: Output) -> None:
    """Apply the rule. `earlier` is None if irt does not know what is at `target`."""
    if earlier is None:
        raise in_the_way(
            f"{target} exists, and is not known as irt's own {output.kind}", output.instead
        )
    receipt = earlier.receipt
    request = _request_for(output)
    writer = command(receipt.command) if receipt.command else "a Python program"
    what_is_there = f"{target} holds the {receipt.kind} that {writer} wrote{receipt.detail}"

    is_other_command = request.command != "" and request.command != receipt.command
    if receipt.kind != output.kind or is_other_command:
        raise in_the_way(what_is_there)
    if request.sources:
        if not receipt.has_inputs_among(request.sources, target):
            raise in_the_way(f"{what_is_there} from other input")
    elif not receipt.is_for_benchmark(output.name):
        raise in_the_way(f"{what_is_there} for another benchmark")
    if earlier.edited:
        edited = listing(earlier.edited, length=_LONGEST_PATH_SHOWN)
        raise in_the_way(f"{edited} changed after irt wrote the {receipt.kind}", output.instead)


def _has_content_to_lose(target: Path, scratch: Path) -> bool:
    """An empty file, as `mktemp` makes, has nothing to lose. Nor has one with the new bytes."""
    if not target.exists() or target.stat().st_size == 0:
        return False
    return not filecmp.cmp(target, scratch, shallow=False)


def _files_that_irt_wrote(folder: Path) -> list[str]:
    """List the files on the receipt or, without one, those that a saved folder of its kind has."""
    receipt = receipts.receipt_in(folder)
    return list(receipt.files) if receipt else layouts.files_in(folder)


def _check_spares_users_files(target: Path, scratch: Path, our_names: list[str]) -> None:
    """Refuse to write a new file over one of the same name that the user put in the folder."""
    new_names = sorted(set(files_below(scratch)) - set(our_names))
    taken = [target / name for name in new_names if (target / name).is_file()]
    if taken:
        users_files = listing(taken, length=_LONGEST_PATH_SHOWN)
        raise in_the_way(f"{users_files} was not written by irt", instead="Move it")


def _request_for(output: Output) -> Request:
    return output.request or _current_request.get()


def _receipt_for(target: Path, output: Output) -> Receipt:
    request = _request_for(output)
    return Receipt.for_output(
        target,
        kind=output.kind,
        benchmark=output.name,
        command=request.command,
        sources=request.sources,
        detail=output.detail,
    )
