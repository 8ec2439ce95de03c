"""The one rule for writing: irt replaces only its own earlier, unedited output for the same thing.

Anything else that is in the way stops it, unless the user says `force`. For a command, the same
thing is what that command wrote earlier, if its inputs are given again; more may be added. Python
has no command line to go by, so there it is an output of the same kind and benchmark name.
"""

import filecmp
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from irt.errors import IrtError, command, option
from irt.io import inputs, layouts, receipts, storage
from irt.io.receipts import Found, Receipt, digest_of_text
from irt.io.storage import PathLike
from irt.text.phrases import listing

# Paths, or any other words that name an input, such as an address.
Sources = Sequence[PathLike]
_ELSEWHERE = "Write somewhere else"


@dataclass(frozen=True)
class Request:
    """What was asked for: a command, the inputs that it was given, and whether to force."""

    command: str = ""
    sources: Sources = ()
    force: bool = False


@dataclass(frozen=True)
class Output:
    """What is to be written. `kind` is a noun, such as "report", and `name` the benchmark's.

    `instead` is the advice if something is in the way. A writer that knows better than the command
    line what it is made from gives `request`.
    """

    kind: str
    name: str = ""
    force: bool = False
    request: Request | None = None
    instead: str = _ELSEWHERE
    detail: str = ""  # for a later writer's message, such as " as a revision"


_NO_REQUEST = Request()
_request: ContextVar[Request] = ContextVar("request", default=_NO_REQUEST)


@contextmanager
def requested(request: Request) -> Iterator[None]:
    """For a front end: whatever is written within is the output of this request."""
    token = _request.set(request)
    try:
        yield
    finally:
        _request.reset(token)


def is_forced(force: bool = False) -> bool:
    return force or _request.get().force


@contextmanager
def writing_file(path: PathLike, output: Output) -> Iterator[Path]:
    """Give a scratch path that takes the place of `path`, if the block succeeds and it may."""
    target = Path(path)
    with storage.replacing_file(target) as scratch:
        yield scratch
        if storage.is_in_scratch(target):
            return
        if _holds_other_content(target, scratch) and not is_forced(output.force):
            _check(target, receipts.of_file(target), output)
        receipts.add_to_file(scratch, target, _receipt_for(target, output))


@contextmanager
def writing_folder(path: PathLike, output: Output, shared: tuple[str, ...] = ()) -> Iterator[Path]:
    """Give a scratch folder that takes the place of `path`, if the block succeeds and it may.

    Files that the user added to the old folder stay. The user may edit the `shared` files, so the
    caller must carry those edits over.
    """
    target = Path(path)
    if storage.is_in_scratch(target):  # It is part of a larger output, which has the receipt.
        target.mkdir(parents=True, exist_ok=True)
        yield target
        return
    with storage.locked(target):
        check_folder(target, output)
        earlier = receipts.of_folder(target)
        stale = list(earlier.files) if earlier else layouts.files_in(target)
        with storage.replacing_folder(target, stale) as scratch:
            yield scratch
            _check_spares_added_files(target, scratch, [*stale, *shared], output)
            receipts.add_to_folder(scratch, _receipt_for(target, output), shared)


def check_folder(path: PathLike, output: Output) -> None:
    """Raise if `writing_folder` would. Long work calls it first, so as not to be wasted."""
    target = Path(path)
    if target.is_file():
        raise IrtError(f"{target} is a file. Give the name of a folder to write.")
    sources = _request_for(output).sources
    if target.exists() and any(Path(source).resolve() == target.resolve() for source in sources):
        raise inputs.is_an_input(target)
    if storage.is_vacant(target) or is_forced(output.force):
        return
    earlier = receipts.of_folder(target)
    found = Found(earlier, receipts.edited_in(target, earlier)) if earlier else None
    _check(target, found, output)


def in_the_way(what: str, instead: str = _ELSEWHERE) -> IrtError:
    return IrtError(
        f"{what}, so it was left alone. {instead}, or pass {option('force', True)} to replace it."
    )


def _request_for(output: Output) -> Request:
    return output.request or _request.get()


def _check(target: Path, found: Found | None, output: Output) -> None:
    if found is None:
        raise in_the_way(
            f"{target} exists, and is not known as irt's own {output.kind}", output.instead
        )
    old = found.receipt
    request = _request_for(output)
    maker = command(old.command) if old.command else "a Python program"
    holder = f"{target} holds the {old.kind} that {maker} wrote{old.detail}"
    if old.kind != output.kind or request.command not in ("", old.command):
        raise in_the_way(holder)
    if request.sources:
        if not _has_same_inputs(old, request.sources, target):
            raise in_the_way(f"{holder} from other input")
    elif old.name != digest_of_text(output.name):
        raise in_the_way(f"{holder} for another benchmark")
    if found.edited:
        raise in_the_way(
            f"{listing(found.edited, length=200)} changed after irt wrote the {old.kind}",
            output.instead,
        )


def _has_same_inputs(old: Receipt, sources: Sources, target: Path) -> bool:
    """Whether every earlier input is given again.

    One that no longer exists is excused if another from its folder is given again, so that a
    pattern such as `runs/*.csv` keeps working after a file is renamed or deleted.
    """
    given = {name for source in sources for name in _names_of(source, target)}
    missing = set(old.sources) - given
    if not missing:
        return True
    folders = {
        Path(source).parent
        for source in sources
        if Path(source).exists() and not set(old.sources).isdisjoint(_names_of(source, target))
    }
    present = {
        name for one in folders for entry in one.iterdir() for name in _names_of(entry, target)
    }
    searched = {name.partition("/")[0] for name in present}
    return all(name.partition("/")[0] in searched and name not in present for name in missing)


def _holds_other_content(target: Path, scratch: Path) -> bool:
    """An empty file, as `mktemp` makes, has nothing to lose. Nor has one with the same bytes."""
    if not target.exists() or target.stat().st_size == 0:
        return False
    return not filecmp.cmp(target, scratch, shallow=False)


def _check_spares_added_files(target: Path, scratch: Path, own: list[str], output: Output) -> None:
    """The new version may have a file that the old one lacked, under a name that the user took."""
    added = set(storage.files_below(scratch)).difference(own)
    taken = [target / name for name in sorted(added) if (target / name).is_file()]
    if taken and not is_forced(output.force):
        raise in_the_way(f"{listing(taken, length=200)} was not written by irt", instead="Move it")


def _receipt_for(target: Path, output: Output) -> Receipt:
    request = _request_for(output)
    sources = [_names_of(source, target)[0] for source in request.sources]
    return Receipt(
        output.kind, digest_of_text(output.name), request.command, sources, output.detail
    )


def _names_of(source: PathLike, target: Path) -> list[str]:
    """The ways to name an input, each as digests of folder and file, with the one to record first.

    A relative path is recorded as the way to it from the output, so that a project can move.
    """
    path = Path(os.path.abspath(source))  # noqa: PTH100 - A link, such as `latest`, keeps its name.
    if not path.exists():
        return [digest_of_text(str(source))]
    names = [path]
    with suppress(ValueError):  # On Windows no way leads to another drive.
        names.append(Path(os.path.relpath(path, target.absolute().parent)))
    if not Path(source).is_absolute():
        names.reverse()
    return [
        f"{digest_of_text(name.parent.as_posix())}/{digest_of_text(name.name)}" for name in names
    ]
