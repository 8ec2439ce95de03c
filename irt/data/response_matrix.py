"""The central type: who attempted what, and with which outcome.

This is its public face. `contents` has its fields, and the methods hand their work to `operations`.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self, cast

import pandas as pd

from irt.data import by_test, contents, protection
from irt.data.benchmark import errata_frame
from irt.data.operations import describing, regrouping, rescaling, selecting
from irt.data.scales import PASS_OR_FAIL, Scale, scores_between
from irt.data.storage import folder, frames
from irt.data.storage.responses import (
    responses_from_wide,
    split_off_attributes,
    tidy_responses,
    with_transcripts_as_url,
)
from irt.data.storage.tests import OUTCOME_COLUMNS
from irt.data.suite import named_benchmarks
from irt.errors import IrtError
from irt.interface import check_type, public, public_function
from irt.io import remote
from irt.io.ids import TEXT
from irt.io.outputs import Output
from irt.io.paths import PathLike
from irt.io.tables.in_memory import as_pandas
from irt.text import notebook
from irt.text.phrases import count, listing, percent


@dataclass(frozen=True, eq=False, repr=False)
class ResponseMatrix(contents.Contents):
    """Responses of subjects to items, with what is known about both.

    A subject is what is tested, such as a model, and an item is a question or a task. A cell is one
    subject on one item, and may hold several trials.

    Make one with `irt.read`, `from_wide` or `from_long`. Methods return a new matrix.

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

        Counts, such as `successes` and `trials`, are read as by `irt.read`, which takes a frame of
        any layout.
        """
        scale = scores_between(min_score, max_score, lower_is_better)
        frame = as_pandas(frame)
        try:
            responses = tidy_responses(frames.long_form(frame), scale)
        except IrtError as error:
            if not frames.may_hold_counts(frame):
                raise
            counted = _from_counts(frame, scale, error)
            return cast("Self", counted.with_columns(items=items, subjects=subjects))
        responses, items_in_frame = split_off_attributes(responses, "item")
        responses, subjects_in_frame = split_off_attributes(responses, "subject")
        matrix = cls._from_responses(with_transcripts_as_url(responses), scale)
        matrix = matrix.with_columns(items=items_in_frame, subjects=subjects_in_frame)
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
        responses = responses_from_wide(frames.wide_form(frame), scale)
        return cls._from_responses(responses, scale).with_columns(items=items, subjects=subjects)

    @classmethod
    @public
    def load(cls, path: PathLike) -> Self:
        """Open a folder written by `save`, or `hf://OWNER/NAME[@revision]`."""
        if remote.is_remote(path):
            needed = (*folder.FORMAT.files, folder.FORMAT.manifest)
            path = remote.fetch_folder(str(path), needed, folder.FORMAT.optional_files)
        return folder.read(path, cls)

    @public
    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write a matrix folder.

        Unless `force`, it replaces only an earlier matrix of the same benchmark that nobody has
        edited.
        """
        tests = contents.tests_of(self)
        detail = " as a revision" if self.benchmark.errata else ""
        output = Output("matrix", self.benchmark.name, force, detail=detail)
        folder.write(path, self.responses, self.subjects, self.items, self.benchmark, tests, output)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of subjects and of items."""
        return len(self.subjects), len(self.items)

    @property
    def share_observed(self) -> float:
        """The share of cells with at least one response."""
        return len(contents.cells_of(self)) / (len(self.subjects) * len(self.items))

    @property
    def errata(self) -> pd.DataFrame:
        """The verdicts that `irt.revise` applied: who changed what and why, in each revision."""
        return errata_frame(self.benchmark.errata)

    @property
    def tests(self) -> pd.DataFrame:
        """Whether each attempt `passed` each `test` of its item. It is empty if none is known.

        Where the benchmark marks the tests that doing nothing passes, `passes_by_default` has that.
        """
        return contents.tests_of(self).filter(OUTCOME_COLUMNS)

    def wide(self) -> pd.DataFrame:
        """The mean response of each subject (row) to each item (column); NaN is unobserved."""
        cells = contents.cells_of(self)
        means = cells.dense(cells.means)
        return pd.DataFrame(means, self.subjects.index, self.items.index, copy=False)

    def where(self, /, **conditions: object) -> Self:
        """Keep the items, subjects or responses whose columns meet all of these conditions.

        A condition is a value, such as a text, a number, a date, True, or None for a blank. In a
        column of dates, a day, a month or a year stands for all of it. `item=` and `subject=`
        select by id.

        A text that starts with `!=`, `<`, `<=`, `>` or `>=` is a comparison, as in
        `where(date=">=2025-06")`, unless the column has that very text, such as "<7B". In a list,
        the plain values are alternatives and the comparisons must all hold, so
        `[">=2025-01", "<2025-07"]` is a range.

        A function is given the column, and marks what to keep: `where(cost=lambda cost: cost < 2)`.
        """
        return selecting.where(self, conditions)

    def without(self, items: Iterable[str]) -> Self:
        """Leave out the items with these ids."""
        return selecting.without_items(self, items)

    @public
    def on_scores(self) -> Self:
        """Take each attempt's `score`, such as its share of tests passed, as its response."""
        return rescaling.on_scores(self)

    @public
    def on_tests(self) -> Self:
        """Take each test as an item, `<item>/<test>`, with its item as the group."""
        return by_test.on_tests(self)

    @public
    def pool(self, column: str) -> Self:
        """Make one subject of all that share a value of `column`, with all of their trials."""
        return regrouping.pooled(self, column)

    @public
    def rename(self, names: Mapping[str, str]) -> Self:
        """Give subjects new ids, by a map from old id to new."""
        return regrouping.renamed(self, names)

    @public
    def with_columns(self, *, items: Any = None, subjects: Any = None) -> Self:
        """Add or overwrite columns of items or subjects, from frames that have their ids."""
        matrix = self
        if subjects is not None:
            matrix = describing.with_subject_columns(matrix, subjects)
        if items is not None:
            matrix = describing.with_item_columns(matrix, items)
        return matrix

    def with_facts(self, **facts: Any) -> Self:
        """Set fields of `benchmark`, such as `name`, `licence`, `tier_order` or `protected`."""
        return describing.with_facts(self, facts)

    def without_protected_text(self) -> Self:
        """Keep only ids, outcomes, tiers, groups and splits of items that must not be public."""
        return protection.without_protected_text(self)

    def __repr__(self) -> str:
        name = f" {self.benchmark.name}" if self.benchmark.name else ""
        return f"<ResponseMatrix{name}: {self._size_in_words()}>"

    def _repr_html_(self) -> str:
        cells = contents.cells_of(self)
        subjects = self.subjects.assign(accuracy=cells.accuracy, n_items=cells.items_per_subject)
        best_first = subjects.sort_values("accuracy", ascending=False)
        item_columns = f"Item columns: {listing(self.items.columns, 12)}"
        lines = [self._size_in_words(), item_columns, *self.notices]
        return notebook.summary(self.benchmark.title, lines, best_first)

    def _size_in_words(self) -> str:
        shape = f"{count(len(self.subjects), 'subject')} x {count(len(self.items), 'item')}"
        benchmarks = named_benchmarks(self.benchmark)
        if benchmarks:
            shape += f" of {len(benchmarks)} benchmarks"
        phrases = [
            shape,
            count(len(self.responses), "response"),
            f"{percent(self.share_observed)} observed",
        ]
        scale = str(self.benchmark.scale)
        if scale != str(PASS_OR_FAIL):
            phrases.append(scale)
        return ", ".join(phrases)

    @classmethod
    def _from_responses(cls, responses: pd.DataFrame, scale: Scale) -> Self:
        """Start a matrix from tidy responses, with subjects and items that have only their ids."""
        if responses.empty:
            raise IrtError("There are no responses. A matrix needs at least one.")
        subjects = _table_of_ids(responses, "subject")
        items = _table_of_ids(responses, "item")
        matrix = rescaling.on_scale(cls(responses, subjects, items), scale)
        return contents.recorded(matrix, "build")


def each_matrix(matrices: ResponseMatrix | Iterable[ResponseMatrix]) -> Iterator[ResponseMatrix]:
    """Go through an argument that is one matrix or several, and refuse anything else."""
    # A path or a frame can be iterated too, but the error should name it and not its pieces.
    is_single = isinstance(matrices, ResponseMatrix | str | pd.DataFrame)
    candidates: Any = [matrices] if is_single else matrices
    for matrix in candidates:
        check_type(matrix, ResponseMatrix, "Each of `matrices`")
        yield matrix


def _from_counts(frame: pd.DataFrame, scale: Scale, refusal: IrtError) -> ResponseMatrix:
    """Hand a frame to the reader of tables. If that finds no sure outcome, the `refusal` stands."""
    try:
        matrix: ResponseMatrix = public_function("read_table")(
            frame,
            rows="responses",
            min_score=scale.min_score,
            max_score=scale.max_score,
            lower_is_better=scale.lower_is_better,
        )
    except IrtError as error:
        raise (refusal if "response_column" in error.options else error) from None
    return matrix


def _table_of_ids(responses: pd.DataFrame, role: str) -> pd.DataFrame:
    ids = responses[role].cat.categories.rename(role)
    return pd.DataFrame(index=ids, columns=pd.Index([], dtype=TEXT))
