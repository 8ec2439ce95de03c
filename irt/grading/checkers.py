"""Problems' own checkers, for those that allow several right outputs."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from irt.errors import IrtError
from irt.io import files
from irt.io.storage import PathLike
from irt.readers.apps.ids import problem_number


class Checker(NamedTuple):
    name: str
    code: str


def read_checkers(folder: PathLike | None) -> dict[int, Checker]:
    """By problem number, from files such as `0004.py`."""
    found: dict[int, Checker] = {}
    for path in sorted(files.existing(folder).glob("[!.]*.py")) if folder else ():
        checker = Checker(path.name, files.read_text(path))
        if (other := found.setdefault(problem_number(path.stem, path), checker)) is not checker:
            raise IrtError(f"{path} and {other.name} are checkers of one problem. Keep one.")
    if folder and not found:
        raise IrtError(f"{Path(folder)} holds no checker. Give a folder of files such as 0004.py.")
    return found


def digest_of(checkers: Mapping[int, Checker]) -> str:
    """It is recorded with the results, so that runs under other checkers are not mixed unseen."""
    codes = {number: one.code for number, one in sorted(checkers.items())}
    return hashlib.sha256(json.dumps(codes).encode()).hexdigest()[:12]
