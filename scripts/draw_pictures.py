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
    figure, ability = Figure((7.5, 3.6), layout="constrained"), np.linspace(-3.2, 3.2, 200)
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


if __name__ == "__main__":
    draw_curves(ROOT / "docs/curves.png")
    irt.heatmap(irt.read(ROOT / "matrices/apps-train"), ROOT / "docs/matrix.png", force=True)
