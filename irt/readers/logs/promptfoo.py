"""promptfoo: the JSON of `promptfoo eval -o`. A provider with one prompt is a subject."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from irt.io import jsonfiles
from irt.readers.logs.runs import Run, Sample, fingerprint, mentions, settings_of, total, within
from irt.text.phrases import slug

NAME = "promptfoo"
_KIND = f"the output of {NAME}"


def recognises(path: Path) -> bool:
    return mentions(path, "results", "promptIdx") or mentions(path, "evalId", "results")


def read(path: Path) -> Iterator[Run]:
    content = jsonfiles.load(path)
    with jsonfiles.shaped_like(path, _KIND):
        results, prompts = content["results"]["results"], content["results"].get("prompts") or []
        task = slug(str(within(content, "config", "description") or ""), "-") or NAME
        columns, samples = defaultdict(list), defaultdict(list)
        read = jsonfiles.each(_sample, results, path, _KIND)
        for result, sample in zip(results, _with_repeats_as_trials(results, read), strict=True):
            columns[column := int(result["promptIdx"])].append(result)
            samples[column].append(sample)
        labels = Counter((_provider(own[0]), own[0].get("promptId")) for own in columns.values())
        for column, own in columns.items():
            provider, prompt = _provider(own[0]), own[0].get("promptId")
            is_ambiguous = labels[provider, prompt] > 1  # one provider, under two configurations
            settings = {"prompt": prompt and prompt[:8], "column": column if is_ambiguous else None}
            passes = within(prompts[column], "metrics", "testPassCount") if prompts else None
            yield Run(
                str(path),
                provider,
                task,
                samples[column],
                ("success",),
                task_settings=settings_of(settings),
                stated={} if passes is None else {"success": passes / len(own)},
            )


def _with_repeats_as_trials(results: list[dict[str, Any]], samples: list[Sample]) -> list[Sample]:
    """A repeat has a number of its own, and only its equal variables and test give it away."""
    numbers: dict[str, set[int]] = defaultdict(set)
    for one in sorted(results, key=lambda one: int(one["testIdx"])):
        test = {
            name: value for name, value in (one.get("testCase") or {}).items() if name != "metadata"
        }
        given = one.get("vars") or test
        numbers[fingerprint([one.get("vars"), test] if given else one["testIdx"])].add(
            int(one["testIdx"])
        )
    if all(len(own) == 1 for own in numbers.values()):
        return samples
    places = {
        str(number): (str(k), trial)
        for k, own in enumerate(numbers.values())
        for trial, number in enumerate(sorted(own), 1)
    }
    return [replace(one, id=places[one.id][0], trial=places[one.id][1]) for one in samples]


def _provider(result: dict[str, Any]) -> str:
    return str(result["provider"].get("label") or result["provider"]["id"])


def _sample(result: dict[str, Any]) -> Sample:
    """`error` is filled for an ordinary failed assertion too, so it is only a reason."""
    given = result.get("vars") or within(result, "testCase", "vars") or {}
    scores = {"success": float(result["success"]), "score": float(result.get("score") or 0)}
    output = within(result, "response", "output")
    return Sample(
        str(result["testIdx"]),
        scores,
        text="\n".join(f"{name}: {value}" for name, value in given.items()) or None,
        answers=dict.fromkeys(scores, output if isinstance(output, str) else None),
        document=fingerprint(given),
        of_response={
            "reason": result.get("error"),
            "cost": total(result.get("cost")),
            "tokens": total(within(result, "response", "tokenUsage", "total")),
        },
    )
