"""A matrix in the formats that other tools read."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix, cells_of
from irt.data.columns import AS_GIVEN, BENCHMARK
from irt.data.columns.choices import parsed_choices
from irt.data.columns.exported import wide_corner
from irt.data.privacy import without_secrets
from irt.data.suite import benchmark_codes
from irt.errors import IrtError, notify, option
from irt.interface import public
from irt.io.labels import TEXT, codes_of
from irt.io.outputs import Output, writing_file, writing_folder
from irt.io.parquet import write_parquet
from irt.io.storage import PathLike
from irt.publish.harnesses import how_to_run, write_ids, write_inspect_task, write_lm_eval_task
from irt.text.phrases import listing, quoted, slug
from irt.text.spreadsheet import save_csv

Format = Literal[
    "csv", "wide-csv", "parquet", "py-irt", "torch-measure", "items", "ids", "lm-eval", "inspect"
]


@public
def export(
    matrix: ResponseMatrix, to: Format, path: PathLike, *, lean: bool = False, force: bool = False
) -> Path:
    """Write `csv` or `parquet` (long), `wide-csv`, `py-irt` or the folder `torch-measure`.

    The long forms carry the columns of subjects and items on each row, unless `lean`. `items` is
    the benchmark itself, in a .csv, .jsonl or .parquet file. `lm-eval` and `inspect` are folders
    that those harnesses run, and `ids` a list for a runner of its own. Protected text is left out.
    Only an unedited export of the same benchmark is replaced, unless `force`.

    >>> irt.export(irt.simulate(10, 40), "wide-csv", "wide.csv").exists()
    True
    """
    if to not in get_args(Format):
        raise IrtError(
            f"There is no format {quoted(to)}. Choose {listing(get_args(Format), last='or')}."
        )
    if lean and to not in ("csv", "parquet"):
        raise IrtError(f"{option('lean', True)} is for csv and parquet. Leave it out.")
    matrix.benchmark.check_not_source(Path(path))
    shared = without_secrets(matrix.without_protected_text())
    withheld = [
        name
        for name in matrix.items.columns
        if name not in shared.items or shared.items[name].count() < matrix.items[name].count()
    ]
    if withheld and not lean and to in ("csv", "parquet", "torch-measure", "items"):
        notify(f"Left out the protected items' {listing(withheld, 12)}.")
    if to in ("csv", "parquet"):
        shared = replace(shared, responses=_with_values_as_given(shared))
    if lean:
        # Without that column, a suite would read back as one benchmark.
        items = shared.items[[BENCHMARK] if shared.benchmark.is_suite else []]
        shared = replace(shared, subjects=shared.subjects[[]], items=items)
    output = Output(f"{to} export", matrix.benchmark.name, force)
    if to in _FOLDER_WRITERS:
        with writing_folder(path, output) as folder:
            _FOLDER_WRITERS[to](shared, folder)
    else:
        with writing_file(path, output) as scratch:
            _FILE_WRITERS[to](shared, scratch)
    return Path(path)


def how_to_use(matrix: ResponseMatrix, to: Format, path: Path) -> str:
    """The next step, for the formats that need one."""
    if to == "torch-measure":
        name = _torch_measure_name(matrix)
        return f"Load it with torch_measure.datasets.load({name!r}, local_dir={str(path)!r})."
    return how_to_run(matrix, to, path) if to in _FOLDER_WRITERS else ""


def _with_values_as_given(matrix: ResponseMatrix) -> pd.DataFrame:
    """Beside each share, where those differ. What a threshold made of a value cannot be undone."""
    table, facts = matrix.responses, matrix.benchmark
    scales = [
        one.scale.raw if one.scale.pass_mark is None else one.scale
        for one in facts.benchmarks.values()
    ]
    if all(scale.is_unit for scale in scales):
        return table
    worst, best = np.array([scale.scores(np.array([0.0, 1.0])) for scale in scales]).T
    own = benchmark_codes(matrix.items, facts)[codes_of(table["item"])]
    return table.assign(
        **{AS_GIVEN: (worst[own] + table["response"] * (best - worst)[own]).round(12)}
    )


def _long(matrix: ResponseMatrix) -> pd.DataFrame:
    table = matrix.responses.copy(deep=False)
    for role, described in (("subject", matrix.subjects), ("item", matrix.items)):
        for name, column in described.items():
            compact = column.astype("category") if column.dtype == TEXT else column
            table[f"{role} {name}" if name in table else name] = compact.array.take(
                codes_of(table[role])
            )
    return table


def _write_wide(matrix: ResponseMatrix, path: Path) -> None:
    scale, wide = matrix.benchmark.scale, matrix.benchmark.scale.scores(matrix.wide())
    if cells_of(matrix).is_binary and not cells_of(matrix).repeated and scale.is_unit:
        wide = wide.astype("Int8")
    if "subject" in wide:
        raise IrtError('An item is named "subject", as the first column would be. Export to csv.')
    ids = wide.index.to_frame(name=wide_corner(matrix.benchmark))
    save_csv(pd.concat([ids, wide], axis=1), path)


def _write_py_irt(matrix: ResponseMatrix, path: Path) -> None:
    cells = cells_of(matrix)
    if not cells.is_binary:
        raise IrtError(
            f"py-irt takes passes and failures, and these are {matrix.benchmark.scale}. Export to "
            f"csv, or build with {option('threshold')}."
        )
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        for subject, name in enumerate(matrix.subjects.index):
            own = cells.row(subject)
            counts = zip(cells.successes[own].tolist(), cells.trials[own].tolist(), strict=True)
            values = [{"successes": k, "trials": n} if cells.repeated else k for k, n in counts]
            responses = dict(zip(matrix.items.index[cells.item[own]], values, strict=True))
            row = {"subject_id": name, "responses": responses}
            if matrix.benchmark.is_suite:  # so that it reads back as one
                row["suite"] = True
            stream.write(json.dumps(row) + "\n")


def _torch_measure_name(matrix: ResponseMatrix) -> str:
    name = slug(matrix.benchmark.name, "_") or "benchmark"
    return f"{name}_" if name in ("items", "subjects") else name


def _write_torch_measure(matrix: ResponseMatrix, folder: Path) -> None:
    name = _torch_measure_name(matrix)

    def column(table: pd.DataFrame, name: str) -> "pd.Series[str]":
        return table.get(name, pd.Series(None, table.index, TEXT))

    items, subjects, responses = matrix.items, matrix.subjects, matrix.responses
    tables: dict[str, dict[str, object]] = {
        f"{name}.parquet": {
            "subject_id": responses["subject"],
            "item_id": responses["item"],
            "benchmark_id": name,
            "trial": responses["trial"].astype(int),
            "test_condition": column(responses, "test_condition"),
            "response": responses["response"].astype(float),
        },
        "items.parquet": {
            "item_id": items.index,
            "benchmark_id": name,
            "raw_item_id": items.index,
            "content": column(items, "text"),
            "testlet_id": column(items, "group"),
        },
        "subjects.parquet": {
            "subject_id": subjects.index,
            "display_name": column(subjects, "name").fillna(subjects.index.to_series()),
            "harness": column(subjects, "scaffold"),
        },
    }
    for file, columns in tables.items():
        write_parquet(pd.DataFrame(columns), folder / file)


def _write_items(matrix: ResponseMatrix, path: Path) -> None:
    items, ending = matrix.items.reset_index(), path.suffix.lower()
    if ending not in (".csv", ".jsonl", ".parquet"):
        raise IrtError(
            "Items are written as .csv, .jsonl or .parquet. Give the file one of those endings."
        )
    if ending == ".csv":
        save_csv(items, path)
    elif ending == ".parquet":
        write_parquet(items, path)
    else:
        if "choices" in items:
            items["choices"] = items["choices"].map(parsed_choices, na_action="ignore")
        rows = items.astype(object).where(items.notna(), None).to_dict("records")
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        path.write_text("".join(lines), "utf-8", newline="\n")


_FOLDER_WRITERS: dict[str, Callable[[ResponseMatrix, Path], None]] = {
    "torch-measure": _write_torch_measure,
    "lm-eval": write_lm_eval_task,
    "inspect": write_inspect_task,
}
_FILE_WRITERS: dict[str, Callable[[ResponseMatrix, Path], None]] = {
    "csv": lambda matrix, path: save_csv(_long(matrix), path),
    "wide-csv": _write_wide,
    "parquet": lambda matrix, path: write_parquet(_long(matrix), path),
    "py-irt": _write_py_irt,
    "items": _write_items,
    "ids": write_ids,
}
