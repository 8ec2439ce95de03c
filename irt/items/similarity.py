"""Subjects that agree beyond what ability explains, by their residual correlation (Yen's Q3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, ndtri_exp

from irt.arrays import Floats, Ints, blocks, check_dense, ratio, sum_rows
from irt.data import ResponseMatrix, cells_of
from irt.data.columns.naming import display_names
from irt.errors import IrtError, notify
from irt.interface import public
from irt.models import Fit
from irt.models.design import cluster_codes
from irt.models.fitted import predictor_of
from irt.models.fitting import by_benchmark, fit_of
from irt.present.tables import Column, Row, Table, columns
from irt.present.tables.columns import PERCENT, WHOLE
from irt.stats.multiplicity import ALPHA, benjamini_hochberg
from irt.text.phrases import count, shortened

LEAST_SUBJECTS = 3
COPY_CORRELATION = 0.5  # Near copies surely share over half of what ability leaves unexplained.
_LEAST_SHARED = 10  # items
_LEAST_LISTED, _MOST_LISTED, _MOST_CELLS_TESTED = 2_000, 200_000, 100_000_000


@dataclass(frozen=True, eq=False)
class ResidualCorrelations:
    """The arrays are subjects x items, and 0 where a cell is unobserved."""

    ids: "pd.Index[str]"
    means: Floats
    residuals: Floats
    variances: Floats
    clusters: Ints

    @classmethod
    def joined(cls, benchmarks: Sequence[Self]) -> Self:
        """Each benchmark's residuals are from its own fit."""
        if len(benchmarks) == 1:
            return benchmarks[0]
        arrays = zip(
            *((one.means, one.residuals, one.variances) for one in benchmarks), strict=True
        )
        means, residuals, variances = map(np.hstack, arrays)
        starts = np.cumsum([0, *(one.clusters.max() + 1 for one in benchmarks)])
        clusters = np.concatenate(
            [one.clusters + k for one, k in zip(benchmarks, starts, strict=False)]
        )
        return cls(benchmarks[0].ids, means, residuals, variances, clusters)

    @classmethod
    def of(cls, matrix: ResponseMatrix, fit: Fit) -> Self:
        """Of one benchmark."""
        cells, predictor, clusters = (
            cells_of(matrix),
            predictor_of(fit),
            cluster_codes(matrix.items),
        )
        check_dense(cells.shape[0], cells.shape[0], "The correlations of subjects")
        means = cells.dense(cells.means, dtype=np.float32)
        # Where groups are the clusters, doing well on the same groups is a part of being alike.
        is_marginal = not predictor.skills and (
            not predictor.effects or np.bincount(clusters).max() > 1
        )
        probability = (
            predictor.marginal_curves.at(predictor.ability) if is_marginal else predictor.dense()
        )
        probability, ran = probability.astype(np.float32).clip(1e-4, 1 - 1e-4), ~np.isnan(means)
        means[~ran] = 0
        variances = predictor.curves.family.variance(probability) * ran
        return cls(matrix.subjects.index, means, (means - probability) * ran, variances, clusters)

    @cached_property
    def correlations(self) -> Floats:
        """sum e e' / sqrt(sum e^2 sum e'^2) over the items that both ran; 0 if those are few.

        A subject that hardly ever surprises, such as one that fails everything, is given a tenth of
        the scatter that the model expects, lest two of those seem to be copies.
        """
        products, ran = self.residuals @ self.residuals.T, self.variances > 0
        if (ran == ran[0]).all():
            own = np.maximum(products.diagonal(), self.variances.sum(axis=1) / 10)[:, None]
            shared = ran[0].sum()
        else:
            seen = ran.astype(np.float32).T
            own, shared = (
                np.maximum(self.residuals**2 @ seen, self.variances @ seen / 10),
                seen.T @ seen,
            )
        products *= (shared >= _LEAST_SHARED) / np.sqrt(own * own.T + np.float32(1e-12))
        np.fill_diagonal(products, 1)
        return np.asarray(products.clip(-1, 1))

    @property
    def n_pairs(self) -> int:
        return len(self.ids) * (len(self.ids) - 1) // 2

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Closest first: all that could be alike, up to a limit, and some more."""
        could_be = int(self._above(0.6 * self._critical_z / np.sqrt(len(self.clusters))).sum())
        most = min(_MOST_LISTED, _MOST_CELLS_TESTED // len(self.clusters))
        n = min(max(min(could_be, most), _LEAST_LISTED), self.n_pairs)
        every = self.correlations[self._above(-np.inf)]
        return self._tested(np.partition(every, -n)[-n], n)

    @cached_property
    def original(self) -> Ints:
        """For each subject, the first of which it is a near copy, or else itself.

        Copies are not chained, since each of a long line may be near only to the next.
        """
        original = np.arange(len(self.ids))
        is_close = self._above(COPY_CORRELATION)
        for first in np.flatnonzero(is_close.any(axis=1)):
            others = np.flatnonzero(is_close[first] & (original == np.arange(len(original))))
            if original[first] == first and len(others):
                z = self._z(np.full(len(others), first), others, COPY_CORRELATION)
                original[others[z > self._critical_z]] = first
        return original

    @property
    def n_independent(self) -> float:
        """sum over subjects of 1 / (1 + sum r), over those that each is clearly like."""
        alike = self.pairs[self.pairs["alike"]]
        shared = sum(
            np.bincount(
                self.ids.get_indexer(pd.Index(alike[side])), alike["correlation"], len(self.ids)
            )
            for side in ("subject", "other")
        )
        return float(np.sum(self.variances.any(axis=1) / (1 + shared)))

    @property
    def is_cut(self) -> bool:
        """Whether pairs past the end of the list may be alike too."""
        return len(self.pairs) < self.n_pairs and bool(self.pairs["alike"].tail(200).any())

    @property
    def could_find_copies(self) -> bool:
        """Whether an exact copy of a typical subject would be marked."""
        everyone = np.flatnonzero(self.variances.any(axis=1))
        return bool(np.median(self._z(everyone, everyone, COPY_CORRELATION)) > self._critical_z)

    @property
    def n_copies(self) -> int:
        return int((self.original != np.arange(len(self.ids))).sum())

    def notice_cut(self) -> None:
        if len(self.pairs) < self.n_pairs:
            rest = (
                "more may be alike"
                if self.is_cut
                else "the rest are less alike, or share too few items"
            )
            notify(
                f"Listed the closest {len(self.pairs):,} of {count(self.n_pairs, 'pair')}; {rest}."
            )

    def copies(self, names: dict[str, str]) -> str:
        """`b ≈ a; d ≈ c; and 12 more`."""
        shown = [shortened(names[id_], 80) for id_ in self.ids]
        pairs = [
            f"{shown[k]} ≈ {shown[first]}" for k, first in enumerate(self.original) if first != k
        ]
        return "; ".join(pairs if len(pairs) <= 4 else [*pairs[:3], f"and {len(pairs) - 3:,} more"])

    @property
    def _critical_z(self) -> float:
        return float(-ndtri(ALPHA / max(self.n_pairs, 1)))

    def _above(self, least: float) -> np.ndarray:
        return np.triu(self.correlations >= least, 1)

    def _tested(self, least: float, most: int) -> pd.DataFrame:
        first, second = np.nonzero(self._above(least))
        order = np.argsort(-self.correlations[first, second], kind="stable")[:most]
        first, second = first[order], second[order]
        correlation = self.correlations[first, second].astype(float)
        n_items, gaps = np.zeros(len(first)), np.zeros(len(first))
        for block in self._blocks(len(first)):
            both = (self.variances[first[block]] > 0) & (self.variances[second[block]] > 0)
            gap = np.abs(self.means[first[block]] - self.means[second[block]])
            n_items[block], gaps[block] = both.sum(axis=1), (gap * both).sum(axis=1)
        is_copy = correlation > COPY_CORRELATION
        is_copy[is_copy] = (
            self._z(first[is_copy], second[is_copy], COPY_CORRELATION) > self._critical_z
        )
        table = pd.DataFrame(
            {
                "subject": self.ids[first],
                "other": self.ids[second],
                "n_items": n_items.astype(int),
                "agreement": 1 - ratio(gaps, n_items),
                "correlation": correlation,
                "alike": is_copy
                | benjamini_hochberg(ndtr(-self._z(first, second, 0)), ALPHA, self.n_pairs),
                "near_copy": is_copy,
            }
        )
        return table[table["n_items"] >= _LEAST_SHARED].reset_index(drop=True)

    def _z(self, first: Ints, second: Ints, correlation: float) -> Floats:
        """The score test that the correlation is above this one, r.

        With t each cluster's sum of e e' - r (e^2 + e'^2) / 2, z = sum t / sqrt(sum t^2). The
        variance is at least (1 - r)^2 sum v v', so that a few shared surprises prove nothing.
        For two that never differ, z may come from how unlikely that is.
        """
        z = np.zeros(len(first))
        for block in self._blocks(len(first)):
            one, other = self.residuals[first[block]], self.residuals[second[block]]
            expected = self.variances[first[block]] * self.variances[second[block]]
            totals: Floats = one * other
            if correlation:
                totals -= np.float32(correlation / 2) * (one**2 + other**2) * (expected > 0)
            if self.clusters.max() + 1 < len(self.clusters):
                totals = sum_rows(totals.T, self.clusters).T
            variance = np.maximum(
                (totals**2).sum(axis=1), (1 - correlation) ** 2 * expected.sum(axis=1)
            )
            z[block] = totals.sum(axis=1) / np.sqrt(variance + 1e-12)
            if correlation:
                differs = (self.means[first[block]] != self.means[second[block]]) & (expected > 0)
                # Another would give this very pattern with probability prod (1 - |e|).
                log_p = np.log1p(-np.abs(other).clip(0, 0.99) * (expected > 0)).sum(axis=1)
                log_p *= (self.clusters.max() + 1) / len(self.clusters)
                z[block] = np.where(
                    differs.any(axis=1), z[block], np.fmax(z[block], -ndtri_exp(log_p))
                )
        return z

    def _blocks(self, n_pairs: int) -> list[slice]:
        return list(blocks(n_pairs, (1 << 18) // len(self.clusters)))


@public
def similar(matrix: ResponseMatrix, *, fit: Fit | None = None) -> pd.DataFrame:
    """Pairs of subjects, closest first, by the `correlation` of what their abilities leave over.

    `agreement` is the share of items with the same outcome, or for scores 1 less the mean gap.
    `alike` marks a correlation that is clearly above 0, and at most 5% of those are expected to be
    false. `near_copy` marks one above 0.5, with at most a 5% probability of any false one.
    `attrs["n_independent"]` is the effective number of independent subjects.

    >>> bool(irt.similar(irt.simulate(10, 200))["near_copy"].any())
    False
    """
    found = residual_correlations(matrix, fit)
    found.notice_cut()
    table = found.pairs.copy()
    table.attrs["n_independent"] = found.n_independent
    return table


def residual_correlations(matrix: ResponseMatrix, fit: Fit | None) -> ResidualCorrelations:
    if (n := int(np.count_nonzero(cells_of(matrix).items_per_subject))) < LEAST_SUBJECTS:
        raise IrtError(
            f"With {count(n, 'subject')}, what they share cannot be told from the items' "
            f"difficulty. Give {LEAST_SUBJECTS} or more."
        )
    own = by_benchmark(matrix, fit_of(matrix, fit), ResidualCorrelations.of)
    return ResidualCorrelations.joined(list(own.values()))


def describe(similarity: ResidualCorrelations, names: dict[str, str], noun: str) -> list[str]:
    n, pairs = int(similarity.variances.any(axis=1).sum()), similarity.pairs
    if not pairs["alike"].any():
        if not similarity.could_find_copies:
            return [f"There are too few items to tell whether any {noun}s are alike."]
        closest = "".join(
            f" The closest, {names[row['subject']]} and {names[row['other']]}, correlate at "
            f"{row['correlation']:.2f}, which among so many pairs could be chance."
            for row in pairs.head(1).to_dict("records")
        )
        return [
            f"No two of the {n:,} {noun}s clearly agree beyond what their abilities "
            f"explain.{closest}"
        ]
    least = "At least " * similarity.is_cut
    n_alike, n_copies = int(pairs["alike"].sum()), similarity.n_copies
    agree, are = (
        "agrees" if n_alike == 1 else "agree",
        "is a near copy" if n_copies == 1 else "are near copies",
    )
    return [
        f"{least}{n_alike:,} of {count(similarity.n_pairs, 'pair')} {agree} beyond what their "
        f"abilities explain, so the {n:,} {noun}s are worth at most "
        f"{similarity.n_independent:,.{int(n < 30)}f} independent ones.",
        f"{count(n_copies, noun)} {are}: {similarity.copies(names)}."
        if n_copies
        else "None is surely a near copy of another.",
    ]


def _copy_mark(row: Row) -> str:
    """Two that fail nearly everything may be identical by chance."""
    return "yes" if row["near_copy"] else "identical, perhaps by chance" * (row["agreement"] == 1)


def similarity_table(found: ResidualCorrelations, matrix: ResponseMatrix) -> Table:
    names, cells, pairs = (
        display_names(matrix.subjects),
        cells_of(matrix),
        found.pairs.set_index("subject"),
    )
    is_plain = cells.is_binary and not cells.repeated
    shown = [
        columns.subject(names),
        columns.subject(names, "other", "other"),
        columns.figure("n_items", "items", WHOLE),
        columns.figure("agreement", "agreement" if is_plain else "1 − mean gap", PERCENT),
        columns.figure("correlation", "correlation"),
        Column("near_copy", "near copy", _copy_mark, "words"),
    ]
    note = (
        "Correlations are of what ability does not explain. A near copy has one surely above 0.5."
    )
    lead = describe(found, names, matrix.benchmark.subject_noun)
    lead += [
        "This is over all benchmarks; the audit looks at each alone."
    ] * matrix.benchmark.is_suite
    return Table("Subjects that are alike", pairs, shown, lead, [note], pairs[pairs["alike"]])
