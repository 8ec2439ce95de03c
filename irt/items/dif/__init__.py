"""Differential item functioning (DIF): items that are easier for one group, at equal ability."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr, stdtrit

from irt.arrays import Z95, Bools, Floats
from irt.data import cells_of
from irt.data.response_matrix import ResponseMatrix
from irt.data.suite import stacked_results
from irt.errors import IrtError, notify, option
from irt.interface import public
from irt.items.dif.groups import SubjectGroups, groups_of, sets_of
from irt.items.dif.matching import Matching, matched
from irt.items.similarity import ResidualCorrelations, residual_correlations
from irt.models.fitted import Fit
from irt.models.fitting import by_benchmark, fit_of
from irt.present.tables import Column, Table, columns
from irt.present.tables.columns import ITEM, SIGNED, WHOLE, item_shares
from irt.stats.multiplicity import ALPHA, benjamini_hochberg
from irt.text.phrases import count, listing, percent

_BY_SET = ["n_items", "advantage", "lower", "upper", "p"]
_LEAST_IN_SET = 5
_MOSTLY_ABILITY = 0.6  # the share of the group's variance that ability explains


@dataclass(frozen=True, eq=False)
class DIF:
    """An item is judged within its benchmark. A set of items may span several."""

    matrix: ResponseMatrix
    fit: Fit
    groups: SubjectGroups

    def by_item(self) -> Table:
        frames = {name: _by_item(one, self.groups) for name, one in self._matchings.items()}
        frame = stacked_results(frames, self.matrix.benchmark).reindex(self.matrix.items.index)
        frame.insert(4, "flagged", _discoveries(frame["p"]))
        units = item_shares(self.matrix.items, self.matrix.benchmark)
        rates = [
            columns.figure("focal_rate", "focal", units),
            columns.figure("other_rate", "reference", units),
        ]
        plain = f"; the last two columns are plain {self.matrix.benchmark.scale.words.item_mean}s"
        table = self._table(frame, ITEM, rates, count(frame["p"].count(), "item"), plain)
        if self.has_too_few:
            found = table.lead if frame["flagged"].any() else []
            too_few = (
                f"{self._between}, there are too few to tell of most single items. Sum up by an "
                "item column instead, with the option across."
            )
            table = replace(table, lead=[*found, too_few])
        return replace(table, listed=table.frame[table.frame["flagged"]])

    def by_set(self, across: str) -> Table:
        """A set with a clear advantage leaves the rest, or it would give them the opposite one."""
        labels = sets_of(self.matrix.items, across)
        if labels.name in (*_BY_SET, "flagged", "items", "meaning"):
            labels = labels.rename(f"item {labels.name}")
        if self.matrix.benchmark.is_suite:
            original = residual_correlations(self.matrix, self.fit).original
            matching = matched(self.matrix, self.fit, self.groups, original)
        else:
            [matching] = self._matchings.values()
        apart: list[str] = []
        frame = _against_the_rest(matching, labels, apart)
        while len(frame) - len(apart) > 2 and len(
            left := frame.index[frame["flagged"]].difference(apart, sort=False)
        ):
            apart.append(left[0])
            frame = _against_the_rest(matching, labels, apart)
        if frame.empty:
            raise IrtError(
                f"No {labels.name} has {_LEAST_IN_SET} items that enough subjects of both groups "
                f"ran, beside other items. Give {option('across')} another column."
            )
        if untested := sorted(set(labels.dropna()) - set(frame.index)):
            notify(f"Not tested, with too few items or subjects: {listing(untested)}.")
        first = columns.words(str(labels.name), kind="name")._replace(is_users_label=True)
        last = [
            columns.figure("n_items", "items", WHOLE),
            columns.mark("flagged", "meaning", "clear", "could be chance"),
        ]
        what = f"{count(len(frame), 'set')} of items by {labels.name}"
        return self._table(
            frame, first, last, what, ", and against the items outside any clear set"
        )

    @property
    def has_too_few(self) -> bool:
        """Whether even an item that parts the groups perfectly could be chance, among so many."""
        sides = (one.is_focal for one in self._matchings.values())
        most = max(math.comb(len(is_focal), int(is_focal.sum())) for is_focal in sides)
        return most < 2 * len(self.matrix.items) / ALPHA

    @cached_property
    def _matchings(self) -> dict[str, Matching]:
        def match(one: ResponseMatrix, fit: Fit) -> Matching:
            return matched(one, fit, self.groups, ResidualCorrelations.of(one, fit).original)

        return by_benchmark(self.matrix, self.fit, match, IrtError)

    @property
    def _is_confounded(self) -> bool:
        ability = self.fit.subjects["ability"].to_numpy()
        is_used = self.groups.is_known & ~np.isnan(ability)
        if not np.ptp(ability[is_used]):
            return False
        correlation = np.corrcoef(ability[is_used], self.groups.is_focal[is_used])[0, 1]
        return bool(correlation**2 > _MOSTLY_ABILITY)

    @property
    def _between(self) -> str:
        is_focal, is_known, name = self.groups
        is_used = is_known & (cells_of(self.matrix).items_per_subject > 0)
        focal = count((is_focal & is_used).sum(), self.matrix.benchmark.subject_noun)
        return (
            f"Between the {focal} with {name} and the {count((~is_focal & is_used).sum(), 'other')}"
        )

    def _table(
        self, frame: pd.DataFrame, first: Column, last: list[Column], what: str, beside: str
    ) -> Table:
        found, name = frame.loc[frame["flagged"], "advantage"], self.groups.name
        finding = f"none of {what} is clearly easier for either."
        if len(found):
            finding = (
                f"{(found > 0).sum():,} of {what} are easier for {name}, and {(found < 0).sum():,} "
                f"for the others. At most {percent(ALPHA, 0)} of these are expected to be chance."
            )
        note = (
            f"Advantage is in logits, for {name}{beside}. It may come from training data, a grader "
            "that prefers a style, or a real skill."
        )
        shown = [
            first,
            columns.figure("advantage", "advantage", SIGNED),
            columns.interval("advantage", SIGNED),
            *last,
        ]
        lead = [f"{self._between}, at equal ability, {finding}"]
        if self._is_confounded:
            lead.append(
                "The two groups hardly overlap in ability, so an advantage is hard to tell from "
                "an item that only the strong can do."
            )
        return Table(
            f"Advantage by {frame.index.name}",
            frame.sort_values("p", kind="stable"),
            shown,
            lead,
            [note],
        )


def _by_item(matching: Matching, groups: SubjectGroups) -> pd.DataFrame:
    cells, (advantage, se) = cells_of(matching.matrix), matching.advantages()
    focal, others = (
        cells.take((groups.is_known & side)[cells.subject]).solve_rate
        for side in (groups.is_focal, ~groups.is_focal)
    )
    se = _in_step_with_test(advantage, se, matching.p_values)
    ends = {"lower": advantage - Z95 * se, "upper": advantage + Z95 * se}
    frame = pd.DataFrame(
        {"advantage": advantage, **ends, "p": matching.p_values}, matching.matrix.items.index
    )
    frame[np.isnan(focal + others)] = np.nan
    return frame.assign(focal_rate=focal, other_rate=others)


def _in_step_with_test(advantage: Floats, se: Floats, p: Floats) -> Floats:
    """Errors whose 95% interval excludes 0 exactly where p < 0.05.

    The curvature's error and the score test can differ near that line. There the test, which is
    the more exact on few subjects, gives the error: se = |advantage| / z, with z the normal
    quantile of 1 - p / 2.
    """
    differs = (np.abs(advantage) > Z95 * se) != (p < ALPHA)
    z = -ndtri(np.clip(p, 1e-300, 0.99) / 2)
    return np.where(differs, np.abs(advantage) / z, se)


def _against_the_rest(
    matching: Matching, labels: "pd.Series[str]", apart: list[str]
) -> pd.DataFrame:
    sizes, rows = labels.value_counts().sort_index(), {}
    is_usual = (labels.notna() & ~labels.isin(apart)).to_numpy()
    for label in sizes.index[sizes >= _LEAST_IN_SET]:
        is_in = labels.isin([label]).to_numpy()
        if found := matching.on_set(is_in, is_usual & ~is_in):
            lead, se = found.coefficients[-1], np.sqrt(found.covariance[-1, -1])
            half = stdtrit(found.degrees_of_freedom, 0.975) * se
            p = 2 * stdtr(found.degrees_of_freedom, -abs(lead) / se)
            rows[label] = (sizes[label], lead, lead - half, lead + half, p)
    frame = pd.DataFrame.from_dict(rows, "index", columns=_BY_SET).rename_axis(str(labels.name))
    return frame.assign(flagged=_discoveries(frame["p"])).sort_values("p", kind="stable")


def _discoveries(p_values: "pd.Series[float]") -> Bools:
    return benjamini_hochberg(p_values.fillna(1).to_numpy(float), ALPHA, p_values.count())


@public
def dif(
    matrix: ResponseMatrix,
    by: str,
    focal: object = None,
    *,
    across: str | None = None,
    fit: Fit | None = None,
) -> pd.DataFrame:
    """Differential item functioning: by item, surest first, the `advantage` of a group.

    It is in logits, at equal ability. Of the `flagged` items at most 5% are expected to be chance.
    An advantage may come from training data, a grader that prefers a style, or a real skill; these
    data cannot say which.

    Args:
        by: A column of the subjects, or "subject" for their ids.
        focal: The focal group's value, or a condition such as ">=2025-01-01".
        across: Give a row for each value of this item column instead, with the advantage on those
            items over the rest. A condition, such as "date>=2024-06-01", makes two sets.

    >>> matrix = irt.simulate(40, 60)
    >>> int(irt.dif(matrix, "true_ability", ">0")["flagged"].sum())
    0
    """
    return dif_table(matrix, by, focal, across, fit).frame


def dif_table(
    matrix: ResponseMatrix, by: str, focal: object, across: str | None, fit: Fit | None
) -> Table:
    groups = groups_of(matrix.subjects, by, focal)
    found = DIF(matrix, fit_of(matrix, fit), groups)
    table = found.by_set(across) if across else found.by_item()
    table.frame.attrs |= {"findings": tuple(table.lead), "focal": groups.name}
    return table
