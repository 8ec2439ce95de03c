"""What the columns of a published dataset mean."""

from collections.abc import Mapping, Sequence

from irt.present import markdown

_INTERVAL = "an end of the 95% interval"
_FIT = "how surprising the responses are; 1 is as the model expects"
_MEANINGS = {
    "subject": "the id of a model or agent",
    "item": "the id of a task",
    "trial": "which attempt, from 1",
    "trial_from": "counts, where the trials were made from a count and are in no real order",
    "run_settings": "the model, metric and settings of its logged runs, as JSON",
    "data_version": "the version of the benchmark's data that it ran on",
    "official_entry": "its entry on the official leaderboard, whose figures its results matched",
    "numbering": "assumed, where nothing confirms that its problems are numbered as the others'",
    "response": "the outcome, from 0 (worst) to 1 (best)",
    "score": "partial credit, from 0 to 1",
    "status": "how the attempt ended",
    "reason": "why it failed",
    "answer": "what the subject answered",
    "confidence": "the subject's own probability for that answer",
    "key_probability": "its probability for the key",
    "false_pass": "of an attempt that passes the base tests, 1 if the extended tests fail it",
    "passes_by_default": "whether doing nothing passes that test",
    "weak_tests": "how a wrong program can pass the task's tests",
    "test": "the id of one check inside a task",
    "passed": "whether the attempt passed that test",
    "output": "the start of what the program gave, if it was rejected",
    "resemblance": "whether that has the expected output's shape, or its words in another order",
    "expected": "the start of the test's expected output",
    "name": "a name for display",
    "llm": "the language model",
    "scaffold": "the agent or prompting method around it",
    "text": "the task, or the test",
    "choices": "the answers offered",
    "key": "the answer that counts as right",
    "tier": "the benchmark's own level of difficulty",
    "group": "items of one group are related, and count as one cluster",
    "group_size": "how many items the whole group has",
    "split": "the part of the benchmark",
    "benchmark": "which benchmark of the suite",
    "url": "the task's source",
    "accuracy": "the mean response",
    "ability": "in standard deviations of these subjects, or of those of the fit's anchor",
    "difficulty": "the ability at which the expected response is halfway from least to most",
    "discrimination": "how fast the expected response rises with ability",
    "floor": "the fitted response of a very weak subject, as by guessing",
    "ceiling": "the fitted response of a very strong subject",
    "se": "the standard error",
    "discrimination_se": "the standard error",
    "lower": _INTERVAL,
    "upper": _INTERVAL,
    "infit": _FIT,
    "outfit": _FIT,
    "on_prior": "the responses are at one end of what the curves allow, so give only a bound",
    "bound": "1 if the value lies above lower, -1 if below upper, and otherwise 0",
    "in_form": "whether the item is in the short form",
    "excluded": "whether it was kept out of the form",
    "revision": "the version that applied the verdict",
    "verdict": "keep, rekey or drop",
    "old_key": "the key before",
    "new_key": "the key after",
    "note": "the reviewer's reason",
    "reviewer": "which reviewer decided, by number",
}


def columns_table(tables: Mapping[str, Sequence[str]]) -> str:
    """Write the Markdown table that explains the columns of each of a dataset's tables.

    The Hub calls such a table a config, and `tables` has each config's columns under its name.
    Columns with one meaning share a row, and a config is named in its first row only.
    """
    rows = []
    for config, columns in tables.items():
        by_meaning: dict[str, list[str]] = {}
        for name in columns:
            by_meaning.setdefault(_meaning(name, config), []).append(name)
        label = config
        for meaning, names in by_meaning.items():
            rows.append([label, ", ".join(names), meaning])
            label = ""
    return markdown.table(["Config", "Columns", "Meaning"], rows)


def _meaning(column: str, config: str) -> str:
    if config == "subject_parameters" and column.startswith("effect_"):
        return "how far above its ability it stands on that benchmark"
    if config == "responses" and column == "url":
        return "the attempt's transcript"
    return _MEANINGS.get(column, "as given with the results")
