"""How well the audit, the review's queue and recorded judges find labelled flaws."""

import json
import tempfile
import urllib.request
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import irt
from benchmarks.common import Row, real, timed
from irt.stats.classification import auc

_LABELLED = {
    "GSM8K": ("gsm8k", "counts.csv.gz", "items.csv"),
    "MMLU": ("mmlu", "responses.csv.gz", "items.csv.gz"),
    "SWE-bench Lite": ("swebench-lite", "responses.csv", None),
}


def audit_quality() -> Iterator[Row]:
    for title, (matrix, flawed) in _labelled_sets():
        wide = matrix.wide()
        rest = (wide.sum(axis=1).to_numpy()[:, None] - wide) / (
            wide.count(axis=1).to_numpy()[:, None] - 1
        )
        with np.errstate(invalid="ignore", divide="ignore"):
            item_rest = wide.corrwith(rest).fillna(0)
        scores = {
            "audit": irt.audit(matrix)["suspicion"],
            "Solve rate": -wide.mean(),
            "Item-rest": -item_rest,
        }
        if "topic" in matrix.items:
            plain = irt.ResponseMatrix.from_long(
                matrix.responses, matrix.items.drop(columns="topic")
            )
            yield _quality(
                f"{title}, no topics", flawed, scores | {"audit": irt.audit(plain)["suspicion"]}
            )
        yield _quality(title, flawed, scores)


def _labelled_sets() -> Iterator[tuple[str, tuple[irt.ResponseMatrix, pd.Series]]]:
    for title, (name, responses, items) in _LABELLED.items():
        folder = real(f"matrices/{name}")
        flawed = pd.read_csv(folder / "labels.csv", index_col="item")["flawed"].dropna()
        yield title, (irt.read(folder / responses, items=items and folder / items), flawed)
    matrix = irt.read_apps(
        real("apps/train-runs"), split="train", problems=real("apps/selected150.jsonl")
    )
    flawed = pd.read_csv(real("apps/train-labels.csv"), index_col="item")["flawed"]
    yield "APPS train", (matrix, flawed.rename(index="train/{:04}".format))


def _quality(title: str, flawed: pd.Series, scores: dict[str, pd.Series]) -> Row:
    row: Row = {"Set": title, "Flawed": f"{flawed.sum():.0f} of {len(flawed):,}"}
    for name, score in scores.items():
        own = score[flawed.index].round(9)
        row[name] = (
            f"{auc(flawed.to_numpy(float), own.to_numpy()):.3f} / "
            f"{average_precision(flawed, own):.2f} / {precision_at(50, flawed, own):.2f}"
        )
    return row


def precision_at(n: int, flawed: pd.Series, score: pd.Series) -> float:
    cut = score.nlargest(n).iloc[-1]  # Ties at the cut share its places evenly.
    return (flawed[score > cut].sum() + (n - (score > cut).sum()) * flawed[score == cut].mean()) / n


def average_precision(flawed: pd.Series, score: pd.Series) -> float:
    """Each step in recall, times the precision there. Tied items are one step."""
    steps = flawed.groupby(-score).agg(["sum", "size"])
    return (steps["sum"] * steps["sum"].cumsum() / steps["size"].cumsum()).sum() / flawed.sum()


def suspects() -> Iterator[Row]:
    """Beside as many items with the lowest solve rate."""
    for title, (matrix, flawed) in _labelled_sets():
        audited = irt.audit(matrix).loc[flawed.index]
        own = flawed[audited["assessment"] == "suspect"]
        yield {
            "Set": title,
            "Suspects that are flawed": f"{own.sum():.0f} of {len(own):,}",
            "Precision": f"{own.mean():.2f}",
            "Solve rate's": f"{precision_at(len(own), flawed, -audited['solve_rate']):.2f}",
            "Hard items that are flawed": "{sum:.0f} of {size:.0f}".format(
                **flawed[audited["assessment"] == "hard"].agg(["sum", "size"])
            ),
        }


def flags() -> Iterator[Row]:
    for title, (matrix, flawed) in _labelled_sets():
        found = irt.audit(matrix).loc[flawed.index, "findings"].explode().dropna()
        for flag, own in found.groupby(found):
            yield {
                "Set": title,
                "Flag": flag,
                "Flawed": f"{flawed[own.index].sum():.0f} of {len(own):,}",
            }


def queue() -> Iterator[Row]:
    """The labels stand in for a reviewer, and the order is renewed after every 20."""
    for title, (matrix, flawed) in _labelled_sets():
        n, fit, seen = 400 if title == "MMLU" else 100, irt.fit(matrix), flawed.index[:0]
        first = irt.audit(matrix, fit=fit).index.intersection(flawed.index, sort=False)[:n]
        while len(seen) < n:
            verdicts = flawed[seen].map({0: "keep", 1: "drop"}).to_frame("verdict")
            order = irt.audit(matrix, verdicts=verdicts, fit=fit).index
            seen = seen.append(order[order.isin(flawed.index) & ~order.isin(seen)][:20])
        yield {
            "Set": title,
            "Reviews": n,
            "First order": int(flawed[first].sum()),
            "Learning": int(flawed[seen].sum()),
        }


def judges() -> Iterator[Row]:
    matrix, flawed = dict(_labelled_sets())["MMLU"]
    recorded = pd.read_csv(real("matrices/mmlu/judges.csv.gz")).rename(
        columns={"says_flawed": "flawed"}
    )
    fit, flawed = irt.fit(matrix), flawed[flawed.index.isin(recorded["item"])]
    for name, opinions in [("none", None), *recorded.groupby("judge")]:
        suspicion = irt.audit(matrix, opinions=opinions, fit=fit).loc[flawed.index, "suspicion"]
        yield {
            "Judge": name,
            "Precision at 50": f"{precision_at(50, flawed, suspicion):.2f}",
            "Average precision": f"{average_precision(flawed, suspicion):.3f}",
        }


def page() -> Iterator[Row]:
    """Saving a verdict and fetching the next item, with 1,000 verdicts in the file."""
    matrix = irt.simulate(30, 15_000)
    topics = pd.DataFrame({"topic": [f"t{k % 57}" for k in range(15_000)]}, matrix.items.index)
    matrix, blank = matrix.with_columns(items=topics), {"verdict": "", "new_key": "", "note": ""}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "verdicts.csv")
        pd.DataFrame({"verdict": ["keep", "drop"] * 500}, topics.index[:1000]).to_csv(path)
        with irt.review(matrix, path) as review:

            def post(route: str, **content: object) -> dict:
                request = urllib.request.Request(
                    review.url + route,
                    json.dumps(content).encode(),
                    {"Content-Type": "application/json"},
                )
                with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                    request
                ) as reply:
                    return json.load(reply)

            def step() -> None:
                item = post("next", skipped=[])["item"]
                post("verdict", item=item, entry=blank | {"verdict": "keep"}, seen=blank)

            seconds = np.median([timed(step)[0] for _ in range(20)])
    audit = timed(lambda: irt.audit(matrix))[0]
    yield {
        "What": "next item, of 15,000",
        "Cost": f"{seconds:.2f} s",
        "Beside": f"{seconds / audit:.2f} audits",
    }
