"""The command `demo`, which writes example results and shows three commands at work on them."""

from pathlib import Path
from typing import Annotated

from irt.cli import items, options, ranking
from irt.cli.output import show

_DEFAULT_FOLDER = Path("matrices/demo")
_N_RANKED = 5
_N_SAMPLED = 3


def demo(
    output: Annotated[Path, options.output("DIR", "The folder to write.")] = _DEFAULT_FOLDER,
) -> None:
    """Write example matrices and a gallery of reports, and try some commands on them."""
    from irt.demo import run_demo

    run_demo(output)

    real = str(output / "swebench-verified")
    show("These are real results of coding agents on SWE-bench Verified.")
    _show_as_typed(f"irt rank {real} -n {_N_RANKED}")
    ranking.rank(source=real, n=_N_RANKED)
    _show_as_typed(f"irt audit {real}")
    items.audit(source=real)

    simulated = str(output / "appworld")
    show()
    show("The real results come without the tasks' text, so these agents and tasks are simulated.")
    _show_as_typed(f"irt sample {simulated} -n {_N_SAMPLED}")
    items.sample(source=simulated, n=_N_SAMPLED)

    gallery = (output / "gallery/index.html").resolve()
    show(f"Raw results, matrices, fits and heatmaps are in {output}. Open the gallery:")
    show(str(gallery), indent="  ")


def _show_as_typed(command_line: str) -> None:
    show()
    show(f"$ {command_line}")
