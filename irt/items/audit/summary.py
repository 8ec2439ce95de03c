"""The benchmark as a whole."""

from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from irt.arrays import Bools, sum_by
from irt.data.columns import TIER
from irt.data.columns.naming import display_names
from irt.items.audit.assessment import SURPRISING
from irt.items.audit.case import Case
from irt.items.audit.findings import FALSE_DISCOVERY_RATE
from irt.items.audit.inside import TestTallies
from irt.items.audit.suspicion import kinds_of
from irt.items.similarity import LEAST_SUBJECTS
from irt.models import Fit
from irt.models.design import group_codes
from irt.models.fitted import predictor_of
from irt.stats.groups import independent_units, jackknife
from irt.stats.multiplicity import ALPHA, benjamini_hochberg, bonferroni_z
from irt.stats.robust import robust_sd
from irt.subjects.headlines import full_runs
from irt.text.phrases import count, listing, percent, tier_name

ENOUGH_SUBJECTS = 8
_SATURATED = 0.9
_MOSTLY_SPENT = 0.5  # the share of items that everyone passes
_ABNORMAL_INFIT = 1.3
_TELLING = {
    "disputed_key": "disputed",
    "broken": "broken",
    "inverted": "inverted",
    "unsolved": "unsolved",
}


class Check(NamedTuple):
    check: str
    ok: bool
    finding: str
    tested: bool = True  # False if it could not have failed

    def about(self, benchmark: str) -> "Check":
        return self._replace(
            check=f"{benchmark}/{self.check}", finding=f"{benchmark}: {self.finding}"
        )


def checks(case: Case, audited: pd.DataFrame) -> Iterator[Check]:
    flags = audited["findings"].reindex(case.matrix.items.index).dropna().explode()
    # Without its outgrown items a benchmark would of course rank the weaker subjects otherwise.
    flagged = case.matrix.items.index.isin(flags.index[flags.notna() & (flags != "outgrown")])
    n = case.n_subjects
    if n < ENOUGH_SUBJECTS:
        yield Check("subjects", False, too_few(case))
    if n > 1:
        yield _difficulty(case)
    if case.tests and _has_tests(case):
        yield _tests(case.tests)
    if case.fit:
        yield _information(case, case.fit)
    yield _saturation(case)
    if len(case.tiers) > 1:
        yield _tier_order(case)
    if case.fit and n >= ENOUGH_SUBJECTS:
        yield _abnormal_subjects(case, case.fit)
    if case.fit and n >= LEAST_SUBJECTS:
        yield _copies(case)
    if n > 1 and flagged.any():
        yield _ranking_shift(case, flagged, "outgrown" in set(flags))
    for name, kinds in kinds_of(case.matrix).items():
        yield from _concentration(flags, str(name), kinds)


def _concentration(flags: "pd.Series[str]", name: str, kinds: "pd.Series[Any]") -> Iterator[Check]:
    """The values of a covariate with more of the most telling flag than chance would give them."""
    flag = next((flag for flag in _TELLING if flag in set(flags)), None)
    if flag is None:
        return
    has_flag = pd.Series(kinds.index.isin(flags.index[flags == flag]), kinds.index)
    tally = has_flag.groupby(kinds).agg(["sum", "size"])
    tally["p"] = bdtrc(tally["sum"] - 1, tally["size"], has_flag.mean())  # P(at least so many)
    high = tally[benjamini_hochberg(tally["p"].to_numpy(), FALSE_DISCOVERY_RATE)].sort_values("p")
    overall = f"{has_flag.sum():,} of {len(has_flag):,} in all"
    if high.empty:
        yield Check(
            f"by {name}",
            True,
            f"No {name} has clearly more than its share of {_TELLING[flag]} items ({overall}).",
        )
    else:
        counts = (f"{kind}: {k:,} of {n:,} {_TELLING[flag]}" for kind, k, n, _ in high.itertuples())
        yield Check(
            f"by {name}",
            False,
            f"Faults cluster by {name}. {listing(counts, 5)}; against {overall}.",
        )


def judges_records(opinions: pd.DataFrame, is_flawed: "pd.Series[bool]") -> Iterator[Check]:
    """How often each judge said what the reviewers did."""
    for judge, own in opinions.groupby("judge"):
        both = own[own.index.isin(is_flawed.index)]
        n_agreed = int(((both["flawed"] >= 0.5) == is_flawed[both.index]).sum())
        doubted = (
            f"The model judge {judge} doubts {(own['flawed'] >= 0.5).sum():,} of the "
            f"{count(len(own), 'item')} that it read"
        )
        record = (
            f"agreed with {n_agreed:,} of {count(len(both), 'verdict')}"
            if len(both)
            else "has met no verdict yet"
        )
        yield Check(
            f"judge {judge}",
            2 * n_agreed >= len(both),
            f"{doubted}, and {record}.",
            tested=not both.empty,
        )


def too_few(case: Case) -> str:
    return (
        f"With only {count(case.n_subjects, case.matrix.benchmark.subject_noun)}, a broken item "
        "cannot be told from a hard one, nor a trivial one from an easy one. Findings firm up from "
        f"about {ENOUGH_SUBJECTS}."
    )


def _difficulty(case: Case) -> Check:
    strongest, share = (
        f"the strongest {case.matrix.benchmark.subject_noun}s",
        case.surprise.unsolved,
    )
    about = f"about {percent(share, 0)}" if share >= 0.01 else "under 1%"
    expected = f"{strongest} would all fail {about} of its items if none were flawed"
    if share <= SURPRISING:
        return Check(
            "difficulty", True, f"Failure by the best is a sign of a flaw here: {expected}."
        )
    lacking = {
        "reference solutions": case.references is None,
        "the answers given": "answer" not in case.matrix.responses,
        "each test's result": not (_has_tests(case) or case.matrix.benchmark.is_of_tests),
    }
    wanted = [*filter(lacking.get, lacking), "a model judge", "stronger subjects"]
    return Check(
        "difficulty",
        False,
        f"This benchmark is simply hard: {expected}, so failure alone makes no item a suspect. To "
        f"find flaws, add {listing(wanted, last='or')}.",
    )


def _has_tests(case: Case) -> bool:
    """A single test says no more than its item's result."""
    return case.tests is not None and case.tests.by_item().max() > 1


def _tests(tallies: TestTallies) -> Check:
    n_tests, ids = tallies.by_item(), tallies.rows["item"].cat.categories
    few = ids[(n_tests > 0) & (n_tests <= 2)]
    finding = (
        f"Of {count(n_tests.sum(), 'test')} in {count((n_tests > 0).sum(), 'item')}, "
        f"{(~tallies.decides).sum():,} never decide a verdict: no attempt fails one alone."
    )
    if len(few):
        finding += f" Only 1 or 2 tests are known of {count(len(few), 'item')}: {listing(few, 3)}."
    return Check("tests", not len(few), finding)


def _is_mixed(case: Case) -> Bools:
    """Whether any two of an item's responses differ."""
    cells = case.cells
    if cells.is_binary:  # The same, with no pass over the cells.
        return np.asarray((cells.solve_rate > 0) & (cells.solve_rate < 1))
    gaps = np.abs(cells.means - cells.solve_rate[cells.item]) + cells.scatter
    return sum_by(cells.item, cells.shape[1], gaps) > 1e-9


def _information(case: Case, fit: Fit) -> Check:
    is_mixed, n_items = _is_mixed(case), int(np.count_nonzero(case.cells.subjects_per_item))
    n_mixed = int(is_mixed.sum())
    finding = f"Of {count(n_items, 'item')}, there {'is' if n_mixed == 1 else 'are'} {n_mixed:,} "
    finding += case.matrix.benchmark.scale.words.varied
    finding += "; the rest cannot tell subjects apart." if 0 < n_mixed < n_items else "."
    if n_mixed > 1:
        levels = fit.subjects["ability"].quantile(np.linspace(0.025, 0.975, 20))
        probability = fit.curves(levels.to_numpy())
        by_item = (
            predictor_of(fit).curves.family.variance(probability.to_numpy()).mean(axis=0)
            * fit.items["discrimination"] ** 2
        )[is_mixed]
        n_best = (by_item.sort_values(ascending=False).cumsum() < by_item.sum() / 2).sum() + 1
        finding += f" Half of the information is in {n_best:,} of the {n_mixed:,}."
    return Check("information", n_mixed >= n_items / 2, finding)


def _saturation(case: Case) -> Check:
    is_full, noun = full_runs(case.cells), case.matrix.benchmark.subject_noun
    if not is_full.any():
        finding = f"Saturation is not tested, since no {noun} ran nearly all items."
        return Check("saturation", True, finding, tested=False)
    best = float(case.cells.accuracy[is_full].max())
    who = f"the best {noun}" if is_full.sum() == case.n_subjects else "the best full run"
    scale = case.matrix.benchmark.scale
    passes = f"{who} {scale.words.verb} {scale.shown(best)}"
    spent = float(np.mean(case.cells.solve_rate == 1))
    if best >= _SATURATED:
        finding = f"The benchmark is saturated: {passes}, which leaves little room to improve."
    elif spent >= _MOSTLY_SPENT and is_full.sum() > 1:
        finding = (
            f"Much of the benchmark is saturated: {percent(spent, 0)} of its items have the best "
            f"result on every attempt, though {passes}."
        )
    else:
        return Check("saturation", True, f"The benchmark is not saturated: {passes}.")
    return Check("saturation", False, finding)


def _tier_order(case: Case) -> Check:
    items, order = case.matrix.items, case.tiers
    rates = pd.Series(case.cells.solve_rate, items.index)
    mean = rates.groupby(items[TIER]).mean()
    margin = {tier: _margin_of_mean(rates[items[TIER] == tier], items) for tier in order}
    scale = case.matrix.benchmark.scale
    figures = ", ".join(
        f"{scale.shown(mean[tier], rough=True)} in {tier_name(tier)}" for tier in order
    )
    pairs = combinations(order, 2)
    if any(mean[hard] - mean[easy] > np.hypot(margin[easy], margin[hard]) for easy, hard in pairs):
        finding = f"The tiers are inverted: a harder one has better results ({figures})."
        return Check("tiers", False, f"{finding} Check the grader and the labels.")
    if any(mean[hard] >= mean[easy] for easy, hard in pairwise(order)):
        return Check(
            "tiers", False, f"The tiers are out of order, though within noise ({figures})."
        )
    return Check(
        "tiers", True, f"The tiers are in the right order, by {scale.words.item_mean} ({figures})."
    )


def _margin_of_mean(rates: "pd.Series[float]", items: pd.DataFrame) -> float:
    """Half of its 95% interval, between the items' groups."""
    known = rates.dropna()
    if len(known) < 2:
        return np.inf
    units = independent_units(group_codes(items.loc[known.index]))
    n_units = units.max() + 1
    spread = jackknife(sum_by(units, n_units, known.to_numpy()), sum_by(units, n_units))
    return float(spread.margin(ALPHA))


def _abnormal_subjects(case: Case, fit: Fit) -> Check:
    """The cube root of a mean of n squares is near normal, with variance 2 / 9n (Wilson and
    Hilferty). The subjects' own variance stands in where it is larger.
    """
    has_run = case.cells.items_per_subject > 0
    infit = fit.subjects["infit"][has_run].rename(display_names(case.matrix.subjects))
    root, least = infit ** (1 / 3), np.sqrt(2 / 9 / case.cells.items_per_subject[has_run])
    is_apart = root > root.median() + bonferroni_z(len(root)) * np.maximum(robust_sd(root), least)
    odd = infit[(infit > _ABNORMAL_INFIT) & is_apart].sort_values(ascending=False)
    words = case.matrix.benchmark.scale.words
    if odd.empty:
        return Check("patterns", True, f"No subject has an abnormal pattern of {words.responses}.")
    names = listing((f"{name} (infit {value:.1f})" for name, value in odd.items()), 3)
    return Check(
        "patterns",
        False,
        f"{words.misfit}, as after a leak or a faulty run: {names}.",
    )


def _copies(case: Case) -> Check:
    noun, similarity, n = case.matrix.benchmark.subject_noun, case.similarity, case.n_subjects
    if not similarity:
        return Check(
            "copies", True, "Near copies are not looked for in so large a matrix.", tested=False
        )
    if similarity.n_copies:
        copies = similarity.copies(display_names(case.matrix.subjects))
        return Check(
            "copies",
            False,
            f"Near copies leave {n - similarity.n_copies:,} distinct {noun}s of {n:,}: {copies}.",
        )
    if not similarity.could_find_copies:
        return Check(
            "copies",
            True,
            f"There are too few items to tell whether {noun}s are near copies.",
            tested=False,
        )
    return Check("copies", True, f"No {noun} is surely a near copy of another.")


def _ranking_shift(case: Case, flagged: Bools, has_outgrown: bool) -> Check:
    """Among full runs, without those flagged items that could change the order."""
    is_full, is_dropped = full_runs(case.cells), flagged & _is_mixed(case)
    n_constant, n_dropped = int((flagged & ~is_dropped).sum()), int(is_dropped.sum())
    noun = case.matrix.benchmark.subject_noun
    if is_full.sum() < 2:
        finding = f"The ranking is not tested, since under two {noun}s ran nearly all items."
        return Check("ranking", True, finding, tested=False)
    words, aside = case.matrix.benchmark.scale.words, " (outgrown ones aside)" * has_outgrown
    if not n_dropped:
        finding = f"Every flagged item{aside} {words.constant}, so none can change the ranking."
        return Check("ranking", True, finding, tested=False)
    without = f"Without the {count(n_dropped, 'flagged item')}{aside}"
    without += f" {words.varied}" * bool(n_constant)
    kept = case.cells.take(~is_dropped[case.cells.item])
    if not len(kept):
        return Check("ranking", False, f"{without}, nothing is left to rank by.")
    ids = case.matrix.subjects.index.map(display_names(case.matrix.subjects))
    before, after = (
        pd.Series(cells.accuracy, ids)[is_full].round(12).rank(method="min", ascending=False)
        for cells in (case.cells, kept)
    )
    moves = (after - before).abs()
    if not moves.any():
        return Check("ranking", True, f"{without}, the ranking is the same.")
    mover, n_moved = str(moves.idxmax()), (moves > 0).sum()
    finding = (
        f"{without}, the rank changes for {count(n_moved, noun)}; {mover} moves most, from "
        f"{before[mover]:.0f} to {after[mover]:.0f}."
    )
    return Check("ranking", bool(moves.max() <= max(2, len(before) / 10)), finding)
