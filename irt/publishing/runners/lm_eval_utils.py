"""Loads and scores this task for lm-evaluation-harness. An item may accept several answers.

task.yaml names these functions. A `doc` is one line of items.jsonl, which lies beside this file. It
has the `prompt`, the `labels` of any choices, and the labels or answers that are `accepted`.
"""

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
    """Return the form in which answers are compared.

    A final full stop goes. "(B)" becomes "b", "12.0" becomes "12", and "0.50" becomes "0.5".
    """
    dressing = (
        r"^\((\w)\)\.?$"  # A letter in brackets.
        r"|^(-?\d*\.\d*[1-9])0+\.?$"  # A decimal that ends in zeros.
        r"|^(.+?)(?:\.0+\.?|\.)$"  # Anything else with only zeros after a point, or a final point.
    )
    return re.sub(dressing, r"\1\2\3", answer.strip()).casefold()


def score_choice(doc, results):
    """Pass if the label that the model finds likeliest is accepted.

    The harness gives a result for each label, which starts with its log-likelihood.
    """
    likelihoods = [result[0] for result in results]
    chosen = doc["labels"][likelihoods.index(max(likelihoods))]
    return {"acc": float(chosen in doc["accepted"])}


def score_text(doc, results):
    """Pass if the text that the model wrote is any of the accepted answers."""
    return {"exact_match": float(normal_form(results[0]) in map(normal_form, doc["accepted"]))}
