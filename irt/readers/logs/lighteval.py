"""lighteval: `details/<model>/<time>/details_<task>_<time>.parquet`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from irt.data.columns.answers import KEY_JOINT
from irt.io import files, jsonfiles
from irt.io.parquet import read_records
from irt.readers.logs.runs import Run, Sample, plain_text, settings_of, within

NAME = "lighteval"
_FILE = re.compile(r"details_(.+)_(\d{4}-\d\d-\d\dT[\d.:-]+)\.parquet", re.I)
_READ = ("doc", "metric", "metrics", "example")


def recognises(path: Path) -> bool:
    return bool(_FILE.fullmatch(path.name))


def read(path: Path) -> Iterator[Run]:
    [(name, time)] = _FILE.findall(path.name)
    run_folder = files.absolute(path).parent
    top = next((folder for folder in run_folder.parents if folder.name == "details"), None)
    model = run_folder.parent.relative_to(top).as_posix() if top else run_folder.parent.name
    # The name is task|shots, and in older versions suite|task|shots.
    *_, task, shots = name.split("|") if "|" in name else (name, "")
    with jsonfiles.shaped_like(path, f"a details file of {NAME}"):
        # Older versions write __doc__ and __metric__.
        rows = read_records(path, lambda column: column.strip("_") in _READ)
        samples = [
            _sample({k.strip("_"): v for k, v in row.items()}, n) for n, row in enumerate(rows)
        ]
        summary_file = top and top.with_name("results") / model / f"results_{time}.json"
        summary = jsonfiles.load(summary_file) if summary_file and summary_file.is_file() else {}
        figures = (
            within(summary, "results", name)
            or within(summary, "results", name.replace("|", ":"))
            or {}
        )
        stated = {metric: float(v) for metric, v in figures.items() if isinstance(v, int | float)}
        general = summary.get("config_general") or {}
        sampling = settings_of(within(general, "model_config", "generation_parameters"))
    model = str(general.get("model_name") or model)  # The folder's lacks a path's first slash.
    yield Run(
        str(path),
        model,
        task,
        samples,
        task_settings=settings_of({"shots": shots}) | sampling,
        stated=stated,
    )


def _sample(row: dict[str, Any], position: int) -> Sample:
    doc, figures = row.get("doc") or {}, row["metric" if "metric" in row else "metrics"]
    scores = {name: float(v) for name, v in figures.items() if isinstance(v, int | float)}
    question = plain_text(doc.get("original_query") or doc.get("query") or row.get("example"))
    choices, gold = doc.get("choices") or [], doc.get("gold_index", [])
    right = [k for k in (gold if isinstance(gold, list) else [gold]) if 0 <= k < len(choices)]
    key = KEY_JOINT.join(filter(None, (plain_text(choices[k]) for k in right))) or None
    # Where the answer is generated, the choices are only the keys.
    options = list(choices) if len(choices) > len(right) else None
    return Sample(
        str(doc.get("id") or position),
        scores,
        text=question,
        key=key,
        document=question,
        choices=options,
    )
