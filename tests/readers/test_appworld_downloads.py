import hashlib
import threading
from types import SimpleNamespace

import pytest

import irt
from irt.readers.appworld import downloads
from irt.readers.appworld.bundles import write_bundle
from tests.support import noticed, refused, totals
from tests.support.leaderboards import OFFICIAL_FILE, write_leaderboard
from tests.support.servers import serve

BUNDLE = "experiments/outputs/bot_test_normal/leaderboard.bundle"
CUT = (200, b"part", {"Content-Length": 100})
WHOLE = {"bot": (6, 12), "droid": (12, 12)}


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Serves two agents, at the commits old and new. `faults` are used up first."""
    clone = write_leaderboard(tmp_path / "clone", bot=3, droid=6)
    write_bundle(tmp_path / "tasks", {"data/tasks/n0_1/specs.json": '{"instruction": "Made up."}'})
    tasks = (tmp_path / "tasks").read_bytes()
    paths = [file.relative_to(clone).as_posix() for file in sorted(clone.rglob("*.bundle"))]
    files = {
        "/tasks/data.bundle": tasks,
        "/api/commits/main": {
            "sha": "new",
            "commit": {"committer": {"date": "2026-11-05T10:00:00Z"}},
        },
        "/api/git/trees/new?recursive=1": {"tree": [{"path": p} for p in ["README.md", *paths]]},
    }
    pinned_bundles = {}
    for commit in ("old", "new"):
        files[f"/raw/{commit}/{OFFICIAL_FILE}"] = (clone / OFFICIAL_FILE).read_bytes()
        for path in paths:
            bundle = (clone / path).read_bytes()
            digest = hashlib.sha256(bundle).hexdigest()
            pointer = f"version 1\noid sha256:{digest}\nsize {len(bundle)}\n"
            files[f"/media/{commit}/{path}"] = bundle
            files[f"/raw/{commit}/{path}"] = pointer.encode()
            pinned_bundles[path.split("/")[2]] = [digest, len(bundle)]
    state = SimpleNamespace(faults=[], requests=[], tokens={}, files=files)

    def answer(_method, path, headers, _body):
        state.tokens[path.split("/")[1]] = headers.get("Authorization")
        state.requests.append(path)
        if state.faults:
            fault = state.faults.pop(0)
            return fault() if callable(fault) else fault
        content = files.get(path, (404, b"", {}))
        return content if isinstance(content, tuple) else (200, content, {})

    server = serve(answer)
    for name in ("media", "raw", "api", "tasks"):
        monkeypatch.setenv(f"IRT_APPWORLD_{name.upper()}_URL", f"{server.url}/{name}")
    state.pinned = {
        "leaderboard": {"commit": "old", "bundles": pinned_bundles},
        "tasks": {
            "version": "0.1.0",
            "name": "data.bundle",
            "sha256": hashlib.sha256(tasks).hexdigest(),
            "size": len(tasks),
        },
    }
    monkeypatch.setenv("IRT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(downloads, "_pinned", lambda: state.pinned)
    monkeypatch.setattr("irt.io.http.PAUSES", (0, 0, 0))
    yield state
    server.shutdown()
    server.server_close()


def test_it_downloads_once_and_then_uses_the_cache(host):
    matrix = irt.read_appworld()
    assert totals(matrix) == WHOLE
    assert matrix.items["text"].dropna().to_dict() == {"n0_1": "Made up."}
    assert matrix.subjects["official_entry"].tolist() == ["botN-botC", "droidN-droidC"]
    irt.read_appworld()
    assert sum(path.startswith(("/media", "/tasks")) for path in host.requests) == 5


def test_a_bundle_outside_git_lfs_is_read(host, tmp_path):
    host.files[f"/raw/new/{BUNDLE}"] = host.files.pop(f"/media/new/{BUNDLE}")
    assert totals(irt.read_appworld()) == WHOLE
    assert host.requests.count(f"/raw/new/{BUNDLE}") == 1

    [cached] = (tmp_path / "cache").rglob("bot_test_normal.bundle")
    cached.unlink()
    assert totals(irt.read_appworld(revision="new")) == WHOLE


@pytest.mark.parametrize(
    ("address", "content", "why"),
    [
        ("media", (404, b"", {}), "HTTP 404"),
        ("media", b"other", "recorded SHA-256"),
        ("raw", (404, b"", {}), "HTTP 404"),
        ("raw", b"neither a pointer nor a bundle", "not an AppWorld bundle"),
    ],
)
def test_a_bad_bundle_costs_only_itself(host, address, content, why):
    host.files[f"/{address}/new/{BUNDLE}"] = content
    with noticed(f"Left out bot_test_normal.*{why}"):
        assert totals(irt.read_appworld()) == WHOLE | {"bot": (3, 6)}


def test_a_download_is_held_against_the_official_figures(host, tmp_path):
    other = write_leaderboard(tmp_path / "other", bot=3, droid=5)
    host.files[f"/raw/new/{OFFICIAL_FILE}"] = (other / OFFICIAL_FILE).read_bytes()
    with noticed("Left out droid_test_normal. Its task goal completion is 100.0, and .* 83.3"):
        assert totals(irt.read_appworld()) == {"bot": (6, 12)}


def test_a_failing_connection_costs_no_agent_and_names_what_is_cached(host, tmp_path):
    irt.read_appworld(revision="old")
    next((tmp_path / "cache").rglob("bot_test_normal.bundle")).unlink()
    host.files[f"/media/new/{BUNDLE}"] = (503, b"", {})
    with refused('newest leaderboard could not be fetched.*503.*in the cache.*revision="old"'):
        irt.read_appworld()


def test_text_of_another_version_of_the_data_is_not_attached(host):
    host.pinned["tasks"]["version"] = "0.0.9"
    with noticed("no text.*Give version 0.1.0 as tasks="):
        assert "text" not in irt.read_appworld().items


def test_a_newer_revision_is_looked_up(host):
    assert totals(irt.read_appworld(revision="main")) == WHOLE
    assert f"/media/new/{BUNDLE}" in host.requests
    with refused('HTTP 404. Check the revision.*in the cache.*revision="new"'):
        irt.read_appworld(revision="missing")


def test_a_cut_connection_and_a_busy_server_are_retried(host):
    host.faults = [CUT, (503, b"", {}), None]
    assert totals(irt.read_appworld()) == WHOLE


@pytest.mark.parametrize(
    ("fault", "message", "n_requests"),
    [
        ((200, b"a proxy's page", {}), "not valid JSON", 1),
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


def test_a_host_that_alters_every_bundle_stops_the_build(host, tmp_path):
    host.files.update({path: b"other" for path in host.files if path.startswith("/media")})
    with refused("recorded SHA-256"):
        irt.read_appworld()
    assert not list((tmp_path / "cache").rglob("*.bundle"))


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
    with refused('set GITHUB_TOKEN.*of 2026-11-05 that is in the cache.*revision="new"'):
        irt.read_appworld()
    n_requests = len(host.requests)
    assert totals(irt.read_appworld(revision="new")) == WHOLE
    assert len(host.requests) == n_requests
