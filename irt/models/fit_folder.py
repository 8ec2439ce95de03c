"""Writing and reading a fit's folder. docs/formats.md describes it for users.

    fit.json             the fit's facts, the nodes, and the sd of any group effects
    subjects.parquet     the table of subjects
    items.parquet        the table of items
    posteriors.parquet   the mean and sd of each subject's ability, and any skills
    curves.parquet       each item's logit at the nodes, and any group, loadings and dispersion
    effects.parquet      the mean and sd of ability + effect, for each subject on each group
    draws.npz            any posterior draws
    benchmarks/0, 1...   of a suite, a folder like this one for each benchmark

An item's curve is its expected response, and nodes are the evenly spaced abilities at which it is
held. Skills are abilities on dimensions past the first, and loadings are the items' slopes on them.
If items come in groups, an effect is what a subject adds to its ability on one. The dispersion is a
score's variance over that of a pass or failure. A suite is a matrix of several benchmarks.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Floats
from irt.io.folders import FolderFormat, Manifest
from irt.io.layouts import FIT
from irt.io.outputs import Output
from irt.io.parquet import read_parquet, write_parquet
from irt.io.paths import PathLike
from irt.models.details import Details
from irt.models.draws import Draws
from irt.models.families import family_with
from irt.models.migrations import manifest_from_format_2, table_from_format_2
from irt.models.nodes import Nodes
from irt.models.prediction import Curves, GroupEffects, Predictor, Skills

FORMAT = FolderFormat.of(FIT, version=3, migrations={2: manifest_from_format_2})

_EFFECT_COLUMNS = ("subject", "group", "mean", "sd")
_FIRST_SKILL = 2  # The ability is dimension 1.


class SavedFit(NamedTuple):
    """What a folder holds. The fields are those of `Fit`, where they are explained."""

    subjects: pd.DataFrame
    items: pd.DataFrame
    model: str
    method: str
    converged: bool
    log_likelihood: float
    details: Details
    predictor: Predictor
    draws: Draws | None
    benchmarks: dict[str, "SavedFit"]
    notices: tuple[str, ...]


def write_fit(fit: SavedFit, path: PathLike, force: bool = False) -> None:
    """Write the folder. Unless `force`, it replaces only a saved fit that nobody has edited."""
    effects = fit.predictor.effects
    manifest = {
        "model": fit.model,
        "method": fit.method,
        "converged": fit.converged,
        "log_likelihood": fit.log_likelihood,
        "details": fit.details,
        "notices": fit.notices,
        "benchmarks": list(fit.benchmarks),
        "nodes": asdict(fit.predictor.curves.nodes),
        "group_spread": effects.group_sd if effects else None,
    }
    with FORMAT.writing(path, manifest, Output("fit", force=force)) as folder:
        write_parquet(fit.subjects.reset_index(), folder / "subjects.parquet")
        write_parquet(fit.items.reset_index(), folder / "items.parquet")
        _write_predictor(fit.predictor, fit.subjects.index, fit.items.index, folder)
        if fit.draws:
            np.savez(folder / "draws.npz", allow_pickle=False, **fit.draws.variables)
        for number, benchmark_fit in enumerate(fit.benchmarks.values()):
            write_fit(benchmark_fit, folder / "benchmarks" / str(number))


def read_fit(path: PathLike) -> SavedFit:
    """Read a folder that was saved by this version or by any earlier one."""
    folder = Path(path)
    with FORMAT.reading(path) as manifest:
        subjects = read_parquet(folder / "subjects.parquet").set_index("subject")
        items = read_parquet(folder / "items.parquet").set_index("item")
        if FORMAT.is_outdated(path):
            subjects = table_from_format_2(subjects)
            items = table_from_format_2(items)
        benchmarks = {
            name: read_fit(folder / "benchmarks" / str(number))
            for number, name in enumerate(manifest["benchmarks"])
        }
        return SavedFit(
            subjects,
            items,
            manifest["model"],
            manifest["method"],
            manifest["converged"],
            manifest["log_likelihood"],
            manifest["details"],
            _read_predictor(folder, manifest, subjects.index, items.index),
            _read_draws(folder / "draws.npz"),
            benchmarks,
            tuple(manifest["notices"]),
        )


def curves_table(curves: Curves, items: "pd.Index[str]") -> pd.DataFrame:
    """Return a row for each item, with its logit at each node. Item banks save theirs so too."""
    columns = {f"logit_{node}": logits for node, logits in enumerate(curves.logits)}
    if not np.isscalar(curves.family.dispersion):  # A single one goes into the manifest.
        columns["dispersion"] = curves.family.dispersion
    return pd.DataFrame({"item": items} | columns)


def curves_from(table: pd.DataFrame, nodes: dict[str, Any], dispersion: float | None) -> Curves:
    """Invert `curves_table`, given the manifest's nodes and, for scores, its dispersion."""
    logits = table[[f"logit_{node}" for node in range(nodes["count"])]].to_numpy(np.float32)
    family = family_with(table["dispersion"].to_numpy() if "dispersion" in table else dispersion)
    return Curves(Nodes(**nodes), np.ascontiguousarray(logits.T), family)


def _write_predictor(
    predictor: Predictor, subjects: "pd.Index[str]", items: "pd.Index[str]", folder: Path
) -> None:
    posteriors = pd.DataFrame(
        {"subject": subjects, "mean": predictor.ability, "sd": predictor.ability_sd}
    )
    curves = curves_table(predictor.curves, items)
    if predictor.skills:
        posteriors = posteriors.assign(**_skill_columns(predictor.skills.abilities))
        curves = curves.assign(**_skill_columns(predictor.skills.loadings))
    if predictor.effects:
        curves["group"] = predictor.effects.group_of_item
        columns = {name: getattr(predictor.effects, name) for name in _EFFECT_COLUMNS}
        write_parquet(pd.DataFrame(columns), folder / "effects.parquet")
    write_parquet(posteriors, folder / "posteriors.parquet")
    write_parquet(curves, folder / "curves.parquet")


def _skill_columns(by_dimension: Floats) -> dict[str, Floats]:
    return {f"skill_{number}": column for number, column in enumerate(by_dimension.T, _FIRST_SKILL)}


def _read_predictor(
    folder: Path, manifest: Manifest, subjects: "pd.Index[str]", items: "pd.Index[str]"
) -> Predictor:
    posteriors = read_parquet(folder / "posteriors.parquet").set_index("subject").loc[subjects]
    curves = read_parquet(folder / "curves.parquet").set_index("item").loc[items]
    effects = None
    if manifest["group_spread"] is not None:
        testlets = read_parquet(folder / "effects.parquet")
        columns = {name: testlets[name].to_numpy() for name in _EFFECT_COLUMNS}
        effects = GroupEffects(manifest["group_spread"], curves["group"].to_numpy(), **columns)
    skills = None
    if f"skill_{_FIRST_SKILL}" in curves:
        skills = Skills(
            posteriors.filter(like="skill_").to_numpy(), curves.filter(like="skill_").to_numpy()
        )
    return Predictor(
        curves_from(curves, manifest["nodes"], manifest["details"].get("dispersion")),
        posteriors["mean"].to_numpy(),
        posteriors["sd"].to_numpy(),
        effects,
        skills,
    )


def _read_draws(file: Path) -> Draws | None:
    if not file.exists():
        return None
    with np.load(file, allow_pickle=False) as arrays:
        return Draws(dict(arrays))
