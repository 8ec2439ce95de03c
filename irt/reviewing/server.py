"""Serves the review page to one person, on this machine alone.

The page may show protected text, and it writes to a file. So the server listens only on the
loopback address, and every path starts with a random secret that is new each time. That keeps out
the machine's other users, and other sites that are open in the same browser.

    GET  /SECRET/          the page
    POST /SECRET/next      {item, skipped}       ->  the screen of an item
    POST /SECRET/verdict   {item, entry, seen}   ->  the entry as it was stored
    POST /SECRET/find      {query}               ->  the items that match

If irt refuses a POST, or cannot use the file, it answers with {error}, a sentence for the reviewer.
"""

import os
import secrets
import socket
from functools import partial
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import flask
from flask import request
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from irt.errors import IrtError, option, without_notices
from irt.reviewing import screens
from irt.reviewing.queue import Queue
from irt.reviewing.verdict_file import ChangedMeanwhileError, Entry

_HOST = "127.0.0.1"
_LOCAL_NAMES = (_HOST, "localhost", "::1")
_SECRET_BYTES = 24
_LARGEST_REQUEST_BYTES = 2**20
_PROTECTIVE_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_WRONG_ADDRESS = (
    "This address is not that of the running review, which has a new one each time it starts. Open "
    "the whole address that irt review printed last. Saved verdicts are safe."
)


class _SilentHandler(WSGIRequestHandler):
    def log(self, *_: Any) -> None:
        """Log nothing, since each line would hold the secret."""


def bound_server(queue: Queue, port: int) -> tuple[BaseWSGIServer, str]:
    """Return a server that has its port but is not yet serving, and the address of its page.

    The port 0 means any free one.
    """
    secret = secrets.token_urlsafe(_SECRET_BYTES)
    with _listening_socket(port) as listener:
        server = make_server(
            _HOST,
            port,
            _application(queue, secret),
            threaded=True,
            request_handler=_SilentHandler,
            fd=listener.fileno(),  # The server makes its own copy of the socket.
        )
        _, bound_port = listener.getsockname()
    return server, f"http://{_HOST}:{bound_port}/{secret}/"


def _listening_socket(port: int) -> socket.socket:
    """Bind the port here, since Werkzeug would end the whole process if it could not."""
    try:
        return socket.create_server((_HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
    except OverflowError as error:  # The number is too large or too small for a port.
        cause = str(error)
    raise IrtError(f"Cannot listen on port {port}: {cause}. Choose another with {option('port')}.")


def _application(queue: Queue, secret: str) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = _LARGEST_REQUEST_BYTES
    app.before_request(partial(_refuse_strangers, secret))
    app.after_request(_add_protective_headers)
    app.register_error_handler(IrtError, _explain_error)
    app.register_error_handler(OSError, _explain_error)

    app.add_url_rule(f"/{secret}/", "page", partial(screens.page_html, queue))
    for route, answer in {"next": _next, "verdict": _verdict, "find": _find}.items():
        app.add_url_rule(f"/{secret}/{route}", route, partial(answer, queue), methods=["POST"])
    return app


def _next(queue: Queue) -> dict[str, Any]:
    with without_notices():
        return screens.screen_of(queue, request.json.get("item"), request.json["skipped"])


def _verdict(queue: Queue) -> dict[str, str]:
    entry = Entry(**request.json["entry"])
    seen = Entry(**request.json["seen"])
    return queue.file.record(request.json["item"], entry, seen)._asdict()


def _find(queue: Queue) -> dict[str, Any]:
    with without_notices():
        return screens.search_results(queue, request.json["query"])


def _refuse_strangers(secret: str) -> None:
    """Stop a request, unless it names this machine, comes from no other site, and has the secret.

    It may name any port, since the near end of an SSH tunnel can have another than the server.
    """
    names_this_machine = urlsplit(f"//{request.host}").hostname in _LOCAL_NAMES
    is_same_origin = request.origin in (None, f"http://{request.host}")
    first_step_of_path = request.path.split("/")[1]
    has_secret = secrets.compare_digest(first_step_of_path.encode(), secret.encode())
    if not (names_this_machine and is_same_origin and has_secret):
        # Nearly always it is the reviewer, in a tab that is left from an earlier review.
        content = {"error": _WRONG_ADDRESS} if request.is_json else _WRONG_ADDRESS
        flask.abort(flask.make_response(content, HTTPStatus.FORBIDDEN))


def _add_protective_headers(response: flask.Response) -> flask.Response:
    response.headers.update(_PROTECTIVE_HEADERS)
    return response


def _explain_error(error: Exception) -> tuple[dict[str, str], int]:
    is_conflict = isinstance(error, ChangedMeanwhileError)
    status = HTTPStatus.CONFLICT if is_conflict else HTTPStatus.UNPROCESSABLE_ENTITY
    return {"error": str(error)}, status
