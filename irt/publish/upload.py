"""Publishing a dataset in one commit."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import huggingface_hub
from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi

from irt import interface
from irt.analysis.bank import ItemBank
from irt.errors import IrtError, notify, option
from irt.io import hub
from irt.io.storage import PathLike, is_vacant, replacing_folder
from irt.matrix import ResponseMatrix
from irt.matrix.storage.folder import FORMAT
from irt.models.fitted import Fit
from irt.publish.changes import changes_since
from irt.publish.dataset import CARD, MANIFESTS, OWNED, write_dataset
from irt.text import markdown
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
) -> Publication:
    """Publish a matrix or a bank as the dataset `OWNER/NAME`, without protected text.

    The repository is private unless `public`. With `dry_run`, write what would be sent into that
    folder, with no token and no network. The result has `address`, `revision` and `changed`.
    `fit` is published in place of the default one.

    >>> irt.push_to_hub(irt.simulate(10, 40), "lab/quiz", dry_run="preview").address
    'preview'
    """
    hub.check_name(repository)
    if content.benchmark.protected:
        notify(f"Protected text is left out. {content.benchmark.terms}".strip())
    if dry_run is not None:
        _check_target(Path(dry_run))
        with replacing_folder(dry_run, OWNED) as folder:
            write_dataset(content, repository, folder, fit)
            changes = _announced(dry_run, folder) if FORMAT.holds(dry_run) else ""
        return Publication(str(dry_run), None, False, changes)
    if not huggingface_hub.get_token():
        raise IrtError(
            "Publishing needs a Hugging Face token with write access. Run `hf auth login`, or set "
            f"HF_TOKEN. To see what would be sent, use {option('dry_run')}."
        )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "dataset"
        write_dataset(content, repository, folder, fit)
        return _upload(folder, repository, public)


def _announced(earlier: PathLike, folder: Path) -> str:
    if changes := changes_since(earlier, folder):
        notify(f"Against the earlier version: {changes}")
    return changes


def _check_target(folder: Path) -> None:
    is_earlier_run = (folder / CARD).is_file() and any(
        (folder / name).is_file() for name in MANIFESTS
    )
    if not is_vacant(folder) and not (
        is_earlier_run and "item-response-theory" in (folder / CARD).read_text("utf-8", "replace")
    ):
        raise IrtError(
            f"{folder} exists and is not an earlier dry run, so it was left alone. Name a new "
            "folder."
        )


def _upload(folder: Path, repository: str, public: bool) -> Publication:
    api, parents, changes = HfApi(), [], dict[str | None, str]()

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
        sent = sorted(file.name for file in folder.iterdir())
        is_ours = not present.isdisjoint(MANIFESTS)
        if not is_ours and (foreign := sorted(present.intersection(sent) - {CARD})):
            raise IrtError(
                f"{repository} has its own {listing(foreign)}, which would be overwritten. Publish "
                "under another name."
            )
        if FORMAT.manifest in present and info.sha not in changes:
            changes[info.sha] = _announced(f"hf://{repository}@{info.sha}", folder)
        stale = sorted((present & OWNED).difference(sent)) if is_ours else []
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
    if not public:
        notify("The dataset is private, so on a free account the Hub shows no viewer for it.")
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
