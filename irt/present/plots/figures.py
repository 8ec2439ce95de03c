"""What the pictures share. Nothing here touches pyplot or Matplotlib's global settings."""

import io
import textwrap
import warnings
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from irt.errors import IrtError, notify
from irt.io.outputs import Output, writing_file
from irt.io.storage import PathLike
from irt.text.phrases import listing, one_line

INK, MUTED, RULE = "#1c2430", "#5b6573", "#d5d9df"
BLUE = "#17458f"
PURPLE, TEAL = "#6b3fa0", "#1b8577"  # for subjects and items, apart from the colours of outcomes
DPI = 150
_PRINT_WIDTH = 4.5  # inches. In a column of 3.3, text of 9 points is still 6.6.
# Text stays text, and journals refuse Matplotlib's default Type 3 fonts.
_SAVING: dict[Any, Any] = {"svg.hashsalt": "irt", "svg.fonttype": "none", "pdf.fonttype": 42}
# Without these, each format stamps the file with the time or with Matplotlib's version.
_METADATA: dict[str, dict[str, Any]] = {
    ".png": {"Software": None},
    ".svg": {"Date": None, "Creator": None},
    ".pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}


class NotebookFigure(Figure):
    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=100)
        return buffer.getvalue()


class NotebookAxes(Axes):
    def _repr_png_(self) -> bytes:
        assert isinstance(self.figure, NotebookFigure)
        return self.figure._repr_png_()


def axes(
    ax: Axes | None,
    width: float,
    height: float,
    path: PathLike | None = None,
    height_in_print: float = 3.6,
) -> Axes:
    """A new figure that is bound for PDF or SVG is narrow, to be legible at a column's width."""
    check_format(path)
    if ax is None:
        is_vector = path is not None and Path(path).suffix.lower() != ".png"
        size = (_PRINT_WIDTH, height_in_print) if is_vector else (width, height)
        ax = NotebookFigure(size, DPI, layout="constrained").add_subplot(axes_class=NotebookAxes)
    return styled(ax)


def styled(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(RULE)
    ax.tick_params(colors=RULE, labelcolor=INK, labelsize=9)
    return ax


def is_for_print(ax: Axes) -> bool:
    return isinstance(ax.figure, NotebookFigure) and ax.figure.get_figwidth() == _PRINT_WIDTH


def title(ax: Axes, text: str, pad: float = 10) -> None:
    if is_for_print(ax):
        ax.figure.suptitle(
            textwrap.fill(label(text, 110), 48),
            x=0.01,
            ha="left",
            fontsize=10,
            fontweight="bold",
            color=INK,
        )
    else:
        ax.set_title(
            label(text, 110), loc="left", fontsize=11, fontweight="bold", color=INK, pad=pad
        )


def legend(ax: Axes, **options: Any) -> None:
    """At the right or, in print, below."""
    if is_for_print(ax):
        texts = [
            one.get_label() for one in options.get("handles") or ax.get_legend_handles_labels()[0]
        ]
        n_columns = (
            58 // (max(map(len, map(str, texts)), default=0) + 5)
            if sum(len(str(one)) + 5 for one in texts) > 58
            else len(texts)
        )
        ax.figure.legend(
            frameon=False,
            fontsize=9,
            loc="outside lower center",
            ncols=max(n_columns, 1),
            handlelength=1.1,
            columnspacing=1.2,
            **options,
        )
    else:
        ax.legend(frameon=False, fontsize=9, loc="upper left", bbox_to_anchor=(1, 1), **options)


def name(ax: Axes, text: str) -> str:
    """For the label of a row."""
    return label(text, 30 if is_for_print(ax) else 44)


def label(text: str, length: int = 44) -> str:
    """Users' text on one line, cut in the middle, with no dollar sign to start a formula."""
    line = one_line(text)
    if len(line) > length:
        line = f"{line[: length // 2]}…{line[1 - length // 2 :]}"
    return line.replace("$", r"\$")


def check_format(path: PathLike | None) -> None:
    if path is not None and Path(path).suffix.lower() not in _METADATA:
        raise IrtError(f"{path}: a picture's name must end in {listing(_METADATA, last='or')}.")


def finish(ax: Axes, path: PathLike | None, force: bool = False) -> Axes:
    """Save the figure, if there is a path."""
    if path is None:
        return ax
    check_format(path)
    if is_for_print(ax):
        is_named = max((len(one.get_text()) for one in ax.get_yticklabels()), default=0) > 10
        lines = (
            textwrap.fill(line, 30 if is_named else 52) for line in ax.get_xlabel().splitlines()
        )
        ax.xaxis.label.set_text("\n".join(lines))
    figure, metadata = ax.figure.figure, _METADATA[Path(path).suffix.lower()]
    with (
        writing_file(path, Output("picture", force=force)) as scratch,
        mpl.rc_context(_SAVING),
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        figure.savefig(scratch, dpi=DPI, metadata=metadata, facecolor="white")
    if any("missing from font" in str(warning.message) for warning in caught):
        notify(
            f"{Path(path).name}: the font lacks some letters in the names. The HTML report shows "
            "them all."
        )
    return ax
