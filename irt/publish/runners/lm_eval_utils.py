"""Loads and scores this task for lm-evaluation-harness. An item may accept several answers."""

import json
import re
from pathlib import Path

import datasets


def load(**_):
    with Path(__file__).with_name("items.jsonl").open(encoding="utf-8") as lines:
        return datasets.DatasetDict(test=datasets.Dataset.from_list(list(map(json.loads, lines))))


def prompt(doc):
    return doc["prompt"] + "\nAnswer:"


def labels(doc):
    return doc["labels"]


def first_label(doc):
    return doc["labels"].index(doc["accepted"][0])


def first_key(doc):
    return doc["accepted"][0]


def normal_form(answer):
    dressing = r"^\((\w)\)$|^(.+?)\.0*$|^(-?\d*\.\d*[1-9])0+$"
    return re.sub(dressing, r"\1\2\3", answer.strip()).casefold()


def score_choice(doc, results):
    likelihoods = [result[0] for result in results]
    return {"acc": float(doc["labels"][likelihoods.index(max(likelihoods))] in doc["accepted"])}


def score_text(doc, results):
    return {"exact_match": float(normal_form(results[0]) in map(normal_form, doc["accepted"]))}
