"""Differential item functioning: items that favour one kind of subject at equal ability."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from irt import models
from irt.analysis.dif.groups import SubjectGroups, groups_of, sets_of
from irt.analysis.dif.matching import Matching
from irt.analysis.fitting import fit_of
from irt.analysis.similarity import ResidualCorrelations
from irt.arrays import Z95, Floats, ratio, sum_rows
from irt.errors import IrtError, notify, option, without_notices
from irt.interface import public
from irt.matrix import ResponseMatrix, cells_of
from irt.matrix.privacy import notice_protected
from irt.models import Fit
from irt.models.fitted import predictor_of
from irt.stats.multiplicity import ALPHA, benjamini_hochberg
from irt.text.phrases import count, listing, percent

_BY_SET = ["n_items", "advantage", "lower", "upper", "p"]
_PURIFYING_ROUNDS = 3
_UNUSUAL = 2.5  # standard errors from the median advantage, past which an item measures no ability
_LEAST_SUBJECTS, _LEAST_IN_SET = 6, 5
_MOSTLY_ABILITY = 0.6  # the share of the kind's variance that ability explains


@dataclass(frozen=True, eq=False)
class DIF:
    """Near copies of one kind count as one subject, with their mean response."""

    matrix: ResponseMatrix
    groups: SubjectGroups
    matching: Matching
    p_values: Floats

    @classmethod
    def of(
        cls,
        matrix: ResponseMatrix,
        by: str,
        focal: object,
        fit: Fit | None,
        similarity: ResidualCorrelations | None = None,
    ) -> Self:
        groups, cells = groups_of(matrix.subjects, by, focal), cells_of(matrix)
        fit = fit_of(matrix, fit)
        similarity = similarity or ResidualCorrelations.of(matrix, fit)
        is_used = groups.is_known & (cells.items_per_subject > 0)
        units = (2 * similarity.original + groups.is_focal)[is_used]
        is_focal = np.unique(units) % 2 == 1
        if len(is_focal) < _LEAST_SUBJECTS or is_focal.all() or not is_focal.any():
            raise IrtError(
                f"There are too few subjects to tell: {is_focal.sum()} with {groups.name} and "
                f"{(~is_focal).sum()} without, not counting near copies. Give {_LEAST_SUBJECTS} "
                "or more."
            )

        def pooled(values: Floats, seen: Floats) -> Floats:
            return ratio(sum_rows(values[is_used], units), sum_rows(seen[is_used], units))

        def ability(fit: Fit) -> Floats:
            return pooled(predictor_of(fit).ability, np.ones(len(is_used)))

        means = pooled(similarity.means, (similarity.variances > 0).astype(float)).T
        slopes = fit.items["discrimination"]
        matching = Matching(
            np.nan_to_num(means),
            ~np.isnan(means),
            ability(fit),
            is_focal,
            (slopes.median(), max(slopes.std(), abs(slopes.median()) / 2, 0.3)),
            cells.has_scores or cells.repeated,
        )
        # Items that favour a kind raise its ability, which hides them and accuses the others.
        p_values, left_out = matching.p_values(), np.zeros(len(means), bool)
        for _ in range(_PURIFYING_ROUNDS):
            if not (left_out.any() or benjamini_hochberg(p_values, 2 * ALPHA).any()):
                break
            advantage, se = matching.advantages()
            flagged = np.abs(advantage - np.median(advantage)) > _UNUSUAL * se
            if (flagged == left_out).all() or flagged.mean() > 0.8:
                break
            with without_notices():
                purer = models.fit(matrix.without(matrix.items.index[flagged]))
            if not purer.subjects.index.equals(fit.subjects.index):
                break
            matching = replace(matching, ability=ability(purer))
            p_values, left_out = matching.p_values(), flagged
        found = cls(matrix, groups._replace(is_known=is_used), matching, p_values)
        found._notice_limits()
        return found

    @property
    def has_too_few(self) -> bool:
        """Whether even an item that parts the kinds perfectly could be chance, among so many."""
        is_focal = self.matching.is_focal
        return math.comb(len(is_focal), int(is_focal.sum())) < 2 * len(self.p_values) / ALPHA

    def by_item(self) -> pd.DataFrame:
        cells, (advantage, se) = cells_of(self.matrix), self.matching.advantages()
        is_focal, is_known, _ = self.groups
        focal, others = (
            cells.take((is_known & side)[cells.subject]).solve_rate
            for side in (is_focal, ~is_focal)
        )
        table = pd.DataFrame(
            {
                "advantage": advantage,
                "lower": advantage - Z95 * se,
                "upper": advantage + Z95 * se,
                "p": self.p_values,
            },
            self.matrix.items.index,
        )
        table[np.isnan(focal + others)] = np.nan
        table = _flagged(table).assign(focal_rate=focal, other_rate=others)
        return table.sort_values("p", kind="stable")

    def by_set(self, across: str) -> pd.DataFrame:
        """A set with a clear advantage leaves the rest, or it would give them the opposite one."""
        labels = sets_of(self.matrix.items, across)
        notice_protected(self.matrix.benchmark, [str(labels.name)], "The summary")
        if labels.name in (*_BY_SET, "flagged", "items", "meaning"):
            labels = labels.rename(f"item {labels.name}")
        apart: list[str] = []
        table = self._against_the_rest(labels, apart)
        while len(table) - len(apart) > 2 and len(
            left := table[table["flagged"]].drop(index=apart, errors="ignore")
        ):
            apart.append(left.index[0])
            table = self._against_the_rest(labels, apart)
        if table.empty:
            raise IrtError(
                f"No {labels.name} has {_LEAST_IN_SET} items that enough subjects of both kinds "
                f"ran, beside other items. Give {option('across')} another column."
            )
        if untested := sorted(set(labels.dropna()) - set(table.index)):
            notify(f"Not tested, with too few items or subjects: {listing(untested)}.")
        return table

    def _against_the_rest(self, labels: "pd.Series[str]", apart: list[str]) -> pd.DataFrame:
        sizes, rows = labels.value_counts().sort_index(), {}
        is_usual = (labels.notna() & ~labels.isin(apart)).to_numpy()
        for label in sizes.index[sizes >= _LEAST_IN_SET]:
            is_in = labels.isin([label]).to_numpy()
            if found := self.matching.on_set(is_in, is_usual & ~is_in):
                lead, se = found.coefficients[-1], np.sqrt(found.covariance[-1, -1])
                half, p = (
                    stdtrit(found.degrees_of_freedom, 0.975) * se,
                    2 * stdtr(found.degrees_of_freedom, -abs(lead) / se),
                )
                rows[label] = (sizes[label], lead, lead - half, lead + half, p)
        table = pd.DataFrame.from_dict(rows, "index", columns=_BY_SET)
        return _flagged(table).rename_axis(str(labels.name)).sort_values("p", kind="stable")

    def describe(self, table: pd.DataFrame) -> str:
        is_focal, is_known, name = self.groups
        noun, found = self.matrix.benchmark.subject_noun, table.loc[table["flagged"], "advantage"]
        n_tested, is_by_item = table["p"].count(), "n_items" not in table
        what = (
            count(n_tested, "item")
            if is_by_item
            else f"{count(n_tested, 'set')} of items by {table.index.name}"
        )
        kinds = (
            f"the {count((is_focal & is_known).sum(), noun)} with {name} and the "
            f"{count((~is_focal & is_known).sum(), 'other')}"
        )
        if found.empty and is_by_item and self.has_too_few:
            return f"Between {kinds}, there are too few to tell which single items favour either."
        if found.empty:
            return f"Between {kinds}, at equal ability, none of {what} clearly favours either."
        return (
            f"Between {kinds}, at equal ability, {(found > 0).sum():,} of {what} favour {name}, "
            f"and {(found < 0).sum():,} the others. At most {percent(ALPHA, 0)} of these are "
            "expected to be chance."
        )

    def _notice_limits(self) -> None:
        is_focal = self.matching.is_focal
        if n_copies := int(self.groups.is_known.sum()) - len(is_focal):
            notify(
                f"Counted {count(n_copies, 'near copy', 'near copies')} as one with the subject "
                "copied."
            )
        for caveat in self.caveats:
            notify(caveat)

    @property
    def caveats(self) -> list[str]:
        ability, is_focal = self.matching.ability, self.matching.is_focal
        if np.ptp(ability) and np.corrcoef(ability, is_focal)[0, 1] ** 2 > _MOSTLY_ABILITY:
            return [
                "The two kinds hardly overlap in ability, so an advantage is hard to tell from "
                "an item that only the strong can do."
            ]
        return []


def _flagged(table: pd.DataFrame) -> pd.DataFrame:
    flagged = np.zeros(len(table), bool)
    flagged[table["p"].notna()] = benjamini_hochberg(table["p"].dropna().to_numpy(), ALPHA)
    return table.assign(flagged=flagged)


@public
def dif(
    matrix: ResponseMatrix,
    by: str,
    focal: object = None,
    *,
    across: str | None = None,
    fit: Fit | None = None,
) -> pd.DataFrame:
    """By item, surest first: the `advantage` in logits of one kind of subject, at equal ability.

    Of the `flagged` items at most 5% are expected to be chance. An advantage may come from training
    data, a grader that favours a style, or a real skill; these data cannot say which.

    Args:
        by: A column of the subjects, or "subject" for their ids.
        focal: The value of the kind in question, or a condition such as ">=2025-01-01".
        across: Give a row for each value of this item column instead, with the advantage on those
            items over the rest. A condition, such as "date>=2024-06-01", makes two sets.

    >>> matrix = irt.simulate(40, 60)
    >>> int(irt.dif(matrix, "true_ability", ">0")["flagged"].sum())
    0
    """
    found = DIF.of(matrix, by, focal, fit)
    if found.has_too_few and not across:
        notify(
            "There are too few subjects of one kind to tell of most single items. Sum up by an "
            f"item column, with {option('across')}."
        )
    table = found.by_set(across) if across else found.by_item()
    table.attrs |= {"findings": (found.describe(table),), "focal": found.groups.name}
    return table
