"""The bank folder. See docs/formats.md."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from irt.arrays import Array
from irt.data import Benchmark
from irt.data.scales import KINDS
from irt.data.suite import item_weights
from irt.forms.bank.calibration import Calibration
from irt.forms.bank.holdout import Holdout, Holdouts
from irt.io.folders import FolderFormat, split_fields
from irt.io.layouts import BANK
from irt.io.outputs import Output
from irt.io.parquet import read_parquet, write_parquet
from irt.io.storage import PathLike
from irt.models.families import Continuous
from irt.models.fit_folder import curves_from, curves_table

FORMAT = FolderFormat.of(BANK, max(kind.format for kind in KINDS))
_FIELDS = (
    "benchmark",
    "form",
    "notices",
    "holdout",
    "ahead",
    "nodes",
    "group_spread",
    "dispersion",
)
FILES = (FORMAT.manifest, *FORMAT.files)


def write(
    path: PathLike,
    form: tuple[str, ...],
    items: pd.DataFrame,
    subjects: pd.DataFrame,
    benchmark: Benchmark,
    calibration: Calibration,
    holdout: Holdouts,
    notices: tuple[str, ...],
    unknown: dict[str, Any],
    force: bool,
) -> None:
    manifest = unknown | {
        "benchmark": benchmark.to_json(),
        "form": form,
        "notices": notices,
        "holdout": asdict(holdout.similar),
        "ahead": asdict(holdout.ahead) | {"by_date": holdout.by_date},
        "nodes": asdict(calibration.curves.nodes),
        "group_spread": calibration.group_sd,
    }
    if isinstance(family := calibration.curves.family, Continuous):
        manifest["dispersion"] = float(np.mean(family.dispersion))
    columns: dict[str, Array] = {"weight": calibration.weights}
    columns |= {"solve_rate": calibration.solve_rate, "group": calibration.group_of_item}
    columns |= {f"factor_{k}": row for k, row in enumerate(calibration.residual_factors)}
    version = max(benchmark.format, benchmark.scale.raw.format)
    with FORMAT.writing(path, manifest, Output("bank", benchmark.name, force), version) as folder:
        write_parquet(items.reset_index(), folder / "items.parquet")
        write_parquet(subjects.reset_index(), folder / "subjects.parquet")
        write_parquet(
            curves_table(calibration.curves, items.index).join(pd.DataFrame(columns)),
            folder / "calibration.parquet",
        )
        (folder / "form.txt").write_text(
            "".join(f"{item}\n" for item in form), "utf-8", newline="\n"
        )


def read(path: PathLike) -> tuple[Any, ...]:
    """The arguments of `write`, from `form` to `unknown`."""
    folder = Path(path)
    with FORMAT.reading(path) as manifest:
        items = read_parquet(folder / "items.parquet").set_index("item")
        subjects = read_parquet(folder / "subjects.parquet").set_index("subject")
        table = read_parquet(folder / "calibration.parquet").set_index("item").loc[items.index]
        benchmark = Benchmark.from_json(manifest["benchmark"])
        calibration = Calibration(
            curves_from(table, manifest["nodes"], manifest.get("dispersion")),
            subjects["ability"].to_numpy(),
            table["solve_rate"].to_numpy(),
            np.ascontiguousarray(table.filter(like="factor_").to_numpy().T),
            table["group"].to_numpy(),
            manifest["group_spread"],
            table["weight"].to_numpy() if "weight" in table else item_weights(items, benchmark),
        )
        holdout = Holdouts(_holdout(manifest["holdout"]))
        if ahead := manifest.get("ahead"):
            holdout = holdout._replace(ahead=_holdout(ahead), by_date=ahead["by_date"])
        form, notices = tuple(manifest["form"]), tuple(manifest.get("notices", ()))
        unknown = split_fields(manifest, _FIELDS)[1]
        return form, items, subjects, benchmark, calibration, holdout, notices, unknown


def _holdout(fields: dict[str, Any]) -> Holdout:
    return Holdout(**split_fields(fields, asdict(Holdout()))[0])
