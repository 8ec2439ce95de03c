"""Reads generated programs: by subject, then by problem, a list of samples."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from irt.errors import IrtError, notify
from irt.phrases import listing, quoted
from irt.sources import files, jsonfiles
from irt.sources.apps.ids import Renumbering
from irt.storage import PathLike

Generations = dict[str, dict[int, list[str]]]

_CODES = re.compile(r"(all|\d+-\d+)_codes\.json")
_ID_FIELDS = ("task_id", "problem_id", "id")
_CODE_FIELDS = (
    "code",
    "source_code",
    "solution",
    "completion",
    "generation",
    "program",
    "codes",
    "completions",
    "generations",
)
_FENCE = re.compile(
    r"^( {0,8})```+[ \t]*([\w+-]*)[^\n`]*\n(.*?)(?:^ {0,8}```|```\s*\Z|\Z)", re.M | re.S
)


def read_generations(path: PathLike, renumber: Renumbering) -> Generations:
    """A folder of `all_codes.json` or its shards is one subject, and so is any other file."""
    owners: dict[Path, list[Path]] = defaultdict(list)
    skipped = []
    for root, file in files.walk([path]):
        if _CODES.fullmatch(file.name):
            owners[files.absolute(file).parent].append(file)
        elif (
            file == root
            or file.suffix == ".jsonl"
            or re.fullmatch(r".*generations.*\.json", file.name)
        ):
            is_generic = file.stem == "generations"
            owners[
                files.absolute(file).parent if is_generic else files.absolute(file).with_suffix("")
            ].append(file)
        elif file.suffix == ".json":
            skipped.append(files.name_below(root, file))
    generations: Generations = {}
    for subject, paths in zip(files.distinct_names(list(owners)), owners.values(), strict=True):
        samples = generations[subject] = defaultdict(list)
        for place, key, programs in (entry for file in paths for entry in _entries(file)):
            programs = programs if isinstance(programs, list) else [programs]
            if odd := [program for program in programs if not isinstance(program, str | None)]:
                raise IrtError(
                    f"{place}: {quoted(odd[0])} is not a program. Give each as a string."
                )
            samples[renumber(key, place)] += [extract_code(program or "") for program in programs]
    if not any(any(samples.values()) for samples in generations.values()):
        raise IrtError(
            f"Found no programs in {path}. Looked for all_codes.json, generations*.json and .jsonl"
            " files."
        )
    if skipped:
        notify(f"Skipped, not being named as generations: {listing(skipped)}.")
    return generations


def extract_code(text: str) -> str:
    """The longest fenced block of Python, or the text itself if it has none."""
    text = text.replace("\r\n", "\n")
    fences = list(_FENCE.finditer(text + "\n"))
    before = text[: fences[0].start()] if fences else ""
    if not fences or before.count('"""') % 2 or before.count("'''") % 2:  # A fence in a docstring.
        return text
    if (
        not fences[0][2] and len(re.findall("```", text)) == 1 and before.strip()
    ):  # The prompt opened the block.
        return before
    tagged = [fence for fence in fences if fence[2].lower().startswith("py")]
    indent, _, code = max(
        tagged or fences, key=lambda fence: (len(fence[3]), fence.start())
    ).groups()
    return re.sub(rf"^{indent}", "", code, flags=re.M)


def _entries(file: Path) -> Iterator[tuple[str, object, Any]]:
    if file.name.removesuffix(".gz").endswith(".jsonl"):
        for place, row in jsonfiles.rows(file):
            yield place, _field(row, _ID_FIELDS, place), _field(row, _CODE_FIELDS, place)
        return
    content = jsonfiles.load(file)
    if not isinstance(content, list | dict):
        raise IrtError(
            f"{file} holds no programs. Give a map from problem number to programs, or a list of"
            " lists."
        )
    if isinstance(content, list):
        notify(
            f"{file}: took each list's position as its problem number. For a subset, pass"
            " --true-ids."
        )
    for key, programs in enumerate(content) if isinstance(content, list) else content.items():
        yield f"{file}, problem {key}", key, programs


def _field(row: dict[str, Any], names: tuple[str, ...], place: str) -> Any:
    for name in names:
        if name in row:
            return row[name]
    raise IrtError(f"{place} has no field {listing(names, last='or')}. Rename the one that it has.")
