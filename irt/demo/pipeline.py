"""Runs the demo: writes the example matrices, real and simulated, with a gallery of reports."""

from pathlib import Path

import numpy as np

from irt.api.heatmaps import heatmap
from irt.data import ResponseMatrix
from irt.demo.apps import write_apps
from irt.demo.appworld import write_appworld
from irt.demo.lm_eval import write_lm_eval_log
from irt.demo.nights import write_nights
from irt.demo.programs import write_programs
from irt.demo.quiz import write_quiz
from irt.demo.real import real_matrices, write_swebench_tables
from irt.errors import without_notices
from irt.io.outputs import Output, writing_folder
from irt.io.paths import PathLike
from irt.models.fitting import fit_of
from irt.present.pages.galleries import write_gallery
from irt.present.study import Study
from irt.readers.apps import read_apps
from irt.readers.appworld import read_appworld

_SEED = 0


def run_demo(path: PathLike) -> dict[str, ResponseMatrix]:
    """Write the demo's folder, and return its matrices by name, with the real ones first.

    The folder holds:
        raw/: Files as a user would have them, for the manual's recipes. Those of `swebench` are
            real, and the others are simulated.
        NAME/, NAME-fit/ and NAME.png: Each matrix, its fit and its heatmap.
        gallery/: A site with a report on each matrix.
    """
    with writing_folder(path, Output("demo")) as folder, without_notices():
        matrices = real_matrices() | _simulate_and_read(folder / "raw")
        write_swebench_tables(folder / "raw/swebench", matrices["swebench-verified"])
        studies = []
        for name, matrix in matrices.items():
            study = Study(matrix)  # It keeps its fit, so the gallery does not fit again.
            matrix.save(folder / name)
            fit_of(matrix, study.fit).save(folder / f"{name}-fit")
            heatmap(matrix, folder / f"{name}.png")
            studies.append(study)
        write_gallery(studies, folder / "gallery", "Example benchmarks", force=False)
    return matrices


def _simulate_and_read(raw: Path) -> dict[str, ResponseMatrix]:
    # All draw from one generator. A draw that is added, dropped or moved changes every later one,
    # and with them the figures that the manual shows.
    random = np.random.default_rng(_SEED)
    experiments, tasks = write_appworld(raw / "appworld", random)
    runs, problems = write_apps(raw / "apps", random)
    quiz = write_quiz(raw / "quiz", random)
    write_nights(raw / "nights", random)
    write_programs(raw / "grading")
    write_lm_eval_log(raw / "lm-eval", quiz, random)
    return {
        "appworld": _marked_as_simulated(read_appworld(experiments, tasks=tasks)),
        "apps": _marked_as_simulated(read_apps(runs, split="test", problems=problems)),
    }


def _marked_as_simulated(matrix: ResponseMatrix) -> ResponseMatrix:
    """Replace the real benchmark's name, credit and terms, which its reader has filled in."""
    name = matrix.benchmark.name
    return matrix.with_facts(
        name=f"Simulated {name}",
        description=(
            f"Simulated results in {name}'s file format, with made-up models and text, and a few "
            "planted bad items."
        ),
        credit="All of these results are simulated.",
        licence="cc0-1.0",
        command="irt demo",
        protected=False,
        terms="",
    )
