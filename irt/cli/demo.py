"""The tour."""

from pathlib import Path
from typing import Annotated

from irt.cli import items, options, ranking
from irt.cli.output import show


def demo(
    output: Annotated[Path, options.output("DIR", "The folder to write.")] = Path("matrices/demo"),
) -> None:
    """Run the whole pipeline offline, on simulated results."""
    from irt.demo import run_demo

    show("Everything below is simulated: the models, the tasks and the results.")
    run_demo(output)
    matrix = output / "appworld"
    selection = {"source": str(matrix)}
    for words, command, arguments in (
        (f"rank {matrix}", ranking.rank, {}),
        (f"sample {matrix} -n 3", items.sample, {"n": 3}),
        (f"audit {matrix} -n 4", items.audit, {"n": 4}),
    ):
        show()
        show(f"$ irt {words}")
        command(**selection, **arguments)
    show()
    show(f"Raw results, matrices, fits and heatmaps are in {output}. Open the gallery:")
    show(str((output / "gallery/index.html").resolve()), "  ")
