"""Every analysis on each kind of matrix, with a file for each analysis."""

import warnings
from functools import cache, partial

import numpy as np

import irt
from tests.support.kinds import ANALYSES, EVERY_KIND


@cache
def example(kind):
    with warnings.catch_warnings(action="ignore", category=irt.Notice):
        return EVERY_KIND[kind](np.linspace(-1.5, 1.5, 12), 0)


def analysed(analysis, kind):
    with warnings.catch_warnings():
        # These two try a selection on six subjects, where rounding decides among tied items.
        warnings.filterwarnings("ignore", "It ranks unseen|In trials, the subjects")
        table = ANALYSES[analysis](example(kind))
    if analysis == "bank":
        # Likewise for the trial that sets a bank's intervals. Those of larger banks are in `forms`.
        return table.drop(columns=table.filter(regex="lower|upper|rank_").columns)
    return table


CASES = {
    f"on-kinds/{analysis.replace(' ', '-')}": {
        kind: partial(analysed, analysis, kind) for kind in EVERY_KIND
    }
    for analysis in ANALYSES
}
