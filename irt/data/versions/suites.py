"""Making a suite, for `irt.merge`: one matrix of several benchmarks, which keep their own facts.

A benchmark's facts are its name, scale, licence and so on, and a suite lists them as its `parts`.
In a suite, the ids of items and of groups are `<benchmark>/<id>`, and the items' column `benchmark`
has that name. A piece is a matrix of results on one benchmark, under the suite's ids.
`irt.data.suite` takes a suite apart again.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path

import pandas as pd

from irt.data.benchmark import Benchmark, names_a_benchmark
from irt.data.columns.attributes import tidy_attributes
from irt.data.columns.known import BENCHMARK, GROUP
from irt.data.contents import cells_of, replace_facts
from irt.data.operations.regrouping import with_new_ids
from irt.data.operations.rescaling import on_scale
from irt.data.operations.selecting import subset
from irt.data.response_matrix import ResponseMatrix
from irt.data.suite import benchmarks_of, each_benchmark
from irt.data.versions.joining import joined_if_comparable, merged_facts, stacked
from irt.errors import IrtError, notify, option
from irt.io.ids import categorical, codes_of, normal_id
from irt.text.phrases import listing, quoted, without_signs

_EXTENSIONS = re.compile(r"(\.[a-z]\w{1,8})?(\.gz)?$")
_DATE_AT_END = re.compile(r"[-_@](\d{8}|\d{4}-\d\d-\d\d|latest)$")
# As in `openai/gpt-4o`. What follows must look like a model, with a letter and then a digit.
_PROVIDER = re.compile(r"^[a-z0-9-]+(/|__?)(?=.*[a-z].*\d)")


def as_suite(matrices: Sequence[ResponseMatrix], comparable: bool) -> ResponseMatrix:
    """Make a suite in which matrices of one name are one benchmark.

    A matrix that is already a suite adds each of its benchmarks. The new suite takes its links, its
    description and any name that the user chose from the first such matrix.
    """
    suites = [matrix for matrix in matrices if matrix.benchmark.parts]
    pieces_by_name = defaultdict(list)
    for matrix in matrices:
        for piece in _pieces(matrix, suites):
            pieces_by_name[piece.benchmark.name].append(piece)
    join = partial(_joined_pieces, suites=suites, comparable=comparable)
    benchmarks = list(each_benchmark(dict(sorted(pieces_by_name.items())), join).values())
    _notice_near_ids(benchmarks)
    suite = suite_of(benchmarks)

    earlier = suites[0].benchmark if suites else Benchmark()
    was_named_by_user = earlier.name not in ("", merged_facts(earlier.parts).name)
    name = earlier.name if was_named_by_user else suite.benchmark.name
    return suite.with_facts(name=name, links=earlier.links, description=earlier.description)


def suite_of(benchmarks: Sequence[ResponseMatrix]) -> ResponseMatrix:
    """Make a suite of one piece for each benchmark.

    If a numeric column of the subjects, such as a cost, differs between benchmarks, it is kept for
    each as `<benchmark>/<column>`, and the column itself becomes their mean.
    """
    all_facts = [benchmark.benchmark for benchmark in benchmarks]
    parts = [replace(facts, errata=(), history=()) for facts in all_facts]
    suite_facts = merged_facts(all_facts).with_parts(parts)

    numbers = pd.concat(  # It is indexed by benchmark and subject.
        [benchmark.subjects.select_dtypes("number") for benchmark in benchmarks],
        keys=list(suite_facts.benchmarks),
    )
    differing = [
        str(name) for name, column in numbers.items() if column.groupby(level=1).nunique().max() > 1
    ]
    without_differing = [
        replace(benchmark, subjects=benchmark.subjects.drop(columns=differing, errors="ignore"))
        for benchmark in benchmarks
    ]
    suite = stacked(without_differing, suite_facts)
    for name in differing:
        by_benchmark = numbers[name].dropna().unstack(0)
        columns = by_benchmark.add_suffix(f"/{name}").assign(**{name: by_benchmark.mean(axis=1)})
        suite = suite.with_columns(subjects=columns.reindex(suite.subjects.index))
    return suite


def as_benchmark(matrix: ResponseMatrix, name: str) -> ResponseMatrix:
    """Return the piece for the benchmark `name`, from results that already have a suite's ids."""
    piece = subset(matrix, benchmark_names(matrix.items.index) == name)
    piece = replace(piece, items=piece.items.assign(**{BENCHMARK: name}))
    return replace_facts(piece, name=name)


def benchmark_names(ids: "pd.Index[str]") -> "pd.Index[str]":
    """Return what each of a suite's item ids has before its first slash."""
    return ids.str.replace("(?s)/.*", "", regex=True)


def named_by_paths(
    matrices: Sequence[ResponseMatrix], paths: Sequence[str]
) -> list[ResponseMatrix]:
    """Name each single benchmark that lacks a name after its file.

    It is named after its folder instead if the file has a generic name, such as results.csv, or if
    another of the files has the same name.
    """
    stems = [file_stem(path) for path in paths]
    named = []
    for matrix, path, stem in zip(matrices, paths, stems, strict=True):
        if matrix.benchmark.has_own_name or matrix.benchmark.parts:
            named.append(matrix)
        elif names_a_benchmark(stem) and stems.count(stem) == 1:
            named.append(matrix.with_facts(name=stem))
        else:
            named.append(matrix.with_facts(name=Path(path).absolute().parent.name))
    return named


def file_stem(path: str) -> str:
    """Return the last part of a path or an address, without endings such as `.csv.gz`."""
    _, _, name = path.rstrip("/").rpartition("/")
    return _EXTENSIONS.sub("", name, count=1)


def _pieces(matrix: ResponseMatrix, suites: Sequence[ResponseMatrix]) -> Iterator[ResponseMatrix]:
    """Split a matrix into pieces, one for each benchmark in it.

    The matrix may be a suite, or new results under the item ids of one of `suites`, or a single
    benchmark with ids of its own.
    """
    facts = matrix.benchmark
    if facts.parts:
        for name, piece in benchmarks_of(matrix).items():
            errata = tuple(
                erratum for erratum in facts.errata if erratum.item.startswith(f"{name}/")
            )
            part = replace(facts.benchmarks[name], errata=errata, history=facts.history)
            yield replace(piece, benchmark=part)
    elif any(_has_ids_of(suite, matrix.items.index) for suite in suites):
        ids_run = matrix.items.index[cells_of(matrix).subjects_per_item > 0]
        for name in benchmark_names(ids_run).unique():
            yield on_scale(as_benchmark(matrix, name), facts.scale)
    else:
        yield _with_name_in_ids(matrix)


def _has_ids_of(suite: ResponseMatrix, ids: "pd.Index[str]") -> bool:
    """Whether some of the ids are the suite's, and all begin with one of its benchmarks."""
    return bool(
        ids.isin(suite.items.index).any()
        and benchmark_names(ids).isin(suite.benchmark.benchmarks).all()
    )


def _with_name_in_ids(matrix: ResponseMatrix) -> ResponseMatrix:
    """Make a piece of one benchmark, by putting its name before the ids of its items and groups.

    One with no name is called after its first file. A slash in the name becomes a hyphen.
    """
    facts = matrix.benchmark
    name = normal_id(facts.name or _name_of_file(facts)).replace("/", "-")
    items = matrix.items.rename(columns={BENCHMARK: f"{BENCHMARK} (as given)"})
    items = items.set_axis(f"{name}/" + items.index).assign(**{BENCHMARK: name})
    if GROUP in items:
        items[GROUP] = f"{name}/" + items[GROUP]
    item_of_row = categorical(codes_of(matrix.responses["item"]), items.index)
    responses = matrix.responses.assign(item=item_of_row)
    piece = with_new_ids(matrix, responses, items=tidy_attributes(items, "item"))
    errata = tuple(erratum._replace(item=f"{name}/{erratum.item}") for erratum in facts.errata)
    return replace_facts(piece, name=name, errata=errata)


def _name_of_file(facts: Benchmark) -> str:
    if not facts.files:
        raise IrtError(
            "Each benchmark of a suite needs a name. Give it one, with matrix.with_facts(name=...)."
        )
    return file_stem(facts.files[0].name)


def _joined_pieces(
    pieces: list[ResponseMatrix], suites: Sequence[ResponseMatrix], comparable: bool
) -> ResponseMatrix:
    """Join the pieces that have one name.

    A default name, such as `results`, does not show that they are one benchmark. It is refused
    unless one of `suites` has a benchmark of that name, or the user says they are `comparable`.
    """
    if len(pieces) == 1:
        return pieces[0]
    name = pieces[0].benchmark.name
    is_in_suite = any(name in suite.benchmark.benchmarks for suite in suites)
    if not (names_a_benchmark(name) or is_in_suite or comparable):
        raise IrtError(
            f"{len(pieces)} matrices go by {quoted(name)}, which names no benchmark. Give each "
            f"its own {option('name')}, or pass {option('comparable', True)} if they are one."
        )
    return joined_if_comparable(pieces, comparable)


def _notice_near_ids(benchmarks: Sequence[ResponseMatrix]) -> None:
    """Give a notice of pairs of ids that may be one subject.

    Such ids have one of their `_bare_forms` in common, and no benchmark has responses from both.
    """
    benchmarks_run = defaultdict(set)
    agents: set[str] = set()
    for benchmark in benchmarks:
        for subject in benchmark.responses["subject"].unique():
            benchmarks_run[subject].add(benchmark.benchmark.name)
        if "scaffold" in benchmark.subjects:
            agents.update(benchmark.subjects["scaffold"].dropna().index)
    subjects_by_form = defaultdict(list)
    for subject in sorted(benchmarks_run):
        for form in _bare_forms(subject, is_agent=subject in agents):
            subjects_by_form[form].append(subject)
    pairs = {
        (subject, other)
        for subjects in subjects_by_form.values()
        for subject, other in combinations(subjects, 2)
        if benchmarks_run[subject].isdisjoint(benchmarks_run[other])
    }
    if pairs:
        listed = listing((" / ".join(pair) for pair in sorted(pairs)), 10)
        example = "=".join(min(pairs))
        notify(
            f"These may be one subject under two ids: {listed}. If so, join them with "
            f"{option('rename', example)}."
        )


def _bare_forms(subject: str, is_agent: bool) -> set[str]:
    """Return an id without case, punctuation and date, with and without a provider's prefix.

    An agent keeps its prefix. That names its scaffold, the program that drives the model, and so
    tells the agent from the bare model.
    """
    undated = _DATE_AT_END.sub("", subject.lower())
    forms = {without_signs(undated)}
    if not is_agent:
        forms.add(without_signs(_PROVIDER.sub("", undated)))
    return forms
