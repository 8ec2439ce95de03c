"""Reads *generations*: the programs that models wrote for APPS problems.

APPS is a benchmark of numbered programming problems, and a *tier* is one of its three levels of
difficulty. A *subject* is a model or an agent. It may have several programs for a problem, its
*samples*. A *harness* is a tool that generates and grades them: APPS's official one, or the BigCode
project's. Four forms of file are read:

- The official harness's `all_codes.json`, or its shards such as `0-100_codes.json`: a map from
  problem number to programs.
- The bigcode harness's list of lists, in which only its position tells a problem's number.
- JSON Lines, with a problem's id, a program and perhaps a model on each line.
- A JSON array of such rows, as LiveCodeBench's `question_id` and `code_list`.

A *reply* is a program as the file has it, perhaps with reasoning and Markdown around it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from irt.data.versions.numbering import SLACK, renumbering_advice
from irt.errors import IrtError, notify, option
from irt.grading.replies import program_in
from irt.io import files, inputs, jsonfiles
from irt.io.paths import PathLike
from irt.readers.apps.ids import TEST_NUMBERS, Renumbering, check_not_a_tier, may_be_renumbered
from irt.readers.apps.problems import stream_problems
from irt.readers.apps.subjects import Origin, folder_name, model_in, name_subjects
from irt.text.phrases import listing, quoted

Replies = dict[int, list[str]]  # one subject's samples, by problem number

_OFFICIAL_NAME = re.compile(r"(all|\d+-\d+)_codes\.json")
_TIER_IN_NAME = re.compile(rf"_?apps-(?P<tier>{'|'.join(TEST_NUMBERS)})")
_GENERIC_STEM = "generations"  # It names no subject, so the file's folder does.
_ID_FIELDS = ("task_id", "problem_id", "question_id", "id")
# In order of preference. "solution" is last, since it is often the data set's own.
_CODE_FIELDS = (
    "code_list",
    "completion",
    "generation",
    "completions",
    "generations",
    "code",
    "source_code",
    "program",
    "codes",
    "output_list",
    "solution",
)
# These may differ from the program. LiveCodeBench's `output_list` has the whole replies.
_FIELDS_NOT_COMPARED = ("output_list", "solution")


class Run(NamedTuple):
    """One subject's replies, and the name of the folder for its results."""

    replies: Replies
    folder: str


Generations = dict[str, Run]  # by subject


class _Entry(NamedTuple):
    """What a file says of one problem: where, its id, a reply or a list of them, and by whom."""

    place: str
    problem_id: object
    replies: Any
    model: str | None = None


def read_generations(
    path: PathLike, renumber: Renumbering, split: str = "test", problems: Path | None = None
) -> Generations:
    """Read a file, or a folder's files of generations, and sort the replies by subject.

    Unless its rows name their models, a file is one subject and is named after it. Files whose
    names differ only in the tier are one. The official harness's files, and any named just
    `generations`, are named alike for every model, so there the folder is the subject.

    Args:
        renumber: Gives each problem its true number, by the list of ids that the user gave.
        problems: The file of problems, which can show that numbers from 0 are the true ones.
    """
    renumber.check_split(split)
    files_by_namesake = _files_by_namesake(path)
    names = files.distinct_names(list(files_by_namesake))
    replies_by_origin: dict[Origin, Replies] = {}
    names_without_ids = set()
    for name, its_files in zip(names, files_by_namesake.values(), strict=True):
        replies_by_model, has_ids = _read_files(its_files, renumber, split)
        for model, replies in replies_by_model.items():
            replies_by_origin[Origin(name, model)] = replies
        if not has_ids:
            names_without_ids.add(name)
    renumber.check_all_used()

    generations = _by_subject(replies_by_origin)
    if not any(any(run.replies.values()) for run in generations.values()):
        raise IrtError(
            f"Found no programs in {path}. Looked for all_codes.json, generations*.json and .jsonl "
            "files."
        )
    if not renumber.is_given:
        _check_numbering(generations, names_without_ids, split, problems)
    return generations


def _by_subject(replies_by_origin: dict[Origin, Replies]) -> Generations:
    generations: Generations = {}
    for origin, subject in name_subjects(replies_by_origin).items():
        folder = folder_name(subject) if origin.model else subject
        generations.setdefault(subject, Run({}, folder)).replies.update(replies_by_origin[origin])

    subject_in_folder: dict[str, str] = {}
    for subject, run in generations.items():
        other = subject_in_folder.setdefault(run.folder.casefold(), subject)  # as on macOS
        if other != subject:
            raise IrtError(
                f"The subjects {quoted(other)} and {quoted(subject)} would share the folder "
                f"{run.folder}. If they are one model, spell them alike; if not, rename one."
            )
    return generations


def _files_by_namesake(path: PathLike) -> dict[Path, list[Path]]:
    """Group the files by subject. A subject's *namesake* is the path that it is named after.

    Of a folder's files it takes the official harness's, `.jsonl` files, `*generations*.json`, any
    with the stem `generations`, and JSON with a `code_list`. Each may end in `.gz`.
    """
    groups: dict[Path, list[Path]] = defaultdict(list)
    left_out = []
    for root, file in files.walk([path]):
        plain = files.absolute(file).with_name(file.name.removesuffix(".gz"))
        if _OFFICIAL_NAME.fullmatch(plain.name) or plain.stem == _GENERIC_STEM:
            groups[plain.parent].append(file)
        elif file == root or _seems_to_have_programs(file):
            groups[plain.with_suffix("")].append(file)
        elif files.suffix_of(file) == ".json":
            left_out.append(files.name_below(root, file))
    if left_out and groups:
        notify(f"Left out, not being named as generations: {listing(left_out)}.")
    return _with_tiers_joined(groups)


def _seems_to_have_programs(file: Path) -> bool:
    if files.suffix_of(file) == ".json":
        return _GENERIC_STEM in file.name or "code_list" in jsonfiles.keys_in(file)
    return files.suffix_of(file) == ".jsonl"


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


def _read_files(
    paths: list[Path], renumber: Renumbering, split: str
) -> tuple[dict[str | None, Replies], bool]:
    """Return the replies by model, and whether all files say which problems they are for.

    Only a list with no tier in its file's name does not say. A problem that stands in two files,
    such as a shard and the merged file, counts once, and must have the same replies in both.
    """
    replies_by_model: dict[str | None, Replies] = defaultdict(dict)
    has_ids = True
    for file in paths:
        inputs.note(file)
        entries: Iterable[_Entry]
        if files.suffix_of(file) == ".jsonl":
            entries = (_entry_of_row(place, row) for place, row in jsonfiles.rows(file))
        else:
            content = jsonfiles.load(file)
            is_by_position = isinstance(content, list) and not _is_rows(content)
            if is_by_position and not _TIER_IN_NAME.search(file.name):
                has_ids = False
            entries = _entries_of_json(file, content, renumber, split)
        for (model, number), samples in _samples_of(entries, renumber).items():
            if replies_by_model[model].setdefault(number, samples) != samples:
                raise IrtError(
                    f"{file} and a file beside it have different programs for problem {number}. "
                    "Keep one."
                )
    return replies_by_model, has_ids


def _samples_of(
    entries: Iterable[_Entry], renumber: Renumbering
) -> dict[tuple[str | None, int], list[str]]:
    """Collect one file's replies, by model and problem. One that is null is an empty program."""
    samples: dict[tuple[str | None, int], list[str]] = defaultdict(list)
    for entry in entries:
        replies = _as_list(entry.replies)
        for reply in replies:
            if not isinstance(reply, str | None):
                raise IrtError(
                    f"{entry.place}: {quoted(reply)} is not a program. Give each as a string."
                )
        number = renumber(entry.problem_id, entry.place)
        samples[entry.model, number] += [reply or "" for reply in replies]
    return samples


def _as_list(replies: Any) -> list[Any]:
    return replies if isinstance(replies, list) else [replies]


def _entry_of_row(place: str, row: Any) -> _Entry:
    if not isinstance(row, dict):
        raise IrtError(f"{place} is not a JSON object, as the entries before it are. Make it one.")
    _check_fields_agree(row, place)
    problem_id = _first_field(row, _ID_FIELDS, place)
    return _Entry(place, problem_id, _first_field(row, _CODE_FIELDS, place), model_in(row))


def _first_field(row: dict[str, Any], names: tuple[str, ...], place: str) -> Any:
    for name in names:
        if name in row:
            return row[name]
    raise IrtError(f"{place} has no field {listing(names, last='or')}. Rename the one that it has.")


def _check_fields_agree(row: dict[str, Any], place: str) -> None:
    """Refuse a row with different programs in two fields.

    Two fields do no harm where one is the reply, and the other the program taken from it.
    """
    fields = [name for name in _CODE_FIELDS if name in row and name not in _FIELDS_NOT_COMPARED]
    if len(fields) < 2:
        return
    readings = set()
    for name in fields:
        programs = [program_in(str(reply or "")).strip() for reply in _as_list(row[name])]
        readings.add(tuple(programs))
    if len(readings) > 1:
        raise IrtError(
            f"{place} has different programs in the fields {listing(fields)}. Keep only the field "
            "to grade."
        )


def _entries_of_json(
    file: Path, content: Any, renumber: Renumbering, split: str
) -> Iterator[_Entry]:
    if _is_rows(content):
        for number, row in enumerate(content, 1):
            yield _entry_of_row(f"{file}, entry {number}", row)
        return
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


def _is_rows(content: Any) -> bool:
    """Tell an array of objects from the bigcode harness's list of lists."""
    return isinstance(content, list) and bool(content) and isinstance(content[0], dict)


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
    highest_of_all = max(number for run in generations.values() for number in run.replies)
    for subject, (programs, _) in generations.items():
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
