"""Confidence finds wrong keys, even from one run, and a weak model accuses next to nothing."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.special import expit, logit

import irt
from irt.items.audit.confidence import weigh_confidence
from tests.support import long, noticed

N_ITEMS = 1000
WRONG_KEYS = [f"q{number:04}" for number in range(20)]


def run_of(subject, ability, seed=0):
    """A model that overstates its chances, on items whose first 20 keys say D where C is right."""
    random = np.random.default_rng(seed)
    log_odds = random.normal(ability, 1 + max(ability, 0) / 2, N_ITEMS)
    answer = np.where(random.random(N_ITEMS) < expit(log_odds), "C", "A")
    key = np.where(np.arange(N_ITEMS) < len(WRONG_KEYS), "D", "C")
    return pd.DataFrame(
        {
            "subject": subject,
            "item": [f"q{number:04}" for number in range(N_ITEMS)],
            "response": answer == key,
            "answer": answer,
            "key": key,
            "confidence": expit(2 * log_odds + 3),
        }
    )


def audit_of(*runs):
    return irt.audit(irt.ResponseMatrix.from_long(pd.concat(runs)))


def disputed(audited):
    return audited[audited["findings"].map(lambda flags: "disputed_key" in flags)]


def test_one_strong_run_finds_wrong_keys_and_proposes_the_right_one():
    audited = audit_of(run_of("strong", 3))
    found = disputed(audited)
    is_right = found.index.isin(WRONG_KEYS)
    assert is_right.sum() >= 6
    assert is_right.mean() >= 0.6
    assert set(found["suggested_key"][is_right]) == {"C"}
    assert set(found.index) == set(audited.index[: len(found)])
    assert (found["assessment"] == "suspect").all()


def test_the_sentence_gives_the_answer_the_key_and_both_probabilities():
    run = run_of("strong", 4).assign(key_probability=np.nan)
    run.loc[0, ["answer", "confidence", "key_probability"]] = "C", 0.999, 0.0008
    run["confidence"] = run["confidence"].mask(run.index > 0, run["confidence"] * 0.998)
    assert (
        audit_of(run)
        .loc["q0000", "reason"]
        .startswith(
            "strong answered C with 99.9% confidence, but the key is D. It gave the key 0.1%. "
        )
    )


def test_a_weak_model_accuses_nothing_however_sure_and_the_audit_says_so():
    matrix = irt.ResponseMatrix.from_long(run_of("weak", -0.5))
    assert (matrix.responses["confidence"] > 0.99).sum() > 50
    assert disputed(irt.audit(matrix)).empty
    check = irt.audit_summary(matrix).loc["confidence"]
    assert not check["ok"]
    assert "confidence disputes no key" in check["finding"]


def test_weak_models_do_not_drown_a_strong_one():
    alone = disputed(audit_of(run_of("strong", 3))).index
    weak = [run_of(f"weak{seed}", -0.5, seed) for seed in range(1, 6)]
    together = disputed(audit_of(run_of("strong", 3), *weak)).index
    assert set(alone).intersection(WRONG_KEYS) <= set(together)


def test_a_reliable_model_that_is_sure_of_the_key_clears_it():
    accuser = run_of("one", 3)
    item = disputed(audit_of(accuser)).index[0]
    defender = run_of("two", 3, seed=1)
    defender.loc[defender["item"] == item, ["response", "answer", "confidence"]] = True, "D", 1.0
    assert item not in disputed(audit_of(accuser, defender)).index


def test_a_model_accuses_nothing_if_its_surest_answers_are_often_wrong():
    run = run_of("uneven", 3).sort_values("confidence", ascending=False)
    surest = run.index[:100]
    run.loc[surest, ["response", "answer", "key"]] = True, "C", "C"
    run.loc[surest[:5], ["response", "key"]] = False, "D"
    reason = audit_of(run).loc[run["item"][surest[0]], "reason"]
    assert reason.endswith("This model is right in 95 of its 100 surest answers.")
    run.loc[surest[5], ["response", "key"]] = False, "D"
    assert not disputed(audit_of(run)).index.isin(run["item"][surest]).any()


def test_a_run_with_confidence_in_words_does_not_silence_the_others():
    strong = irt.ResponseMatrix.from_long(run_of("strong", 3))
    with noticed("as given"):
        wordy = irt.ResponseMatrix.from_long(run_of("wordy", 1).assign(confidence="high"))
    together = irt.audit(irt.merge([wordy, strong]))
    assert set(disputed(together).index) == set(disputed(irt.audit(strong)).index) != set()


def test_a_new_key_does_not_inherit_the_probability_of_the_old():
    rows = [
        ("a", "q", 0, "C", 0.9, 0.05),
        ("b", "q", 1, "D", 0.6, 0.6),
        ("b", "r", 1, "D", 0.7, 0.7),
    ]
    names = ("subject", "item", "response", "answer", "confidence", "key_probability")
    matrix = long(*rows, columns=names, items=pd.DataFrame({"key": "D"}, ["q", "r"]))
    revised = irt.revise(matrix, pd.DataFrame({"item": ["q"], "verdict": "rekey", "new_key": "C"}))
    assert revised.responses["key_probability"].tolist() == pytest.approx(
        [0.9, np.nan, 0.7], nan_ok=True
    )


def test_a_short_run_and_an_unsure_answer_accuse_nothing():
    assert disputed(audit_of(run_of("strong", 4)[15:30])).empty
    run = run_of("strong", 4)
    assert disputed(audit_of(run.assign(confidence=run["confidence"] * 0.9))).empty


def test_the_doubt_is_as_the_formula_gives_with_trials_and_gaps():
    rows = [
        ("a", "p", 0, 0.9),
        ("a", "p", 1, 0.6),
        ("a", "q", 1, 0.8),
        ("a", "r", 1, None),
        ("b", "p", 0, 0.7),
        ("b", "q", 0, 0.5),
    ]
    matrix = long(*rows, columns=("subject", "item", "response", "confidence"))

    def evidence(ranks, has_failed):
        z = stats.norm.ppf((np.array(ranks) - 0.5) / len(ranks))

        def loss(line):
            rates = expit(line[0] + line[1] * z)
            prior = stats.norm.logpdf(line, [0, -0.5], [2, 1]).sum()
            return -stats.bernoulli.logpmf(has_failed, rates).sum() - prior

        intercept, slope = optimize.minimize(loss, [0, 0]).x
        return np.log(expit(intercept + slope * z)) * np.where(has_failed, -1, 1)

    of_a = evidence([3, 1, 2], [1, 0, 0])
    of_b = evidence([2, 1], [1, 1])
    weights = np.array([3 / 2, 1 / 3]) ** 2
    n = weights.sum() ** 2 / (weights**2).sum()
    means = np.average([[of_a[:2].mean(), of_a[2]], of_b], axis=0, weights=weights)
    expected = expit(logit(0.02) + np.append(np.sqrt(n) * means, 0))
    assert weigh_confidence(matrix.responses, 3).of_item == pytest.approx(expected, rel=1e-4)


def test_only_the_order_of_high_confidences_matters_and_not_that_of_the_rows():
    run = run_of("strong", 3)
    reshaped = run.assign(confidence=run["confidence"] ** 2).sample(frac=1, random_state=0)
    pd.testing.assert_series_equal(audit_of(run)["suspicion"], audit_of(reshaped)["suspicion"])


def test_a_confidence_that_is_no_probability_moves_nothing():
    run = run_of("strong", 3)
    with noticed('since it has values such as "high"'):
        in_words = audit_of(run.assign(confidence="high"))
    pd.testing.assert_frame_equal(in_words, audit_of(run.drop(columns="confidence")))
