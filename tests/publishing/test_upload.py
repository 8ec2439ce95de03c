"""The real Hub client, against the stand-in."""

import io
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import numpy as np
import pandas as pd
import pytest
from huggingface_hub import DatasetCard
from markdown_it import MarkdownIt

import irt
from irt.io import hub_session
from irt.io.hub import Address, UnreachableError
from irt.text.local_paths import without_paths
from tests.support import (
    assert_same,
    contents,
    long,
    matrix_of,
    refused,
    run_irt,
    simulate,
    write,
)
from tests.support.hub_stand_in import READ_ONLY_TOKEN, TOKEN, Repository

NAME = "lab/quiz"


@pytest.fixture
def matrix():
    return matrix_of(np.tri(4), text=[f"secret task {k}" for k in range(4)], tier=list("1122"))


def readable(files):
    return "".join(
        pd.read_parquet(io.BytesIO(content)).to_csv()
        if name.endswith(".parquet")
        else content.decode(errors="ignore")
        for name, content in files.items()
    )


@pytest.mark.parametrize("step", ["/api/datasets", "/resolve/"])
def test_a_403_on_a_read_gives_the_hubs_own_reason(hub, matrix, step):
    irt.publish(matrix, NAME)
    hub.faults += [(step, (403, {}, {"X-Error-Message": "Storage is over its quota"}))] * 3
    with refused(r"HTTP 403 \(Storage is over its quota\)") as refusal:
        irt.read(f"hf://{NAME}")
    assert "write" not in str(refusal.value)


@pytest.mark.parametrize(
    ("ending", "revision", "folder"),
    [
        ("@refs/pr/1", "refs/pr/1", ""),
        ("@refs/pr/12/quiz/", "refs/pr/12", "quiz"),
        ("@refs/convert/parquet/quiz", "refs/convert/parquet", "quiz"),
        ("@team%2Fdraft/quiz", "team/draft", "quiz"),
        ("@main/refs/pr/1", "main", "refs/pr/1"),
    ],
)
def test_a_revision_may_hold_slashes(ending, revision, folder):
    assert Address.parse(f"hf://{NAME}{ending}") == Address(NAME, revision, folder)


def test_a_pull_request_is_read(hub, matrix):
    irt.publish(matrix, NAME)
    repository = hub.repositories[NAME]
    repository.refs["refs/pr/1"] = repository.head
    irt.publish(matrix.where(tier="1"), NAME)
    assert_same(irt.read(f"hf://{NAME}@refs/pr/1"), matrix)


def test_one_commit_holds_exactly_the_dry_run_and_reads_back(hub, matrix, tmp_path):
    irt.publish(matrix, NAME, dry_run=tmp_path / "dry")
    assert not hub.requests
    result, repository = irt.publish(matrix, NAME), hub.repositories[NAME]
    assert (result.changed, result.revision, repository.private, len(repository.commits)) == (
        True,
        repository.head,
        True,
        2,
    )
    assert {
        name: c for name, c in repository.files.items() if name != ".gitattributes"
    } == contents(tmp_path / "dry")
    assert hub.objects
    for source in (f"hf://{NAME}", tmp_path / "dry"):
        assert_same(irt.read(source), matrix)


def test_no_change_makes_no_commit_also_from_another_process(hub, matrix, tmp_path):
    matrix.save(tmp_path / "m")
    first, again = (run_irt("publish", tmp_path / "m", NAME).stdout for _ in range(2))
    assert (first.split()[0], again.split()[0]) == ("Published", "Unchanged,")
    assert hub.repositories[NAME].head in again
    assert len(hub.repositories[NAME].commits) == 2


def test_a_change_drops_our_old_files_and_keeps_the_users(hub, matrix):
    old = irt.publish(matrix, NAME).revision
    repository = hub.repositories[NAME]
    repository.commit(repository.files | {"notes.md": b"mine"})
    irt.publish(matrix.where(subject="s0001"), NAME)
    assert len(repository.commits) == 4
    assert ("notes.md" in repository.files, "item_parameters.parquet" in repository.files) == (
        True,
        False,
    )
    assert (irt.read(f"hf://{NAME}").shape, irt.read(f"hf://{NAME}@{old}").shape) == (
        (1, 4),
        (4, 4),
    )


@pytest.mark.parametrize("is_private", [True, False])
def test_the_wrong_visibility_stops_before_any_upload(hub, matrix, is_private):
    hub.repositories[NAME] = Repository(is_private)
    with refused("so nothing was sent"):
        irt.publish(matrix, NAME, public=is_private)
    assert not any("preupload" in path for _, path in hub.requests)
    assert irt.publish(matrix, NAME, public=not is_private).changed


def test_someone_elses_tables_are_not_overwritten(hub, matrix, tmp_path):
    hub.repositories[NAME] = Repository(private=True)
    hub.repositories[NAME].commit({"items.parquet": b"theirs"})
    with refused("has its own items.parquet"):
        irt.publish(matrix, NAME)
    matrix.save(tmp_path / "m")
    with refused("holds the matrix"):
        irt.publish(matrix, NAME, dry_run=tmp_path / "m")


@pytest.mark.parametrize(
    "call",
    ["/create", "/validate-yaml", "/preupload/", "/objects/batch", "/objects/upload", "/commit/"],
)
@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_hub_is_retried(hub, matrix, call, status):
    hub.fail(call, status, times=2)
    assert irt.publish(matrix, NAME).changed
    assert not hub.faults


def test_a_commit_whose_answer_is_lost_is_not_made_twice(hub, matrix):
    hub.faults.append(("/commit/", lambda answer: answer() and None))
    assert irt.publish(matrix, NAME).changed
    assert len(hub.repositories[NAME].commits) == 2


@pytest.mark.parametrize(
    ("token", "fault", "message"),
    [
        ("", None, "hf auth login"),
        ("hf_" + "x" * 34, None, "refused the token"),
        (READ_ONLY_TOKEN, None, "no write access"),
        (TOKEN, ("/commit/", 500, 9), "HTTP 500.*Try again"),
        (TOKEN, ("/objects/upload", 503, 99), "HTTP 503.*Try again"),
        (TOKEN, ("/commit/", 429, 1, 3600), "limiting requests.*in 3600 seconds"),
    ],
)
def test_a_failure_names_the_fix_and_changes_nothing(
    hub, matrix, monkeypatch, token, fault, message
):
    hub.repositories[NAME] = Repository(private=True)
    monkeypatch.setenv("HF_TOKEN", token)
    if fault:
        hub.fail(*fault)
    with refused(message) as caught:
        irt.publish(matrix, NAME)
    assert "hf_" not in str(caught.value)
    assert len(hub.repositories[NAME].commits) == 1


def test_a_silent_hub_times_out(hub, matrix, monkeypatch):
    monkeypatch.setattr("irt.io.hub_session.TIMEOUT", 0.2)
    hub.faults.append(("/create", lambda _: threading.Event().wait(1) or None))
    with refused("cannot be reached .ReadTimeout"):
        irt.publish(matrix, NAME)


def test_being_offline_is_explained(hub):
    done = run_irt("rank", f"hf://{NAME}", env=os.environ | {"HF_HUB_OFFLINE": "1"})
    assert (done.returncode, "HF_HUB_OFFLINE" in done.stderr, hub.requests) == (2, True, [])


@pytest.mark.parametrize("name", ["quiz", "lab/a b", "lab/a/b", "lab/..", "lab/é"])
def test_a_bad_name_is_refused(matrix, name):
    with refused("not a repository name"):
        irt.publish(matrix, name)


def test_reading_explains_a_missing_or_gated_dataset(hub, matrix):
    with refused("no such dataset"):
        irt.read(f"hf://{NAME}")
    irt.publish(matrix, NAME)
    with refused("no such revision"):
        irt.read(f"hf://{NAME}@nope")
    hub.repositories[NAME].gated = True
    with refused("gated"):
        irt.read(f"hf://{NAME}")


def test_protected_text_stays_behind_whatever_was_done_to_the_matrix(hub, matrix):
    subjects = pd.DataFrame({"llm": ["a", "a", "b", "c"]}, matrix.subjects.index)
    protected = matrix.with_columns(subjects=subjects).with_facts(
        protected=True, terms="Only encrypted."
    )
    derived = irt.merge([matrix_of([[1]]), protected]).where(tier=["1", "2"]).pool("llm")
    for content in (derived, irt.shorten(derived, 2)):
        irt.publish(content, NAME, force=True)  # A bank takes the place of the matrix.
        assert b"Only encrypted" in hub.repositories[NAME].files["README.md"]
        assert "secret" not in readable(hub.repositories[NAME].files)
    assert "responses.parquet" not in hub.repositories[NAME].files


def test_no_local_path_or_token_is_published(tmp_path):
    rows = [
        ("/home/ann/runs/tuned", "q", 0, 'File "/home/ann/x.py", line 1'),
        ("lab/base", "q", 1, f"C:\\Users\\ann\\y {TOKEN}"),
    ]
    matrix = long(*rows, columns=("subject", "item", "response", "reason")).with_facts(
        description="From /home/ann/data."
    )
    irt.publish(matrix, NAME, dry_run=tmp_path / "dry")
    text = readable(contents(tmp_path / "dry"))
    assert not any(private in text for private in ("/ann", "\\ann", TOKEN, str(tmp_path)))
    assert list(irt.read(tmp_path / "dry").subjects.index) == ["lab/base", "tuned"]


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("hf//home/ann/m", "hf/…/m"),
        ("vllm:/mnt/ann/m", "vllm:…/m"),
        ("see ../ann/m and ~/x", "see …/m and …/x"),
        (r"C:\Users\Ann Lee\m or \\server\ann\m", "…/m or …/m"),
        (r"expected '1 \n2 \n3', got 1/2/3", None),
        ("lab/model/run, </b> and https://example.org/a/b", None),
    ],
)
def test_what_counts_as_a_path(text, shared):
    assert without_paths(text) == (shared or text)


def test_item_ids_that_are_paths_are_refused(tmp_path):
    with refused("item ids are local paths"):
        irt.publish(long(("m", "/mnt/ann/q.json", 1)), NAME, dry_run=tmp_path / "dry")


def test_names_stay_text_in_the_card(matrix, tmp_path):
    name = "x: [y]\n---\n# <script>|*`![a](b)"
    irt.publish(
        matrix.rename({"s0000": name}).with_facts(name=name, description=name, licence="My Own"),
        NAME,
        dry_run=tmp_path / "dry",
    )
    card = DatasetCard.load(tmp_path / "dry/README.md")
    assert (card.data.pretty_name, card.data.license) == (" ".join(name.split()), "other")
    html = MarkdownIt().enable("table").render(card.text)
    assert [html.count(tag) for tag in ("<script", "<h1", "<img")] == [0, 1, 1]
    assert html.partition("</table>")[0].count("<td") == 4 * 6
    assert html.count('<code class="language-') == 4  # references, installing, loading and citing
    assert "as given with the results" not in html


def test_the_datasets_library_loads_every_config(matrix, tmp_path):
    datasets = pytest.importorskip("datasets")
    irt.publish(matrix, NAME, dry_run=tmp_path / "dry")
    folder, options = (
        str(tmp_path / "dry"),
        {"split": "train", "cache_dir": str(tmp_path / "cache")},
    )
    sizes = {
        name: len(datasets.load_dataset(folder, name, **options))
        for name in datasets.get_dataset_config_names(folder)
    }
    assert sizes == {
        "responses": 16,
        "subjects": 4,
        "items": 4,
        "subject_parameters": 4,
        "item_parameters": 4,
    }
    assert datasets.load_dataset(folder, **options)[0] == {
        "subject": "s0000",
        "item": "q0000",
        "trial": 1,
        "response": 1,
    }


def test_a_bank_is_published_and_scores_from_the_hub(hub, cli, tmp_path):
    bank = irt.shorten(simulate(10, 30).matrix, 5)
    bank.save(tmp_path / "bank")
    cli("publish", "bank", NAME)
    write(tmp_path / "new.csv", "item,correct\n" + "".join(f"{item},1\n" for item in bank.form))
    assert cli("score", f"hf://{NAME}", "new.csv").out == cli("score", "bank", "new.csv").out


def test_the_wait_in_ratelimit_is_honoured(hub, matrix, monkeypatch):
    waits = []
    monkeypatch.setattr("irt.io.hub.time.sleep", waits.append)
    for call in ("/commit/", "/objects/upload"):
        hub.faults.append((call, (429, {}, {"RateLimit": '"api";r=0;t=55'})))
    assert irt.publish(matrix, NAME).changed
    assert waits == [55, 55]


def test_a_refused_card_is_an_outside_failure(hub, cli, matrix):
    matrix.save("m")
    hub.faults.append(("/validate-yaml", (400, {"errors": [{"message": "bad tag"}]}, {})))
    assert "bad tag" in cli("publish", "m", NAME, status=2).err


def test_another_licence_is_named(matrix, tmp_path):
    irt.publish(matrix.with_facts(licence="Our Terms 2"), NAME, dry_run=tmp_path / "dry")
    data = DatasetCard.load(tmp_path / "dry/README.md").data
    assert (data.license, data.to_dict()["license_name"]) == ("other", "our-terms-2")


def test_a_dataset_once_read_opens_offline(hub, matrix):
    irt.publish(matrix, NAME)
    online = run_irt("rank", f"hf://{NAME}")
    offline = run_irt("rank", f"hf://{NAME}", env=os.environ | {"HF_HUB_OFFLINE": "1"})
    assert (offline.returncode, offline.stdout) == (0, online.stdout)


def test_an_old_copy_does_not_stand_in_for_a_hub_that_is_down(hub, matrix, monkeypatch):
    revision = irt.publish(matrix, NAME).revision
    irt.read(f"hf://{NAME}")

    def unreachable(address):
        raise UnreachableError("The Hub cannot be reached.")

    monkeypatch.setattr("irt.io.hub.list_files", unreachable)
    with refused("may be out of date, set HF_HUB_OFFLINE=1"):
        irt.read(f"hf://{NAME}")
    assert_same(irt.read(f"hf://{NAME}@{revision}"), matrix)


def test_an_estimate_on_the_prior_is_published_as_a_bound(matrix, tmp_path):
    irt.publish(matrix, NAME, dry_run=tmp_path / "dry")
    passed_by_all = pd.read_parquet(tmp_path / "dry/item_parameters.parquet").iloc[0]
    assert passed_by_all[["difficulty", "lower", "upper"]].isna().tolist() == [True, True, False]


def test_the_card_has_no_local_path_and_no_guessed_ability(tmp_path):
    wide = irt.simulate(10, 40).wide()
    wide.iloc[0] = 1
    matrix = irt.ResponseMatrix.from_wide(wide).with_facts(
        licence="see /home/al/LICENSE", terms="in /home/al/terms.txt"
    )
    irt.publish(matrix, NAME, dry_run=tmp_path / "dry")
    card = (tmp_path / "dry/README.md").read_text()
    assert "home/" not in card
    assert f"| > {irt.fit(matrix).subjects['lower'].iloc[0]:.2f} |" in card.replace("\\", "")


def test_another_threads_calls_are_left_as_they_are(hub):
    def state():
        response = huggingface_hub.get_session().get(f"{hub.url}/api/datasets/{NAME}")
        return response.status_code, bool(huggingface_hub.constants.HF_HUB_DISABLE_XET)

    hub.fail("/api/datasets", 503)
    with hub_session.guarded(), ThreadPoolExecutor(1) as pool:
        assert pool.submit(state).result() == (503, False)
        assert huggingface_hub.constants.HF_HUB_DISABLE_XET


def test_guarded_calls_in_two_threads_leave_the_clients_setting_as_it_was():
    setting = huggingface_hub.constants.HF_HUB_DISABLE_XET
    has_entered = threading.Event()
    may_leave = threading.Event()

    def second_call():
        with hub_session.guarded():
            has_entered.set()
            may_leave.wait()

    with ThreadPoolExecutor(1) as pool:
        with hub_session.guarded():
            pool.submit(second_call)
            has_entered.wait(0.2)
        may_leave.set()
    assert huggingface_hub.constants.HF_HUB_DISABLE_XET is setting


def test_words_written_on_the_hub_outlive_an_update(hub, matrix):
    hub.repositories[NAME] = repository = Repository(private=True)
    repository.commit({"README.md": b"---\nlanguage: [en]\n---\n\nWritten first.\n"})
    irt.publish(matrix, NAME)
    repository.commit(repository.files | {"README.md": repository.files["README.md"] + b"\nAdded."})
    irt.publish(matrix.where(subject=matrix.subjects.index[1:]), NAME)
    card = repository.files["README.md"].decode()
    assert all(words in card for words in ("language:\n- en", "Written first.", "Added."))
    assert "A response matrix of 3 models" in card


def test_another_benchmarks_dataset_is_left_alone(hub, matrix):
    irt.publish(matrix, NAME)
    head = hub.repositories[NAME].head
    with refused("shares no item.*force=True"):
        irt.publish(irt.ResponseMatrix.from_wide(matrix.wide().add_prefix("other")), NAME)
    assert hub.repositories[NAME].head == head


@pytest.mark.parametrize(
    ("given", "id_"),
    [
        ("Apache 2.0", "apache-2.0"),
        ("Apache License, Version 2.0", "apache-2.0"),
        ("MIT License", "mit"),
        ("GPLv3", "gpl-3.0"),
        ("CC BY-NC 4.0", "cc-by-nc-4.0"),
        ("3-Clause BSD", "bsd-3-clause"),
        ("CC0", "cc0-1.0"),
        ("Apache 1.1", "other"),
        ("MIT with limits", "other"),
    ],
)
def test_licences_as_people_spell_them(matrix, tmp_path, given, id_):
    irt.publish(matrix.with_facts(licence=given), NAME, dry_run=tmp_path / "dry")
    assert DatasetCard.load(tmp_path / "dry/README.md").data.license == id_
