"""The data that a report's script explores the matrix with."""

import re
from typing import Any

import numpy as np
import pandas as pd

from irt.arrays import Array
from irt.data import ResponseMatrix, cells_of
from irt.data.by_test import distinct_tests, failure_in_words, wording_of
from irt.data.columns import BENCHMARK, TIER
from irt.data.columns.choices import labelled_choices, with_choices
from irt.data.response_matrix import tests_of
from irt.data.scales import Scale
from irt.data.storage.cells import starts_cell
from irt.data.storage.tests import ROW
from irt.io.labels import TEXT, codes_of
from irt.models.fitted import with_bounds
from irt.present import pixels
from irt.present.fit_figures import ability_range
from irt.present.pages.packing import coded, numbers, packed
from irt.present.study import Study
from irt.subjects.slices import labels_in_order
from irt.text.phrases import percent

INTERACTIVE_CELLS = 12_000_000
_INTERACTIVE_RESPONSES = 25_000_000
_INTERACTIVE_TESTS = 5_000_000
_MOST_TIERS = 10
_CURVE_POINTS = 25


def is_interactive(matrix: ResponseMatrix) -> bool:
    n_subjects, n_items = matrix.shape
    return (
        n_subjects * n_items <= INTERACTIVE_CELLS
        and len(matrix.responses) <= _INTERACTIVE_RESPONSES
    )


def payload(study: Study) -> dict[str, Any]:
    matrix, fit = study.matrix, study.fit
    cells, responses = cells_of(matrix), matrix.responses
    accuracy, subject_order, item_order = pixels.arranged(matrix, study.ranking.frame)
    audited = study.audited.loc[matrix.items.index]
    items: dict[str, Any] = {
        "id": list(matrix.items.index),
        "order": packed(item_order),
        "rate": numbers(cells.solve_rate, 6),
        "suspicion": numbers(audited["suspicion"]),
        "flags": coded(audited["findings"].str.join(" ").replace("", None)),
        "opinions": coded(opinions_in_words(study).reindex(matrix.items.index)),
        "reason": coded(audited["reason"].replace("", None)),
        **{
            name: coded(matrix.items[name])
            for name in (BENCHMARK, TIER, "split", "group", "key", "url", "text")
            if name in matrix.items
        },
    }
    if "choices" in (described := with_choices(matrix.items)):
        pairs = described.reindex(columns=["choices", "key"]).itertuples(index=False)
        records = [_records(labelled_choices(*pair)) or None for pair in pairs]
        items["choices"] = coded(pd.Series(records, dtype=TEXT))
    subjects = {
        "id": list(matrix.subjects.index),
        "name": list(matrix.subjects.index.map(study.names)),
        "order": packed(subject_order),
        "accuracy": numbers(accuracy, 6),
        "isByAbility": "ability_lower" in study.ranking.frame,
    }
    scale = matrix.benchmark.scale
    shares = responses["response"].to_numpy()
    steps = _steps(shares)
    attempts = {
        "trial": packed(responses["trial"].to_numpy()),
        "response": packed((shares * steps).round().astype(np.uint16)),
    }
    attempts |= {
        name: coded(responses[name]) for name in ("status", "reason", "answer") if name in responses
    }
    if "score" in responses:
        attempts["score"] = packed(
            (responses["score"].fillna(-0.001) * 1000).round().to_numpy(int) + 1
        )
    tiers, parts = (
        labels_in_order(matrix, TIER),
        {one.name: one.scale for one in matrix.benchmark.parts},
    )
    content = {
        "subjects": subjects,
        "items": items,
        "trials": packed(cells.dense(cells.trials, 0, np.int32)),
        "attempts": attempts,
        "steps": steps,
        "scale": _units(scale),
        "scales": [_units(parts[name]) for name in items[BENCHMARK]["labels"]] if parts else [],
        "tiers": tiers if len(tiers) <= _MOST_TIERS else [],
        "hasTrialOrder": cells.repeated and _has_trial_order(responses),
    }
    if 0 < len(tests := tests_of(matrix)) <= _INTERACTIVE_TESTS:
        codes, distinct = distinct_tests(tests)
        content["tests"] = {
            "counts": packed(np.bincount(tests[ROW], minlength=len(responses))),
            "id": coded(tests["test"]),
            "passed": packed(tests["passed"].to_numpy()),
            "how": coded(
                failure_in_words(tests[~tests["passed"]]).astype("category").reindex(tests.index)
            ),
            "words": coded(wording_of(distinct).astype("category").take(codes)),
        }
    if fit:
        points = ability_range(fit, _CURVE_POINTS)
        items |= {
            name: numbers(with_bounds(fit.items)[name])
            for name in ("difficulty", "lower", "upper", "discrimination")
        }
        items["difficultyRank"] = packed(
            fit.items["difficulty"].rank(method="min", na_option="bottom").to_numpy(int)
        )
        items["curve"] = packed((fit.curves(points).to_numpy().T * 255).round().astype(np.uint8))
        subjects["ability"] = numbers(fit.subjects["ability"])
        content["curveAbilities"] = points.round(3).tolist()
    return content


def _records(choices: dict[str, str]) -> str:
    """Parted by ASCII's separators, so that the one text can be searched, and taken apart too."""
    return "\n\x1e".join(
        "\x1f".join(re.sub("[\x1e\x1f]", " ", field) for field in pair) for pair in choices.items()
    )


def _steps(shares: Array) -> int:
    """Into how many parts the scale is cut: as few as hold every score, or else a thousand."""
    distinct = pd.unique(shares)[:1000]
    return next(
        (n for n in range(1, 256) if np.allclose(distinct * n, (distinct * n).round())), 1000
    )


def _units(scale: Scale) -> dict[str, float] | bool:
    return not scale.swatches and {
        "worst": scale.scores(0.0),
        "best": scale.scores(1.0),
        "places": scale.places,
    }


def _has_trial_order(responses: pd.DataFrame) -> bool:
    """A table of counts gives none, and is stored with each cell's passes first."""
    rises = np.diff(responses["response"].to_numpy(float)) > 0
    is_start = starts_cell(codes_of(responses["subject"]), codes_of(responses["item"]))
    return bool((rises & ~is_start[1:]).any())


def opinions_in_words(study: Study) -> "pd.Series[str]":
    lines = [
        f"Model-labelled by {one['judge']}: {percent(one['flawed'], 0)} likely flawed. "
        + one["reason"]
        for one in study.opinions.to_dict("records")
    ]
    return pd.Series(lines, study.opinions.index, TEXT).groupby(level=0).agg("\n".join)
