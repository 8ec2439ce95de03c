"""The fit folder. See docs/formats.md."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from irt.data.scales import KINDS, from_json
from irt.io.folders import FolderFormat, split_fields
from irt.io.layouts import FIT
from irt.io.outputs import Output
from irt.io.parquet import read_parquet, write_parquet
from irt.io.storage import PathLike
from irt.models.draws import Draws
from irt.models.families import family_with
from irt.models.nodes import Nodes
from irt.models.prediction import Curves, GroupEffects, Predictor

FORMAT = FolderFormat.of(FIT, max(kind.format for kind in KINDS))
FACTS = ("model", "method", "converged", "log_likelihood", "details", "notices")
_EFFECT_COLUMNS = ("subject", "group", "mean", "sd")


@contextmanager
def writing(
    path: PathLike,
    subjects: pd.DataFrame,
    items: pd.DataFrame,
    facts: dict[str, Any],
    predictor: Predictor,
    draws: Draws | None,
    force: bool,
) -> Iterator[Path]:
    effects = predictor.effects
    manifest = facts | {
        "nodes": asdict(predictor.curves.nodes),
        "group_spread": effects and effects.group_sd,
    }
    version = max(
        from_json(facts["details"].get("scale", {})).format, 1 + (facts["model"] == "graded")
    )
    with FORMAT.writing(path, manifest, Output("fit", force=force), version) as folder:
        write_parquet(subjects.reset_index(), folder / "subjects.parquet")
        write_parquet(items.reset_index(), folder / "items.parquet")
        posteriors = pd.DataFrame(
            {"subject": subjects.index, "mean": predictor.ability, "sd": predictor.ability_sd}
        )
        curves = curves_table(predictor.curves, items.index)
        for table, skills in zip((posteriors, curves), predictor.skills or (), strict=False):
            table[[f"skill_{k + 2}" for k in range(skills.shape[1])]] = skills
        if effects:
            curves["group"] = effects.group_of_item
            columns = {name: getattr(effects, name) for name in _EFFECT_COLUMNS}
            write_parquet(pd.DataFrame(columns), folder / "effects.parquet")
        write_parquet(posteriors, folder / "posteriors.parquet")
        write_parquet(curves, folder / "curves.parquet")
        if draws:
            np.savez(folder / "draws.npz", allow_pickle=False, **draws.variables)
        yield folder


def read(
    path: PathLike,
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any], Predictor, Draws | None]:
    folder = Path(path)
    with FORMAT.reading(path) as manifest:
        subjects = read_parquet(folder / "subjects.parquet").set_index("subject")
        items = read_parquet(folder / "items.parquet").set_index("item")
        posteriors = (
            read_parquet(folder / "posteriors.parquet").set_index("subject").loc[subjects.index]
        )
        curves = read_parquet(folder / "curves.parquet").set_index("item").loc[items.index]
        effects, skills, draws = None, None, None
        if manifest["group_spread"] is not None:
            testlets = read_parquet(folder / "effects.parquet")
            columns = (testlets[name].to_numpy() for name in _EFFECT_COLUMNS)
            effects = GroupEffects(manifest["group_spread"], curves["group"].to_numpy(), *columns)
        if "skill_2" in curves:
            skills = (
                posteriors.filter(like="skill_").to_numpy(),
                curves.filter(like="skill_").to_numpy(),
            )
        if (folder / "draws.npz").exists():
            with np.load(folder / "draws.npz", allow_pickle=False) as arrays:
                draws = Draws(dict(arrays))
        ability, sd = posteriors["mean"].to_numpy(), posteriors["sd"].to_numpy()
        predictor = Predictor(
            curves_from(curves, manifest["nodes"], manifest["details"].get("dispersion")),
            ability,
            sd,
            effects,
            skills,
        )
        facts = split_fields(manifest, ("nodes", "group_spread"))[1]
        required = {name: facts[name] for name in FACTS if name != "notices"}
        return subjects, items, facts | required, predictor, draws


def curves_table(curves: Curves, items: "pd.Index[str]") -> pd.DataFrame:
    columns = {f"logit_{node}": row for node, row in enumerate(curves.logits)}
    if not np.isscalar(curves.family.dispersion):
        columns["dispersion"] = curves.family.dispersion
    return pd.DataFrame({"item": items} | columns)


def curves_from(table: pd.DataFrame, nodes: dict[str, Any], dispersion: float | None) -> Curves:
    logits = table[[f"logit_{node}" for node in range(nodes["count"])]].to_numpy(np.float32)
    family = family_with(table["dispersion"].to_numpy() if "dispersion" in table else dispersion)
    return Curves(Nodes(**nodes), np.ascontiguousarray(logits.T), family)
