"""`irt.publish`: sending a dataset to the Hugging Face Hub in one commit, or previewing it."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import huggingface_hub
from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi

from irt import interface
from irt.api.banks import ItemBank
from irt.data import ResponseMatrix
from irt.errors import IrtError, notify, option
from irt.io import hub
from irt.io.atomic_writes import replacing_folder
from irt.io.files import read_text
from irt.io.outputs import Output, Request, in_the_way, is_forced, writing_folder
from irt.io.paths import PathLike
from irt.models.result import Fit
from irt.present import markdown
from irt.publishing.card_edits import with_users_words
from irt.publishing.changes import changes_since
from irt.publishing.dataset import CARD, MANIFESTS, OWNED, write_dataset
from irt.text.phrases import listing


@dataclass(frozen=True)
class Publication:
    """What `irt.publish` did.

    Attributes:
        address: The dataset's URL, or the folder of a dry run.
        revision: The commit that holds it, or None for a dry run.
        changed: Whether a commit was made. It is false if the dataset was up to date, and for a
            dry run.
        changes: How it differs from the version that it replaced, in sentences.
    """

    address: str
    revision: str | None
    changed: bool
    changes: str = ""


@interface.public
def publish(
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

    >>> irt.publish(irt.simulate(10, 40), "lab/quiz", dry_run="preview").address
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
        return _Upload(folder, repository, public, force).run()


def _preview(
    content: ResponseMatrix | ItemBank, repository: str, path: Path, fit: Fit | None, force: bool
) -> Publication:
    """Write the dataset into a folder, which is then treated as the repository would be."""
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
    """Return how the dataset differs from the earlier one, and give that as a notice."""
    changes = changes_since(earlier, folder, force)
    if changes:
        notify(f"Against the earlier version: {changes}")
    return changes


class _Upload:
    """The sending of a finished folder, which may take several attempts.

    Each attempt starts from the repository's present state, and its commit is refused if that has
    moved on. So an attempt can be repeated after a lost reply, or after someone else's commit.
    """

    def __init__(self, folder: Path, repository: str, public: bool, force: bool) -> None:
        self.api = HfApi()
        self.folder = folder
        self.repository = repository
        self.public = public
        self.force = force
        self.files = sorted(file.name for file in folder.iterdir())
        self.our_card = (folder / CARD).read_text("utf-8")  # without the user's words
        # For each commit that an attempt started from, in order, how this dataset differs from it.
        self.changes: dict[str | None, str] = {}

    def run(self) -> Publication:
        """Attempt the commit until it is made, and compare it with the version that it replaced.

        That is where the last attempt started, with one exception. After a lost reply, an attempt
        starts from our own commit and finds nothing to change, so the attempt before it counts.
        """
        revision = hub.call(self.repository, self._attempt)
        parents = [parent for parent in self.changes if parent != revision]
        replaced = parents[-1] if parents else revision
        address = f"{self.api.endpoint}/datasets/{self.repository}"
        return Publication(address, revision, changed=bool(parents), changes=self.changes[replaced])

    def _attempt(self) -> str:
        """Make the commit, and return its id. If nothing changes, that is its parent's."""
        self.api.create_repo(
            self.repository, repo_type="dataset", private=not self.public, exist_ok=True
        )
        info = self.api.dataset_info(self.repository)
        _check_visibility(self.repository, bool(info.private), self.public)
        parent = info.sha
        present = self._files_at(parent)
        was_ours = not present.isdisjoint(MANIFESTS)
        if not was_ours:
            self._check_replaces_nothing(present)
            self.changes[parent] = ""
        elif parent not in self.changes:
            earlier = f"hf://{self.repository}@{parent}"
            self.changes[parent] = _announced(earlier, self.folder, self.force)

        self._write_card(parent, has_card=CARD in present, was_ours=was_ours)
        stale = sorted((present & OWNED).difference(self.files)) if was_ours else []
        return self._commit(parent, stale)

    def _files_at(self, revision: str | None) -> set[str]:
        if not revision:  # The repository has no commit yet.
            return set()
        return set(
            self.api.list_repo_files(self.repository, repo_type="dataset", revision=revision)
        )

    def _check_replaces_nothing(self, present: set[str]) -> None:
        """Refuse to write over files that irt did not make. A card is merged, and so is safe."""
        foreign = sorted(present.intersection(self.files) - {CARD})
        if foreign and not self.force:
            raise in_the_way(
                f"{self.repository} has its own {listing(foreign)}", "Publish under another name"
            )

    def _write_card(self, parent: str | None, *, has_card: bool, was_ours: bool) -> None:
        old_card = read_text(hub.download(self.repository, CARD, parent)) if has_card else ""
        place = f"The card of {self.repository}"
        card = with_users_words(self.our_card, old_card, place, was_ours=was_ours, force=self.force)
        (self.folder / CARD).write_text(card, "utf-8", newline="\n")

    def _commit(self, parent: str | None, stale: list[str]) -> str:
        additions = [CommitOperationAdd(name, self.folder / name) for name in self.files]
        # Given several files, the client sends them from threads, but `hub.call` sets time-outs
        # and notices a busy Hub only in this one. So they are sent one at a time.
        for addition in additions:
            self.api.preupload_lfs_files(
                self.repository, [addition], repo_type="dataset", free_memory=False
            )
        deletions = [CommitOperationDelete(name) for name in stale]
        operations: list[CommitOperation] = [*additions, *deletions]
        commit = self.api.create_commit(
            self.repository,
            operations,
            commit_message="Publish with irt",
            commit_description=markdown.escape(self.changes[parent]),
            repo_type="dataset",
            parent_commit=parent,
        )
        return commit.oid


def _check_visibility(repository: str, is_private: bool, public: bool) -> None:
    """Refuse a repository that is not as the user believes. irt never changes who can see one."""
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
