"""A suite: one matrix of several benchmarks, each of which keeps its own facts."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from irt.arrays import Floats, Ints, code_type
from irt.errors import IrtError, notify, option
from irt.io.labels import categorical, codes_of
from irt.matrix.benchmark import Benchmark
from irt.matrix.columns import BENCHMARK, GROUP, tidy_attributes
from irt.matrix.response_matrix import ResponseMatrix, cells_of, narrowed
from irt.matrix.storage.responses import in_stored_form
from irt.matrix.versions.merging import joined, merged_facts, stacked
from irt.text.phrases import listing, quoted, without_signs

Weights = Mapping[str, float] | None
_NO_NAMES = ("", "table", "logs", "merged", "responses", "results", "scores", "counts")


def as_suite(matrices: Sequence[ResponseMatrix]) -> ResponseMatrix:
    """Matrices of one name are one benchmark. A suite among them brings each of its own."""
    suites = [matrix for matrix in matrices if matrix.benchmark.parts]
    by_name = defaultdict(list)
    for matrix in matrices:
        for piece in _pieces(matrix, suites):
            by_name[piece.benchmark.name].append(piece)
    for name, pieces in by_name.items():
        if len(pieces) > 1:
            notify(f"Joined the {len(pieces)} matrices named {quoted(name)} as one benchmark.")
    parts = [
        pieces[0] if len(pieces) == 1 else joined(pieces) for _, pieces in sorted(by_name.items())
    ]
    _notice_near_ids(parts)
    own = [part.benchmark for part in parts]
    facts = merged_facts(own).with_parts([replace(one, errata=()) for one in own])
    earlier = suites[0].benchmark if suites else Benchmark()
    facts = replace(facts, links=earlier.links, description=earlier.description, graders=())
    if earlier.name not in ("", merged_facts(earlier.parts).name):
        facts = replace(facts, name=earlier.name)
    return stacked(parts, facts)


def named_by_paths(
    matrices: Sequence[ResponseMatrix], paths: Sequence[str]
) -> list[ResponseMatrix]:
    """Name each that has no name after its file or, where files are named alike, its folder."""
    stems = [_stem(path) for path in paths]
    folders = [Path(path).absolute().parent.name for path in paths]
    return [
        matrix
        if matrix.benchmark.name not in _NO_NAMES or matrix.benchmark.parts
        else matrix.with_facts(name=folder if stems.count(stem) > 1 or stem in _NO_NAMES else stem)
        for matrix, stem, folder in zip(matrices, stems, folders, strict=True)
    ]


def benchmarks_of(matrix: ResponseMatrix) -> dict[str, ResponseMatrix]:
    """Each benchmark that has responses, with the suite's ids and all of its subjects."""
    codes, responses = benchmark_codes(matrix), matrix.responses
    of_response = codes.astype(code_type(len(codes) and codes.max() + 1))[
        codes_of(responses["item"])
    ]
    order = np.argsort(of_response, kind="stable")
    ends = np.cumsum(np.bincount(of_response, minlength=len(matrix.benchmark.parts)))
    parts = {}
    for k, (facts, rows) in enumerate(
        zip(matrix.benchmark.parts, np.split(order, ends[:-1]), strict=True)
    ):
        if len(rows):
            own, items = responses.take(rows), matrix.items[codes == k]
            position = (np.cumsum(codes == k) - 1).astype(code_type(len(items)))
            own["item"] = categorical(position[codes_of(own["item"])], items.index)
            parts[facts.name] = narrowed(
                ResponseMatrix(in_stored_form(own), matrix.subjects, items, matrix.benchmark)
            )
    return parts


def benchmark_codes(matrix: ResponseMatrix) -> Ints:
    """Each item's place among `benchmark.parts`."""
    names = pd.Index([part.name for part in matrix.benchmark.parts])
    codes = names.get_indexer(pd.Index(matrix.items.get(BENCHMARK, [None])))
    if (codes < 0).any():
        raise IrtError(
            f"The items' column {BENCHMARK} was changed, and no longer names {listing(names)}. "
            "Merge the suite again."
        )
    return codes


def describe_benchmarks(matrix: ResponseMatrix) -> pd.DataFrame:
    """For people, a row for each."""
    cells, codes, parts = cells_of(matrix), benchmark_codes(matrix), matrix.benchmark.parts
    has_run = np.zeros((len(parts), cells.shape[0]), bool)
    has_run[codes.astype(np.int32)[cells.item], cells.subject] = True
    return pd.DataFrame(
        {
            "Benchmark": part.name,
            "Items": f"{(codes == k).sum():,}",
            "Subjects": f"{has_run[k].sum():,}",
            "Responses": str(part.scale),
            "Licence": (part.licence or "not stated") + "; the text is protected" * part.protected,
            "Credit": part.credit,
        }
        for k, part in enumerate(parts)
    )


def checked_weights(facts: Benchmark, given: Weights) -> "pd.Series[float]":
    """By benchmark, adding up to 1. One that is not named has the weight 1."""
    if given and not facts.is_suite:
        raise IrtError(
            f"{option('weight')} is for the benchmarks of a suite, and this is one benchmark. "
            "Leave it out."
        )
    weights = pd.Series(1.0, [part.name for part in facts.parts])
    for name, weight in (given or {}).items():
        if name not in weights:
            raise IrtError(
                f"Cannot give {quoted(name)} a weight, since the suite has no such benchmark. "
                f"Name {listing(weights.index, 30, 'or')}."
            )
        if not (isinstance(weight, int | float | np.number) and 0 <= weight < np.inf):
            raise IrtError(
                f"Cannot give {quoted(name)} the weight {weight}. Give a finite number, 0 or more."
            )
        weights[name] = weight
    if facts.parts and not weights.any():
        raise IrtError("Every weight is 0. Give some benchmark more.")
    return weights / weights.sum()


def item_weights(items: pd.DataFrame, facts: Benchmark) -> Floats:
    """Each item's share of the overall figure."""
    if not facts.is_suite:
        return np.full(len(items), 1 / len(items))
    sizes = items.groupby(BENCHMARK)[BENCHMARK].transform("size")
    return np.asarray(1 / (sizes.to_numpy(float) * len(facts.parts)))


def _pieces(matrix: ResponseMatrix, suites: Sequence[ResponseMatrix]) -> Iterator[ResponseMatrix]:
    """With the suite's ids and groups, and each with the facts of one benchmark."""
    ids = matrix.items.index
    home = next((suite for suite in suites if ids.isin(suite.items.index).all()), None)
    if home is not None and not matrix.benchmark.parts:  # New results, under the suite's own ids
        for name in home.items.loc[ids, BENCHMARK].unique():
            own = matrix.where(item=ids[home.items.loc[ids, BENCHMARK] == name])
            yield replace(
                own,
                items=own.items.assign(benchmark=name),
                benchmark=replace(own.benchmark, name=name),
            )
    elif not matrix.benchmark.parts:
        yield _prefixed(matrix)
    else:
        for name, part in benchmarks_of(matrix).items():
            errata = tuple(
                one for one in matrix.benchmark.errata if one.item.startswith(f"{name}/")
            )
            yield replace(part, benchmark=replace(part.benchmark.parts[0], errata=errata))


def _prefixed(matrix: ResponseMatrix) -> ResponseMatrix:
    facts = matrix.benchmark
    name = (facts.name or _name_of_file(facts)).replace("/", "-")
    items = matrix.items.rename(columns={BENCHMARK: f"{BENCHMARK} (as given)"})
    items = items.set_axis(f"{name}/" + items.index).assign(benchmark=name)
    if GROUP in items:
        items[GROUP] = f"{name}/" + items[GROUP]
    responses = matrix.responses.assign(
        item=categorical(codes_of(matrix.responses["item"]), items.index)
    )
    errata = tuple(one._replace(item=f"{name}/{one.item}") for one in facts.errata)
    return ResponseMatrix(
        responses,
        matrix.subjects,
        tidy_attributes(items, "item"),
        replace(facts, name=name, errata=errata),
    )


def _name_of_file(facts: Benchmark) -> str:
    if not facts.files:
        raise IrtError(
            "Each benchmark of a suite needs a name. Give it one, with matrix.with_facts(name=...)."
        )
    return _stem(facts.files[0].name)


def _stem(path: str) -> str:
    return re.sub(r"(\.[a-z]\w{1,8})?(\.gz)?$", "", path.rstrip("/").rpartition("/")[2], count=1)


def _notice_near_ids(parts: Sequence[ResponseMatrix]) -> None:
    """Ids that differ only in case, signs or a provider's prefix, and share no benchmark."""
    homes: dict[str, set[int]] = defaultdict(set)
    for k, part in enumerate(parts):
        for subject in part.responses["subject"].unique():
            homes[subject].add(k)
    alike = defaultdict(list)
    for subject in sorted(homes):
        for form in _bare_forms(subject):
            alike[form].append(subject)
    pairs = {
        (a, b)
        for ids in alike.values()
        for a, b in combinations(ids, 2)
        if homes[a].isdisjoint(homes[b])
    }
    if pairs:
        first = "=".join(min(pairs))
        notify(
            "These may be one subject under two ids: "
            f"{listing((f'{a} / {b}' for a, b in sorted(pairs)), 10)}. If so, join them with "
            f"{option('rename', first)}."
        )


def _bare_forms(subject: str) -> set[str]:
    undated = re.sub(r"[-_@](\d{8}|\d{4}-\d\d-\d\d|latest)$", "", subject.lower())
    unowned = re.sub(r"^[a-z0-9-]+(/|__?)(?=.*[a-z].*\d)", "", undated)
    return {without_signs(undated), without_signs(unowned)}
