"""Draws the manual's pictures again."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.special import expit

import irt

ROOT = Path(__file__).resolve().parents[1]
# Each item's difficulty, discrimination, and the place of its label.
CURVES = {
    "An easy item": (-1.5, 2.2, (-0.6, 1.02)),
    "A hard item": (1.4, 2.2, (2.25, 0.79)),
    "A flat item says little": (0.0, 0.25, (1.95, 0.55)),
    "A wrong key": (-1.9, -1.3, (1.6, 0.04)),
}


def draw_curves(path: Path) -> None:
    figure = Figure((7.5, 3.6), layout="constrained")
    ability = np.linspace(-3.2, 3.2, 200)
    ax = figure.subplots()
    for name, (difficulty, discrimination, place) in CURVES.items():
        [line] = ax.plot(ability, expit(discrimination * (ability - difficulty)), linewidth=2)
        ax.text(*place, name, color=line.get_color())
    ax.plot([1.4, 1.4], [0, 0.5], ":", color="C1")
    ax.plot(1.4, 0.5, "o", color="C1")
    ax.text(1.47, 0.3, "Its difficulty is 1.4", color="C1")
    ax.set(xlabel="Ability of the model", ylabel="Chance of passing", ylim=(0, 1.08))
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)


def draw_matrix(matrix: irt.ResponseMatrix, path: Path) -> None:
    """Draw a heatmap that is low enough to share the README's first screen with two examples."""
    figure = Figure((12, 3.8), layout="constrained")
    irt.heatmap(matrix, ax=figure.subplots())
    figure.savefig(path, dpi=150)


if __name__ == "__main__":
    swebench = irt.read(ROOT / "matrices/swebench-verified")
    apps = irt.read(ROOT / "matrices/apps-tests")
    draw_curves(ROOT / "docs/curves.png")
    draw_matrix(swebench, ROOT / "docs/matrix.png")
    irt.plot_health(swebench, ROOT / "docs/best.png", force=True)
    irt.plot_ranking(irt.rank(apps).head(12), ROOT / "docs/ranking.png", force=True)
