"""Logs of evaluation harnesses.

A format is a module with `NAME`, `recognises(path)` and `read(path)`, listed in `FORMATS`.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

from irt import progress
from irt.data import ResponseMatrix
from irt.data.operations.rescaling import on_scale
from irt.data.scales import scores_between
from irt.data.versions.side_tables import read_id_list
from irt.errors import IrtError, command
from irt.interface import public
from irt.io import files
from irt.io.ids import texts_of
from irt.io.paths import PathLike
from irt.readers import account
from irt.readers.collector import Collector
from irt.readers.logs import (
    bfcl,
    evalplus,
    evalscope,
    every_eval_ever,
    harbor,
    helm,
    inspect,
    lighteval,
    livecodebench,
    lm_eval,
    lmms_eval,
    opencompass,
    promptfoo,
    swebench,
    tau_bench,
    terminal_bench,
)
from irt.readers.logs.builder import Builder, Scoring
from irt.readers.logs.completeness import caveat_on_totals, check_finished, with_failures
from irt.readers.logs.runs import Run
from irt.readers.saved_options import with_log_options
from irt.text.phrases import listing

FORMATS = (
    lm_eval,
    helm,
    evalplus,
    inspect,
    every_eval_ever,
    terminal_bench,
    harbor,
    swebench,
    livecodebench,
    tau_bench,
    bfcl,
    promptfoo,
    lighteval,
    opencompass,
    evalscope,
    lmms_eval,
)


@public
def read_logs(
    *paths: PathLike,
    metric: str | Sequence[str] = (),
    threshold: float | None = None,
    min_score: float = 0.0,
    max_score: float = 1.0,
    lower_is_better: bool = False,
    all_ids: PathLike | None = None,
    partial: bool = False,
    comparable: bool = False,
    ignore_totals: bool = False,
) -> ResponseMatrix:
    """Build a matrix from the logs of evaluation harnesses and of code and agent benchmarks.

    Args:
        paths: Logs, or folders with logs anywhere below them.
        metric: The metric, scorer or filter that gives the response, where a log has several.
            Give a list, in order of preference, if tasks differ.
        threshold: Turn scores into passes and failures: the worst score that passes.
        min_score, max_score, lower_is_better: The scale, where outcomes are scores.
        all_ids: A list of every item's id, for logs that leave out failures.
        partial: Take the scored samples of a run that did not finish.
        comparable: Join runs of one task that have different metrics or keys.
        ignore_totals: Take the samples of a log whose own total disagrees with them.

    >>> row = {"model_id": "a", "evaluation_name": "quiz", "sample_id": 1}
    >>> _ = Path("log.jsonl").write_text(json.dumps(row | {"evaluation": {"is_correct": True}}))
    >>> list(irt.read_logs("log.jsonl").items.index)
    ['quiz/1']
    """
    scale = scores_between(min_score, max_score, lower_is_better)
    scoring = Scoring(texts_of(metric), threshold, scale, comparable, ignore_totals)
    matrix = read_scored(paths, scoring, all_ids, partial)
    return with_log_options(matrix, scoring.metrics, all_ids)


def read_scored(
    paths: Sequence[PathLike],
    scoring: Scoring,
    all_ids: PathLike | None = None,
    partial: bool = False,
) -> ResponseMatrix:
    collector = Collector()
    runs = list(_find_runs(paths, collector))
    runs = with_failures(runs, None if all_ids is None else list(read_id_list(Path(all_ids)).index))
    named_runs = Builder(collector, scoring).add_all(runs)
    if not collector:
        raise IrtError(
            f"Found no scored samples in {listing(paths)}. Looked for logs of "
            f"{listing((module.NAME for module in FORMATS), 20)}; the first needs --log_samples."
        )
    if not partial:
        check_finished(named_runs)
    tasks = sorted({columns["task"] for columns in collector.items.values() if "task" in columns})
    matrix = collector.matrix(
        name=listing(tasks, 2) if tasks else "", description=caveat_on_totals(named_runs)
    )
    return on_scale(matrix, scoring.scale, scoring.threshold)


def format_of(file: Path) -> ModuleType | None:
    return next((module for module in FORMATS if module.recognises(file)), None)


def _find_runs(paths: Sequence[PathLike], collector: Collector) -> Iterator[Run]:
    found, seen = list(files.walk(paths)), set()
    by_format: dict[ModuleType, list[Run]] = defaultdict(list)
    with progress.step("Reading logs", len(found)) as advance:
        for root, file in found:
            if is_data := file.suffix.lower() in (".json", ".jsonl", ".eval", ".parquet"):
                files.check_not_pointer(file)
            if module := format_of(file):
                collector.files.add(source := files.record(root, file))
                for run in module.read(file):
                    identity = _identity(run, source.sha256)
                    if identity in seen:
                        account.note_skipped(file, "the same as another log")
                    else:
                        seen.add(identity)
                        by_format[module].append(run)
            elif file == root:
                raise IrtError(
                    f"{file} is not a log of a known harness. If it is a summary beside the logs, "
                    f"name their folder instead. If it has results, use {command('build table')}."
                )
            elif file.suffix.lower() == ".jsonl":
                account.note_skipped(file, "of no known harness")
            elif is_data:
                account.note_skipped(file, "with no samples of their own, such as summaries")
            advance(1)
    for module, runs in by_format.items():
        account.note_sources(
            subject=f"the model of each {module.NAME} log", item="its samples' ids"
        )
        # Some harnesses write a file for each attempt, which means little without the others.
        yield from getattr(module, "reconciled", iter)(runs)


def _identity(run: Run, file_digest: str) -> tuple[object, ...]:
    """Equal for copies of a log. Equal bytes are not enough, as the path may name the run."""
    first_uid = run.samples[0].uid if run.samples else None
    settings = str(run.model_settings), str(run.task_settings)
    return file_digest, run.model, run.variant, run.task, settings, first_uid
