"""HELM: `per_instance_stats.json` beside `run_spec.json`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from irt.io import jsonfiles
from irt.readers import account
from irt.readers.logs.runs import Run, Sample, letter_of, plain_text, with_choices, within

NAME = "HELM"
_KIND = "from a HELM run"
_BOOKKEEPING = re.compile(
    r"num_|training_|finish_reason|inference_|batch_size|prompt_truncated|max_prob|logprob"
)
_SETTING = re.compile(
    r"model(_deployment)?|stop|global_(prefix|suffix)|temperature|max_\w+|increase_\w+|groups|"
    r"num_(output_tokens|train_trials|trials)|output_format_instructions|follow_\w+|\w*_?instructions"
)
# From HELM's schema files, by the start of a run's name. Where two apply, the newer is first.
_MAIN_METRICS = {
    "final_number_exact_match": "gsm",
    "exact_match_indicator": "gsm|dyck_language",
    "f1_set_match": "synthetic_reasoning_natural",
    "quasi_exact_match": "babi_qa|bbq|boolq|civil_comments|decodingtrust|entity_|imdb|"
    "legal_support|legalbench|lsat_qa|med_qa|raft|synthetic_reasoning|wikifact",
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


def recognises(path: Path) -> bool:
    return path.name == "per_instance_stats.json"


def read(path: Path) -> Iterator[Run]:
    spec_file = path.with_name("run_spec.json")
    with jsonfiles.shaped_like(spec_file, _KIND):
        spec = jsonfiles.load(spec_file)
        model = str(spec["adapter_spec"]["model"])
        task, settings = _task_and_settings(spec)
    described, answers = _requests(path.with_name("scenario_state.json"))
    samples: dict[tuple[str, int], Sample] = {}
    with jsonfiles.shaped_like(path, _KIND):
        for entry in jsonfiles.load(path):
            if entry.get("perturbation"):
                account.remark("perturbed copies of instances, left out")
                continue
            instance, trial = str(entry["instance_id"]), int(entry["train_trial_index"]) + 1
            blank = Sample(instance, {}, trial, **described.get(instance, {}))
            sample = samples.setdefault((instance, trial), blank)
            for stat in entry["stats"]:
                name = stat["name"]["name"]
                if stat.get("mean") is not None and not _BOOKKEEPING.match(name):
                    sample.scores[name] = float(stat["mean"])
                    sample.answers[name] = answers.get((instance, trial))
    main = (metric for metric, names in _MAIN_METRICS.items() if re.match(names, task))
    defaults = (*main, "exact_match")
    yield Run(str(path), model, task, list(samples.values()), defaults, task_settings=settings)


def _task_and_settings(spec: dict[str, Any]) -> tuple[str, dict[str, str]]:
    """A run's name has the scenario's arguments, and also settings made for one model."""
    scenario, _, rest = spec["name"].partition(":")
    arguments = dict(part.partition("=")[::2] for part in re.split(r",(?=\w+=)", rest) if part)
    own = within(spec, "scenario_spec", "args") or {}
    settings = {k: v for k, v in arguments.items() if _SETTING.fullmatch(k) and k not in own}
    kept = ",".join(f"{k}={v}" for k, v in arguments.items() if k not in settings)
    for name in ("model", "model_deployment", "groups", "max_eval_instances"):
        settings.pop(name, None)
    return f"{scenario}:{kept}".rstrip(":"), settings


def _requests(path: Path) -> tuple[dict[str, Any], dict[tuple[str, int], str | None]]:
    """Each instance's text and key, and each attempt's answer, if the run kept its requests."""
    described, answers = {}, {}
    with jsonfiles.shaped_like(path, _KIND):
        for state in jsonfiles.load(path)["request_states"] if path.is_file() else []:
            instance = state["instance"]
            if instance.get("perturbation"):
                continue
            text = plain_text(instance["input"])
            options = [reference["output"]["text"] for reference in instance["references"]]
            right = [k for k, ref in enumerate(instance["references"]) if "correct" in ref["tags"]]
            key = options[right[0]] if right else None
            described[instance["id"]] = {"text": text, "key": key}
            if state.get("output_mapping"):
                key = letter_of(right[0]) if right else None
                described[instance["id"]] = {
                    "text": with_choices(text, options),
                    "key": key,
                    "choices": options,
                }
            if state.get("reference_index") is None:
                completions = (state.get("result") or {}).get("completions") or []
                attempt = instance["id"], state["train_trial_index"] + 1
                answers[attempt] = plain_text(completions[:1])
    return described, answers
