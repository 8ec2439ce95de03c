"""Works out what an error from a model provider means for a judge's run.

Providers agree on little more than the HTTP status, so the words of the error are searched too. An
error costs the item its opinion (`UnusableError`), or leaves it for the next run
(`UnansweredError`), or ends the run (a plain `IrtError`).
"""

import json
import re
from http import HTTPStatus
from typing import Any, NamedTuple, Self

from irt.errors import IrtError, option
from irt.text.phrases import one_line, quoted, shortened

KEY_VARIABLE = "OPENAI_API_KEY"

# In these, a dot stands for a space, a hyphen or an underscore.
_SAYS_MODERATED = re.compile(
    r"moderation|flagged|content.(filter|policy|management)|guardrail|inappropriate|exists risk",
    re.IGNORECASE,
)
_SAYS_NO_SUCH_MODEL = re.compile(
    r"""
    (invalid|unknown|no[ ]such) [ ]model
    | model .{0,80} (not.(found|exist) | valid[ ]model)     # "The model x does not exist"
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SAYS_SCHEMA = re.compile("response.format|json.schema|structured.output", re.IGNORECASE)
_SAYS_KEY = re.compile("api.key", re.IGNORECASE)

_ASKED_WAIT = re.compile(
    r"""
    (?: retryDelay \W+                                  # "retryDelay": "37s"
      | (?:try[ ]again|retry) [ ] (?:in|after) [ ]      # Please try again in 1m3.5s.
    )
    (?P<duration> (?: [\d.]+ [ ]? (?:ms|milli|[hms]) )+ )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_AMOUNT_AND_UNIT = re.compile(r"(\d+\.?\d*) ?(ms|milli|[hms])")
_SECONDS_IN = {"ms": 1e-3, "milli": 1e-3, "s": 1, "m": 60, "h": 3600}
_ERROR_STATUS = re.compile(r"[45]\d\d")
_LONGEST_CAUSE = 300


class UnusableError(Exception):
    """The judge replied, but with no opinion. Asking again would pay for the same.

    Attributes:
        cause: "refused", "cut off" or "malformed".
        evidence: What was wrong with the reply, in words.
    """

    def __init__(self, cause: str, evidence: str = "") -> None:
        self.cause = cause
        self.evidence = evidence


class UnansweredError(IrtError):
    """One call failed after its retries. Others may work."""


class Fault(NamedTuple):
    """An error that a provider sent.

    Attributes:
        status: Its HTTP status.
        message: Its sentence for people.
        details: All of it as text, with its codes and details.
    """

    status: int
    message: str
    details: str

    @classmethod
    def of(cls, status: int, body: Any) -> Self:
        """Read an error from a reply's status and its body, which is parsed JSON or text.

        The status 200 gives way to the body's `code` if that is an error's status, or else to 502.
        """
        if isinstance(body, list) and body:  # Gemini puts its error in a list.
            body = body[0]
        if isinstance(body, dict):
            body = body.get("error", body)
        fields = body if isinstance(body, dict) else {"message": body}
        # OpenRouter may give the real status only inside. With none, the server is taken to fail.
        if status == HTTPStatus.OK:
            code = str(fields.get("code"))
            status = int(code) if _ERROR_STATUS.fullmatch(code) else HTTPStatus.BAD_GATEWAY.value
        message = str(fields.get("message") or "no reason given")
        return cls(status, message, json.dumps(fields, default=str))

    @property
    def may_pass(self) -> bool:
        """Whether a retry may work: the server timed out, is limiting requests or is failing."""
        is_busy = self.status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
        return is_busy or self.status >= HTTPStatus.INTERNAL_SERVER_ERROR

    @property
    def asked_wait(self) -> float | None:
        """The seconds that the body of a status 429 asks us to wait, or None if it asks none."""
        match = _ASKED_WAIT.search(self.details)
        if not match or self.status != HTTPStatus.TOO_MANY_REQUESTS:
            return None
        parts = _AMOUNT_AND_UNIT.findall(match["duration"].lower())
        return sum(float(amount) * _SECONDS_IN[unit] for amount, unit in parts) or None

    @property
    def is_about_schemas(self) -> bool:
        """Whether the server refuses to be given the form of the reply as a JSON schema."""
        is_refused = self.status in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)
        return is_refused and _SAYS_SCHEMA.search(self.details) is not None

    def as_error(self, address: str, model: str) -> Exception:
        """Return what to raise if the call is not tried again.

        A refusal by moderation is unusable. A wrong key, model or address ends the run, and so does
        a lack of credit. Any other fault leaves the item unanswered.
        """
        cause = shortened(one_line(self.message), _LONGEST_CAUSE)
        what_it_said = f'{address} answered {self.status}, "{cause}".'
        if self._is_moderation():
            return UnusableError("refused", cause)
        if self._is_wrong_key(cause):
            return IrtError(f"{what_it_said} Check the key in {KEY_VARIABLE}.")
        if self.status == HTTPStatus.PAYMENT_REQUIRED or "insufficient_quota" in self.details:
            return IrtError(f"{what_it_said} Add credit to the account.")
        if self._is_wrong_model_or_address():
            return IrtError(
                f"{what_it_said} Check the model's name, {quoted(model)}, and the address in "
                f"{option('url')}, which most often ends in /v1."
            )
        return UnansweredError(what_it_said)

    def _is_moderation(self) -> bool:
        is_refused = self.status in (HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN)
        return is_refused and _SAYS_MODERATED.search(self.details) is not None

    def _is_wrong_key(self, cause: str) -> bool:
        if self.status == HTTPStatus.BAD_REQUEST:
            return _SAYS_KEY.search(cause) is not None
        return self.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)

    def _is_wrong_model_or_address(self) -> bool:
        is_redirect = self.status < HTTPStatus.BAD_REQUEST
        if is_redirect or self.status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
            return True
        is_our_fault = self.status < HTTPStatus.INTERNAL_SERVER_ERROR
        return is_our_fault and _SAYS_NO_SUCH_MODEL.search(self.details) is not None
