"""An OpenAI-compatible endpoint, through the official client."""

import ipaddress
import json
import os
import re
import time
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

import openai
from pydantic import BaseModel, ValidationError

from irt.errors import IrtError, option
from irt.reviewing.judging.faults import KEY_VARIABLE, Fault, UnansweredError, UnusableError
from irt.reviewing.judging.prompts import Messages
from irt.text.phrases import one_line, shortened

Reply = TypeVar("Reply", bound=BaseModel)
_RETRIES = 4
_LONGEST_WAIT = 120.0  # seconds
_FIRST_PAUSE = 0.5


def address_of(url: str | None) -> str:
    address = url or os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1"
    with suppress(ValueError):
        parts = urlsplit(address)
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and "@" not in parts.netloc
        ):
            return address
    raise IrtError(
        "The endpoint's address must be like http://127.0.0.1:8080/v1, with no password. Correct "
        f"{option('url')}."
    )


def is_loopback(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


class Endpoint:
    def __init__(self, address: str, model: str, timeout: float) -> None:
        parts = urlsplit(address)  # Azure's has a query, which must stay at the end.
        self._address = (
            parts._replace(query="", fragment="")
            .geturl()
            .rstrip("/")
            .removesuffix("/chat/completions")
        )
        self._model, self._takes_schemas = model, True
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not self._key and parts.hostname == "api.openai.com":
            raise IrtError(f"Set {KEY_VARIABLE}, or give another endpoint with {option('url')}.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise IrtError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
        # Neither a proxy nor a redirect may carry text away from the address that was checked.
        transport = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=not is_loopback(address),
            event_hooks={"response": [_heed_wait_in_body]},
        )
        self._client = openai.OpenAI(
            api_key=self._key or "none",
            base_url=self._address,
            default_query=dict(parse_qsl(parts.query)),
            default_headers={"api-key": self._key} if "api-version=" in parts.query else None,
            timeout=timeout,
            max_retries=_RETRIES,
            http_client=transport,
        )

    def close(self) -> None:
        self._client.close()

    def ask(self, messages: Messages, form: type[Reply]) -> Reply:
        completion = self._completion(messages, form)
        try:
            choice = completion.choices[0]
            content, is_refusal = choice.message.content, bool(choice.message.refusal)
        except (AttributeError, IndexError, TypeError):
            raise UnansweredError(
                f"{self._address} did not reply as a chat endpoint does. Check {option('url')}."
            ) from None
        if is_refusal or choice.finish_reason == "content_filter":
            raise UnusableError("refused")
        text = self._masked(_as_text(content))
        try:
            return form.model_validate_json(
                text if choice.finish_reason == "length" else _last_object(text, form)
            )
        except ValidationError as error:
            fault = error.errors()[0]
            raise UnusableError(
                "cut off" if choice.finish_reason == "length" else "malformed",
                f"{' '.join([*map(str, fault['loc']), fault['msg']])}. The reply was: "
                f"{shortened(one_line(text), 300)}",
            ) from None

    def _completion(self, messages: Messages, form: type[BaseModel]) -> Any:
        """The client retries by the status and headers. This retries by what only the body says."""
        for attempt in range(_RETRIES + 1):
            found, is_hidden = self._call(messages, form)
            if not isinstance(found, Fault):
                return found
            is_passing = is_hidden and (found.status in (408, 429) or found.status >= 500)
            wait = found.wait or _FIRST_PAUSE * 2**attempt * is_passing
            if not 0 < wait <= _LONGEST_WAIT or attempt == _RETRIES:
                break
            time.sleep(wait)
        raise found._replace(message=self._masked(found.message)).error(self._address, self._model)

    def _call(self, messages: Messages, form: type[BaseModel]) -> tuple[Any, bool]:
        """The completion or a fault, and whether that came with the status of a success."""
        request: dict[str, Any] = {"model": self._model, "messages": messages}
        if self._takes_schemas:
            request["response_format"] = _response_format(form)
        try:
            completion = self._client.chat.completions.create(**request)
        except openai.APIStatusError as error:
            fault = Fault.of(error.status_code, error.body or error.message)
            if (
                "response_format" in request
                and fault.status in (400, 422)
                and re.search("response.format|json.schema|structured.output", fault.whole, re.I)
            ):
                self._takes_schemas = False  # The prompt gives the form too.
                return self._call(messages, form)
            return fault, False
        except openai.APITimeoutError:
            raise UnansweredError(
                f"{self._address} did not reply in time. Raise {option('timeout')}."
            ) from None
        except (openai.APIError, ValueError):
            raise UnansweredError(
                f"No whole reply came from {self._address}. Check that it is running, and is a "
                "chat endpoint."
            ) from None
        holders = [completion, *(getattr(completion, "choices", None) or ())]
        hidden = next(filter(None, (getattr(one, "error", None) for one in holders)), None)
        return (Fault.of(200, hidden), True) if hidden else (completion, False)

    def _masked(self, text: str) -> str:
        return text.replace(self._key, "***") if len(self._key) > 7 else text


def _heed_wait_in_body(response: Any) -> None:
    """The client reads a wait only from the headers, and would try again too soon."""
    if response.status_code == 429 and not {"retry-after", "retry-after-ms"} & {*response.headers}:
        response.read()
        if Fault.of(429, response.text).wait:
            response.headers["x-should-retry"] = "false"


def _as_text(content: Any) -> str:
    """Some servers give a list of parts, with the reasoning as a part of its own."""
    if isinstance(content, list):
        return "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return str(content)


def _last_object(text: str, form: type[BaseModel]) -> str:
    """That has the form's first field, after any reasoning and amid any prose. Else the text."""
    text, found, end = text.rpartition("</think>")[2], None, 0
    for start in (match.start() for match in re.finditer(r'\{\s*"', text)):
        with suppress(ValueError, RecursionError):
            if start >= end:
                value, end = json.JSONDecoder().raw_decode(text, start)
                found = text[start:end] if next(iter(form.model_fields)) in value else found
    return found or text


def _response_format(form: type[BaseModel]) -> dict[str, Any]:
    """Servers differ in which limits they take, so only the types are sent."""
    fields = {
        name: {word: field[word] for word in ("type", "enum") if word in field}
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
