"""Holds the experiments that were submitted to AppWorld's leaderboard against its official figures.

A *submission* is an agent's run on one of the two test splits. Its bundle keeps the submitter's own
evaluation, which may be out of date. The maintainers evaluate it again, and record only the totals,
as an *entry* in `_leaderboard.json`:

    id                  `<normal>-<challenge>`, the ids in the `metadata.json` of both submissions
    method, llm         the agent's scaffold and model
    <split>.all         its task and scenario goal completion
    <split>.level <n>   the same over the tasks of one level

A submission is *confirmed* if its verdicts give every one of those figures for its split.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from irt.errors import IrtError, notify, without_notices
from irt.io import files, jsonfiles
from irt.readers.appworld.evaluations import (
    ROUNDING,
    Metadata,
    Results,
    Verdict,
    columns_of_agent,
    official_figures,
    read_results,
)
from irt.readers.appworld.experiments import TEST_SPLITS, Experiment

OFFICIAL_FILE = "_leaderboard.json"  # It lies beside the folders of the submissions.
_ALL_LEVELS = "all"
_FIGURES = ("task_goal_completion", "scenario_goal_completion")


class OfficialResult(NamedTuple):
    """What an entry says of one split.

    Attributes:
        entry: The entry's id.
        split: One of the two test splits.
        agent: The agent's `scaffold` and `llm`.
        figures: Percentages, by `all` or a level such as `level 1`, and then by the figure's name.
    """

    entry: str
    split: str
    agent: dict[str, str]
    figures: dict[str, dict[str, float]]


class Leaderboard:
    """The official figures in one `_leaderboard.json`.

    Attributes:
        results: Each half of each entry, by the id of its submission. Of two, the later counts.
    """

    def __init__(self, file: Path) -> None:
        self._file = file
        self.results: dict[str, OfficialResult] = {}
        with jsonfiles.shaped_like(file, "AppWorld's leaderboard"):
            entries = list(jsonfiles.load(file))
        for number, entry in enumerate(entries, 1):
            try:
                with jsonfiles.shaped_like(f"{file}, entry {number}", "as AppWorld writes it"):
                    self.results |= _halves_of(entry)
            except IrtError as error:  # It costs only its own agent.
                notify(f"Passed over an entry of the leaderboard. {error.message}")

    def result_for(self, experiment: Experiment) -> OfficialResult | None:
        """Return the official result that has the id in an experiment's metadata, if any has."""
        if experiment.metadata is None:
            return None
        place = experiment.metadata.place
        with jsonfiles.shaped_like(place, "an AppWorld metadata file"):
            id_ = jsonfiles.parse(experiment.metadata.read(), place).get("id")
        return self.results.get(str(id_))

    def confirmed(self, experiment: Experiment, official: OfficialResult) -> Results:
        """Return a submission's results. If they are not confirmed, the error says why."""
        if experiment.split != official.split:
            raise IrtError(
                f"It has the id of a submission on {official.split}, but not the name of one, so "
                "it seems to be a copy."
            )
        results = _results_on_own_split(experiment)
        _check_figures(results.verdicts, official)
        return replace(
            results,
            metadata=Metadata(str(self._file), official.agent),
            sources={*results.sources, files.record(self._file, self._file)},
            official_entry=official.entry,
        )


def _halves_of(entry: dict[str, Any]) -> dict[str, OfficialResult]:
    halves = {}
    for id_, split in zip(entry["id"].split("-", 1), TEST_SPLITS, strict=False):
        figures = {
            tasks: {name: float(stated[name]) for name in _FIGURES if stated.get(name) is not None}
            for tasks, stated in (entry.get(split) or {}).items()
        }
        if figures.get(_ALL_LEVELS):
            halves[id_] = OfficialResult(entry["id"], split, columns_of_agent(entry), figures)
    return halves


def _results_on_own_split(experiment: Experiment) -> Results:
    """Read the split's evaluation or, if that has no verdicts, the reports on single tasks.

    Anything else that the submitter evaluated under this name is not part of the submission.
    """
    evaluations = [entry for entry in experiment.evaluations if entry.stem == experiment.split]
    with without_notices():  # The official figures are the judge of what is lacking.
        results = read_results(replace(experiment, evaluations=evaluations), partial=True)
    places = {entry.place for entry in evaluations}
    evaluated = [verdict for verdict in results.verdicts if verdict.place in places]
    return replace(results, verdicts=evaluated or results.verdicts)


def _check_figures(verdicts: list[Verdict], official: OfficialResult) -> None:
    if not verdicts:
        raise IrtError("It holds no evaluation of its split.")
    verdicts_by_tasks = {_ALL_LEVELS: verdicts}
    if all(verdict.tier for verdict in verdicts):  # A report on one task does not give its level.
        for verdict in verdicts:
            verdicts_by_tasks.setdefault(f"level {verdict.tier}", []).append(verdict)

    for tasks, its_verdicts in verdicts_by_tasks.items():
        figures = official_figures(its_verdicts)
        for name, stated in official.figures.get(tasks, {}).items():
            if abs(figures[name] - stated) > ROUNDING:
                where = "" if tasks == _ALL_LEVELS else f" on {tasks}"
                raise IrtError(
                    f"Its {name.replace('_', ' ')}{where} is {figures[name]:.1f}, and the official "
                    f"figure is {stated:.1f}. If its evaluation is out of date, run "
                    "`appworld evaluate` on its unpacked folder, in a clone of the leaderboard."
                )
