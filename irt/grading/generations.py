"""Reads generated programs: by subject, then by problem, a list of samples."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from irt.data.versions.numbering import SLACK, renumbering_advice
from irt.errors import IrtError, notify, option
from irt.grading.fences import extract_code
from irt.io import files, inputs, jsonfiles
from irt.io.storage import PathLike
from irt.readers.apps.ids import TEST_NUMBERS, Renumbering, check_not_a_tier, may_be_renumbered
from irt.readers.apps.problems import stream_problems
from irt.text.phrases import listing, quoted

Generations = dict[str, dict[int, list[str]]]

_CODES = re.compile(r"(all|\d+-\d+)_codes\.json")
_TIER = re.compile(rf"_?apps-({'|'.join(TEST_NUMBERS)})")
_ID_FIELDS = ("task_id", "problem_id", "id")
# In order of preference: "solution" is often the data set's own.
_CODE_FIELDS = (
    "completion",
    "generation",
    "completions",
    "generations",
    "code",
    "source_code",
    "program",
    "codes",
    "solution",
)


def read_generations(
    path: PathLike, renumber: Renumbering, split: str = "test", problems: Path | None = None
) -> Generations:
    """A folder of `all_codes.json` or its shards is one subject, and so is any other file.

    `problems` can show that numbers which count from 0 are the true ones.
    """
    renumber.check_split(split)
    owners = _files_by_owner(path)
    subjects = files.distinct_names(list(owners))
    generations = {}
    by_position = set()
    for subject, paths in zip(subjects, owners.values(), strict=True):
        generations[subject], has_ids = _samples(paths, renumber, split)
        if not has_ids:
            by_position.add(subject)
    renumber.check_all_used()
    if not any(any(samples.values()) for samples in generations.values()):
        raise IrtError(
            f"Found no programs in {path}. Looked for all_codes.json, generations*.json and .jsonl "
            "files."
        )
    if not renumber.is_given:
        _check_numbering(generations, by_position, split, problems)
    return generations


def _check_numbering(
    generations: Generations, by_position: set[str], split: str, problems: Path | None
) -> None:
    """A subset counted from 0 would be run on the tests of other problems, and fail them all."""
    highest = max(number for samples in generations.values() for number in samples)
    for subject, samples in generations.items():
        if not may_be_renumbered(samples, split):
            continue
        last = max(samples)
        if problems and all(problem.number <= last for problem in stream_problems(problems)):
            continue
        check_not_a_tier(subject, samples, split)
        if subject in by_position:
            raise IrtError(
                f"{subject} is a list with no ids, of {len(samples):,} of the {split} problems. "
                f"{renumbering_advice()}"
            )
        if highest > last + SLACK:
            raise IrtError(
                f"{subject} counts from 0 and ends at {last}, while other programs go on to "
                f"{highest}. It may be a subset with numbers of its own. {renumbering_advice()}"
            )


def _files_by_owner(path: PathLike) -> dict[Path, list[Path]]:
    owners: dict[Path, list[Path]] = defaultdict(list)
    skipped = []
    for root, file in files.walk([path]):
        named = files.absolute(file).with_name(file.name.removesuffix(".gz"))
        if _CODES.fullmatch(named.name) or named.stem == "generations":
            owners[named.parent].append(file)
        elif file == root or named.suffix == ".jsonl" or named.match("*generations*.json"):
            owners[named.with_suffix("")].append(file)
        elif named.suffix == ".json":
            skipped.append(files.name_below(root, file))
    if skipped and owners:
        notify(f"Left out, not being named as generations: {listing(skipped)}.")
    return _with_tiers_joined(owners)


def _with_tiers_joined(owners: dict[Path, list[Path]]) -> dict[Path, list[Path]]:
    """Files whose names differ only in the tier are one subject's."""
    stems = {owner: owner.with_name(_TIER.sub("", owner.name) or "generations") for owner in owners}
    joined: dict[Path, list[Path]] = defaultdict(list)
    for owner, stem in stems.items():
        if list(stems.values()).count(stem) == 1:
            joined[owner] = owners[owner]
        else:
            joined[stem.parent if stem.name == "generations" else stem] += owners[owner]
    return joined


def _samples(
    paths: list[Path], renumber: Renumbering, split: str
) -> tuple[dict[int, list[str]], bool]:
    """The programs by problem, and whether the files say which problems they are for.

    A problem that stands both in a shard and in the merged file counts once.
    """
    merged: dict[int, list[str]] = {}
    has_ids = True
    for file in paths:
        inputs.note(file)
        if file.name.removesuffix(".gz").endswith(".jsonl"):
            entries = _rows(file)
        else:
            content = jsonfiles.load(file)
            if isinstance(content, list) and not _TIER.search(file.name):
                has_ids = False
            entries = _entries(file, content, None if renumber.is_given else split)
        own: dict[int, list[str]] = defaultdict(list)
        for place, key, given in entries:
            programs = given if isinstance(given, list) else [given]
            if odd := [program for program in programs if not isinstance(program, str | None)]:
                raise IrtError(
                    f"{place}: {quoted(odd[0])} is not a program. Give each as a string."
                )
            own[renumber(key, place)] += [extract_code(program or "") for program in programs]
        for number, programs in own.items():
            if merged.setdefault(number, programs) != programs:
                raise IrtError(
                    f"{file} and a file beside it have different programs for problem {number}. "
                    "Keep one."
                )
    return merged, has_ids


def _rows(file: Path) -> Iterator[tuple[str, object, Any]]:
    for place, row in jsonfiles.rows(file):
        _check_one_program(row, place)
        yield place, _field(row, _ID_FIELDS, place), _field(row, _CODE_FIELDS, place)


def _check_one_program(row: dict[str, Any], place: str) -> None:
    """Several fields do no harm where one is the reply, and another the program taken from it."""
    fields = [name for name in _CODE_FIELDS if name in row and name != "solution"]
    if len(fields) < 2:
        return
    readings = set()
    for name in fields:
        replies = row[name] if isinstance(row[name], list) else [row[name]]
        readings.add(tuple(extract_code(str(reply or "")).strip() for reply in replies))
    if len(readings) > 1:
        raise IrtError(
            f"{place} has different programs in the fields {listing(fields)}. Keep only the field "
            "to grade."
        )


def _entries(file: Path, content: Any, split: str | None) -> Iterator[tuple[str, object, Any]]:
    """`split` is None where the user gives the true ids."""
    if not isinstance(content, list | dict):
        raise IrtError(
            f"{file} holds no programs. Give a map from problem number to programs, or a list of "
            "lists."
        )
    if isinstance(content, list):
        content = dict(enumerate(content, _first_number(file, len(content), split) if split else 0))
    for key, programs in content.items():
        yield f"{file}, problem {key}", key, programs


def _first_number(file: Path, n_problems: int, split: str) -> int:
    """The bigcode harness writes a file for each tier, which counts from the tier's start."""
    if not (tier := _TIER.search(file.name)):
        return 0
    numbers = TEST_NUMBERS[tier[1]]
    if split != "test" or n_problems > len(numbers):
        raise IrtError(
            f"{file} is named after the test split's {len(numbers):,} {tier[1]} problems, and does "
            f"not match them. List its problems with {option('true_ids')}."
        )
    return numbers[0]


def _field(row: dict[str, Any], names: tuple[str, ...], place: str) -> Any:
    for name in names:
        if name in row:
            return row[name]
    raise IrtError(f"{place} has no field {listing(names, last='or')}. Rename the one that it has.")
