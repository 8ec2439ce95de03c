"""The whole pipeline, on simulated results."""

from pathlib import Path

import numpy as np

from irt.data import ResponseMatrix
from irt.demo import examples, simulation
from irt.errors import without_notices
from irt.io.outputs import Output, writing_folder
from irt.io.storage import PathLike
from irt.models.fitting import fit_of
from irt.present.pages.galleries import write_gallery
from irt.present.plots.heatmaps import heatmap
from irt.present.study import Study
from irt.readers.apps import read_apps
from irt.readers.appworld import read_appworld


def run_demo(path: PathLike) -> dict[str, ResponseMatrix]:
    """Write raw results, matrices, fits, heatmaps and a gallery into a folder."""
    with writing_folder(path, Output("demo")) as folder, without_notices():
        matrices = _built(folder / "raw")
        studies = {name: Study(matrix) for name, matrix in matrices.items()}
        for name, matrix in matrices.items():
            matrix.save(folder / name)
            fit_of(matrix, studies[name].fit).save(folder / f"{name}-fit")
            heatmap(matrix, folder / f"{name}.png")
        write_gallery(studies.values(), folder / "gallery", "Simulated benchmarks", force=False)
    return matrices


def _built(raw: Path) -> dict[str, ResponseMatrix]:
    random = np.random.default_rng(0)
    experiments, tasks = simulation.write_appworld(raw / "appworld", random)
    runs, problems = simulation.write_apps(raw / "apps", random)
    examples.write_quiz(raw / "quiz", random)
    examples.write_nights(raw / "nights", random)
    examples.write_programs(raw / "grading")
    return {
        "appworld": _marked(read_appworld(experiments, tasks=tasks)),
        "apps": _marked(read_apps(runs, split="test", problems=problems)),
    }


def _marked(matrix: ResponseMatrix) -> ResponseMatrix:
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
