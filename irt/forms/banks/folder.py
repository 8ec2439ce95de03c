"""Saving an item bank as a folder, and opening one. docs/formats.md describes the files.

A bank predicts a result on a whole benchmark from its form, which is a short list of the items.
Only the current format is written. The two `_migrated` functions at the end bring an older folder
up to it as it is read, and nothing else knows of older formats.
"""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from irt.arrays import Array
from irt.data import Benchmark
from irt.data.storage.migrations import facts_from_format_2
from irt.data.suite import item_weights
from irt.forms.banks.bank import Bank
from irt.forms.banks.calibration import Calibration
from irt.forms.banks.holdout import Holdout, Holdouts
from irt.io import remote
from irt.io.folders import FolderFormat, Manifest
from irt.io.layouts import BANK
from irt.io.outputs import Output
from irt.io.parquet import read_parquet, write_parquet
from irt.io.paths import PathLike
from irt.models.families import Continuous
from irt.models.fit_folder import curves_from, curves_table


def write_bank(bank: Bank, path: PathLike, force: bool) -> None:
    """Write the folder. `irt.io.outputs` has the rule for what it replaces without `force`."""
    output = Output("bank", bank.benchmark.name, force)
    with FORMAT.writing(path, _manifest(bank), output) as folder:
        write_parquet(bank.items.reset_index(), folder / "items.parquet")
        write_parquet(bank.subjects.reset_index(), folder / "subjects.parquet")
        write_parquet(_calibration_table(bank), folder / "calibration.parquet")
        one_id_a_line = "".join(f"{item}\n" for item in bank.form)
        (folder / "form.txt").write_text(one_id_a_line, "utf-8", newline="\n")


def _manifest(bank: Bank) -> Manifest:
    curves = bank.calibration.curves
    manifest = {
        "benchmark": bank.benchmark.to_json(),
        "form": bank.form,
        "notices": bank.notices,
        "holdout": asdict(bank.holdouts.similar),
        "ahead": asdict(bank.holdouts.ahead) | {"by_date": bank.holdouts.by_date},
        "nodes": asdict(curves.nodes),
        "group_spread": bank.calibration.group_sd,
    }
    if isinstance(curves.family, Continuous):  # Passes and failures have no dispersion to save.
        manifest["dispersion"] = float(np.mean(curves.family.dispersion))
    return manifest


def _calibration_table(bank: Bank) -> pd.DataFrame:
    """Give a row for each item, with its curve, weight, group and residual factors."""
    calibration = bank.calibration
    columns: dict[str, Array] = {"weight": calibration.weights, "group": calibration.group_of_item}
    for number, loadings in enumerate(calibration.residual_factors):
        columns[f"factor_{number}"] = loadings
    return curves_table(calibration.curves, bank.items.index).join(pd.DataFrame(columns))


def read_bank(path: PathLike) -> Bank:
    """Open a bank's folder of any format so far, or fetch one from `hf://OWNER/NAME`."""
    if remote.is_remote(path):
        path = remote.fetch_folder(str(path), FILES)
    with FORMAT.reading(path) as manifest:
        benchmark = Benchmark.from_json(manifest["benchmark"])
        items = read_parquet(Path(path, "items.parquet")).set_index("item")
        subjects = read_parquet(Path(path, "subjects.parquet")).set_index("subject")
        table = read_parquet(Path(path, "calibration.parquet")).set_index("item").loc[items.index]
        if FORMAT.is_outdated(path):
            items, table = _migrated_tables(items, table, benchmark)

        calibration = Calibration(
            curves=curves_from(table, manifest["nodes"], manifest.get("dispersion")),
            reference_abilities=subjects["ability"].to_numpy(),
            residual_factors=np.ascontiguousarray(table.filter(like="factor_").to_numpy().T),
            group_of_item=table["group"].to_numpy(),
            group_sd=manifest["group_spread"],
            weights=table["weight"].to_numpy(),
        )
        holdouts = Holdouts(
            similar=_holdout_from(manifest["holdout"]),
            ahead=_holdout_from(manifest["ahead"]),
            by_date=manifest["ahead"]["by_date"],
        )
        return Bank(
            form=tuple(manifest["form"]),
            items=items,
            subjects=subjects,
            benchmark=benchmark,
            calibration=calibration,
            holdouts=holdouts,
            notices=tuple(manifest["notices"]),
        )


def _holdout_from(saved: dict[str, Any]) -> Holdout:
    return Holdout(**{field.name: saved[field.name] for field in fields(Holdout)})


def _migrated_manifest(manifest: Manifest, folder: Path) -> Manifest:
    """Bring a manifest of format 1 or 2 up to format 3.

    Version 0.1 kept no notices, and did not measure the error on stronger subjects (`ahead`). That
    measure gives a factor by which their intervals are widened. It is set to 1 here, which leaves
    the bank's intervals as they were.
    """
    not_measured = asdict(Holdout(widening=1.0)) | {"by_date": ""}
    defaults = {"notices": [], "ahead": not_measured}
    return defaults | manifest | {"benchmark": facts_from_format_2(manifest["benchmark"])}


def _migrated_tables(
    items: pd.DataFrame, calibration: pd.DataFrame, benchmark: Benchmark
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Bring the tables of items and of calibration from format 1 or 2 up to format 3.

    Version 0.1 marked no item as resting on the prior. Before 0.3 no weights were saved, since a
    suite's benchmarks always counted alike.
    """
    if "on_prior" not in items:
        items = items.assign(on_prior=False)
    if "weight" not in calibration:
        calibration = calibration.assign(weight=item_weights(items, benchmark))
    return items, calibration


FORMAT = FolderFormat.of(BANK, version=3, migrations={2: _migrated_manifest})
FILES = (FORMAT.manifest, *FORMAT.files)
