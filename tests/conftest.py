import atexit
import json
import os
import shutil
import socket
import tempfile
from typing import NamedTuple

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

from tests.support.hub_stand_in import TOKEN, Hub
from tests.support.servers import serve

# The Hub's client reads its address when imported, so the stand-in starts before anything else.
_hub = Hub()
_server = serve(_hub)
_hub.url, _home = _server.url, tempfile.mkdtemp()
atexit.register(_server.server_close)
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _name in ("HF_HUB_OFFLINE", "HF_HUB_DISABLE_XET"):
    os.environ.pop(_name, None)
os.environ |= {
    "HF_ENDPOINT": _server.url,
    "HF_HOME": _home,
    "HF_HUB_CACHE": f"{_home}/hub",
    "IRT_CACHE": f"{_home}/irt",
    "HF_TOKEN": TOKEN,
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    "NO_PROXY": "127.0.0.1,localhost",
    "no_proxy": "127.0.0.1,localhost",
    "COLUMNS": "80",
}

# HYPOTHESIS_PROFILE=long searches for minutes, from new seeds.
_common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, max_examples=60, **_common)
settings.register_profile("long", max_examples=2500, **_common)
settings.register_profile(
    "brief", derandomize=True, max_examples=10, phases=["generate"], **_common
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(autouse=True)
def no_outside_hosts(monkeypatch):
    look_up = socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        assert host in ("127.0.0.1", "localhost", None), f"a test tried to reach {host}"
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)


@pytest.fixture
def hub(monkeypatch):
    monkeypatch.setattr("irt.io.hub.PAUSES", (0, 0, 0))
    _hub.reset()
    shutil.rmtree(f"{_home}/hub", ignore_errors=True)
    return _hub


class Done(NamedTuple):
    out: str
    err: str

    @property
    def table(self):
        return pd.DataFrame(json.loads(self.out))


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs `irt` in this process, in a scratch folder, and checks its exit status."""
    from irt.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        done = Done(*capsys.readouterr())
        assert ending.value.code == status, done.err
        return done

    return run


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's folder. Tests only read it."""
    from irt.demo import run_demo

    folder = tmp_path_factory.mktemp("demo") / "demo"
    run_demo(folder)
    return folder


@pytest.fixture(scope="session")
def agents(demo):
    """18 simulated agents on 585 tasks, with text, tiers, groups, splits and scores."""
    import irt

    return irt.read(demo / "appworld")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    from playwright.sync_api import sync_playwright

    names = {
        "chromium": ("chromium", "chromium-browser", "google-chrome"),
        "firefox": ("firefox-esr", "firefox"),
    }
    if not (program := next(filter(None, map(shutil.which, names[request.param])), None)):
        assert not os.environ.get("IRT_SKIP_NOTHING"), f"{request.param} is missing"
        pytest.skip(f"needs {request.param} on the PATH")
    # Neither may reach any host but this one.
    offline = {
        "chromium": {
            "args": [
                "--disable-background-networking",
                "--disable-component-update",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            ]
        },
        "firefox": {"channel": "moz-firefox", "firefox_user_prefs": {"network.dns.disabled": True}},
    }
    with sync_playwright() as playwright:
        running = playwright[request.param].launch(
            executable_path=program, **offline[request.param]
        )
        yield running
        running.close()


@pytest.fixture(scope="session")
def sandbox():
    from irt.grading.runner import check_sandbox
    from irt.grading.sandbox import SandboxError
    from irt.grading.settings import Settings

    try:
        check_sandbox(Settings())
    except SandboxError as error:
        if os.environ.get("IRT_SKIP_NOTHING"):
            raise
        pytest.skip(str(error))
