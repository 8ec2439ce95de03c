"""lm-evaluation-harness: `samples_<task>_<time>.jsonl`, beside `results_<time>.json`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from irt.errors import IrtError
from irt.io import files, jsonfiles
from irt.readers.logs.runs import (
    Run,
    Sample,
    as_exported,
    fingerprint,
    letter_of,
    plain_text,
    settings_of,
    with_choices,
    within,
)

NAME = "lm-evaluation-harness"
_FILE = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.:-]+)\.jsonl", re.I)
_QUESTION_FIELDS = ("question", "problem", "query", "prompt", "sentence", "goal", "ctx", "text")
_VARIANTS = ("revision", "peft", "delta", "lora_local_path")  # checkpoints and adapters
_CHANGES_THE_MODEL = re.compile(r"quant|bit|gguf|gptq|awq|lora|adapter|subfolder|thinking|effort")
_KIND = f"a samples file of {NAME}"


def recognises(path: Path) -> bool:
    return bool(_FILE.fullmatch(path.name))


def read(path: Path) -> Iterator[Run]:
    [(task, time)] = _FILE.findall(path.name)
    samples: dict[str, Sample] = {}
    for place, row in jsonfiles.rows(path):
        with jsonfiles.shaped_like(place, _KIND):
            # A document is logged once per filter. These are several scores, not trials.
            described = as_exported(_described(row), row["doc"])
            sample = samples.setdefault(described.id, described)
            if sample.document != described.document:
                raise IrtError(
                    f"{place}: two different documents have the doc_id {sample.id}. Put each "
                    "task's samples in a file of its own."
                )
            suffix = "" if row.get("filter", "none") == "none" else f",{row['filter']}"
            for metric in row.get("metrics") or [
                key for key in row if key not in ("doc_id", "target")
            ]:
                if isinstance(value := row.get(metric), int | float):
                    if sample.scores.setdefault(metric + suffix, float(value)) != value == value:
                        raise IrtError(
                            f"{place}: document {sample.id} has two values of {metric}, and no "
                            "filter field tells them apart. Log it with a newer harness."
                        )
                    sample.answers[metric + suffix] = _answer(row, metric)
    # An output path of a.json gives a_<time>.json.
    summary_file = path.with_name(f"results_{time}.json")
    if not summary_file.is_file():
        summary_file = min(path.parent.glob(f"[!.]*_{time}.json"), default=summary_file)
    with jsonfiles.shaped_like(summary_file, f"a results file of {NAME}"):
        summary = jsonfiles.load(summary_file) if summary_file.is_file() else {}
        model = str(summary.get("model_name") or _model_from_folder(path))
        arguments = _arguments(within(summary, "config", "model_args"))
        config = within(summary, "configs", task) or {}
        variant = (arguments.get(name) for name in _VARIANTS)
        yield Run(
            str(path),
            model,
            task,
            list(samples.values()),
            variant=tuple(str(value) for value in variant if value not in (None, "", "main")),
            model_settings=settings_of(
                arguments, *filter(_CHANGES_THE_MODEL.search, arguments), "dtype"
            ),
            task_settings=settings_of(summary, "system_instruction_sha", "chat_template_sha")
            | settings_of(config, "num_fewshot")
            | settings_of(config.get("generation_kwargs")),
            stated=_stated(summary, task, len(samples)),
            lower_is_better=tuple(
                name
                for name, is_higher in (within(summary, "higher_is_better", task) or {}).items()
                if is_higher is False
            ),
            has_unique_ids=any(one.is_exported for one in samples.values()),
        )


def _model_from_folder(path: Path) -> str:
    return files.absolute(path).parent.name.replace("__", "/")


def _arguments(given: str | dict[str, Any] | None) -> dict[str, Any]:
    if isinstance(given, str):
        return dict(part.partition("=")[::2] for part in given.split(","))
    return given or {}


def _stated(summary: dict[str, Any], task: str, n_samples: int) -> dict[str, float]:
    if summary.get("n-samples", {}).get(task, {}).get("effective") != n_samples:
        return {}
    listed = within(summary, "configs", task, "metric_list") or ()
    not_means = {one["metric"] for one in listed if one.get("aggregation", "mean") != "mean"}
    return {
        name.removesuffix(",none"): value
        for name, value in summary["results"][task].items()
        if isinstance(value, int | float) and name.partition(",")[0] not in not_means
    }


def _described(row: dict[str, Any]) -> Sample:
    doc, key = row["doc"], plain_text(row.get("target"))
    text = next((doc[name] for name in _QUESTION_FIELDS if isinstance(doc.get(name), str)), None)
    document = fingerprint(doc)
    choices = doc.get("choices") or doc.get("options")
    text = with_choices(text, choices) or document
    if _likelihoods(row):
        key = _key_among_choices(row, key)
    elif key:
        key = key.rpartition("####")[2].strip()  # GSM8K's target is the whole worked solution.
    return Sample(str(row["doc_id"]), {}, text=text, key=key, document=document, choices=choices)


def _likelihoods(row: dict[str, Any]) -> list[float]:
    replies = row.get("filtered_resps") or []
    is_choice = len(replies) > 1 and all(isinstance(reply, list) for reply in replies)
    return [float(reply[0]) for reply in replies] if is_choice else []


def _key_among_choices(row: dict[str, Any], target: str | None) -> str | None:
    requests = row.get("arguments")
    endings = (
        [str(r["arg_1"]).strip() for r in requests.values()] if isinstance(requests, dict) else []
    )
    is_index = (
        bool(target) and str(target).isdecimal() and int(str(target)) < len(_likelihoods(row))
    )
    if endings.count(str(target)) == 1:
        # A number that is also a choice's text could be either.
        index = endings.index(str(target))
        return None if is_index and index != int(str(target)) else letter_of(index)
    return letter_of(int(str(target))) if is_index else None


def _answer(row: dict[str, Any], metric: str) -> str | None:
    if likelihoods := _likelihoods(row):
        # Other metrics, such as acc_norm, choose by a rule that the log does not give.
        best = likelihoods.index(max(likelihoods))
        label = str(row["doc"]["labels"][best]) if "irt_item" in row["doc"] else letter_of(best)
        return label if metric == "acc" else None
    replies = row.get("filtered_resps") or [None]
    answer = plain_text(replies[0]) if isinstance(replies[0], str) else None
    return None if answer == "[invalid]" else answer
