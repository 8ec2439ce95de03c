"""The report's section on the fitted IRT model: its main figures, and two captioned charts."""

from typing import Any

import numpy as np

from irt.models import Fit
from irt.models.result import main_facts
from irt.present.fit_figures import ability_range
from irt.present.pages import charts
from irt.present.study import Study
from irt.text.phrases import count, percent


def context(study: Study) -> dict[str, Any]:
    """Return what the template fit.html needs, or nothing if the matrix could not be fitted."""
    fit = study.fit
    if fit is None:
        return {}
    return {
        "fit_facts": main_facts(fit),
        "on_scale": _where_items_lie(fit),
        "on_information": _where_items_tell_most(fit, study.matrix.benchmark.subject_noun),
        "scale": charts.scale_chart(fit),
        "information": charts.information_chart(fit),
    }


def _where_items_lie(fit: Fit) -> str:
    """Say what shares of the difficulties lie within, below and above the range of abilities.

    Items marked `on_prior` are left out, as they are from the chart. They have only the best result
    or only the worst, so their difficulty is not measured.
    """
    ability = fit.subjects["ability"]
    difficulty = fit.items.loc[~fit.items["on_prior"], "difficulty"].dropna()
    if difficulty.empty:
        return ""
    below = (difficulty < ability.min()).mean()
    above = (difficulty > ability.max()).mean()
    sentences = [
        f"Of the {count(len(difficulty), 'item')} drawn, {percent(1 - below - above, 0)} are "
        "within the subjects' range of ability."
    ]
    if below:
        sentences.append(f"Even the weakest subject finds {percent(below, 0)} easy.")
    if above:
        sentences.append(f"Even the strongest finds {percent(above, 0)} hard.")
    return " ".join(sentences)


def _where_items_tell_most(fit: Fit, subject_noun: str) -> str:
    """Say where the test information peaks, and what share of that it has at the extreme subjects.

    The figures are read off the points of the curve that is drawn, so that the two agree.
    """
    ability = fit.subjects["ability"]
    curve = fit.information(ability_range(fit))
    share_of_peak = curve / curve.max()
    at_weakest, at_strongest = np.interp([ability.min(), ability.max()], curve.index, share_of_peak)
    peak = f"{curve.idxmax():z.1f}".replace("-", "−")
    return (
        f"The benchmark measures best at an ability of {peak}. It has {percent(at_weakest, 0)} as "
        f"much information about the weakest {subject_noun}, and {percent(at_strongest, 0)} as "
        "much about the strongest."
    )
