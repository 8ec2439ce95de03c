import hashlib
import json
import threading
from types import SimpleNamespace

import pytest

import irt
from irt.readers.appworld import downloads
from irt.readers.appworld.bundles import write_bundle
from tests.support import cells, refused
from tests.support.servers import serve

BUNDLE = "experiments/outputs/bot_test_normal/leaderboard.bundle"
CUT = (200, b"part", {"Content-Length": 100})


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Serves a leaderboard of one bundle. `faults` are used up first."""

    def packed(members):
        write_bundle(tmp_path / "packed", members)
        data = (tmp_path / "packed").read_bytes()
        return data, hashlib.sha256(data).hexdigest()

    evaluation = json.dumps({"individual": {"a_1": {"success": True}}})
    bundle, digest = packed({"bot_test_normal/evaluations/test_normal.json": evaluation})
    tasks, tasks_digest = packed({"data/tasks/a_1/specs.json": '{"instruction": "Made up."}'})
    files = {
        f"/media/old/{BUNDLE}": bundle,
        f"/media/new/{BUNDLE}": bundle,
        "/tasks/data.bundle": tasks,
        "/api/commits/main": {
            "sha": "new",
            "commit": {"committer": {"date": "2026-11-05T10:00:00Z"}},
        },
        "/api/git/trees/new?recursive=1": {"tree": [{"path": "README.md"}, {"path": BUNDLE}]},
        f"/raw/new/{BUNDLE}": f"version 1\noid sha256:{digest}\nsize {len(bundle)}\n".encode(),
    }
    state = SimpleNamespace(faults=[], requests=[], tokens={})

    def answer(_method, path, headers, _body):
        state.tokens[path.split("/")[1]] = headers.get("Authorization")
        state.requests.append(path)
        if state.faults:
            fault = state.faults.pop(0)
            return fault() if callable(fault) else fault
        return (200, files[path], {}) if path in files else (404, b"", {})

    server = serve(answer)
    for name in ("media", "raw", "api", "tasks"):
        monkeypatch.setenv(f"IRT_APPWORLD_{name.upper()}_URL", f"{server.url}/{name}")
    pinned = {
        "leaderboard": {"commit": "old", "bundles": {"bot_test_normal": [digest, len(bundle)]}},
        "tasks": {"name": "data.bundle", "sha256": tasks_digest, "size": len(tasks)},
    }
    monkeypatch.setenv("IRT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(downloads, "_pinned", lambda: pinned)
    monkeypatch.setattr("irt.io.http.PAUSES", (0, 0, 0))
    yield state
    server.shutdown()
    server.server_close()


def test_it_downloads_once_and_then_uses_the_cache(host):
    matrix = irt.read_appworld()
    assert cells(matrix) == {("bot", "a_1"): 1}
    assert matrix.items["text"].tolist() == ["Made up."]
    irt.read_appworld()
    assert sum(path.startswith(("/media", "/tasks")) for path in host.requests) == 2


def test_a_newer_revision_is_looked_up(host):
    assert irt.read_appworld(revision="main").shape == (1, 1)
    assert f"/media/new/{BUNDLE}" in host.requests
    with refused("HTTP 404. Check the revision"):
        irt.read_appworld(revision="missing")


def test_a_cut_connection_and_a_busy_server_are_retried(host):
    host.faults = [CUT, (503, b"", {}), None]
    assert irt.read_appworld().shape == (1, 1)


@pytest.mark.parametrize(
    ("fault", "message", "n_requests"),
    [
        ((200, b"other", {}), "recorded SHA-256", 4),
        ((404, b"", {}), "HTTP 404", 1),
        (CUT, "Could not download .* in 4 tries", 4),
        (lambda: threading.Event().wait(0.5) or None, "Timeout", 4),
    ],
)
def test_a_lasting_failure_is_explained_and_caches_nothing(
    host, tmp_path, monkeypatch, fault, message, n_requests
):
    monkeypatch.setattr("irt.io.http.TIMEOUT", 0.2 if callable(fault) else 30)
    host.faults = [fault] * 10
    with refused(message):
        irt.read_appworld(revision="old")
    assert len(host.requests) == n_requests
    assert not any(file.is_file() for file in (tmp_path / "cache").rglob("*"))


def test_the_pinned_leaderboard_has_both_splits_of_18_agents():
    names = downloads._pinned()["leaderboard"]["bundles"]
    assert (len(names), len({name.partition("_test_")[0] for name in names})) == (36, 18)


def test_the_newest_is_taken_and_named(host):
    assert "commit new, of 2026-11-05" in irt.read_appworld().benchmark.credit


def test_an_older_leaderboard_is_taken_only_when_asked_for(host):
    host.faults.append((403, b"", {}))
    with refused('an older one.*revision="old"'):
        irt.read_appworld()
    assert "commit old." in irt.read_appworld(revision="old").benchmark.credit


def test_the_branch_main_is_looked_up_each_time(host):
    irt.read_appworld()
    irt.read_appworld(revision="main")
    assert host.requests.count("/api/commits/main") == 2


def test_only_githubs_api_gets_the_token(host, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "made-up")
    irt.read_appworld()
    assert host.tokens == {"api": "Bearer made-up", "raw": None, "media": None, "tasks": None}


def test_at_githubs_limit_the_last_that_was_found_is_offered(host, monkeypatch):
    for name in ("GH_TOKEN", "GITHUB_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    irt.read_appworld()
    host.faults = [(403, b"", {"x-ratelimit-remaining": 0})]
    with refused('set GITHUB_TOKEN.*the last that was found.*revision="new"'):
        irt.read_appworld()
    n_requests = len(host.requests)
    assert irt.read_appworld(revision="new").shape == (1, 1)
    assert len(host.requests) == n_requests
