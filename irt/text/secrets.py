"""Masks credentials, such as API keys, in text that will be saved or shared.

There are three strengths, for three kinds of text:

- In code, `without_credentials_in_code` masks whatever has the shape of a known credential.
- In other text, `without_credentials` also masks a value of any shape that is written as
  `api_key=VALUE` or `"api_key": "VALUE"`, or after a flag, for that name or one like it. It masks
  `api_key: VALUE` and `password: VALUE` if the value starts with a letter or a digit, and has both.
  In code such a value is mostly a variable.
- In an error message any shape may turn up, so `without_random_words` masks what looks random.

The light libraries for this job scan source code, and miss the keys that turn up in a model
provider's error messages.
"""

import re

MASK = "***"

_TOKEN_PREFIXES = (
    "sk-|sk_|csk-|gsk_|xai-|pplx-|nvapi-|fw_|tgp_|r8_|hf_|lsv2_|"  # model providers
    "gh[pousr]_|github_pat_|glpat-|xox[abps]-"  # GitHub, GitLab and Slack
)
# Names that always stand for a credential, such as api_key, secret-key or HF_TOKEN.
_KEY_NAMES = (
    r"api[_ -]?key|(?:subscription|secret|secret[_-]access)[_-]key|authorization|"
    r"(?:access|auth|api|hf|session|refresh)[_-]?token"
)
_SECRET_NAMES = rf"{_KEY_NAMES}|secret|passw(?:or)?d"

# In each pattern below, the one group is the secret. Arrow searches whole columns for them too, so
# they can have no lookaround and cannot be verbose.
_KNOWN_SHAPES = (
    # A known prefix. An unbroken run of 16 tells a key from a name such as xai-grok-4-reasoning.
    rf"\b((?:{_TOKEN_PREFIXES})[\w-]{{0,200}}[A-Za-z0-9]{{16}}[\w-]*)",
    # Google's keys and tokens
    r"\b(AIza[\w-]{30,}|ya29\.[\w.-]{20,})",
    # Amazon's key ids
    r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b",
    # A JSON web token, which has three parts
    r"\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)",
    # Bearer SECRET
    r"(?i:\bbearer\s+)([\w.~+/=-]{16,})",
    # https://user:SECRET@host
    r"://[^\s/:@]{0,200}:([^\s/@]{1,200})@",
    # In an address's query: ?key=SECRET, &X-Amz-Signature=SECRET
    rf"(?i:[?&](?:sig|[\w-]{{0,30}}(?:key|token|signature|credential)|{_SECRET_NAMES})=)"
    r"([^\s&'\"]+)",
    # As people type one, after a flag or in a sentence: my key is SECRET. It has a run of 24.
    r"(?i:(?:key|token|secret|password|login)(?: is)?[ :='\"]{1,4})"
    r"([\w-]{0,40}[A-Za-z0-9]{24}[\w-]*)",
    # A long value for a secret's name, perhaps in escaped quotes: "api_key": "SECRET"
    rf"(?i:(?:{_SECRET_NAMES})\\?[\"']?\s?[:=]\s?\\?[\"']?(?:basic )?)"
    r"([\w.~+/=-]{16,})",
)
_IN_VALUE = r"[^\s\"'\\,;&]"  # a character that does not end a value
# Any value for a secret's name, however short.
_ASSIGNED_VALUE = (
    r"(?i:(?:"
    rf"(?:{_SECRET_NAMES})(?:=|\\?[\"']\s?:\s?\\?[\"'])"  # password=SECRET, "password": "SECRET"
    rf"|--(?:{_SECRET_NAMES}) "  # after a flag
    r")[\"']?(?:bearer |basic )?)"
    rf"({_IN_VALUE}+)"
)
# After a space, as in "password: hunter2", a value must mix letters and digits. Without that it
# may be prose, as in "password: required" or "Authorization: 401".
_SPACED_VALUE = (
    rf"(?i:(?:{_KEY_NAMES}|passw(?:or)?d) ?[:=] ?[\"']?)"
    rf"((?:[A-Za-z]{_IN_VALUE}{{0,40}}\d|\d{_IN_VALUE}{{0,40}}[A-Za-z]){_IN_VALUE}*)"
)
CREDENTIAL_IN_CODE = "|".join(_KNOWN_SHAPES)
CREDENTIAL = f"{CREDENTIAL_IN_CODE}|{_ASSIGNED_VALUE}|{_SPACED_VALUE}"

# A key's name, perhaps after other words: openai_api_key.
_CREDENTIAL_HEADING = re.compile(rf"(?:.*[\W_])?(?:{_KEY_NAMES})", re.IGNORECASE)
_SECRET_SETTING = re.compile(
    r"""
    (access|private)[_-]?key | secret | passw | credential | authoriz | cookie | api[_-]?key
    | headers?$ | (bearer|hub)[_-]?token$       # at the end of the name
    | ^(key|token|auth)$                        # as the whole name, which max_token is not
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LONG_WORD = re.compile(r"[\w+/=*-]{20,}", re.ASCII)
_UNBROKEN_RUN = re.compile(r"[A-Za-z0-9]{12,}")


def without_credentials(text: str, pattern: str = CREDENTIAL) -> str:
    """Replace each secret with `MASK`. `pattern` is `CREDENTIAL` or `CREDENTIAL_IN_CODE`."""
    return re.sub(pattern, _with_secret_masked, text, flags=re.ASCII)


def without_credentials_in_code(text: str) -> str:
    """Mask the known shapes of credential, and spare a line such as `password=guess`."""
    return without_credentials(text, CREDENTIAL_IN_CODE)


def without_random_words(text: str) -> str:
    """Mask each word of 20 or more characters in which a run of 12 mixes letters and digits."""
    return _LONG_WORD.sub(_masked_if_random, text)


def names_a_credential(column: str) -> bool:
    """Tell whether a column's heading says that it holds credentials.

    "secret" and "password" do not, since they may be what a task is about.
    """
    return _CREDENTIAL_HEADING.fullmatch(column) is not None


def is_secret_setting(name: str) -> bool:
    """Tell whether a run's setting may hold a credential. Here "password" means what it says."""
    return names_a_credential(name) or _SECRET_SETTING.search(name) is not None


def _with_secret_masked(match: re.Match[str]) -> str:
    """Return the matched text, with `MASK` in place of the one group that took part."""
    secret_start, secret_end = match.span(match.lastindex or 0)
    before = match.string[match.start() : secret_start]
    after = match.string[secret_end : match.end()]
    return before + MASK + after


def _masked_if_random(word: re.Match[str]) -> str:
    for run in _UNBROKEN_RUN.findall(word[0]):
        if not run.isalpha() and not run.isdigit():
            return MASK
    return word[0]
