"""Serves the review page to one person, on the loopback address."""

import os
import secrets
import socket
from typing import Any
from urllib.parse import urlsplit

import flask
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from irt.data.columns.answers import KEY_JOINT
from irt.data.response_matrix import tests_of
from irt.data.versions.revisions import check_rescorable
from irt.data.versions.verdicts import describe
from irt.errors import IrtError, option, without_notices
from irt.items.audit.grid import grid_of
from irt.present.pages import templates
from irt.present.pages.formulas import formulas_in
from irt.present.tables.table import rows_of
from irt.reviewing.queue import ChangedMeanwhileError, Entry, Queue
from irt.text.phrases import count, one_line, shortened

HOST = "127.0.0.1"
_LOCAL_NAMES = (HOST, "localhost", "::1")
_STALE = (
    "This address is not that of the running review, which has a new one each time it starts. Open "
    "the whole address that irt review printed last. Saved verdicts are safe."
)
_MOST_FOUND = 200
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class _Unlogged(WSGIRequestHandler):
    def log(self, *_: Any) -> None:
        """Each line would hold the secret."""


def bound_server(queue: Queue, port: int) -> tuple[BaseWSGIServer, str]:
    """The server, not yet serving, and its address."""
    secret = secrets.token_urlsafe(24)
    try:  # Werkzeug would end the process if it could not bind.
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        raise IrtError(
            f"Cannot listen on port {port}: {cause}. Choose another with {option('port')}."
        ) from None
    with listener:
        server = make_server(
            HOST,
            port,
            _application(queue, secret),
            threaded=True,
            request_handler=_Unlogged,
            fd=listener.fileno(),
        )
        return server, f"http://{HOST}:{listener.getsockname()[1]}/{secret}/"


def _application(queue: Queue, secret: str) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 2**20
    request = flask.request

    @app.before_request
    def admit() -> None:
        # Any port will do, since a tunnel may have another.
        is_local = urlsplit(f"//{request.host}").hostname in _LOCAL_NAMES
        is_own_origin = request.origin in (None, f"http://{request.host}")
        given = request.path.split("/")[1].encode()
        if not (is_local and is_own_origin and secrets.compare_digest(given, secret.encode())):
            flask.abort(flask.make_response({"error": _STALE} if request.is_json else _STALE, 403))

    @app.after_request
    def protect(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(IrtError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, 409 if isinstance(error, ChangedMeanwhileError) else 422

    @app.get(f"/{secret}/")
    def page() -> str:
        facts = queue.study.matrix.benchmark
        return templates.fill(
            "review.html",
            ["base", "item", "review"],
            ["dom", "theme", "packing", "prose", "review"],
            formulas=formulas_in([]),
            facts=facts,
            file=queue.shared_table.path.name,
            is_sensitive=facts.protected,
        )

    @app.post(f"/{secret}/next")
    def show_next() -> dict[str, Any]:
        with without_notices():
            return _screen(queue, request.json.get("item"), request.json["skipped"])

    @app.post(f"/{secret}/verdict")
    def record() -> dict[str, str]:
        entry, seen = (Entry(**request.json[name]) for name in ("entry", "seen"))
        return queue.record(request.json["item"], entry, seen)._asdict()

    @app.post(f"/{secret}/find")
    def find() -> dict[str, Any]:
        with without_notices():
            found = queue.find(query := request.json["query"])
        what = "Found" if query.strip() else "With your verdict or note, the last first"
        cut = f" These are the first {_MOST_FOUND}." * (len(found) > _MOST_FOUND)
        rows = found.head(_MOST_FOUND).assign(
            text=lambda own: [shortened(one_line(one), 140) for one in own["text"]]
        )
        return {"rows": rows_of(rows), "summary": f"{what}: {count(len(found), 'item')}.{cut}"}

    return app


def _screen(queue: Queue, item: str | None, skipped: list[str]) -> dict[str, Any]:
    """`item` if one is asked for, and otherwise the most suspect that has not been skipped."""
    standing, study = queue.standing(), queue.study
    is_skipped = standing.upcoming.isin(skipped)
    if item not in study.matrix.items.index:
        item = next(iter(standing.upcoming[~is_skipped]), None)
    progress = templates.part("progress.html", standing=standing, n_skipped=int(is_skipped.sum()))
    if item is None:
        return {"progress": progress, "item": None}
    view, disputed = study.view(item), standing.everyone.disputed
    tests = tests_of(study.matrix)
    grid = grid_of(tests[tests["item"] == item], study.names)
    try:
        check_rescorable(study.matrix, item)
        why_no_rekey = ""
    except IrtError as error:
        why_no_rekey = str(error)
    entry = queue.entry(item)
    dispute = describe(disputed.loc[[item]]) if item in disputed.index else ""
    return {
        "progress": progress,
        "item": item,
        "html": templates.part(
            "reviewed.html", view=view, grid=grid, dispute=dispute, decided=entry.in_words
        ),
        "formulas": formulas_in([view.text, *(one.text for one in view.answers)])["trees"],
        "entry": entry._asdict(),
        "suggestedKey": "" if why_no_rekey else view.suggested_key,
        "whyNoRekey": why_no_rekey,
        "suspectTests": KEY_JOINT.join(view.suspect_tests) if grid else None,
    }
