"""How well the audit, the review's queue and recorded model judges find labelled flaws.

Each public function yields the rows of one table of the manual. `flawed` is always a series by
item, with 1 for an item that is labelled as flawed and 0 for one labelled as sound.
"""

import json
import tempfile
import urllib.request
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import irt
from benchmarks.common import Row, real, timed
from irt.stats.robust import auc

# Each set's folder, and its files of responses and of items.
_LABELLED_FILES = {
    "GSM8K": ("gsm8k", "counts.csv.gz", "items.csv"),
    "MMLU": ("mmlu", "responses.csv.gz", "items.csv.gz"),
    "SWE-bench Lite": ("swebench-lite", "responses.csv", None),
}
_TOP = 50  # items, of which the precision is given
_REVIEWS_PER_ROUND = 20
_DRAWS = 20  # of some subjects from all


class LabelledSet(NamedTuple):
    """Real results, with labels on some or all of their items."""

    title: str
    matrix: irt.ResponseMatrix
    flawed: pd.Series


def audit_quality() -> Iterator[Row]:
    """Compare the audit's order with two classical ones: solve rate, and item-rest correlation."""
    for title, matrix, flawed in _labelled_sets():
        wide = matrix.wide()
        scores = {
            "audit": irt.audit(matrix)["suspicion"],
            "Solve rate": -wide.mean(),
            "Item-rest": -_item_rest_correlations(wide),
        }
        if "topic" in matrix.items:
            items = matrix.items.drop(columns="topic")
            audited = irt.audit(irt.ResponseMatrix.from_long(matrix.responses, items))
            yield _quality(f"{title}, no topics", flawed, scores | {"audit": audited["suspicion"]})
        yield _quality(title, flawed, scores)


def _item_rest_correlations(wide: pd.DataFrame) -> pd.Series:
    """Correlate each item's responses with the subjects' means on all other items."""
    totals = wide.sum(axis=1).to_numpy()[:, None]
    n_items = wide.count(axis=1).to_numpy()[:, None]
    means_on_others = (totals - wide) / (n_items - 1)
    with np.errstate(invalid="ignore", divide="ignore"):  # An item may have no variance.
        return wide.corrwith(means_on_others).fillna(0)


def _quality(title: str, flawed: pd.Series, scores: dict[str, pd.Series]) -> Row:
    """Give each score's AUC / average precision / precision in the top 50."""
    row: Row = {"Set": title, "Flawed": _how_many(flawed)}
    for name, of_all_items in scores.items():
        score = of_all_items[flawed.index].round(9)
        area = auc(flawed.to_numpy(float), score.to_numpy())
        at_top = precision_at(_TOP, flawed, score)
        row[name] = f"{area:.3f} / {average_precision(flawed, score):.2f} / {at_top:.2f}"
    return row


def suspects() -> Iterator[Row]:
    """Compare the precision of the suspects with that of as many items of the lowest solve rate.

    Duplicates are left out, since the labels do not count being one as a flaw.
    """
    for title, matrix, labelled in _labelled_sets():
        audited = irt.audit(matrix).loc[labelled.index]
        audited = audited.drop(_flagged(audited, "duplicate"))
        flawed = labelled[audited.index]
        of_suspects = flawed[audited["assessment"] == "suspect"]
        of_hard = flawed[audited["assessment"] == "hard"]
        n_suspects = len(of_suspects)
        by_solve_rate = (
            precision_at(n_suspects, flawed, -audited["solve_rate"]) if n_suspects else 0
        )
        yield {
            "Set": title,
            "Suspects that are flawed": _how_many(of_suspects),
            "Precision": f"{of_suspects.mean():.2f}" if n_suspects else "",
            "Solve rate's": f"{by_solve_rate:.2f}" if n_suspects else "",
            "Hard items that are flawed": _how_many(of_hard),
        }


def findings() -> Iterator[Row]:
    """Count the flawed items among those with each finding."""
    for title, matrix, flawed in _labelled_sets():
        item_findings = irt.audit(matrix).loc[flawed.index, "findings"].explode().dropna()
        for finding, flagged in item_findings.groupby(item_findings):
            yield {"Set": title, "Finding": finding, "Flawed": _how_many(flawed[flagged.index])}


def confidence() -> Iterator[Row]:
    """Measure the audit of MMLU with and without confidence, for each model alone and for all."""
    rows = pd.read_csv(real("matrices/mmlu/confidence.csv.gz"))
    labels = pd.read_csv(real("matrices/mmlu/labels.csv"), index_col="item").dropna(subset="flawed")
    for models, responses in [*rows.groupby("subject"), ("all", rows)]:
        audited = irt.audit(irt.ResponseMatrix.from_long(responses))
        without = irt.audit(irt.ResponseMatrix.from_long(responses.drop(columns="confidence")))
        known = labels[labels.index.isin(audited.index)]
        row: Row = {"Models": models, "Accuracy": f"{responses['response'].mean():.2f}"}
        for label in ("flawed", "wrong_key"):
            precisions = [
                average_precision(known[label], table["suspicion"][known.index])
                for table in (audited, without)
            ]
            row[f"AP, {label}"] = "{:.2f} against {:.2f}".format(*precisions)
        is_suspect = audited["assessment"][known.index] == "suspect"
        yield row | {"Suspects that are flawed": _how_many(known["flawed"][is_suspect])}


def misgraded() -> Iterator[Row]:
    """Count the HumanEval problems found by some models' labels, of those with mostly false passes.

    The truth is by all 49 models. A row is the sum over 20 random draws of models.
    """
    rows = pd.read_csv(real("matrices/humaneval-plus/responses.csv.gz"))
    is_misgraded = rows.query("response == 1").groupby("item")["label"].mean() < 0.5
    models = pd.Series(rows["subject"].unique())
    for n_models in (2, 5, 10, len(models)):
        found = []
        for seed in range(_DRAWS):
            drawn = rows[rows["subject"].isin(models.sample(n_models, random_state=seed))]
            matrix = irt.ResponseMatrix.from_long(drawn[["subject", "item", "response"]])
            found += _flagged(irt.audit(matrix, labels=drawn), "misgraded")
        yield {
            "Models": n_models,
            "Precision": f"{is_misgraded[found].mean():.2f}",
            "Recall": f"{is_misgraded[found].sum() / is_misgraded.sum() / _DRAWS:.2f}",
        }


def surprises() -> Iterator[Row]:
    """Count how often some random subjects of a benchmark give any `surprising_failure`.

    GSM8K is easy and has known flaws. The others are hard, and there the finding should be rare.
    """
    _, gsm8k, flawed = _read_labelled("GSM8K")
    wides = {
        "GSM8K": gsm8k.wide(),
        "SWE-bench Verified": irt.read(real("matrices/swebench-verified/responses.csv")).wide(),
        "SWE-bench Lite": _read_labelled("SWE-bench Lite").matrix.wide(),
    }
    for title, wide in wides.items():
        for n_subjects in (8, 14, 30):
            draws = [wide.sample(n_subjects, random_state=seed).round() for seed in range(_DRAWS)]
            audits = [irt.audit(irt.ResponseMatrix.from_wide(drawn)) for drawn in draws]
            found = [_flagged(audited, "surprising_failure") for audited in audits]
            all_found = [item for items in found for item in items]
            yield {
                "Set": title,
                "Subjects": n_subjects,
                "Draws with a finding": f"{sum(map(bool, found))} of {_DRAWS}",
                "Flagged that are flawed": _how_many(flawed[all_found]) if title == "GSM8K" else "",
            }


def _flagged(audited: pd.DataFrame, finding: str) -> list[str]:
    return [item for item, its_findings in audited["findings"].items() if finding in its_findings]


def queue() -> Iterator[Row]:
    """Count the flaws that a review meets in the first order, and in one that learns as it goes.

    The labels stand in for a reviewer, and the order is renewed after every 20 verdicts.
    """
    for title, matrix, flawed in _labelled_sets():
        n_reviews = 400 if title == "MMLU" else 100
        fit = irt.fit(matrix)
        first_order = irt.audit(matrix, fit=fit).index.intersection(flawed.index, sort=False)
        reviewed = flawed.index[:0]
        while len(reviewed) < n_reviews:
            verdicts = flawed[reviewed].map({0: "keep", 1: "drop"}).to_frame("verdict")
            order = irt.audit(matrix, verdicts=verdicts, fit=fit).index
            waiting = order[order.isin(flawed.index) & ~order.isin(reviewed)]
            reviewed = reviewed.append(waiting[:_REVIEWS_PER_ROUND])
        yield {
            "Set": title,
            "Reviews": n_reviews,
            "First order": int(flawed[first_order[:n_reviews]].sum()),
            "Learning": int(flawed[reviewed].sum()),
        }


def judges() -> Iterator[Row]:
    """Measure the audit's order on MMLU alone, and with each recorded model judge's opinions."""
    _, matrix, flawed = _read_labelled("MMLU")
    recorded = pd.read_csv(real("matrices/mmlu/judges.csv.gz"))
    recorded = recorded.rename(columns={"says_flawed": "flawed"})
    flawed = flawed[flawed.index.isin(recorded["item"])]
    fit = irt.fit(matrix)
    for judge, opinions in [("none", None), *recorded.groupby("judge")]:
        suspicion = irt.audit(matrix, opinions=opinions, fit=fit).loc[flawed.index, "suspicion"]
        yield {
            "Judge": judge,
            f"Precision at {_TOP}": f"{precision_at(_TOP, flawed, suspicion):.2f}",
            "Average precision": f"{average_precision(flawed, suspicion):.3f}",
        }


def page() -> Iterator[Row]:
    """Time the saving of a verdict and the fetching of an item, with 1,000 verdicts on file."""
    n_items = 15_000
    matrix = irt.simulate(30, n_items)
    ids = matrix.items.index
    topics = pd.DataFrame({"topic": [f"t{item % 57}" for item in range(n_items)]}, ids)
    matrix = matrix.with_columns(items=topics)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "verdicts.csv")
        pd.DataFrame({"verdict": ["keep", "drop"] * 500}, ids[:1000]).to_csv(path)
        with irt.review(matrix, path) as review:
            keep_next_item = partial(_keep_next_item, review.url)
            seconds = np.median([timed(keep_next_item)[0] for _ in range(20)])
    audit_seconds, _ = timed(partial(irt.audit, matrix))
    yield {
        "What": f"next item, of {n_items:,}",
        "Cost": f"{seconds:.2f} s",
        "Beside": f"{seconds / audit_seconds:.2f} audits",
    }


def _keep_next_item(url: str) -> None:
    blank = {"verdict": "", "new_key": "", "note": ""}
    item = _post(f"{url}next", skipped=[])["item"]
    _post(f"{url}verdict", item=item, entry=blank | {"verdict": "keep"}, seen=blank)


def _post(url: str, **content: object) -> dict:
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps(content).encode(), headers)
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(request) as reply:
        return json.load(reply)


def precision_at(n: int, flawed: pd.Series, score: pd.Series) -> float:
    """Return the share of flawed items among the `n` with the highest score.

    Items that tie at the cut share the places that are left evenly.
    """
    cut = score.nlargest(n).iloc[-1]
    above_cut = flawed[score > cut]
    n_places_left = n - len(above_cut)
    return (above_cut.sum() + n_places_left * flawed[score == cut].mean()) / n


def average_precision(flawed: pd.Series, score: pd.Series) -> float:
    """Return the sum of each step in recall, times the precision there. Tied items are one step."""
    steps = flawed.groupby(-score).agg(["sum", "size"])
    precision = steps["sum"].cumsum() / steps["size"].cumsum()
    return (steps["sum"] * precision).sum() / flawed.sum()


def _how_many(flawed: pd.Series) -> str:
    return f"{flawed.sum():.0f} of {len(flawed):,}"


def _labelled_sets() -> Iterator[LabelledSet]:
    for title in _LABELLED_FILES:
        yield _read_labelled(title)
    problems = real("apps/selected150.jsonl")
    matrix = irt.read_apps(real("apps/train-runs"), split="train", problems=problems)
    flawed = pd.read_csv(real("apps/train-labels.csv"), index_col="item")["flawed"]
    yield LabelledSet("APPS train", matrix, flawed.rename(index="train/{:04}".format))


def _read_labelled(title: str) -> LabelledSet:
    name, responses, items = _LABELLED_FILES[title]
    folder = real(f"matrices/{name}")
    matrix = irt.read(folder / responses, items=folder / items if items else None)
    flawed = pd.read_csv(folder / "labels.csv", index_col="item")["flawed"].dropna()
    return LabelledSet(title, matrix, flawed)
