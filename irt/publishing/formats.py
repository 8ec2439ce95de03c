"""The writers of results: long and wide tables, py-irt's and torch_measure's files, and the items.

Each gets a matrix in which `irt.export` has already masked credentials and left out protected text.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from irt.data import Cells, ResponseMatrix, cells_of
from irt.data.columns import AS_GIVEN, TRANSCRIPT_URL
from irt.data.columns.choices import parsed_choices
from irt.data.columns.exported import wide_corner
from irt.data.suite import benchmark_codes, named_benchmarks
from irt.errors import IrtError, option
from irt.io.ids import TEXT, codes_of
from irt.io.parquet import write_parquet
from irt.text.phrases import slug
from irt.text.spreadsheet import save_csv


def write_long_csv(matrix: ResponseMatrix, path: Path) -> None:
    """Write a row for each response, as CSV."""
    save_csv(_long_table(matrix), path)


def write_long_parquet(matrix: ResponseMatrix, path: Path) -> None:
    """Write a row for each response, as Parquet."""
    write_parquet(_long_table(matrix), path)


def _long_table(matrix: ResponseMatrix) -> pd.DataFrame:
    """Return the responses, each with the columns of its subject and of its item.

    A column whose name is taken gets its owner's before it, as in "item name". A response's `url`
    is headed `transcript_url`, so that it is not read back as its item's.
    """
    table = _with_values_as_given(matrix).rename(columns={"url": TRANSCRIPT_URL})
    for role, described in (("subject", matrix.subjects), ("item", matrix.items)):
        for name, column in described.items():
            # As a category, a long text is held once and not once for each response.
            compact = column.astype("category") if column.dtype == TEXT else column
            heading = f"{role} {name}" if name in table else name
            table[heading] = compact.array.take(codes_of(table[role]))
    return table


def _with_values_as_given(matrix: ResponseMatrix) -> pd.DataFrame:
    """Return the responses, with a column `AS_GIVEN` for their values on their benchmarks' scales.

    A response is stored as a share of its scale, from 0 to 1, so value = worst + share * (best -
    worst). The column is left out if every value is its share. Where a threshold (`pass_mark`) made
    passes and failures of scores, the scores are lost, and the values stay 1 and 0.
    """
    scales = [
        facts.scale.raw if facts.scale.pass_mark is None else facts.scale
        for facts in matrix.benchmark.benchmarks.values()
    ]
    table = matrix.responses
    if all(scale.is_unit for scale in scales):
        return table
    benchmark = benchmark_codes(matrix.items, matrix.benchmark)[codes_of(table["item"])]
    worst = np.array([scale.scores(0.0) for scale in scales])[benchmark]
    best = np.array([scale.scores(1.0) for scale in scales])[benchmark]
    values = worst + table["response"] * (best - worst)
    return table.assign(**{AS_GIVEN: values.round(12)})


def write_wide_csv(matrix: ResponseMatrix, path: Path) -> None:
    """Write a row for each subject and a column for each item, in the scale's own units.

    A cell holds the mean of its trials, or its share from 0 to 1 if the benchmarks' scales differ.
    The heading of the ids, from `wide_corner`, also says whether this is a suite (a matrix of
    several benchmarks) and whether lower is better, so that the table can be read back.
    """
    scale = matrix.benchmark.scale
    cells = cells_of(matrix)
    wide = scale.scores(matrix.wide())
    if cells.is_binary and not cells.repeated and scale.is_unit:
        wide = wide.astype("Int8")  # 1 and 0, and not 1.0 and 0.0
    if "subject" in wide:
        raise IrtError('An item is named "subject", as the first column would be. Export to csv.')
    ids = wide.index.to_frame(name=wide_corner(matrix.benchmark))
    save_csv(pd.concat([ids, wide], axis=1), path)


def write_py_irt(matrix: ResponseMatrix, path: Path) -> None:
    """Write a line of JSON for each subject, as py-irt reads them."""
    cells = cells_of(matrix)
    if not cells.is_binary:
        raise IrtError(
            f"py-irt takes passes and failures, and these are {matrix.benchmark.scale}. Export to "
            f"csv, or build with {option('threshold')}."
        )
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        for subject, id_ in enumerate(matrix.subjects.index):
            row = cells.row(subject)
            items = matrix.items.index[cells.item[row]]
            responses = dict(zip(items, _py_irt_values(cells, row), strict=True))
            line = {"subject_id": id_, "responses": responses}
            if named_benchmarks(matrix.benchmark):
                line["suite"] = True  # so that irt reads it back as several benchmarks
            stream.write(json.dumps(line) + "\n")


def _py_irt_values(cells: Cells, row: slice) -> list[object]:
    """Return one subject's results: 1 or 0 for each item or, if anyone has repeats, its counts."""
    successes: list[object] = cells.successes[row].tolist()
    if not cells.repeated:
        return successes
    return [
        {"successes": n_passed, "trials": n_trials}
        for n_passed, n_trials in zip(successes, cells.trials[row].tolist(), strict=True)
    ]


def write_torch_measure(matrix: ResponseMatrix, folder: Path) -> None:
    """Write the three tables from which torch_measure loads a benchmark."""
    name = _torch_measure_name(matrix)
    responses = {
        "subject_id": matrix.responses["subject"],
        "item_id": matrix.responses["item"],
        "benchmark_id": name,
        "trial": matrix.responses["trial"].astype(int),
        "test_condition": _column_or_blank(matrix.responses, "test_condition"),
        "response": matrix.responses["response"].astype(float),
    }
    items = {
        "item_id": matrix.items.index,
        "benchmark_id": name,
        "raw_item_id": matrix.items.index,
        "content": _column_or_blank(matrix.items, "text"),
        "testlet_id": _column_or_blank(matrix.items, "group"),
    }
    ids = matrix.subjects.index
    subjects = {
        "subject_id": ids,
        "display_name": _column_or_blank(matrix.subjects, "name").fillna(ids.to_series()),
        "harness": _column_or_blank(matrix.subjects, "scaffold"),
    }
    write_parquet(pd.DataFrame(responses), folder / f"{name}.parquet")
    write_parquet(pd.DataFrame(items), folder / "items.parquet")
    write_parquet(pd.DataFrame(subjects), folder / "subjects.parquet")


def how_to_load_torch_measure(matrix: ResponseMatrix, folder: Path) -> str:
    """Give the call that loads what `write_torch_measure` wrote."""
    name = _torch_measure_name(matrix)
    return f"Load it with torch_measure.datasets.load({name!r}, local_dir={str(folder)!r})."


def _torch_measure_name(matrix: ResponseMatrix) -> str:
    """Name the responses' file, which must not take the name of either of the other two."""
    name = slug(matrix.benchmark.name, "_") or "benchmark"
    return f"{name}_" if name in ("items", "subjects") else name


def _column_or_blank(table: pd.DataFrame, name: str) -> "pd.Series[str]":
    return table.get(name, pd.Series(None, table.index, TEXT))


def write_items(matrix: ResponseMatrix, path: Path) -> None:
    """Write the benchmark itself, a row for each item, in the format that the path ends in."""
    writers = {".csv": save_csv, ".jsonl": _write_items_as_lines, ".parquet": write_parquet}
    ending = path.suffix.lower()
    if ending not in writers:
        raise IrtError(
            "Items are written as .csv, .jsonl or .parquet. Give the file one of those endings."
        )
    writers[ending](matrix.items.reset_index(), path)


def _write_items_as_lines(items: pd.DataFrame, path: Path) -> None:
    if "choices" in items:
        items["choices"] = items["choices"].map(parsed_choices, na_action="ignore")
    rows = items.astype(object).where(items.notna(), None).to_dict("records")
    lines = [json.dumps(row, ensure_ascii=False) + "\n" for row in rows]
    path.write_text("".join(lines), "utf-8", newline="\n")
