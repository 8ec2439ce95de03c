"""What an endpoint's error means. Providers agree on little more than the status."""

import json
import re
from typing import Any, NamedTuple, Self

from irt.errors import IrtError, option
from irt.text.phrases import one_line, quoted, shortened

KEY_VARIABLE = "OPENAI_API_KEY"
_MODERATED = re.compile(
    r"moderation|flagged|content.(filter|policy|management)|guardrail|inappropriate|exists risk",
    re.I,
)
_NO_MODEL = re.compile(
    r"(invalid|unknown|no such) model|model.{0,80}(not.(found|exist)|valid model)", re.I
)
_WAIT = re.compile(
    r"(?:retryDelay\W+|(?:try again|retry) (?:in|after) )((?:[\d.]+ ?(?:ms|[hms]))+)", re.I
)
_SECONDS = {"ms": 1e-3, "s": 1, "m": 60, "h": 3600}


class UnusableError(Exception):
    """The judge replied, but with no opinion. Asking again would pay for the same."""

    def __init__(self, cause: str, evidence: str = "") -> None:
        self.cause, self.evidence = cause, evidence


class UnansweredError(IrtError):
    """One call failed after its retries. Others may work."""


class Fault(NamedTuple):
    """`whole` is all of the error as text, with its codes and details."""

    status: int
    message: str
    whole: str

    @classmethod
    def of(cls, status: int, body: Any) -> Self:
        """Gemini puts its error in a list. OpenRouter may give the real status only inside."""
        body = body[0] if isinstance(body, list) and body else body
        body = body.get("error", body) if isinstance(body, dict) else body
        fields = body if isinstance(body, dict) else {"message": body}
        if status == 200:
            status = (
                int(code) if re.fullmatch(r"[45]\d\d", code := str(fields.get("code"))) else 502
            )
        return cls(
            status, str(fields.get("message") or "no reason given"), json.dumps(fields, default=str)
        )

    @property
    def wait(self) -> float | None:
        """The seconds that the body asks for, as in `37s` or `1m3.5s`."""
        found = _WAIT.search(self.whole) if self.status == 429 else None
        parts = re.findall(r"(\d+\.?\d*) ?(ms|[hms])", found[1].lower()) if found else []
        return sum(float(n) * _SECONDS[unit] for n, unit in parts) if parts else None

    def error(self, place: str, model: str) -> Exception:
        status, cause = self.status, shortened(one_line(self.message), 300)
        said = f'{place} answered {status}, "{cause}".'
        if status in (400, 403) and _MODERATED.search(self.whole):
            return UnusableError("refused", cause)
        if status in (401, 403) or (status == 400 and re.search("api.key", cause, re.I)):
            return IrtError(f"{said} Check the key in {KEY_VARIABLE}.")
        if status == 402 or "insufficient_quota" in self.whole:
            return IrtError(f"{said} Add credit to the account.")
        if status in (404, 405) or status < 400 or (status < 500 and _NO_MODEL.search(self.whole)):
            return IrtError(
                f"{said} Check the model's name, {quoted(model)}, and the address in "
                f"{option('url')}, which most often ends in /v1."
            )
        return UnansweredError(said)
