"""A run's setup, in a form that may stand in an id and be published."""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

from irt.data.versions.setups import Setup
from irt.errors import IrtError
from irt.readers.logs.runs import Run
from irt.text.local_paths import public_name
from irt.text.people import names_a_person
from irt.text.secrets import is_secret_setting

_LONGEST_VALUE = 40
# These may be private, or may matter, as `answer_key` does. Only a digest of them is kept.
_DOUBTFUL_NAME = re.compile(r"(key|token|url|base|host|endpoint|proxy|path|dir)$", re.I)
_DOUBTFUL_VALUE = re.compile(r"://|\n|\bsk-|[a-z0-9]{20}|(key|token|secret|password)\W*[=:]", re.I)
_LOGIN_AND_QUERY = re.compile(r"(?<=://)[^/@\s]*@|\?[\w-]+=[^\s\"]*")


def setup_of(run: Run, metric: str) -> Setup:
    if not run.model or not run.task:
        raise IrtError(f"{run.place} does not name its model and task. Add them to the log.")
    logged = "@".join((run.model, *run.variant))
    model = "@".join(map(public_name, (run.model, *run.variant)))
    model_settings = _public_settings(run.model_settings)
    if model != logged:  # Two checkpoints in different folders may be named alike.
        model_settings["path"] = _digest(logged)
    return Setup(model, run.task, metric, model_settings, _public_settings(run.task_settings))


def _public_settings(settings: Mapping[str, Any]) -> dict[str, str]:
    public = {}
    for name, value in _without_credentials(dict(settings)).items():
        if value == {}:
            continue
        text = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
        if "://" in text:
            text = _LOGIN_AND_QUERY.sub("", text)
        is_plain = (
            len(text) <= _LONGEST_VALUE
            and not isinstance(value, dict)
            and not _DOUBTFUL_NAME.search(name)
            and not names_a_person(name)
            and not _DOUBTFUL_VALUE.search(text)
            and public_name(text) == text
        )
        public[name] = text if is_plain else _digest(text)
    return public


def _without_credentials(value: Any) -> Any:
    """A new credential makes no new subject, so such settings are left out altogether."""
    if isinstance(value, list):
        return [_without_credentials(entry) for entry in value]
    if isinstance(value, dict):
        return {
            name: _without_credentials(entry)
            for name, entry in value.items()
            if not is_secret_setting(name)
        }
    return value


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]
