"""The central type: who attempted what, and with which outcome."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from irt.arrays import Bools
from irt.data.benchmark import Benchmark, errata_frame
from irt.data.by_test import tables_by_test
from irt.data.columns import (
    BENCHMARK,
    ITEM_COLUMNS,
    RESPONSE_COLUMNS,
    SUBJECT_COLUMNS,
    TIER,
    check_not_misspelt,
    joined_attributes,
    shareable,
)
from irt.data.columns.answers import notice_contradicted_keys
from irt.data.columns.choices import with_choices
from irt.data.columns.conditions import marked
from irt.data.columns.protection import protected_items, public_items, withheld
from irt.data.columns.tiers import infer_tier_order, with_tier_from_difficulty
from irt.data.history import Action, Size, Step
from irt.data.scales import PASS_OR_FAIL, SHARES, Scale, scores_between, settled
from irt.data.storage import folder, frames, subjects
from irt.data.storage import tests as stored_tests
from irt.data.storage.cells import Cells
from irt.data.storage.edits import CellView
from irt.data.storage.responses import (
    as_shares,
    column_of,
    in_order,
    in_stored_form,
    response_type,
    stacked,
    tidy_responses,
)
from irt.data.storage.subjects import Tables
from irt.data.storage.tests import Tests
from irt.errors import ArgumentTypeError, IrtError, notify
from irt.interface import check_type, public
from irt.io import remote
from irt.io.labels import TEXT, codes_of, recoded, respellings, texts_of
from irt.io.outputs import Output
from irt.io.storage import PathLike
from irt.text import notebook
from irt.text.phrases import count, listing, percent, quoted

Matrix = TypeVar("Matrix", bound="ResponseMatrix")
_NOT_SETTABLE = ("scale", "parts", "unknown", "history", "reading")


@dataclass(frozen=True, eq=False, repr=False)
class ResponseMatrix:
    """Responses of subjects to items, with what is known about both.

    Make one with `from_wide`, `from_long` or `irt.read`. Methods return a new matrix.

    Attributes:
        responses: One row per attempt: `subject`, `item`, `trial`, `response` and any further
            columns, ordered by the first three. A response is 1 or 0, or a score as a share of
            `benchmark.scale`, from 0 (worst) to 1. An unobserved cell has no row.
        subjects: One row per subject, indexed and sorted by id.
        items: One row per item, indexed and sorted by id.
        benchmark: Facts about the benchmark and the build.
        notices: What was assumed or skipped when it was read.

    >>> rows = [{"model": "a", "task_id": "q", "correct": True}]
    >>> irt.ResponseMatrix.from_long(rows).shape
    (1, 1)
    """

    responses: pd.DataFrame
    subjects: pd.DataFrame
    items: pd.DataFrame
    benchmark: Benchmark = field(default_factory=Benchmark)
    notices: tuple[str, ...] = ()
    _tests: Tests = stored_tests.NONE
    _view: CellView = field(init=False)

    @classmethod
    @public
    def from_long(
        cls,
        frame: Any,
        items: Any = None,
        subjects: Any = None,
        *,
        min_score: float = 0.0,
        max_score: float = 1.0,
        lower_is_better: bool = False,
    ) -> Self:
        """Build from the columns `subject`, `item` and `response`, where NaN is unobserved.

        `frame` may be from pandas, Arrow, Polars or `datasets`, or a list of records. Its headings
        may be those usual in files, such as `model`, `task_id` and `correct`.
        Without a `trial` column, rows that repeat a subject and item become further trials.
        `items` and `subjects` are frames indexed by id. Their known columns, such as `tier` and
        `group`, may also stand in `frame`. Scores run from `min_score` to `max_score`.
        """
        scale = scores_between(min_score, max_score, lower_is_better)
        responses, known = tidy_responses(frames.long_form(frame), scale), {}
        for role, names in (("item", ITEM_COLUMNS), ("subject", SUBJECT_COLUMNS)):
            found = [column_of(responses, name, role) for name in names if name in responses]
            if columns := [column for column in found if column is not None]:
                known[f"{role}s"] = pd.concat(columns, axis=1)
                responses = responses.drop(columns=known[f"{role}s"].columns)
        matrix = cls._around(responses, scale).with_columns(**known)
        return matrix.with_columns(items=items, subjects=subjects)

    @classmethod
    @public
    def from_wide(
        cls,
        frame: Any,
        items: Any = None,
        subjects: Any = None,
        *,
        min_score: float = 0.0,
        max_score: float = 1.0,
        lower_is_better: bool = False,
    ) -> Self:
        """Build from a subjects x items frame of 1 and 0, or of scores. NaN is unobserved.

        A frame whose axes are named so that its rows are items is turned round.
        """
        scale = scores_between(min_score, max_score, lower_is_better)
        matrix = cls._around(stacked(frames.wide_form(frame), scale), scale)
        return matrix.with_columns(items=items, subjects=subjects)

    @classmethod
    @public
    def load(cls, path: PathLike) -> Self:
        """Open a folder written by `save`, or `hf://OWNER/NAME[@revision]`."""
        if remote.is_remote(path):
            path = remote.fetch_folder(
                str(path),
                (*folder.FORMAT.files, folder.FORMAT.manifest),
                folder.FORMAT.optional_files,
            )
        responses, subjects, items, facts, tests = folder.read(path)
        return cls(responses, subjects, items, facts, _tests=tests)._with_normal_ids()

    @classmethod
    def _around(cls, responses: pd.DataFrame, scale: Scale) -> Self:
        if responses.empty:
            raise IrtError("There are no responses. A matrix needs at least one.")
        no_columns = pd.Index([], dtype=TEXT)
        subjects, items = (
            pd.DataFrame(index=responses[role].cat.categories.rename(role), columns=no_columns)
            for role in ("subject", "item")
        )
        return recorded(on_scale(cls(responses, subjects, items), scale), "build")

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of subjects and of items."""
        return len(self.subjects), len(self.items)

    @property
    def share_observed(self) -> float:
        """The share of cells with at least one response."""
        return len(self._cells) / (len(self.subjects) * len(self.items))

    @property
    def errata(self) -> pd.DataFrame:
        """The verdicts that `irt.revise` applied: who changed what and why, in each revision."""
        return errata_frame(self.benchmark.errata)

    @property
    def tests(self) -> pd.DataFrame:
        """Whether each attempt `passed` each `test` of its item. It is empty if none is known."""
        return tests_of(self)[stored_tests.PUBLIC]

    def wide(self) -> pd.DataFrame:
        """The mean response of each subject (row) to each item (column); NaN is unobserved."""
        values = self._cells.dense(self._cells.means)
        return pd.DataFrame(values, self.subjects.index, self.items.index, copy=False)

    def where(self, /, **conditions: object) -> Self:
        """Keep the items, subjects or responses whose columns have the given values.

        A list stands for any of its values, and `item=` and `subject=` select by id. A function
        is given the column, and marks what to keep: `where(cost=lambda cost: cost < 2)`.
        """
        keep = marked(self.responses, self.subjects, self.items, conditions)
        kept = self._keeping(keep["subject"], keep["item"], keep["response"])
        terms = (
            f"{name} = {listing(texts_of(wanted), last='or')}"
            if name in (TIER, "split", BENCHMARK) and not callable(wanted)
            else name
            for name, wanted in conditions.items()
        )
        return recorded(kept, "select", listing(terms), self)

    @public
    def on_scores(self) -> Self:
        """Take each attempt's `score`, such as its share of tests passed, as its response."""
        if self.benchmark.scale.has_scores:
            return self
        if "score" not in self.responses:
            raise IrtError(
                "These results give only passes and failures, and no score. Analyse them as they "
                "are."
            )
        has_score = self.responses["score"].notna().to_numpy()
        if not has_score.all():
            lacking = self.responses["subject"][~has_score].unique()
            notify(
                f"Left unobserved: {count((~has_score).sum(), 'response')} with no score, of "
                f"{listing(lacking, 3)}."
            )
        kept = subset(self, responses=has_score)
        responses = kept.responses.assign(response=kept.responses["score"]).drop(columns="score")
        parts = tuple(replace(part, scale=SHARES) for part in kept.benchmark.parts)
        facts = replace(kept.benchmark, scale=SHARES, parts=parts)
        return recorded(
            replace(kept, responses=responses, benchmark=facts, notices=()), "score", "", self
        )

    @public
    def on_tests(self) -> Self:
        """Take each test as an item, `<item>/<test>`, with its item as the group."""
        responses, items, facts = tables_by_test(self, tests_of(self))
        return recorded(
            narrowed(type(self)(responses, self.subjects, items, facts)), "tests", "", self
        )

    def without(self, items: Iterable[str]) -> Self:
        """Leave out the items with these ids."""
        ids = pd.Index(texts_of(items), dtype=TEXT)
        dropped = [erratum.item for erratum in self.benchmark.errata]
        unknown = ids.difference(self.items.index).difference(dropped)
        if len(unknown) and len(unknown) == ids.nunique():
            raise IrtError(
                f"None of the items to leave out ({listing(unknown, 3)}) is in the matrix, whose "
                f"ids are like {listing(self.items.index[:2])}. Correct them, or leave none out."
            )
        check_not_misspelt(unknown, self.items.index.difference(ids), "The list to leave out")
        if len(unknown):
            notify(f"Not in the matrix, so not left out: {listing(unknown)}.")
        return recorded(subset(self, ~self.items.index.isin(ids)), "exclude", "", self)

    @public
    def pool(self, column: str) -> Self:
        """Make one subject of all that share a value of `column`; each run becomes a trial."""
        return recorded(
            self._regrouped(partial(subjects.pooled, column=column)), "pool", column, self
        )

    @public
    def rename(self, names: Mapping[str, str]) -> Self:
        """Give subjects new ids, by a map from old id to new."""
        matrix = self._regrouped(partial(subjects.renamed, names=names))
        history = tuple(step.renamed(names) for step in self.benchmark.history)
        return replace(matrix, benchmark=replace(matrix.benchmark, history=history))

    @public
    def with_columns(self, *, items: Any = None, subjects: Any = None) -> Self:
        """Add or overwrite columns of items or subjects, from frames that have their ids."""
        matrix = self
        if subjects is not None:
            subjects = frames.by_id(subjects, "subject", self.subjects.index)
            matrix = replace(matrix, subjects=joined_attributes(self.subjects, subjects, "subject"))
        if items is not None:
            items = frames.by_id(items, "item", self.items.index)
            if TIER not in items and TIER not in self.items:
                items = with_tier_from_difficulty(items)
            if "choices" not in self.items:
                items = with_choices(items)
            matrix = replace(matrix, items=joined_attributes(self.items, items, "item"))
            if "key" in items and self.responses["response"].dtype.kind != "f":
                notice_contradicted_keys(matrix.responses, matrix.items)
            if TIER in items and TIER in matrix.items:
                tiers = matrix.items[TIER].dropna()
                if not tiers.isin(self.benchmark.tier_order).all():
                    order = infer_tier_order(items[TIER]) or infer_tier_order(tiers)
                    matrix = replace(matrix, benchmark=replace(self.benchmark, tier_order=order))
        return matrix

    def with_facts(self, **facts: Any) -> Self:
        """Set fields of `benchmark`, such as `name`, `licence`, `tier_order` or `protected`."""
        if "license" in facts:
            facts["licence"] = facts.pop("license")
        known = [field.name for field in fields(Benchmark) if field.name not in _NOT_SETTABLE]
        if strange := [name for name in facts if name not in known]:
            raise ArgumentTypeError(
                f"There is no fact {listing(strange, last='or')}. Choose from {listing(known, 20)}."
            )
        benchmark = replace(self.benchmark, **facts)
        if "protected" in facts:  # Said of a suite, it holds for each benchmark.
            parts = (replace(part, protected=facts["protected"]) for part in benchmark.parts)
            benchmark = replace(benchmark, parts=tuple(parts))
        if lacking := [
            name for name in texts_of(facts.get("covariates", ())) if name not in self.items
        ]:
            raise IrtError(
                f"Items have no column {listing(map(quoted, lacking), last='or')} to be a "
                f"covariate. Their columns: {listing(self.items.columns, 12)}."
            )
        if facts.get("tier_order") and TIER in self.items:
            tiers = set(self.items[TIER].dropna())
            if unplaced := sorted(tiers - set(benchmark.tier_order)):
                raise IrtError(
                    f"The tier order lacks {listing(map(quoted, unplaced))}. "
                    "List every tier, from easiest to hardest."
                )
        return replace(self, benchmark=benchmark)

    def without_protected_text(self) -> Self:
        """If the text is protected, keep only ids, outcomes, tiers, groups and splits."""
        if not self.benchmark.protected:
            return self
        is_protected = protected_items(self.items, self.benchmark)
        responses = withheld(
            self.responses,
            is_protected[codes_of(self.responses["item"])],
            shareable(RESPONSE_COLUMNS),
        )
        tests = self._tests
        if tests is not stored_tests.NONE:
            table = tests_of(self)
            tests = Tests.of(
                withheld(table, is_protected[codes_of(table["item"])], stored_tests.PUBLIC)
            )
        return replace(
            self,
            _tests=tests,
            responses=in_stored_form(responses),
            items=public_items(self.items, self.benchmark),
            benchmark=self.benchmark.without_errata_text(),
        )

    @public
    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write a matrix folder.

        It replaces only an unedited matrix of the same name, unless `force`.
        """
        self._view.follow(self.responses, self.subjects, self.items)
        tables = self.responses, self.subjects, self.items
        detail = " as a revision" if self.benchmark.errata else ""
        output = Output("matrix", self.benchmark.name, force, detail=detail)
        folder.write(path, *tables, self.benchmark, tests_of(self), output)

    def __repr__(self) -> str:
        return f"<ResponseMatrix {self.benchmark.title}: {self._size()}>"

    def _repr_html_(self) -> str:
        subjects = self.subjects.assign(
            accuracy=self._cells.accuracy, n_items=self._cells.items_per_subject
        )
        lines = [self._size(), f"Item columns: {listing(self.items.columns, 12)}", *self.notices]
        best_first = subjects.sort_values("accuracy", ascending=False)
        return notebook.summary(self.benchmark.title, lines, best_first)

    def _size(self) -> str:
        return (
            f"{count(len(self.subjects), 'subject')} x {count(len(self.items), 'item')}"
            f"{f' of {len(self.benchmark.parts)} benchmarks' * self.benchmark.is_suite}, "
            f"{count(len(self.responses), 'response')}, {percent(self.share_observed)} observed"
        ) + f", {self.benchmark.scale}" * (str(self.benchmark.scale) != str(PASS_OR_FAIL))

    def __post_init__(self) -> None:
        view = CellView(self.responses, self.subjects, self.items, self.benchmark.scale)
        object.__setattr__(self, "_view", view)

    @property
    def _cells(self) -> Cells:
        return self._view.follow(self.responses, self.subjects, self.items).cells

    @cached_property
    def _own_tests(self) -> pd.DataFrame:
        if self._tests is stored_tests.NONE:
            return self._tests.table.assign(row=0)
        return self._tests.on(self.responses)

    def _with_normal_ids(self) -> Self:
        """A saved folder may have ids in another Unicode form than the one that users' ids get."""
        new_subjects = respellings(self.subjects.index)
        new_items = respellings(self.items.index)
        matrix = self.rename(new_subjects) if new_subjects else self
        if not new_items:
            return matrix
        ids = matrix.items.rename(index=new_items).index.astype(TEXT)
        items = matrix.items.set_axis(ids).sort_index()
        respelt = matrix.responses.assign(
            item=recoded(codes_of(matrix.responses["item"]), ids, items.index)
        )
        errata = tuple(
            erratum._replace(item=new_items.get(erratum.item, erratum.item))
            for erratum in self.benchmark.errata
        )
        return replace(
            matrix,
            responses=in_order(respelt).reset_index(drop=True),
            items=items,
            benchmark=replace(self.benchmark, errata=errata),
            _tests=matrix._tests.moved(matrix.responses, respelt),
        )

    def _regrouped(self, change: Callable[[pd.DataFrame, pd.DataFrame], Tables]) -> Self:
        """Where subjects or trials get new ids, their tests follow them."""
        if self._tests is stored_tests.NONE:
            responses, table = change(self.responses, self.subjects)
            return replace(self, responses=responses, subjects=table)
        origin = max(self.responses.columns, key=len) + "_"  # Longer than any, so it cannot clash.
        responses, table = change(self.responses.reset_index(names=origin), self.subjects)
        tests = self._tests.moved(self.responses, responses, responses.pop(origin).to_numpy())
        return replace(self, responses=responses, subjects=table, _tests=tests)

    def _keeping(self, subjects: Bools, items: Bools, rows: Bools | bool = True) -> Self:
        self._view.follow(self.responses, self.subjects, self.items)
        tables = {"subject": self.subjects[subjects], "item": self.items[items]}
        kept = subjects[codes_of(self.responses["subject"])] & rows
        if not items.all():
            kept &= items[codes_of(self.responses["item"])]
        responses = self.responses[kept].copy(deep=False)
        if responses.empty:
            raise IrtError("No response is left by that selection. Loosen it.")
        for role, table in tables.items():
            if len(table) < len((old := responses[role]).cat.categories):
                responses[role] = recoded(codes_of(old), old.cat.categories, table.index)
        kept_tables = in_stored_form(responses), tables["subject"], tables["item"]
        return narrowed(type(self)(*kept_tables, self.benchmark, _tests=self._tests))


def cells_of(matrix: ResponseMatrix) -> Cells:
    """The matrix as arrays. A function, to keep it out of the class's public face."""
    return matrix._cells


def tests_of(matrix: ResponseMatrix) -> pd.DataFrame:
    """As `matrix.tests`, with any details, and each attempt's `row` in the responses."""
    return matrix._own_tests


def narrowed(matrix: Matrix) -> Matrix:
    """A suite keeps the facts, and the columns, only of the benchmarks that it has items of."""
    if not matrix.benchmark.is_suite:
        return matrix
    present = set(matrix.items[BENCHMARK].unique())
    parts = [part for part in matrix.benchmark.parts if part.name in present]
    if len(parts) == len(matrix.benchmark.parts):
        return matrix
    facts = matrix.benchmark.with_parts(parts)
    return replace(
        matrix,
        responses=matrix.responses.astype({"response": response_type(facts.scale)}),
        subjects=subjects.of_benchmarks(
            matrix.subjects, list(matrix.benchmark.benchmarks), present
        ),
        items=matrix.items.dropna(axis=1, how="all"),
        benchmark=facts,
    )


def on_scale(matrix: Matrix, given: Scale, threshold: float | None = None) -> Matrix:
    """Record the scale through which raw values became one benchmark's responses."""
    assert not matrix.benchmark.is_suite
    shares = as_shares(matrix.responses["response"].to_numpy(), SHARES)
    scale = settled(given, shares.dtype.kind != "f", threshold)
    responses = matrix.responses.copy(deep=False)
    if responses["response"].dtype != response_type(scale):
        responses["response"] = shares.astype(response_type(scale))
    return replace(matrix, responses=responses, benchmark=replace(matrix.benchmark, scale=scale))


def recorded(
    matrix: Matrix, action: Action, detail: str = "", before: ResponseMatrix | None = None
) -> Matrix:
    """With one more step in its history. One that changed nothing is no step."""
    old = Size(*before.shape, len(before.responses)) if before else None
    new = Size(*matrix.shape, len(matrix.responses))
    if old == new and action in ("select", "exclude"):
        return matrix
    step = Step(action, detail, old, new)
    history = (*matrix.benchmark.history, step)
    return replace(matrix, benchmark=replace(matrix.benchmark, history=history))


def each_matrix(given: ResponseMatrix | Iterable[ResponseMatrix]) -> Iterator[ResponseMatrix]:
    for matrix in [given] if isinstance(given, ResponseMatrix | str | pd.DataFrame) else given:
        check_type(matrix, ResponseMatrix, "Each of `matrices`")
        yield matrix


def subset(matrix: Matrix, items: Bools | None = None, responses: Bools | bool = True) -> Matrix:
    """The marked items and rows of responses, with every subject."""
    keep = np.ones(len(matrix.items), bool) if items is None else items
    return matrix._keeping(np.ones(len(matrix.subjects), bool), keep, responses)
