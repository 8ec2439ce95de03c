"""`irt.rank` and `irt.pairs`.

A suite is a matrix of several benchmarks. A subject's figure is its value of the metric, and a
group is a set of related items, such as the variants of one task.
"""

from collections.abc import Sequence

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.suite import Weights
from irt.interface import public
from irt.models import Fit
from irt.present.subjects.pairs import pairs_frame
from irt.present.subjects.ranking import findings_of, ranking_frame
from irt.subjects.labels import Labels
from irt.subjects.ranking import rankings_of
from irt.subjects.ranking.pairwise import pairs_of


@public
def rank(
    matrix: ResponseMatrix,
    metric: str | Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    *,
    fit: Fit | None = None,
    weight: Weights = None,
    against: str | None = None,
    labels: Labels = None,
) -> pd.DataFrame:
    """Rank the subjects, best first, whole or within each value of the item columns `by`.

    `metric` is `accuracy`, `ability`, `group_accuracy`, `score`, `compiled`, `pass@K` or `pass^K`.
    `group_accuracy` is the share of groups in which every item passes, `score` the mean partial
    credit, and `compiled` the share of programs that compile. `pass@K` is the chance that any of K
    trials passes, and `pass^K` that all do.

    `lower` and `upper` are the figure's 95% interval, and `rank_best` to `rank_worst` the ranks
    that the data cannot rule out. `ability` comes from `fit`, or else from the default fit of the
    matrix. Where responses are scores, `accuracy` is a share of their scale, from 0 (worst) to 1
    (best), and `mean_score` with its interval is in the scale's units; a column `lower_is_better`
    says if those run the other way. Subjects with a `name` for display have it in that column.

    If `matrix` is a selection of the one that `fit` was made from, `ability` and its interval are
    those of the whole, even if items were left out. Ranks and means are within the selection.

    Of several metrics the first gives the order. Each other adds a column, and its own interval
    and ranks under names such as `pass^4 lower`.

    A figure is `partial` if the subject lacks items that others have, so that it is not like for
    like. Where items have groups, `n_groups` counts those that its interval rests on. On items from
    `select`, `chose_items` marks the subjects whose results were used to choose them, and whose
    figures are therefore biased.

    `labels` is a table of trusted verdicts, or a list of such tables: `subject`, `item`, `label`
    and perhaps `trial`. They may cover any mix of the responses that the automatic grader passed
    and failed. They correct `accuracy` and its ranks, and add `uncorrected`, `n_labels` and the
    grader's `agreement`, `false_passes` and `false_failures`, as shares of all responses. A label
    is evidence only about the same subject's responses on the same benchmark that the grader judged
    alike. `unchecked` is the share of responses with no such label, such as the passes when only
    failures were labelled. The interval is widened to cover any true verdicts that those could
    have.

    With no metric, the order is by accuracy. But if subjects ran such different items that plain
    means mislead, the order and the ranks follow ability, and `ranked_by` says so. Its interval is
    `ability_lower` to `ability_upper`. An ability is `on_prior` if the subject has only the best
    result or only the worst, or is at the floor or the ceiling of the curves, so that the data
    merely bound it.

    A suite's figure is the mean over its benchmarks, each of which has a column and, unless
    `weight` says otherwise by name, the weight 1. Where a subject lacks all or part of a benchmark,
    its figure there may be predicted from the fit. `predicted` lists those benchmarks, and
    `n_predicted` counts those that the subject did not run. A benchmark that most subjects lack,
    and that cannot be predicted, is `left_out` of the figure. `attrs["findings"]` says how far the
    benchmarks agree.

    `against` is a column of the subjects, or one of the responses to average, such as a cost or a
    date. It adds that column, `on_frontier` and `against_coverage`. A subject is on the frontier if
    no other does better at the same value or a lower one. The coverage is the share of the
    subject's responses that have a value. On each benchmark, the average is left blank if that
    share is under 95%.

    >>> irt.rank(irt.simulate(10, 40))["accuracy"].is_monotonic_decreasing
    True
    """
    rankings = rankings_of(
        matrix, metric, by=by, fit=fit, weight=weight, against=against, labels=labels
    )
    frame = ranking_frame(rankings)
    findings = findings_of(rankings[0])
    if findings:
        frame.attrs["findings"] = findings
    return frame


@public
def pairs(
    matrix: ResponseMatrix,
    metric: str | None = None,
    *,
    fit: Fit | None = None,
    weight: Weights = None,
    labels: Labels = None,
) -> pd.DataFrame:
    """Compare every two subjects, with the higher ranked as `subject` and the lower as `other`.

    `difference`, its 95% interval and `p` are those of `compare`, on the items that both ran.
    Abilities are compared instead by a z-test that takes the two as independent. `p_adjusted`
    allows for a subject's comparisons with all the others, by Bonferroni's rule, and is under 0.05
    just where `rank` tells the two apart in working out its ranges of ranks. A pair that shares no
    item has no difference, and one is `partial` if either lacks results that others have. In a
    suite, a difference is `predicted` if it takes in a benchmark that is predicted for either,
    which `compare` leaves out. Arguments are as for `rank`. There must be from 2 to 500 ranked
    subjects.

    The column `metric` says what the differences are in, which is ability if the ranking follows
    that. On scores, `difference` is a share of the scale and `score_difference` is in the scale's
    units.

    >>> len(irt.pairs(irt.simulate(10, 40)))
    45
    """
    [ranking] = rankings_of(matrix, metric, fit=fit, weight=weight, labels=labels)
    return pairs_frame(pairs_of(ranking))
