"""The steps from a folder of harness logs to a matrix. The module `runs` explains the terms."""

from collections.abc import Sequence
from pathlib import Path

from irt.data import ResponseMatrix
from irt.data.operations.rescaling import on_scale
from irt.data.scales import scores_between
from irt.data.versions.side_tables import read_id_list
from irt.errors import IrtError, command
from irt.interface import public
from irt.io.ids import texts_of
from irt.io.paths import PathLike
from irt.readers.collector import Collector
from irt.readers.logs import completeness
from irt.readers.logs.finding import find_logs
from irt.readers.logs.harnesses import HARNESSES
from irt.readers.logs.responses import collect_responses
from irt.readers.logs.scoring import Scoring, score_runs
from irt.readers.logs.subjects import name_subjects
from irt.readers.saved_options import with_read_options
from irt.text.phrases import listing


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
    scoring = Scoring(
        metrics=texts_of(metric),
        threshold=threshold,
        scale=scores_between(min_score, max_score, lower_is_better),
        comparable=comparable,
        ignore_totals=ignore_totals,
    )
    ids = None if all_ids is None else list(read_id_list(Path(all_ids)).index)
    matrix = read_scored(paths, scoring, ids, partial=partial)
    # The ids are saved in place of their file's path, since the file may be gone by the next run.
    return with_read_options(matrix, {"reader": "logs", "metric": scoring.metrics, "all_ids": ids})


def read_scored(
    paths: Sequence[PathLike],
    scoring: Scoring,
    all_ids: Sequence[str] | None = None,
    *,
    partial: bool = False,
) -> ResponseMatrix:
    """Build a matrix as `read_logs` does, but without saving the options in it.

    `all_ids` is here the ids themselves, and not a file of them.
    """
    logs = find_logs(paths)
    if all_ids is None:
        runs = logs.runs
        completeness.check_no_list_is_needed(runs)
    else:
        runs = completeness.with_omitted_failures(logs.runs, all_ids)

    scored_runs = score_runs(runs, scoring)
    if runs and not scored_runs:
        raise IrtError(
            f"The logs in {listing(paths)} have no score for any sample. Their task may work out "
            f"only a total. If you can judge each sample, give the results to "
            f"{command('build table')}."
        )
    if not scored_runs:
        harnesses = listing((harness.name for harness in HARNESSES), len(HARNESSES))
        raise IrtError(
            f"Found no scored samples in {listing(paths)}. Looked for logs of {harnesses}. "
            "lm-evaluation-harness writes its samples only if it is run with --log_samples, and "
            "OpenCompass only if it is told to dump its details."
        )

    named_runs = name_subjects(scored_runs)
    collector = collect_responses(named_runs, scoring)
    collector.files.update(logs.files)
    if not partial:
        completeness.check_finished(named_runs)

    matrix = collector.matrix(
        name=_benchmark_name(collector), description=completeness.caveat_on_totals(named_runs)
    )
    return on_scale(matrix, scoring.scale, scoring.threshold)


def _benchmark_name(collector: Collector) -> str:
    """Name the benchmark after its items' tasks, as in `arc, gsm8k and 5 more`."""
    tasks = {columns["task"] for columns in collector.items.values() if "task" in columns}
    return listing(sorted(tasks), most=2) if tasks else ""
