"""Names the subjects of files of programs or verdicts, whose rows may name their model.

Rows that name a model belong to that model, and other rows to their file. Files that give one model
different problems are shards of one run. If they share a problem they are separate runs, such as
two ways of prompting it, and each is named `<file>/<model>`.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from irt.errors import IrtError
from irt.io.ids import normal_id
from irt.text.local_paths import public_name
from irt.text.phrases import quoted

_MODEL_FIELDS = ("model", "model_name", "model_id")
_DIGEST_LENGTH = 6
_UNSAFE_IN_FOLDER_NAME = re.compile(r"[^\w.@=+-]|^\.")
_LONGEST_FOLDER_NAME = 80  # characters, of which each may take three of the usual 255 bytes


class Origin(NamedTuple):
    """Where some rows are from: the name of their file's run, and the model that they name."""

    file: str
    model: str | None


def model_in(row: Mapping[str, Any]) -> str | None:
    """Return the model that a row names, if it names one."""
    for field in _MODEL_FIELDS:
        value = row.get(field)
        if isinstance(value, str | int) and str(value).strip():
            return normal_id(str(value).strip())
    return None


def name_subjects(problems: Mapping[Origin, Collection[int]]) -> dict[Origin, str]:
    """Return the subject of each origin, given the numbers of the problems that it has."""
    _check_all_or_no_rows_named(problems)
    public_names = _public_names({origin.model for origin in problems if origin.model})
    namesakes = defaultdict(list)
    for origin in problems:
        namesakes[public_names[origin.model] if origin.model else origin.file].append(origin)

    subjects = {}
    for name, origins in namesakes.items():
        n_origins_with = Counter(number for origin in origins for number in set(problems[origin]))
        are_shards = all(origin.model for origin in origins) and set(n_origins_with.values()) <= {1}
        for origin in origins:
            is_own_name = are_shards or origin.file == name
            subjects[origin] = name if is_own_name else f"{origin.file}/{name}"
    return subjects


def folder_name(subject: str) -> str:
    """Make the name of one folder from a model's name, which may hold any character."""
    name = _UNSAFE_IN_FOLDER_NAME.sub("_", subject.replace("/", "__"))
    if len(name) > _LONGEST_FOLDER_NAME:
        return f"{name[: _LONGEST_FOLDER_NAME - _DIGEST_LENGTH]}{_digest(subject)}"
    return name


def _check_all_or_no_rows_named(origins: Collection[Origin]) -> None:
    for origin in origins:
        if origin.model and Origin(origin.file, None) in origins:
            raise IrtError(
                f"Some rows of {origin.file} name a model, such as {quoted(origin.model)}, and "
                "others do not. Give every row its model."
            )


def _public_names(models: Iterable[str]) -> dict[str, str]:
    """Cut each local path to its end. Checkpoints that then have one name gain a digest."""
    names = {model: public_name(model) for model in models}
    n_models_named = Counter(names.values())
    return {
        model: name
        if name == model or n_models_named[name] == 1
        else f"{name}@path={_digest(model)}"
        for model, name in names.items()
    }


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:_DIGEST_LENGTH]
