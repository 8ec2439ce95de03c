"""Publishing a dataset in one commit."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import huggingface_hub
from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi

from irt import interface
from irt.data import ResponseMatrix
from irt.errors import IrtError, notify, option
from irt.forms.bank import ItemBank
from irt.io import hub
from irt.io.files import read_text
from irt.io.outputs import Output, Request, in_the_way, is_forced, writing_folder
from irt.io.storage import PathLike, replacing_folder
from irt.models.fitted import Fit
from irt.present import markdown
from irt.publish.card_edits import with_users_words
from irt.publish.changes import changes_since
from irt.publish.dataset import CARD, MANIFESTS, OWNED, write_dataset
from irt.text.phrases import listing


@dataclass(frozen=True)
class Publication:
    """`revision` is None for a dry run, and `changed` is False if no commit was needed."""

    address: str
    revision: str | None
    changed: bool
    changes: str = ""  # how it differs from the dataset that it replaces


@interface.public
def push_to_hub(
    content: ResponseMatrix | ItemBank,
    repository: str,
    *,
    public: bool = False,
    dry_run: PathLike | None = None,
    fit: Fit | None = None,
    force: bool = False,
) -> Publication:
    """Publish a matrix or a bank as the dataset `OWNER/NAME`, without protected text.

    The repository is private unless `public`. With `dry_run`, write what would be sent into that
    folder, with no token and no network. The result has `address`, `revision` and `changed`.
    `fit` is published in place of the default one. Words that you added to the card stay. Another
    benchmark's dataset, or files that irt did not write, are replaced only with `force`.

    >>> irt.push_to_hub(irt.simulate(10, 40), "lab/quiz", dry_run="preview").address
    'preview'
    """
    hub.check_name(repository)
    force = is_forced(force)
    if dry_run is not None:
        return _preview(content, repository, Path(dry_run), fit, force)
    if not huggingface_hub.get_token():
        raise IrtError(
            "Publishing needs a Hugging Face token with write access. Run `hf auth login`, or set "
            f"HF_TOKEN. To see what would be sent, use {option('dry_run')}."
        )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "dataset"
        with replacing_folder(folder) as unfinished:
            write_dataset(content, repository, unfinished, fit)
        return _upload(folder, repository, public, force)


def _preview(
    content: ResponseMatrix | ItemBank, repository: str, path: Path, fit: Fit | None, force: bool
) -> Publication:
    # It stands for the repository, which takes each version of the benchmark in turn.
    output = Output("preview of a dataset", force=force, request=Request("publish", [repository]))
    with writing_folder(path, output, shared=(CARD,)) as folder:
        write_dataset(content, repository, folder, fit)
        was_ours = any((path / name).is_file() for name in MANIFESTS)
        changes = _announced(path, folder, force) if was_ours else ""
        card = with_users_words(
            (folder / CARD).read_text("utf-8"),
            read_text(path / CARD) if (path / CARD).is_file() else "",
            str(path / CARD),
            was_ours=was_ours,
            force=force,
        )
        (folder / CARD).write_text(card, "utf-8", newline="\n")
    return Publication(str(path), None, False, changes)


def _announced(earlier: PathLike, folder: Path, force: bool) -> str:
    if changes := changes_since(earlier, folder, force):
        notify(f"Against the earlier version: {changes}")
    return changes


def _upload(folder: Path, repository: str, public: bool, force: bool) -> Publication:
    api = HfApi()
    parents: list[str | None] = []
    changes: dict[str | None, str] = {}
    sent = sorted(file.name for file in folder.iterdir())
    our_card = (folder / CARD).read_text("utf-8")

    def commit() -> str:
        """Starts from the repository's present state, so that it can be repeated."""
        api.create_repo(repository, repo_type="dataset", private=not public, exist_ok=True)
        info = api.dataset_info(repository)
        _check_visibility(repository, bool(info.private), public)
        parents.append(info.sha)
        present = (
            set(api.list_repo_files(repository, repo_type="dataset", revision=info.sha))
            if info.sha
            else set()
        )
        was_ours = not present.isdisjoint(MANIFESTS)
        foreign = [] if was_ours else sorted(present.intersection(sent) - {CARD})
        if foreign and not force:
            raise in_the_way(
                f"{repository} has its own {listing(foreign)}", "Publish under another name"
            )
        if was_ours and info.sha not in changes:
            changes[info.sha] = _announced(f"hf://{repository}@{info.sha}", folder, force)
        old_card = read_text(hub.download(repository, CARD, info.sha)) if CARD in present else ""
        card = with_users_words(
            our_card, old_card, f"The card of {repository}", was_ours=was_ours, force=force
        )
        (folder / CARD).write_text(card, "utf-8", newline="\n")
        stale = sorted((present & OWNED).difference(sent)) if was_ours else []
        additions = [CommitOperationAdd(name, folder / name) for name in sent]
        for addition in additions:  # Given several, the client uses threads, which pass no guard.
            api.preupload_lfs_files(repository, [addition], repo_type="dataset", free_memory=False)
        operations: list[CommitOperation] = [*additions, *map(CommitOperationDelete, stale)]
        return api.create_commit(
            repository,
            operations,
            commit_message="Publish with irt",
            commit_description=markdown.escape(changes.get(info.sha, "")),
            repo_type="dataset",
            parent_commit=info.sha,
        ).oid

    revision = hub.call(repository, commit)
    return Publication(
        f"{api.endpoint}/datasets/{repository}",
        revision,
        revision != parents[0],
        changes.get(parents[0], ""),
    )


def _check_visibility(repository: str, is_private: bool, public: bool) -> None:
    if is_private and public:
        raise IrtError(
            f"{repository} is private, so nothing was sent. Make it public in its settings, or drop"
            f" {option('public', True)}."
        )
    if not is_private and not public:
        raise IrtError(
            f"{repository} is public, so nothing was sent. Pass {option('public', True)}, or make "
            "it private in its settings."
        )
