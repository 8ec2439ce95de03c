"""The fit's two charts, and its method."""

from dataclasses import replace
from typing import Any

import numpy as np

from irt.models import Fit
from irt.models.fitted import describe
from irt.present.fit_figures import ability_range
from irt.present.pages import charts
from irt.present.study import Study
from irt.text.phrases import count, percent


def context(study: Study) -> dict[str, Any]:
    if not (fit := study.fit):
        return {}
    # The page has a sentence of its own on a better model.
    plain = replace(fit, details=fit.details | {"better_model": None})
    return {
        "fit_lines": describe(plain),
        "on_scale": _on_scale(fit),
        "on_information": _on_information(fit, study.matrix.benchmark.subject_noun),
        "scale": charts.scale_chart(fit),
        "information": charts.information_chart(fit),
    }


def _on_scale(fit: Fit) -> str:
    ability, difficulty = (
        fit.subjects["ability"],
        fit.items["difficulty"][~fit.items["on_prior"]].dropna(),
    )
    if difficulty.empty:
        return ""
    below, above = (difficulty < ability.min()).mean(), (difficulty > ability.max()).mean()
    return (
        f"Of the {count(len(difficulty), 'item')} drawn, {percent(1 - below - above, 0)} lie "
        f"within the subjects' range, where they tell most; {percent(below, 0)} are easy even for "
        f"the weakest, and {percent(above, 0)} hard even for the strongest."
    )


def _on_information(fit: Fit, noun: str) -> str:
    """From the curve that is drawn, so that the two agree."""
    curve, ability = fit.information(ability_range(fit)), fit.subjects["ability"]
    weakest, strongest = np.interp([ability.min(), ability.max()], curve.index, curve / curve.max())
    peak = f"{curve.idxmax():z.1f}".replace("-", "−")
    return (
        f"The items tell most at an ability of {peak}. At the weakest {noun}'s they tell "
        f"{percent(weakest, 0)} as much, and at the strongest's {percent(strongest, 0)}."
    )
