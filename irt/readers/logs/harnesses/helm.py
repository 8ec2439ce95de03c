"""Reads the runs of HELM. It calls a task a scenario, and an item an instance.

A run is a folder with these files:

- `per_instance_stats.json` is a list of entries. Each has an `instance_id`, a `train_trial_index`
  from 0, and `stats`, whose `name.name` is a metric and whose `mean` is the score. Stats that only
  describe the request (`_BOOKKEEPING`) are left out. One of them, `max_prob`, is the model's
  confidence in its answer. It is 1 throughout if the model gave no log-probabilities.
- `run_spec.json` has the model in `adapter_spec.model`, and the run's `name`, such as
  `mmlu:subject=anatomy,model=lab_m`.
- `scenario_state.json` is optional. Its `request_states` have each instance's question, its
  `references`, of which the right ones are tagged `correct`, and the model's completions.
- `stats.json` is optional too. It has each stat's mean over the instances of one split.

A pass is a score of 1. The default metric is the scenario's main one, from `_MAIN_METRICS`, or else
`exact_match`. An entry with a `perturbation`, such as added typos, is another question under the
same id, and is left out.
"""

import math
import re
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from irt.data.columns import CONFIDENCE
from irt.io import jsonfiles
from irt.readers import account
from irt.readers.logs.choices import choices_in, letter_of, with_choices
from irt.readers.logs.fields import canonical_json, nested, plain_text
from irt.readers.logs.log_files import load_if_present
from irt.readers.logs.runs import Harness, Run, Sample, with_metrics_merged

_KIND = "from a HELM run"
# Stats whose names start so describe the request, and are no scores.
_BOOKKEEPING = (
    "num_",
    "training_",
    "finish_reason",
    "inference_",
    "batch_size",
    "prompt_truncated",
    "max_prob",
    "logprob",
)
# Arguments in a run's name that say how the model was run, and not on which items.
_SETTING = re.compile(
    r"""
    model | model_deployment | groups
    | stop | temperature | global_prefix | global_suffix
    | num_output_tokens | num_train_trials | num_trials
    | max_\w+ | increase_\w+ | follow_\w+ | \w*instructions
    """,
    re.VERBOSE,
)
# Of those, these do not change how a model answers an item.
_IGNORED_SETTINGS = ("model", "model_deployment", "groups", "max_eval_instances")
# For each metric, a pattern for the start of the names of the scenarios whose main metric it is in
# HELM's schema files. Where a scenario's main metric has changed, the newer comes first.
_MAIN_METRICS = {
    "final_number_exact_match": "gsm",
    "exact_match_indicator": "gsm|dyck_language",
    "f1_set_match": "synthetic_reasoning_natural",
    "quasi_exact_match": (
        "babi_qa|bbq|boolq|civil_comments|decodingtrust|entity_|imdb|legal_support|legalbench|"
        "lsat_qa|med_qa|raft|synthetic_reasoning|wikifact"
    ),
    "f1_score": "narrative_qa|natural_qa|quac",
    "math_equiv_chain_of_thought": "math",
    "math_equiv": "math",
    "chain_of_thought_correctness": "gpqa|mmlu_pro",
    "ifeval_strict_accuracy": "ifeval",
    "wildbench_score_rescaled": "wildbench",
    "omni_math_accuracy": "omni_math",
    "test_avg": "code",
    "pass": "code",
    "bleu_4": "wmt_14",
    "rouge_2": r"\w*summarization",
}


class _Question(NamedTuple):
    text: str | None = None
    key: str | None = None
    choices: tuple[str, ...] = ()


class _Requests(NamedTuple):
    """What `scenario_state.json` adds: questions by instance, and answers by instance and trial."""

    questions: dict[str, _Question]
    answers: dict[tuple[str, int], str | None]


def recognises(path: Path) -> bool:
    """Tell whether this is a run's file of scores."""
    return path.name == "per_instance_stats.json"


def read(path: Path) -> list[Run]:
    """Read a run's scores, with the files beside them."""
    spec_file = path.with_name("run_spec.json")
    with jsonfiles.shaped_like(spec_file, _KIND):
        spec = jsonfiles.load(spec_file)
        model = str(spec["adapter_spec"]["model"])
        task, settings = _task_and_settings(spec)
    requests = _read_requests(path.with_name("scenario_state.json"))

    samples = []
    with jsonfiles.shaped_like(path, _KIND):
        entries = jsonfiles.load(path)
        has_confidence = any(_confidence(entry) not in (None, 1) for entry in entries)
        for entry in entries:
            if entry.get("perturbation"):
                account.remark("perturbed copies of instances, left out")
            else:
                samples.append(_sample(entry, requests, has_confidence))
    totals_file = path.with_name("stats.json")
    with jsonfiles.shaped_like(totals_file, _KIND):
        stated_means = _stated_means(load_if_present(totals_file), entries)
    main_metrics = [metric for metric, pattern in _MAIN_METRICS.items() if re.match(pattern, task)]
    run = Run(
        place=str(path),
        model=model,
        task=task,
        samples=with_metrics_merged(samples),
        default_metrics=(*main_metrics, "exact_match"),
        stated_means=stated_means,
        task_settings=settings,
    )
    return [run]


def _stated_means(totals: list[Any], entries: list[dict[str, Any]]) -> dict[str, float]:
    """Return each metric's total over all splits, by giving each instance that of its own split.

    A stat's whole `name` includes its split. A metric is left out if any split lacks a total, or an
    instance has several values, since HELM then weighs the instances unequally.
    """
    if not totals:
        return {}
    total_of_stat = {canonical_json(stat["name"]): stat.get("mean") for stat in totals}
    stats = [stat for entry in entries if not entry.get("perturbation") for stat in entry["stats"]]
    totals_by_metric: dict[str, list[Any]] = defaultdict(list)
    for stat in stats:
        if stat.get("mean") is not None:
            total = total_of_stat.get(canonical_json(stat["name"]))
            is_plain = total is not None and stat.get("count", 1) == 1
            totals_by_metric[stat["name"]["name"]].append(total if is_plain else math.nan)
    means = {metric: fmean(values) for metric, values in totals_by_metric.items()}
    return {metric: mean for metric, mean in means.items() if not math.isnan(mean)}


def _task_and_settings(spec: dict[str, Any]) -> tuple[str, dict[str, str]]:
    """Split a run's name into the task, which all models share, and this model's settings.

    `mmlu:subject=anatomy,model=m,stop=none` gives the task `mmlu:subject=anatomy` and the setting
    `stop`. An argument is part of the task if the scenario itself takes it, or if it does not match
    `_SETTING`. The others are settings, except that `_IGNORED_SETTINGS` are dropped.
    """
    scenario, _, arguments = spec["name"].partition(":")
    scenario_arguments = nested(spec, "scenario_spec", "args") or {}
    task_arguments = []
    settings = {}
    for name, value in _parse_arguments(arguments).items():
        if name in scenario_arguments or not _SETTING.fullmatch(name):
            task_arguments.append(f"{name}={value}")
        elif name not in _IGNORED_SETTINGS:
            settings[name] = value
    task = f"{scenario}:{','.join(task_arguments)}" if task_arguments else scenario
    return task, settings


def _parse_arguments(text: str) -> dict[str, str]:
    """Parse `a=1,b=2`. A value may hold a comma, so only one before a `name=` ends it."""
    arguments = {}
    for argument in re.split(r",(?=\w+=)", text):
        if argument:
            name, _, value = argument.partition("=")
            arguments[name] = value
    return arguments


def _confidence(entry: dict[str, Any]) -> float | None:
    means = [stat.get("mean") for stat in entry["stats"] if stat["name"]["name"] == "max_prob"]
    return means[0] if means else None


def _sample(entry: dict[str, Any], requests: _Requests, has_confidence: bool) -> Sample:
    instance = str(entry["instance_id"])
    trial = int(entry["train_trial_index"]) + 1
    scores = {}
    for stat in entry["stats"]:
        metric = stat["name"]["name"]
        if stat.get("mean") is not None and not metric.startswith(_BOOKKEEPING):
            scores[metric] = float(stat["mean"])
    question = requests.questions.get(instance, _Question())
    return Sample(
        instance,
        scores,
        trial=trial,
        text=question.text,
        key=question.key,
        choices=question.choices,
        answers=dict.fromkeys(scores, requests.answers.get((instance, trial))),
        response_columns={CONFIDENCE: _confidence(entry) if has_confidence else None},
    )


def _read_requests(path: Path) -> _Requests:
    requests = _Requests(questions={}, answers={})
    if not path.is_file():
        return requests
    with jsonfiles.shaped_like(path, _KIND):
        for state in jsonfiles.load(path)["request_states"]:
            if state["instance"].get("perturbation"):
                continue
            instance = str(state["instance"]["id"])
            requests.questions[instance] = _question(state)
            # A request with a `reference_index` only scores one choice, and has no answer.
            if state.get("reference_index") is None:
                completions = nested(state, "result", "completions") or []
                trial = state["train_trial_index"] + 1
                requests.answers[instance, trial] = plain_text(completions[:1])
    return requests


def _question(state: dict[str, Any]) -> _Question:
    """Return a request's question. Its key is the first reference that is tagged as correct.

    If the request has an `output_mapping`, the references were shown as lettered choices, and the
    key is a letter.
    """
    text = plain_text(state["instance"]["input"])
    references = state["instance"]["references"]
    choices = choices_in([reference["output"]["text"] for reference in references])
    right = [index for index, reference in enumerate(references) if "correct" in reference["tags"]]
    if not state.get("output_mapping"):
        return _Question(text, key=choices[right[0]] if right else None)
    key = letter_of(right[0]) if right else None
    return _Question(with_choices(text, choices), key, choices)


HARNESS = Harness("HELM", recognises, read)
