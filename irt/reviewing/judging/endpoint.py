"""Talks to a model at an OpenAI-compatible endpoint, through OpenAI's own client.

Text goes only to the address that the user gave: no redirect is followed, and no proxy is used for
a server on this machine. The API key is masked in whatever comes back, unless it has under 8
characters and so is only a stand-in. A `form` is the Pydantic model whose fields a reply must have.

The client itself retries a call by the reply's status and headers. Some providers put an error, or
the wait that they ask for, only in the body. Those calls are retried here.
"""

import ipaddress
import json
import os
import re
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

import openai
from pydantic import BaseModel, ValidationError

from irt.errors import IrtError, option
from irt.io.retrying import TransientError, with_retries
from irt.reviewing.judging.faults import KEY_VARIABLE, Fault, UnansweredError, UnusableError
from irt.reviewing.judging.prompts import Messages
from irt.text.phrases import one_line, shortened
from irt.text.secrets import MASK

Reply = TypeVar("Reply", bound=BaseModel)

# Seconds before each retry, and the most that a server may ask for. Both are as in the client.
_PAUSES = (0.5, 1.0, 2.0, 4.0)
_LONGEST_WAIT = 120.0
_OPENAI_HOST = "api.openai.com"
_SHORTEST_REAL_KEY = 8  # A local server takes any word, and masking that would spoil the replies.
_REPLY_CHARACTERS_KEPT = 300
_START_OF_OBJECT = re.compile(r'\{\s*"')


def address_of(url: str | None) -> str:
    """Return the endpoint's address: `url`, or else `OPENAI_BASE_URL`, or else OpenAI's own.

    One with a password is refused, since messages show the address.
    """
    address = url or os.environ.get("OPENAI_BASE_URL") or f"https://{_OPENAI_HOST}/v1"
    with suppress(ValueError):  # such as for a port that is no number
        parts = urlsplit(address)
        names_a_server = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if names_a_server and "@" not in parts.netloc:
            return address
    raise IrtError(
        "The endpoint's address must be like http://127.0.0.1:8080/v1, with no password. Correct "
        f"{option('url')}."
    )


class Endpoint:
    """One model at one address. Several threads may ask it at once, and it must be closed."""

    def __init__(self, address: str, model: str, timeout: float) -> None:
        parts = urlsplit(address)
        # The client adds the path of a call, and Azure's query must come after that.
        without_query = parts._replace(query="", fragment="").geturl()
        self._address = without_query.rstrip("/").removesuffix("/chat/completions")
        self._model = model
        self._takes_schemas = True
        self._key = _key_for(parts.hostname)
        is_azure = "api-version=" in parts.query
        self._client = openai.OpenAI(
            api_key=self._key or "none",
            base_url=self._address,
            default_query=dict(parse_qsl(parts.query)),
            default_headers={"api-key": self._key} if is_azure else None,
            timeout=timeout,
            max_retries=len(_PAUSES),
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,
                trust_env=not _is_this_machine(parts.hostname),
                event_hooks={"response": [_leave_wait_in_body_to_us]},
            ),
        )

    def close(self) -> None:
        """Close the connections."""
        self._client.close()

    def ask(self, messages: Messages, form: type[Reply]) -> Reply:
        """Return the model's reply, parsed into `form`.

        Raises:
            UnusableError: The model refused, was cut off, or did not keep to the form.
            UnansweredError: No reply came, even after retries.
            IrtError: No other call would work either, as with a wrong key.
        """
        completion = with_retries(partial(self._attempt, messages, form), _PAUSES, _LONGEST_WAIT)
        try:
            choice = completion.choices[0]
            content = choice.message.content
            refusal = choice.message.refusal
        except (AttributeError, IndexError, TypeError):
            raise UnansweredError(
                f"{self._address} did not reply as a chat endpoint does. Check {option('url')}."
            ) from None
        if refusal or choice.finish_reason == "content_filter":
            raise UnusableError("refused")
        text = self._without_key(_as_text(content))
        return _parse(text, form, is_cut_off=choice.finish_reason == "length")

    def _attempt(self, messages: Messages, form: type[BaseModel]) -> Any:
        """Return the client's completion. Raise `TransientError` if the body calls for a retry.

        If the server refuses a JSON schema, the call is made again without one, as all later ones
        are.
        """
        request: dict[str, Any] = {"model": self._model, "messages": messages}
        if self._takes_schemas:
            request["response_format"] = _response_format(form)
        try:
            completion = self._client.chat.completions.create(**request)
        except openai.APIStatusError as error:
            fault = Fault.of(error.status_code, error.body or error.message)
            if "response_format" in request and fault.is_about_schemas:
                self._takes_schemas = False  # The prompt describes the form too.
                return self._attempt(messages, form)
            raise self._error_for(fault, client_has_retried=True) from None
        except openai.APITimeoutError:
            raise UnansweredError(
                f"{self._address} did not reply in time. Raise {option('timeout')}."
            ) from None
        except (openai.APIError, ValueError):
            raise UnansweredError(
                f"No whole reply came from {self._address}. Check that it is running, and is a "
                "chat endpoint."
            ) from None

        hidden_error = _error_inside(completion)
        if hidden_error:
            raise self._error_for(Fault.of(HTTPStatus.OK, hidden_error), client_has_retried=False)
        return completion

    def _error_for(self, fault: Fault, *, client_has_retried: bool) -> Exception:
        """Return what to raise for a fault: a `TransientError` if it is to be retried here."""
        masked = fault._replace(message=self._without_key(fault.message))
        error = masked.as_error(self._address, self._model)
        if fault.asked_wait or (fault.may_pass and not client_has_retried):
            return TransientError(error, fault.asked_wait)
        return error

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, MASK) if len(self._key) >= _SHORTEST_REAL_KEY else text


def _key_for(host: str | None) -> str:
    """Return the user's key. It may be empty for any server but OpenAI's."""
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not key and host == _OPENAI_HOST:
        raise IrtError(f"Set {KEY_VARIABLE}, or give another endpoint with {option('url')}.")
    if not (key.isascii() and key.isprintable()):
        raise IrtError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
    return key


def _is_this_machine(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def _leave_wait_in_body_to_us(response: Any) -> None:
    """Stop the client from retrying a limit on requests whose wait is named only in the body.

    The client reads only headers, and so would try again too soon.
    """
    has_wait_in_header = "retry-after" in response.headers or "retry-after-ms" in response.headers
    if response.status_code == HTTPStatus.TOO_MANY_REQUESTS and not has_wait_in_header:
        response.read()
        if Fault.of(response.status_code, response.text).asked_wait:
            response.headers["x-should-retry"] = "false"


def _response_format(form: type[BaseModel]) -> dict[str, Any]:
    """Describe the form as a JSON schema, with only each field's type and any list of its values.

    Servers differ on whether they take bounds such as `minimum`, so those are left out.
    """
    fields = {
        name: {keyword: field[keyword] for keyword in ("type", "enum") if keyword in field}
        for name, field in form.model_json_schema()["properties"].items()
    }
    schema = {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }
    return {
        "type": "json_schema",
        "json_schema": {"name": form.__name__, "strict": True, "schema": schema},
    }


def _error_inside(completion: Any) -> Any:
    """Return the error that a reply holds in spite of its status of success, or None."""
    choices = getattr(completion, "choices", None) or ()
    for part in (completion, *choices):
        error = getattr(part, "error", None)
        if error:
            return error
    return None


def _as_text(content: Any) -> str:
    """Return a reply's text. Some servers give a list of parts, whose reasoning has no `text`."""
    if isinstance(content, list):
        return "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return str(content)


def _parse(text: str, form: type[Reply], is_cut_off: bool) -> Reply:
    # In a reply that was cut off, an object amid other text may be only a draft. So such a reply is
    # accepted only if the whole of it is the object.
    candidate = text if is_cut_off else _last_object(text, form)
    try:
        return form.model_validate_json(candidate)
    except ValidationError as error:
        first_fault = error.errors()[0]
        field_path = [str(part) for part in first_fault["loc"]]
        complaint = " ".join([*field_path, first_fault["msg"]])
        start_of_reply = shortened(one_line(text), _REPLY_CHARACTERS_KEPT)
        raise UnusableError(
            "cut off" if is_cut_off else "malformed",
            f"{complaint}. The reply was: {start_of_reply}",
        ) from None


def _last_object(reply: str, form: type[BaseModel]) -> str:
    """Return the last JSON object with the form's first field, after any reasoning.

    Reasoning is all that comes before "</think>". Prose around the object does no harm. If there is
    no such object, all that follows the reasoning is returned.
    """
    text = reply.rpartition("</think>")[2]
    first_field = next(iter(form.model_fields))
    last_object = text
    end = 0
    for match in _START_OF_OBJECT.finditer(text):
        if match.start() < end:  # It is inside the object that was just read.
            continue
        with suppress(ValueError, RecursionError):
            fields, end = json.JSONDecoder().raw_decode(text, match.start())
            if first_field in fields:
                last_object = text[match.start() : end]
    return last_object
