"""The command `demo`, which writes simulated results and shows three commands at work on them."""

from pathlib import Path
from typing import Annotated

from irt.cli import items, options, ranking
from irt.cli.output import show

_DEFAULT_FOLDER = Path("matrices/demo")
_N_SAMPLED = 3
_N_AUDITED = 4


def demo(
    output: Annotated[Path, options.output("DIR", "The folder to write.")] = _DEFAULT_FOLDER,
) -> None:
    """Run the whole pipeline offline, on simulated results."""
    from irt.demo import run_demo

    show("Everything below is simulated: the models, the tasks and the results.")
    run_demo(output)

    source = str(output / "appworld")
    _show_as_typed(f"irt rank {source}")
    ranking.rank(source=source)
    _show_as_typed(f"irt sample {source} -n {_N_SAMPLED}")
    items.sample(source=source, n=_N_SAMPLED)
    _show_as_typed(f"irt audit {source} -n {_N_AUDITED}")
    items.audit(source=source, n=_N_AUDITED)

    gallery = (output / "gallery/index.html").resolve()
    show()
    show(f"Raw results, matrices, fits and heatmaps are in {output}. Open the gallery:")
    show(str(gallery), indent="  ")


def _show_as_typed(command_line: str) -> None:
    show()
    show(f"$ {command_line}")
