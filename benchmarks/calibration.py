"""Whether intervals, ranks and the gate keep their promises, on samples of real results."""

from collections.abc import Iterator

import numpy as np

import irt
from benchmarks.common import Row, matrix_of, real_wide

N_SAMPLES, N_SUBJECTS, N_ITEMS = 200, 20, 200


def promises() -> Iterator[Row]:
    """The truth is the result on all items. Two subjects are made equal by swapping at random."""
    for name in ("swebench-verified", "gsm8k-openllm"):
        whole, random, found = real_wide(f"{name}/responses.csv"), np.random.default_rng(0), []
        for _ in range(N_SAMPLES):
            own = whole.sample(N_SUBJECTS, random_state=random)
            truth = own.mean(axis=1).to_numpy()
            place = (truth[:, None] < truth).sum(axis=1) + 1
            sample = own.sample(N_ITEMS, axis=1, replace=True, random_state=random).to_numpy()
            ranking = irt.rank(matrix_of(sample)).sort_index()
            pair = matrix_of(random.permuted(sample[:2], axis=0))
            found.append(
                [
                    np.mean((ranking["lower"] <= truth) & (truth <= ranking["upper"])),
                    np.mean((ranking["rank_best"] <= place) & (place <= ranking["rank_worst"])),
                    not irt.compare(pair, *pair.subjects.index, max_drop=0),
                ]
            )
        headings = "Intervals that cover", "Ranges of ranks that cover", "Equal pairs that fail"
        yield {"Set": name} | {
            heading: f"{share:.1%}"
            for heading, share in zip(headings, np.mean(found, axis=0), strict=True)
        }
