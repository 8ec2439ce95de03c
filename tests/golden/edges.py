"""Cases on either side of a threshold, at the ends of a scale, or with parts of unequal size."""

import warnings
from functools import partial

import numpy as np
import pandas as pd

import irt
from tests.golden import audits, trends
from tests.support import frame, matrix_of, simulate
from tests.support.kinds import benchmark
from tests.support.scores import scores


def curves(model):
    """Curves and information, far beyond the subjects too."""
    fit = irt.fit(simulate(60, 12, 40, floor=0.2, ceiling=0.9).matrix, model)
    abilities = np.array([-12.0, -5, 0, 5, 12])
    return [fit.curves(abilities), {"information": np.ravel(fit.information(abilities))}]


def simulated():
    matrix = irt.simulate(10, 100, seed=2)
    return [matrix.subjects, matrix.wide().mean().to_frame("solve rate")]


def thin_suite():
    """Of three benchmarks, one subject ran a third, and another a sixth."""
    parts = [benchmark(np.linspace(-1.5, 1.5, 12), 0, name) for name in "abc"]
    first = parts[0].wide()
    first.iloc[7, 45:] = np.nan
    others = [part.where(subject=part.subjects.index.delete([4, 7])) for part in parts[1:]]
    begun = irt.ResponseMatrix.from_wide(first).with_facts(name="a")
    return irt.rank(irt.merge([begun, *others], suite=True))


def labelled_scores_at_the_ends():
    matrix = scores(4, 120, 41, on_bounds=0.5).matrix
    rows = matrix.responses.astype({"subject": str, "item": str}).sort_values(["subject", "item"])
    labels = rows[::2][["subject", "item"]].assign(label=0.1 + 0.7 * rows["response"] ** 2)
    return irt.rank(matrix, labels=labels)


def selected_from_uneven_groups(n):
    groups = np.repeat(np.arange(30), np.resize([7, 1, 4], 30))
    matrix = matrix_of(simulate(40, 120, 42).matrix.wide(), group=groups)
    # Its trial finds a bias so near 0 that rounding may turn the notice's words.
    with warnings.catch_warnings(action="ignore", category=irt.Notice):
        return {"items": irt.select(matrix, n).items.index}


def trend_of_a_suite_in_groups():
    """Its benchmarks differ in size and weight, and so its items do."""
    values = trends.passes(trends.STEP, 43, group_sd=1.0)
    large = trends.nightly(values, group=8).with_facts(name="large")
    small = trends.nightly(trends.passes(trends.STEP, 44, group_sd=1.0), group=8)
    small = small.where(item=small.items.index[:80]).with_facts(name="small")
    return trends.trend(irt.merge(large, small, suite=True), max_drop=0.02)


def with_dates(*dates):
    wide = frame(trends.passes(np.zeros(len(dates))))
    subjects = pd.DataFrame({"date": dates}, wide.index)
    return trends.trend(irt.ResponseMatrix.from_wide(wide, None, subjects), max_drop=0.02)


def many_slices_fall(n_slices):
    matrix = trends.nightly(trends.passes(4 * trends.STEP))
    parts = pd.DataFrame({"part": np.arange(trends.N_ITEMS) % n_slices}, matrix.items.index)
    return irt.trend(matrix.with_columns(items=parts), by="part", max_drop=0.02).conclusion


def with_few_tests():
    """The first three items keep one test, two and three."""
    tests = audits.programs().tests.astype({"subject": str, "item": str, "test": int})
    n_kept = tests["item"].map({"q0000": 1, "q0001": 2, "q0002": 3}).fillna(8)
    kept = tests[tests["test"] <= n_kept].rename(columns={"passed": "response"})
    return irt.audit_summary(audits.read_by_test(kept[["subject", "item", "test", "response"]]))


def passed_by_two():
    """An item that only two subjects ran, and another that only one did."""
    values = simulate(12, 30, 45).matrix.wide().to_numpy(copy=True)
    values[:, :2] = np.nan
    values[values[:, 2:].mean(axis=1).argsort()[:2], 0] = 1
    values[values[:, 2:].mean(axis=1).argmin(), 1] = 1
    return irt.audit(matrix_of(values)).loc[["q0000", "q0001"], ["findings", "reason"]]


CASES = {
    "curves with a floor": partial(curves, "3pl"),
    "curves with a ceiling": partial(curves, "4pl"),
    "simulated": simulated,
    "thin suite": thin_suite,
    "labelled scores at the ends": labelled_scores_at_the_ends,
    "select from uneven groups": partial(selected_from_uneven_groups, 33),
    "trend of a suite in groups": trend_of_a_suite_in_groups,
    "last runs share a date": partial(with_dates, "2025-03-01", "2025-03-02", "2025-03-02"),
    "early runs share a date": partial(with_dates, "2025-03-01", "2025-03-01", "2025-03-02"),
    "three failures": partial(many_slices_fall, 2),
    "four failures": partial(many_slices_fall, 3),
    "few tests": with_few_tests,
    "passed by two": passed_by_two,
}
