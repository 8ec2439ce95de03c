"""`irt.trend` on simulated nightly runs, beside a detector that sees only each night's mean."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from scipy import special, stats

import irt
from benchmarks.common import Row, matrix_of, timed
from irt.arrays import Floats
from irt.stats.change_points import Runs

N_HISTORIES, N_ITEMS = 1000, 500


def _passes(
    seed: int, n: int, shift: Floats | float = 0, luck: float = 0, sd: float = 3, redrawn: float = 1
) -> Floats:
    """`luck` is each night's, in logits. Each night only the share `redrawn` is run afresh."""
    random = np.random.default_rng(seed)
    logits = random.normal(0, sd, N_ITEMS) + shift + random.normal(0, luck, (n, 1))
    uniform = random.random(logits.shape)
    for night in range(1, n):
        uniform[night] = np.where(
            random.random(N_ITEMS) < redrawn, uniform[night], uniform[night - 1]
        )
    return (uniform < special.expit(logits)).astype(np.float32)


def _splits(passes: Floats) -> list:
    runs = Runs(passes, np.ones_like(passes), np.ones(N_ITEMS, np.float32), np.arange(N_ITEMS))
    return runs.take(~runs.outliers()).splits(0.05)


def _by_mean(passes: Floats) -> list[int]:
    """The best split by Student's t between the nights' means, under Bonferroni's rule."""
    means, n = passes.mean(axis=1, dtype=float), len(passes)
    sizes = np.arange(1, n) * np.arange(n - 1, 0, -1) / n
    between = (means - means.mean()).cumsum()[:-1] ** 2 / sizes
    t = np.sqrt(between * (n - 2) / (n * means.var() - between + 1e-12))
    return [int(t.argmax()) + 1] * bool(t.max() > stats.t.isf(0.025 / (n - 1), n - 2))


def _finds(places: list[int], night: int | None) -> bool:
    return any(night is None or abs(at - night) <= 2 for at in places)


def detection() -> Iterator[Row]:
    after = np.arange(30)[:, None] >= 24
    for name, night, options in (
        ("No change", None, {}),
        ("No change; each night has its own luck", None, {"luck": 0.25}),
        ("No change; nearly deterministic", None, {"sd": 300}),
        ("No change; 2% of the items are drawn anew each night", None, {"redrawn": 0.02}),
        ("No change; 10% of the items are drawn anew each night", None, {"redrawn": 0.1}),
        ("A drop of 3.5 points at night 25", 24, {"shift": -0.3 * after}),
        (
            "Another model with the same mean at night 25",
            24,
            {"shift": after * np.resize([1, -1], N_ITEMS)},
        ),
        (
            "A drop of 7 points at the last night",
            29,
            {"shift": -0.6 * (np.arange(30)[:, None] == 29)},
        ),
    ):
        histories = [_passes(seed, 30, **options) for seed in range(N_HISTORIES)]
        found = {
            "irt": [[s.at for s in _splits(one)] for one in histories],
            "The mean alone": list(map(_by_mean, histories)),
        }
        yield {"30 nights": name} | {
            detector: f"{np.mean([_finds(own, night) for own in places]):.0%}"
            for detector, places in found.items()
        }


def nightly() -> Iterator[Row]:
    """The gate, at a limit of 0, is run again after each of 100 nights with no change."""

    def ever_fails(passes: Floats) -> bool:
        return any(
            passes[splits[-1].at : n].mean() < passes[: splits[-1].at].mean()
            for n in range(2, len(passes) + 1)
            if (splits := _splits(passes[:n])) and any(one.is_sure(0.05, n) for one in splits)
        )

    for name, options in (("Independent", {}), ("Each with its own luck", {"luck": 0.15})):
        share = np.mean([ever_fails(_passes(seed, 100, **options)) for seed in range(200)])
        yield {"Nights": name, "Histories that ever fail": f"{share:.0%}"}


def _outcome(matrix: irt.ResponseMatrix) -> str:
    try:
        return "passes" if irt.trend(matrix, "night", max_drop=0.02) else "fails"
    except irt.IrtError:  # The groups are too few to tell.
        return "stops"


def in_groups() -> Iterator[Row]:
    """The gate at a limit of 0.02, after 10 nights. Each night has its own luck on each group."""
    for n_groups, effect in product((2, 5, 30), (0, 0.5)):
        row: Row = {"Groups": str(n_groups), "Group effect": str(effect)}
        groups = np.arange(N_ITEMS) % n_groups
        for heading, shift in (("No change", 0), ("About 11 points down for 3 nights", -1)):
            outcomes = []
            for seed in range(100):
                luck = np.random.default_rng([seed, 1]).normal(0, effect, (10, n_groups))
                drop = shift * (np.arange(10)[:, None] >= 7)
                matrix = matrix_of(_passes(seed, 10, luck[:, groups] + drop))
                matrix = matrix.with_columns(
                    items=pd.DataFrame({"group": groups}, matrix.items.index),
                    subjects=pd.DataFrame({"night": range(10)}, matrix.subjects.index),
                )
                outcomes.append(_outcome(matrix))
            row[heading] = f"{outcomes.count('fails')}% fail, {outcomes.count('stops')}% stop"
        yield row


def after_crashes() -> Iterator[Row]:
    """The gate at a limit of 0.02, after 12 nights. A crash loses 40% to 90% of the passes."""
    is_last = np.arange(12)[:, None] == 11
    for n_crashes in (0, 2, 4):
        row: Row = {"Earlier crashes": str(n_crashes)}
        for heading, shift in (("No change", 0), ("About 11 points down on the last night", -1)):
            n_failed = 0
            for seed in range(200):
                random = np.random.default_rng([seed, 1])
                passes = _passes(seed, 12, shift * is_last)
                for night in random.choice(range(1, 11), n_crashes, replace=False):
                    passes[night] *= random.random(N_ITEMS) < random.uniform(0.1, 0.6)
                matrix = matrix_of(passes)
                nights = pd.DataFrame({"night": range(12)}, matrix.subjects.index)
                n_failed += _outcome(matrix.with_columns(subjects=nights)) == "fails"
            row[heading] = f"{n_failed / 200:.0%} fail"
        yield row


def speed() -> Iterator[Row]:
    random = np.random.default_rng(0)
    logits = random.normal(0, 3, 10_000) - 0.1 * (np.arange(365)[:, None] // 100)
    matrix = matrix_of(random.random(logits.shape) < special.expit(logits))
    dates = pd.date_range("2025-01-01", periods=365).strftime("%Y-%m-%d")
    matrix = matrix.with_columns(subjects=pd.DataFrame({"date": dates}, matrix.subjects.index))
    (seconds, found), fit = (
        timed(lambda: irt.trend(matrix), 5),
        timed(lambda: irt.fit(matrix), 2)[0],
    )
    yield {
        "Changes found, of 3": len(found.changes),
        "Time": f"{seconds:.2f} s",
        "In fits": f"{seconds / fit:.1f}",
    }
