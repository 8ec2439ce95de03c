"""Masking credentials in text.

The light libraries for this scan source code, and miss the keys that turn up in a model provider's
error messages. So known shapes are masked everywhere, and in an error message, where any shape may
turn up, so is whatever looks random.
"""

import re

MASK = "***"

_PREFIXES = (
    "sk-|sk_|csk-|gsk_|xai-|pplx-|nvapi-|fw_|tgp_|r8_|hf_|lsv2_|"  # model providers
    "gh[pousr]_|github_pat_|glpat-|xox[abps]-"
)
_KEY_NAMES = (
    r"api[_ -]?key|(?:subscription|secret|secret[_-]access)[_-]key|authorization|"
    r"(?:access|auth|api|hf|session|refresh)[_-]?token"
)
_NAMES = rf"{_KEY_NAMES}|secret|passw(?:or)?d"
# In each, the one group is the secret. They hold no lookaround, so that Arrow can search for them.
_CREDENTIALS = (
    # An unbroken run of 16 tells a key from a name such as xai-grok-4-reasoning.
    rf"\b((?:{_PREFIXES})[\w-]{{0,200}}[A-Za-z0-9]{{16}}[\w-]*)",
    r"\b(AIza[\w-]{30,}|ya29\.[\w.-]{20,})",  # Google
    r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b",  # Amazon
    r"\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)",  # a JSON web token
    r"(?i:\bbearer\s+)([\w.~+/=-]{16,})",
    r"://[^\s/:@]{0,200}:([^\s/@]{1,200})@",  # a password in an address
    rf"(?i:[?&](?:sig|[\w-]{{0,30}}(?:key|token|signature|credential)|{_NAMES})=)([^\s&'\"]+)",
    # As people type one: after a flag, or in a sentence.
    r"(?i:(?:key|token|secret|password|login)(?: is)?[ :='\"]{1,4})"
    r"([\w-]{0,40}[A-Za-z0-9]{24}[\w-]*)",
    rf"(?i:(?:{_NAMES})\\?[\"']?\s?[:=]\s?\\?[\"']?(?:basic )?)([\w.~+/=-]{{16,}})",
)
# Any value after such a name, however short. Code is spared, where it is mostly a variable.
_ASSIGNED = (
    rf"(?i:(?:(?:{_NAMES})(?:=|\\?[\"']\s?:\s?\\?[\"'])|--(?:{_NAMES}) )[\"']?(?:bearer |basic )?)"
    r"([^\s\"'\\,;&]+)"
)
CREDENTIAL_IN_CODE = "|".join(_CREDENTIALS)
CREDENTIAL = f"{CREDENTIAL_IN_CODE}|{_ASSIGNED}"

# A column "secret" or "password" may be what a task is about.
_CREDENTIAL_NAME = re.compile(rf"(?:.*[\W_])?(?:{_KEY_NAMES})", re.IGNORECASE)
# Among a run's settings, such names mean what they say.
_SECRET_SETTING = re.compile(
    r"(access|private)[_-]?key|secret|passw|credential|authoriz|headers?$|cookie"
    r"|api[_-]?key|(bearer|hub)[_-]?token$|^(key|token|auth)$",
    re.IGNORECASE,
)
_WORD = re.compile(r"[\w+/=*-]{20,}", re.ASCII)
_RUN = re.compile(r"[A-Za-z0-9]{12,}")


def without_credentials(text: str, pattern: str = CREDENTIAL) -> str:
    def masked(match: re.Match[str]) -> str:
        start, end = match.span(match.lastindex or 0)
        return text[match.start() : start] + MASK + text[end : match.end()]

    return re.sub(pattern, masked, text, flags=re.ASCII)


def without_credentials_in_code(text: str) -> str:
    return without_credentials(text, CREDENTIAL_IN_CODE)


def without_random_words(text: str) -> str:
    """Masks each long word with an unbroken run of both letters and digits."""

    def masked(word: re.Match[str]) -> str:
        is_random = any(not (run.isalpha() or run.isdigit()) for run in _RUN.findall(word[0]))
        return MASK if is_random else word[0]

    return _WORD.sub(masked, text)


def names_a_credential(column: str) -> bool:
    return _CREDENTIAL_NAME.fullmatch(column) is not None


def is_secret_setting(name: str) -> bool:
    return names_a_credential(name) or _SECRET_SETTING.search(name) is not None
