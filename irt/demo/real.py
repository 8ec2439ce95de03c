"""The real results that ship with irt, which hold ids and outcomes and no task's text."""

from pathlib import Path

from irt.data import ResponseMatrix

NAMES = ("swebench-verified", "apps-tests", "apps-train")

_PACKAGE = Path(__file__).parents[1]
# A wheel has its own copy of the repository's folder.
_IN_WHEEL = _PACKAGE / "matrices"
_IN_CLONE = _PACKAGE.parent / "matrices"


def real_matrices() -> dict[str, ResponseMatrix]:
    """Open each of them, by its folder's name."""
    folder = _IN_WHEEL if _IN_WHEEL.is_dir() else _IN_CLONE
    return {name: ResponseMatrix.load(folder / name) for name in NAMES}


def write_swebench_tables(folder: Path, matrix: ResponseMatrix) -> None:
    """Write SWE-bench Verified's results as the three tables that a user would start from."""
    folder.mkdir(parents=True)
    results = matrix.responses[["subject", "item", "response"]].astype({"response": int})
    results.to_csv(folder / "results.csv", index=False, header=["model", "task_id", "passed"])
    matrix.items.to_csv(folder / "tasks.csv", index_label="task_id")
    matrix.subjects.to_csv(folder / "models.csv", index_label="model")
