"""`irt.trend` on simulated nightly runs, beside a detector that sees only each night's mean.

Each public function yields the rows of one table of the manual. `passes` is always nights x items,
with 1 for a pass. A shift or a night's luck is in logits.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from scipy import special, stats

import irt
from benchmarks.common import Row, matrix_of, timed
from irt.arrays import Floats, Ints
from irt.stats.change_points import Runs, Split, find_outliers, find_splits
from irt.stats.multiplicity import ALPHA
from irt.subjects.trend.falls import nightly_alpha

N_HISTORIES = 1000
N_ITEMS = 500
NEAR = 2  # A change that is placed within so many nights counts as found.


def detection() -> Iterator[Row]:
    """Measure how often each detector finds a change in 30 nights, true or false."""
    nights = np.arange(30)[:, None]
    is_after = nights >= 24
    other_model = is_after * np.resize([1, -1], N_ITEMS)
    # Each case has its name, the position of any change, and the options of the simulation.
    cases = [
        ("No change", None, {}),
        ("No change; each night has its own luck", None, {"luck": 0.25}),
        ("No change; nearly deterministic", None, {"sd": 300}),
        ("No change; 2% of the items are drawn anew each night", None, {"redrawn": 0.02}),
        ("No change; 10% of the items are drawn anew each night", None, {"redrawn": 0.1}),
        ("A drop of 3.5 points at night 25", 24, {"shift": -0.3 * is_after}),
        ("Another model with the same mean at night 25", 24, {"shift": other_model}),
        ("A drop of 7 points at the last night", 29, {"shift": -0.6 * (nights == 29)}),
    ]
    for name, night, options in cases:
        histories = [_simulate(seed, 30, **options) for seed in range(N_HISTORIES)]
        row: Row = {"30 nights": name}
        for heading, detector in {"irt": _by_items, "The mean alone": _by_mean}.items():
            share = np.mean([_finds(detector(passes), night) for passes in histories])
            row[heading] = f"{share:.0%}"
        yield row


def long_histories() -> Iterator[Row]:
    """Measure what is found in 200 nights of many items, and in 420 nights of only 14."""
    is_in_dip = np.isin(np.arange(200), range(120, 128))[:, None]
    cases = {
        "200 nights, no change": (None, 0),
        "200 nights, 5 points down for eight of them": (120, -0.4 * is_in_dip),
    }
    detectors = {"irt": _by_items, "The mean alone": _by_mean}
    for name, (night, shift) in cases.items():
        histories = [_simulate(seed, 200, shift) for seed in range(200)]
        row: Row = {"History": name}
        for heading, detector in detectors.items():
            share = np.mean([_finds(detector(passes), night) for passes in histories])
            row[heading] = f"{share:.0%}"
        yield row

    swaps = [70, 150, 210, 280, 350]
    for name, nights in {"14 items, no change": [], "14 items, each of five swaps": swaps}.items():
        row = {"History": name}
        for heading, detector in detectors.items():
            found = [detector(_few_items(seed, nights)) for seed in range(100)]
            share = np.mean(
                [_finds(places, night) for places in found for night in nights or [None]]
            )
            row[heading] = f"{share:.0%}"
        yield row


def nightly() -> Iterator[Row]:
    """Try the gate, at a limit of 0, after each of 100 nights on which nothing changes."""
    for name, luck in {"Independent": 0, "Each with its own luck": 0.15}.items():
        share = np.mean([_ever_fails(_simulate(seed, 100, luck=luck)) for seed in range(200)])
        yield {"Nights": name, "Histories that ever fail": f"{share:.0%}"}


def in_groups() -> Iterator[Row]:
    """Try the gate after 10 nights, each of which has its own luck on each group of items."""
    is_after = np.arange(10)[:, None] >= 7
    for n_groups, effect in product((2, 5, 30), (0, 0.5)):
        row: Row = {"Groups": str(n_groups), "Group effect": str(effect)}
        groups = np.arange(N_ITEMS) % n_groups
        for heading, shift in {"No change": 0, "About 11 points down for 3 nights": -1}.items():
            outcomes = []
            for seed in range(100):
                luck = np.random.default_rng([seed, 1]).normal(0, effect, (10, n_groups))
                passes = _simulate(seed, 10, luck[:, groups] + shift * is_after)
                outcomes.append(_outcome_of_gate(passes, groups))
            row[heading] = f"{outcomes.count('fails')}% fail, {outcomes.count('stops')}% stop"
        yield row


def after_crashes() -> Iterator[Row]:
    """Try the gate after 12 nights, some of which crashed and lost 40% to 90% of their passes."""
    is_last = np.arange(12)[:, None] == 11
    shifts = {"No change": 0, "About 11 points down on the last night": -1}
    for n_crashes in (0, 2, 4):
        row: Row = {"Earlier crashes": str(n_crashes)}
        for heading, shift in shifts.items():
            outcomes = []
            for seed in range(200):
                random = np.random.default_rng([seed, 1])
                passes = _simulate(seed, 12, shift * is_last)
                for night in random.choice(range(1, 11), n_crashes, replace=False):
                    passes[night] *= random.random(N_ITEMS) < random.uniform(0.1, 0.6)
                outcomes.append(_outcome_of_gate(passes))
            row[heading] = f"{outcomes.count('fails') / len(outcomes):.0%} fail"
        yield row


def speed() -> Iterator[Row]:
    """Time a year of nights on 10,000 items, with a small step after every hundred nights."""
    random = np.random.default_rng(0)
    logits = random.normal(0, 3, 10_000) - 0.1 * (np.arange(365)[:, None] // 100)
    matrix = matrix_of(random.random(logits.shape) < special.expit(logits))
    dates = pd.date_range("2025-01-01", periods=365).strftime("%Y-%m-%d")
    matrix = matrix.with_columns(subjects=pd.DataFrame({"date": dates}, matrix.subjects.index))
    seconds, trend = timed(lambda: irt.trend(matrix), 5)
    seconds_of_fit, _ = timed(lambda: irt.fit(matrix), 2)
    yield {
        "Changes found, of 3": len(trend.changes),
        "Time": f"{seconds:.2f} s",
        "In fits": f"{seconds / seconds_of_fit:.1f}",
    }


def _simulate(
    seed: int,
    n_nights: int,
    shift: Floats | float = 0,
    luck: float = 0,
    sd: float = 3,
    redrawn: float = 1,
) -> Floats:
    """Return passes on items whose logits have the spread `sd`.

    `luck` is the standard deviation of what each night adds to all of them. Each night, only the
    share `redrawn` of the items is drawn afresh, and the rest keep the draw of the night before.
    """
    random = np.random.default_rng(seed)
    logits = random.normal(0, sd, N_ITEMS) + shift + random.normal(0, luck, (n_nights, 1))
    draws = random.random(logits.shape)
    for night in range(1, n_nights):
        is_redrawn = random.random(N_ITEMS) < redrawn
        draws[night] = np.where(is_redrawn, draws[night], draws[night - 1])
    return (draws < special.expit(logits)).astype(np.float32)


def _few_items(seed: int, swaps: list[int]) -> Floats:
    """Return 420 nights of 14 items, most of which nearly always pass or nearly always fail.

    At each of the nights in `swaps`, three of those turn round. Six times, some item also fails for
    two weeks, which is no change.
    """
    random = np.random.default_rng(seed)
    rates = np.tile(random.choice([0.02, 0.3, 0.7, 0.98], 14, p=[0.4, 0.1, 0.1, 0.4]), (420, 1))
    for night in swaps:
        turned = random.choice(np.flatnonzero(np.abs(rates[0] - 0.5) > 0.4), 3, replace=False)
        rates[night:, turned] = 1 - rates[night:, turned]
    for night in random.integers(0, 400, 6):
        rates[night : night + 14, random.integers(14)] = 0
    return (random.random(rates.shape) < rates).astype(np.float32)


def _splits(passes: Floats) -> list[Split]:
    """Find the changes as `irt.trend` does, but on bare arrays, for speed."""
    runs = Runs(
        values=passes,
        ran=np.ones_like(passes),
        weights=np.ones(passes.shape[1], np.float32),
        group_starts=np.arange(passes.shape[1]),
    )
    return find_splits(runs.take(~find_outliers(runs)), ALPHA)


def _by_items(passes: Floats) -> list[int]:
    return [split.at for split in _splits(passes)]


def _by_mean(passes: Floats) -> list[int]:
    """Return the best cut by Student's t on the nights' means, if it passes Bonferroni's rule."""
    n_nights = len(passes)
    means = passes.mean(axis=1, dtype=float)
    n_before = np.arange(1, n_nights)
    sizes = n_before * (n_nights - n_before) / n_nights
    between = (means - means.mean()).cumsum()[:-1] ** 2 / sizes
    within = n_nights * means.var() - between
    t = np.sqrt(between * (n_nights - 2) / (within + 1e-12))
    critical = stats.t.isf(ALPHA / 2 / (n_nights - 1), n_nights - 2)
    return [int(t.argmax()) + 1] if t.max() > critical else []


def _finds(places: list[int], night: int | None) -> bool:
    """Say whether a change was found near `night` or, where there is no true one, anywhere."""
    return any(night is None or abs(place - night) <= NEAR for place in places)


def _ever_fails(passes: Floats) -> bool:
    """Say whether, after any night, a change is sure and the runs since the last one are lower."""
    for n_nights in range(2, len(passes) + 1):
        splits = _splits(passes[:n_nights])
        if any(split.p <= nightly_alpha(ALPHA, n_nights) for split in splits):
            last_change = splits[-1].at
            if passes[last_change:n_nights].mean() < passes[:last_change].mean():
                return True
    return False


def _outcome_of_gate(passes: Floats, groups: Ints | None = None) -> str:
    """Say whether the gate, at a limit of 0.02, `passes`, `fails` or `stops`."""
    matrix = matrix_of(passes)
    nights = pd.DataFrame({"night": range(len(passes))}, matrix.subjects.index)
    matrix = matrix.with_columns(subjects=nights)
    if groups is not None:
        matrix = matrix.with_columns(items=pd.DataFrame({"group": groups}, matrix.items.index))
    try:
        return "passes" if irt.trend(matrix, "night", max_drop=0.02) else "fails"
    except irt.IrtError:  # The groups are too few to tell.
        return "stops"
