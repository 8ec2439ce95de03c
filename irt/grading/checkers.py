"""Reads *checkers*: the user's programs that judge a problem which has several right outputs."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from irt.errors import IrtError
from irt.io import files
from irt.io.paths import PathLike
from irt.readers.apps.ids import problem_number


class Checker(NamedTuple):
    """One problem's checker: the name of its file, and its Python code."""

    name: str
    code: str


def read_checkers(folder: PathLike | None) -> dict[int, Checker]:
    """Return the checkers by problem number, from files such as `0004.py`. No folder gives none."""
    if not folder:
        return {}
    checkers: dict[int, Checker] = {}
    for path in sorted(files.existing(folder).glob("[!.]*.py")):
        number = problem_number(path.stem, path)
        if number in checkers:
            raise IrtError(
                f"{path} and {checkers[number].name} are checkers of one problem. Keep one."
            )
        checkers[number] = Checker(path.name, files.read_text(path))
    if not checkers:
        raise IrtError(f"{Path(folder)} holds no checker. Give a folder of files such as 0004.py.")
    return checkers


def digest_of(checkers: Mapping[int, Checker]) -> str:
    """Return a digest to record with results, so that those of other checkers are not mixed in."""
    codes = {number: checker.code for number, checker in sorted(checkers.items())}
    return hashlib.sha256(json.dumps(codes).encode()).hexdigest()[:12]
