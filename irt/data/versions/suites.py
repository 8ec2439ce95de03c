"""Making a suite: one matrix of several benchmarks, each of which keeps its own facts."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import pandas as pd

from irt.data import subset
from irt.data.benchmark import Benchmark
from irt.data.columns import BENCHMARK, GROUP, tidy_attributes
from irt.data.response_matrix import ResponseMatrix, cells_of, on_scale
from irt.data.suite import benchmarks_of, each_benchmark
from irt.data.versions.joining import joined_if_comparable, merged_facts, stacked
from irt.errors import IrtError, notify, option
from irt.io.labels import categorical, codes_of
from irt.text.phrases import listing, quoted, without_signs

_NO_NAMES = ("", "table", "logs", "merged", "responses", "results", "scores", "counts")


def as_suite(matrices: Sequence[ResponseMatrix], comparable: bool) -> ResponseMatrix:
    """Matrices of one name are one benchmark. A suite among them brings each of its own."""
    suites = [matrix for matrix in matrices if matrix.benchmark.parts]
    by_name = defaultdict(list)
    for matrix in matrices:
        for piece in _pieces(matrix, suites):
            by_name[piece.benchmark.name].append(piece)

    def join(pieces: list[ResponseMatrix]) -> ResponseMatrix:
        if len(pieces) == 1:
            return pieces[0]
        name = pieces[0].benchmark.name
        is_in_suite = any(name in suite.benchmark.benchmarks for suite in suites)
        if name in _NO_NAMES and not is_in_suite and not comparable:
            raise IrtError(
                f"{len(pieces)} matrices go by {quoted(name)}, which names no benchmark. Give each "
                f"its own {option('name')}, or pass {option('comparable', True)} if they are one."
            )
        return joined_if_comparable(pieces, comparable)

    benchmarks = list(each_benchmark(dict(sorted(by_name.items())), join).values())
    _notice_near_ids(benchmarks)
    suite = suite_of(benchmarks)
    earlier = suites[0].benchmark if suites else Benchmark()
    is_named = earlier.name not in ("", merged_facts(earlier.parts).name)
    name = earlier.name if is_named else suite.benchmark.name
    return suite.with_facts(name=name, links=earlier.links, description=earlier.description)


def suite_of(benchmarks: Sequence[ResponseMatrix]) -> ResponseMatrix:
    """From those that `as_benchmark` gave."""
    own = [one.benchmark for one in benchmarks]
    facts = merged_facts(own).with_parts([replace(one, errata=(), history=()) for one in own])
    numbers = [one.subjects.select_dtypes("number") for one in benchmarks]
    by_benchmark = pd.concat(numbers, keys=list(facts.benchmarks))
    apart = [
        name for name, column in by_benchmark.items() if column.groupby(level=1).nunique().max() > 1
    ]
    shared = [
        replace(one, subjects=one.subjects.drop(columns=apart, errors="ignore"))
        for one in benchmarks
    ]
    suite = stacked(shared, facts)
    for name in apart:
        values = by_benchmark[name].dropna().unstack(0)
        columns = values.add_suffix(f"/{name}").assign(**{str(name): values.mean(axis=1)})
        suite = suite.with_columns(subjects=columns.reindex(suite.subjects.index))
    return suite


def as_benchmark(matrix: ResponseMatrix, name: str) -> ResponseMatrix:
    """Those of its results that are on one benchmark of a suite, under the suite's ids."""
    own = subset(matrix, benchmark_names(matrix.items.index) == name)
    return replace(
        own, items=own.items.assign(benchmark=name), benchmark=replace(own.benchmark, name=name)
    )


def benchmark_names(ids: "pd.Index[str]") -> "pd.Index[str]":
    """What a suite's ids have in front."""
    return ids.str.replace("(?s)/.*", "", regex=True)


def named_by_paths(
    matrices: Sequence[ResponseMatrix], paths: Sequence[str]
) -> list[ResponseMatrix]:
    """Name each that has no name after its file or, where files are named alike, its folder."""
    stems = [file_stem(path) for path in paths]
    folders = [Path(path).absolute().parent.name for path in paths]
    return [
        matrix
        if matrix.benchmark.name not in _NO_NAMES or matrix.benchmark.parts
        else matrix.with_facts(name=folder if stems.count(stem) > 1 or stem in _NO_NAMES else stem)
        for matrix, stem, folder in zip(matrices, stems, folders, strict=True)
    ]


def _pieces(matrix: ResponseMatrix, suites: Sequence[ResponseMatrix]) -> Iterator[ResponseMatrix]:
    """With the suite's ids and groups, and each with the facts of one benchmark."""
    ids, facts = matrix.items.index, matrix.benchmark
    if facts.parts:
        for name, one in benchmarks_of(matrix).items():
            errata = tuple(e for e in facts.errata if e.item.startswith(f"{name}/"))
            own = replace(facts.benchmarks[name], errata=errata, history=facts.history)
            yield replace(one, benchmark=own)
    elif any(
        ids.isin(suite.items.index).any()
        and benchmark_names(ids).isin(suite.benchmark.benchmarks).all()
        for suite in suites
    ):
        for name in benchmark_names(ids[cells_of(matrix).subjects_per_item > 0]).unique():
            yield on_scale(as_benchmark(matrix, name), facts.scale)
    else:
        yield _prefixed(matrix)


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
        _tests=matrix._tests.moved(matrix.responses, responses),
    )


def _name_of_file(facts: Benchmark) -> str:
    if not facts.files:
        raise IrtError(
            "Each benchmark of a suite needs a name. Give it one, with matrix.with_facts(name=...)."
        )
    return file_stem(facts.files[0].name)


def file_stem(path: str) -> str:
    return re.sub(r"(\.[a-z]\w{1,8})?(\.gz)?$", "", path.rstrip("/").rpartition("/")[2], count=1)


def _notice_near_ids(parts: Sequence[ResponseMatrix]) -> None:
    """Ids that differ only in case, signs or a provider's prefix, and share no benchmark."""
    homes: dict[str, set[int]] = defaultdict(set)
    for k, part in enumerate(parts):
        for subject in part.responses["subject"].unique():
            homes[subject].add(k)
    agents = {
        subject
        for part in parts
        if "scaffold" in part.subjects
        for subject in part.subjects["scaffold"].dropna().index
    }
    alike = defaultdict(list)
    for subject in sorted(homes):
        for form in _bare_forms(subject, subject in agents):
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


def _bare_forms(subject: str, is_agent: bool) -> set[str]:
    """An agent's prefix is its scaffold, which makes it another subject than the bare model."""
    undated = re.sub(r"[-_@](\d{8}|\d{4}-\d\d-\d\d|latest)$", "", subject.lower())
    unowned = re.sub(r"^[a-z0-9-]+(/|__?)(?=.*[a-z].*\d)", "", undated)
    return {without_signs(undated), without_signs(undated if is_agent else unowned)}
