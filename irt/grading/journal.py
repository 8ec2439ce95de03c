"""Keeps each verdict on disk as soon as it is known, so that an interrupted grading can resume."""

import json
import threading
from contextlib import suppress
from pathlib import Path

from irt.grading.verdicts import Verdict

JOURNAL = ".verdicts.jsonl"


class Journal:
    """The hidden file of verdicts in a grading's output folder.

    Each line is a JSON list: a key that stands for the program, tests and settings, and then the
    fields of the verdict.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / JOURNAL
        self._lock = threading.Lock()

    def read(self) -> dict[str, Verdict]:
        """Return the verdicts by key. A line that an interruption cut short is passed over."""
        if not self._path.exists():
            return {}
        verdicts = {}
        for line in self._path.read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                key, *fields = json.loads(line)
                verdicts[key] = Verdict(*fields)
        return verdicts

    def add(self, key: str, verdict: Verdict) -> None:
        """Append a verdict. Any thread may call this."""
        # The line break comes first, so that a line which was cut short spoils no later one.
        line = "\n" + json.dumps([key, *verdict])
        with self._lock, self._path.open("a", encoding="utf-8") as file:
            file.write(line)
