"""Gathers what the logs say of each item, and checks that all runs mean the same item by its id.

A run is one model on one task, and a sample is one attempt at an item. A key is the answer that
counts as right. The module `runs` describes them.
"""

import json
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from irt.data.columns.answers import normal_form
from irt.errors import IrtError, option
from irt.readers.logs.choices import letters_in, relettered
from irt.readers.logs.fields import filled_fields
from irt.readers.logs.runs import Run, Sample, both_places
from irt.text.phrases import quoted


class _Sighting(NamedTuple):
    """A sample, and the log that it is in."""

    place: str
    sample: Sample


@dataclass
class Item:
    """What is known of one item so far. Each fact comes from the first sample that has it.

    Attributes:
        id: The item's id in the matrix.
        columns: Its row in the matrix's table of items.
    """

    id: str
    columns: dict[str, Any] = field(default_factory=dict)
    _choices: tuple[str, ...] = ()
    _first_with_fingerprint: _Sighting | None = None
    _first_with_key: _Sighting | None = None

    def aligned(self, sample: Sample) -> Sample:
        """Return a sample whose letters mean what they do in the first run.

        A harness may shuffle the choices anew for each run. If the log lists the same choices as
        the first that listed any, the letters of the key and the answers are changed to that order.
        If it lists other choices, nothing is changed. If it lists none, a shuffle shows only as
        another key of one character. The answers cannot then be mapped, and are dropped.
        """
        if not sample.choices:
            first_key = self.columns.get("key", sample.key)
            is_another_letter = len(sample.key or "") == 1 and sample.key != first_key
            return replace(sample, answers={}) if is_another_letter else sample
        if sample.choices == self._choices or sorted(sample.choices) != sorted(self._choices):
            return sample
        answers = {
            metric: relettered(answer, sample.choices, self._choices)
            for metric, answer in sample.answers.items()
        }
        key = relettered(sample.key, sample.choices, self._choices)
        return replace(sample, key=key, answers=answers)

    def describe(self, run: Run, sample: Sample) -> None:
        """Take from a sample the columns that the item still lacks."""
        columns = {"task": run.task, "text": sample.text, "key": sample.key}
        if sample.choices and not self._choices:
            self._choices = sample.choices
            columns["choices"] = json.dumps(sample.choices, ensure_ascii=False)
        for name, value in filled_fields(columns | sample.item_columns).items():
            self.columns.setdefault(name, value)

    def check_question(self, run: Run, sample: Sample) -> None:
        """Refuse a sample whose fingerprint differs from the first that the item had."""
        if sample.fingerprint is None:
            return
        first = self._first_with_fingerprint
        if first is None:
            self._first_with_fingerprint = _Sighting(run.place, sample)
        elif first.sample.fingerprint != sample.fingerprint:
            raise IrtError(
                f"{both_places(first.place, run.place)} have different questions under the id "
                f"{quoted(self.id)}. They ran different versions or orders of the task; "
                "build them separately."
            )

    def check_key(self, run: Run, sample: Sample) -> None:
        """Refuse an `aligned` sample whose key differs from the item's first, by `_keys_agree`."""
        if not sample.key:
            return
        first = self._first_with_key
        if first is None:
            self._first_with_key = _Sighting(run.place, sample)
        elif not _keys_agree(first.sample, sample):
            raise IrtError(
                f"{both_places(first.place, run.place)} graded {quoted(self.id)} by different "
                f"keys. Build them separately, or pass {option('comparable', True)} to join them "
                "as they are."
            )


def _keys_agree(first: Sample, later: Sample) -> bool:
    """Tell whether two samples' keys may name the same answer.

    Keys of letters are compared as sets, and other keys in the `normal_form` of
    `irt.data.columns.answers`. Different letters are excused if the later log lists no choices and
    has another prompt, since it may be shuffled.
    """
    if first.key == later.key:
        return True
    first_letters = letters_in(str(first.key))
    later_letters = letters_in(str(later.key))
    if not first_letters or not later_letters:
        return normal_form(str(first.key)) == normal_form(str(later.key))
    may_be_shuffled = not later.choices and first.text != later.text
    return may_be_shuffled or first_letters == later_letters
