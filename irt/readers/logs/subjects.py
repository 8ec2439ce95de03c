"""Decides which subject each run belongs to, under an id that is meant for publishing.

A run is one model on one task. Runs of a model under different settings are different subjects, as
in `m@dtype=float16`; `irt.data.versions.setups` has that rule. Settings come from a user's own
machine, and may hold credentials, paths and names. So they are first made fit to publish here:

- A setting that is named like a credential is left out, since a new one makes no new subject.
- Any other value that looks private is replaced with a digest, which still tells runs apart.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from irt.data.versions.setups import RUN_SETTINGS, Setup, settings_column, subject_ids
from irt.errors import IrtError
from irt.readers.logs.fields import canonical_json, filled_fields
from irt.readers.logs.runs import Run, ScoredRun
from irt.text.local_paths import public_name
from irt.text.people import names_a_person
from irt.text.secrets import is_secret_setting

_LONGEST_PLAIN_VALUE = 40  # A longer one, such as a prompt, would make an id hard to read.
_DIGEST_LENGTH = 6
# A setting with such a name may be private. It may also matter, as `answer_key` does.
_DOUBTFUL_NAME = re.compile(r"(key|token|url|base|host|endpoint|proxy|path|dir)$", re.IGNORECASE)
_DOUBTFUL_VALUE = re.compile(
    r"""
    ://                                      # an address
    | \n                                     # several lines
    | \bsk- | [a-z0-9]{20}                   # what looks like an API key
    | (key|token|secret|password) \W* [=:]   # a credential inside other text
    """,
    re.VERBOSE | re.IGNORECASE,
)
# The parts of an address that may hold a credential: `user:password@`, and `?name=value`.
_LOGIN_AND_QUERY = re.compile(r"(?<=://)[^/@\s]*@|\?[\w-]+=[^\s\"]*")


@dataclass(frozen=True)
class NamedRun:
    """A run, with the metric that gives its responses, its subject's id and its public settings."""

    run: Run
    metric: str
    subject: str
    setup: Setup


def name_subjects(scored_runs: Sequence[ScoredRun]) -> list[NamedRun]:
    """Give each run the id of its subject."""
    setups = [_public_setup(run, metric) for run, metric in scored_runs]
    subjects = subject_ids([(setup.model, setup) for setup in setups])
    return [
        NamedRun(run, metric, subject, setup)
        for (run, metric), subject, setup in zip(scored_runs, subjects, setups, strict=True)
    ]


def columns_by_subject(named_runs: Sequence[NamedRun]) -> dict[str, dict[str, Any]]:
    """Return what each subject's logs say of it, and its runs' settings as `run_settings`."""
    columns: dict[str, dict[str, Any]] = defaultdict(dict)
    for named in named_runs:
        columns[named.subject] |= filled_fields(named.run.subject_columns)
    run_settings = settings_column((named.subject, named.setup) for named in named_runs)
    for subject in run_settings.index:
        columns[subject][RUN_SETTINGS] = run_settings[subject]
    return columns


def _public_setup(run: Run, metric: str) -> Setup:
    if not run.model or not run.task:
        raise IrtError(f"{run.place} does not name its model and task. Add them to the log.")
    name_parts = (run.model, *run.variant)
    logged_name = "@".join(name_parts)
    model = "@".join(public_name(part) for part in name_parts)
    model_settings = _public_settings(run.model_settings)
    if model != logged_name:
        # A local path was cut to its end, and checkpoints in two folders may end alike.
        model_settings["path"] = _digest(logged_name)
    return Setup(
        model=model,
        task=run.task,
        metric=metric,
        model_settings=model_settings,
        task_settings=_public_settings(run.task_settings),
    )


def _public_settings(settings: Mapping[str, Any]) -> dict[str, str]:
    return {
        name: _public_value(name, value)
        for name, value in _without_credentials(dict(settings)).items()
        if value != {}  # It held nothing but credentials.
    }


def _public_value(name: str, value: Any) -> str:
    """Return a setting's value as text, less the login and the query of any address in it.

    That text is replaced with its digest if it is over 40 characters, an object or a local path, if
    the name is doubtful or that of a person's field, or if the value is doubtful. The two patterns
    above say what is doubtful.
    """
    text = value if isinstance(value, str) else canonical_json(value)
    if "://" in text:
        text = _LOGIN_AND_QUERY.sub("", text)
    needs_digest = (
        len(text) > _LONGEST_PLAIN_VALUE
        or isinstance(value, dict)
        or _DOUBTFUL_NAME.search(name)
        or names_a_person(name)
        or _DOUBTFUL_VALUE.search(text)
        or public_name(text) != text  # It is a local path.
    )
    return _digest(text) if needs_digest else text


def _without_credentials(value: Any) -> Any:
    """Remove the fields that are named like a credential, at any depth."""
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
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:_DIGEST_LENGTH]
