"""Reads *generations*: the programs that models wrote for APPS problems.

APPS is a benchmark of numbered programming problems, and a *tier* is one of its three levels of
difficulty. A *subject* is a model or an agent. It may have several programs for a problem, its
*samples*. A *harness* is a tool that generates and grades them: APPS's official one, or the BigCode
project's. Three forms of file are read:

- The official harness's `all_codes.json`, or its shards such as `0-100_codes.json`: a map from
  problem number to programs.
- The bigcode harness's list of lists, in which only its position tells a problem's number.
- JSON Lines, with a problem's id and a program on each line.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from irt.data.versions.numbering import SLACK, renumbering_advice
from irt.errors import IrtError, notify, option
from irt.grading.fences import extract_code
from irt.io import files, inputs, jsonfiles
from irt.io.paths import PathLike
from irt.readers.apps.ids import TEST_NUMBERS, Renumbering, check_not_a_tier, may_be_renumbered
from irt.readers.apps.problems import stream_problems
from irt.text.phrases import listing, quoted

Programs = dict[int, list[str]]  # one subject's samples, by problem number
Generations = dict[str, Programs]  # by subject

_OFFICIAL_NAME = re.compile(r"(all|\d+-\d+)_codes\.json")
_TIER_IN_NAME = re.compile(rf"_?apps-(?P<tier>{'|'.join(TEST_NUMBERS)})")
_GENERIC_STEM = "generations"  # It names no subject, so the file's folder does.
_ID_FIELDS = ("task_id", "problem_id", "id")
# In order of preference. "solution" is last, since it is often the data set's own.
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


class _Entry(NamedTuple):
    """What a file says of one problem: where, the problem's id, and a reply or a list of them."""

    place: str
    problem_id: object
    replies: Any


def read_generations(
    path: PathLike, renumber: Renumbering, split: str = "test", problems: Path | None = None
) -> Generations:
    """Read a file, or a folder's files of generations, and take the program out of each reply.

    A file is one subject, named after it, but files whose names differ only in the tier are one.
    The official harness's files, and any named just `generations`, are named alike for every model,
    so there the folder is the subject.

    Args:
        renumber: Gives each problem its true number, by the list of ids that the user gave.
        problems: The file of problems, which can show that numbers from 0 are the true ones.
    """
    renumber.check_split(split)
    files_by_namesake = _files_by_namesake(path)
    subjects = files.distinct_names(list(files_by_namesake))
    generations = {}
    subjects_without_ids = set()
    for subject, subjects_files in zip(subjects, files_by_namesake.values(), strict=True):
        generations[subject], has_ids = _read_subject(subjects_files, renumber, split)
        if not has_ids:
            subjects_without_ids.add(subject)
    renumber.check_all_used()

    if not any(any(programs.values()) for programs in generations.values()):
        raise IrtError(
            f"Found no programs in {path}. Looked for all_codes.json, generations*.json and .jsonl "
            "files."
        )
    if not renumber.is_given:
        _check_numbering(generations, subjects_without_ids, split, problems)
    return generations


def _files_by_namesake(path: PathLike) -> dict[Path, list[Path]]:
    """Group the files by subject. A subject's *namesake* is the path that it is named after.

    Of a folder's files it takes the official harness's, `.jsonl` files, `*generations*.json` and
    any with the stem `generations`. Each may end in `.gz`.
    """
    groups: dict[Path, list[Path]] = defaultdict(list)
    left_out = []
    for root, file in files.walk([path]):
        plain = files.absolute(file).with_name(file.name.removesuffix(".gz"))
        if _OFFICIAL_NAME.fullmatch(plain.name) or plain.stem == _GENERIC_STEM:
            groups[plain.parent].append(file)
        elif file == root or plain.suffix == ".jsonl" or plain.match("*generations*.json"):
            groups[plain.with_suffix("")].append(file)
        elif plain.suffix == ".json":
            left_out.append(files.name_below(root, file))
    if left_out and groups:
        notify(f"Left out, not being named as generations: {listing(left_out)}.")
    return _with_tiers_joined(groups)


def _with_tiers_joined(groups: dict[Path, list[Path]]) -> dict[Path, list[Path]]:
    """Make one subject of the files whose names differ only in the tier."""
    n_groups_named = Counter(_without_tier(namesake) for namesake in groups)
    joined: dict[Path, list[Path]] = defaultdict(list)
    for namesake, group in groups.items():
        common_name = _without_tier(namesake)
        if n_groups_named[common_name] == 1:
            joined[namesake] += group
        elif common_name.name == _GENERIC_STEM:
            joined[common_name.parent] += group
        else:
            joined[common_name] += group
    return joined


def _without_tier(path: Path) -> Path:
    return path.with_name(_TIER_IN_NAME.sub("", path.name) or _GENERIC_STEM)


def _read_subject(paths: list[Path], renumber: Renumbering, split: str) -> tuple[Programs, bool]:
    """Return one subject's programs, and whether all of its files say which problems they are for.

    Only a list with no tier in its file's name does not say. A problem that stands in two files,
    such as a shard and the merged file, counts once, and must have the same programs in both.
    """
    programs: Programs = {}
    has_ids = True
    for file in paths:
        inputs.note(file)
        if file.name.removesuffix(".gz").endswith(".jsonl"):
            entries = _entries_of_lines(file)
        else:
            content = jsonfiles.load(file)
            if isinstance(content, list) and not _TIER_IN_NAME.search(file.name):
                has_ids = False
            entries = _entries_of_json(file, content, renumber, split)
        for number, samples in _programs_of(entries, renumber).items():
            if programs.setdefault(number, samples) != samples:
                raise IrtError(
                    f"{file} and a file beside it have different programs for problem {number}. "
                    "Keep one."
                )
    return programs, has_ids


def _programs_of(entries: Iterable[_Entry], renumber: Renumbering) -> Programs:
    """Collect one file's programs. A reply that is null is an empty program."""
    programs: Programs = defaultdict(list)
    for entry in entries:
        samples = []
        for reply in _as_list(entry.replies):
            if not isinstance(reply, str | None):
                raise IrtError(
                    f"{entry.place}: {quoted(reply)} is not a program. Give each as a string."
                )
            samples.append(extract_code(reply or ""))
        programs[renumber(entry.problem_id, entry.place)] += samples
    return programs


def _as_list(replies: Any) -> list[Any]:
    return replies if isinstance(replies, list) else [replies]


def _entries_of_lines(file: Path) -> Iterator[_Entry]:
    for place, row in jsonfiles.rows(file):
        _check_fields_agree(row, place)
        problem_id = _first_field(row, _ID_FIELDS, place)
        yield _Entry(place, problem_id, _first_field(row, _CODE_FIELDS, place))


def _first_field(row: dict[str, Any], names: tuple[str, ...], place: str) -> Any:
    for name in names:
        if name in row:
            return row[name]
    raise IrtError(f"{place} has no field {listing(names, last='or')}. Rename the one that it has.")


def _check_fields_agree(row: dict[str, Any], place: str) -> None:
    """Refuse a row with different programs in two fields.

    Two fields do no harm where one is the reply, and the other the program taken from it. The field
    `solution` is not compared, since it is often the data set's own.
    """
    fields = [name for name in _CODE_FIELDS if name in row and name != "solution"]
    if len(fields) < 2:
        return
    readings = set()
    for name in fields:
        programs = [extract_code(str(reply or "")).strip() for reply in _as_list(row[name])]
        readings.add(tuple(programs))
    if len(readings) > 1:
        raise IrtError(
            f"{place} has different programs in the fields {listing(fields)}. Keep only the field "
            "to grade."
        )


def _entries_of_json(
    file: Path, content: Any, renumber: Renumbering, split: str
) -> Iterator[_Entry]:
    if isinstance(content, list):
        first_number = 0 if renumber.is_given else _first_number(file, len(content), split)
        content = dict(enumerate(content, first_number))
    if not isinstance(content, dict):
        raise IrtError(
            f"{file} holds no programs. Give a map from problem number to programs, or a list of "
            "lists."
        )
    for problem_id, replies in content.items():
        yield _Entry(f"{file}, problem {problem_id}", problem_id, replies)


def _first_number(file: Path, n_problems: int, split: str) -> int:
    """Return the number of a list's first problem: 0, or the start of a tier in the file's name."""
    match = _TIER_IN_NAME.search(file.name)
    if not match:
        return 0
    tier = match["tier"]
    numbers = TEST_NUMBERS[tier]
    if split != "test" or n_problems > len(numbers):
        raise IrtError(
            f"{file} is named after the test split's {len(numbers):,} {tier} problems, and does "
            f"not match them. List its problems with {option('true_ids')}."
        )
    return numbers[0]


def _check_numbering(
    generations: Generations, subjects_without_ids: set[str], split: str, problems: Path | None
) -> None:
    """Refuse programs that may be for a subset of the problems, numbered anew from 0.

    They would be run on the tests of other problems, and fail them all. Only numbers that
    `may_be_renumbered` are in question, and they are trusted if the file of problems goes no
    further. Otherwise they are refused if they span about as many as a later tier has, if they are
    only positions in a list, or if another subject's go more than `SLACK` past them.
    """
    highest_of_all = max(number for programs in generations.values() for number in programs)
    for subject, programs in generations.items():
        if not may_be_renumbered(programs, split):
            continue
        highest = max(programs)
        if problems and all(problem.number <= highest for problem in stream_problems(problems)):
            continue
        check_not_a_tier(subject, programs, split)
        if subject in subjects_without_ids:
            raise IrtError(
                f"{subject} is a list with no ids, of {len(programs):,} of the {split} problems. "
                f"{renumbering_advice()}"
            )
        if highest_of_all > highest + SLACK:
            raise IrtError(
                f"{subject} counts from 0 and ends at {highest}, while other programs go on to "
                f"{highest_of_all}. It may be a subset with numbers of its own. "
                f"{renumbering_advice()}"
            )
