"""What every plot shares: its colours, its axes, title and legend, and how it is saved.

A plot starts with `axes` and ends with `finish`. Nothing here touches pyplot or leaves Matplotlib's
global settings changed.

A new figure that will be saved as PDF or SVG is taken to be for print. It is made narrow, so that
it is still legible in one column of a paper, and its title, legend and labels adapt to that.
"""

import io
import textwrap
import warnings
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from irt.errors import IrtError, notify
from irt.io.outputs import Output, writing_file
from irt.io.paths import PathLike
from irt.text.phrases import listing, one_line

INK = "#1c2430"
MUTED = "#5b6573"
RULE = "#d5d9df"
BLUE = "#17458f"
ORANGE = "#c2570c"
# These two stand for subjects and for items, and are kept apart from the colours of outcomes.
PURPLE = "#6b3fa0"
TEAL = "#1b8577"

DPI = 150
FONT_SIZE = 9
_NOTEBOOK_DPI = 100
_PRINT_WIDTH = 4.5  # In inches. Shrunk to a column of 3.3, text of 9 points is still 6.6.

# These lengths are in characters.
_LONGEST_TITLE = 110
_LONGEST_NAME = 44
_LONGEST_NAME_IN_PRINT = 30
_PRINT_TITLE_LINE = 48
_PRINT_LEGEND_LINE = 58
_LEGEND_HANDLE = 5  # The room that a legend's swatch and gaps take beside its text.
_PRINT_X_LABEL_LINE = 52
_PRINT_X_LABEL_LINE_BESIDE_NAMES = 30
_LONGEST_TICK_FIGURE = 10  # A longer label of a row is taken for a name.

_SAVING_SETTINGS: dict[Any, Any] = {
    "svg.hashsalt": "irt",  # Otherwise the ids within an SVG are random.
    "svg.fonttype": "none",  # Text stays text.
    "pdf.fonttype": 42,  # Journals refuse Matplotlib's default Type 3 fonts.
}
# Without these, each format stamps the file with the time or with Matplotlib's version.
_METADATA_BY_SUFFIX: dict[str, dict[str, Any]] = {
    ".png": {"Software": None},
    ".svg": {"Date": None, "Creator": None},
    ".pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}


class NotebookFigure(Figure):
    """A figure that a notebook can show, although pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        return _png_for_notebook(self)


class NotebookAxes(Axes):
    """Axes that a notebook shows as their whole figure, since a plot returns its axes."""

    def _repr_png_(self) -> bytes:
        return _png_for_notebook(self.figure.figure)


def axes(
    ax: Axes | None,
    width: float,
    height: float,
    path: PathLike | None = None,
    height_in_print: float = 3.6,
    is_narrow: bool = False,
) -> Axes:
    """Return styled axes to draw on: `ax` if the user gave it, and otherwise a new figure's.

    The sizes are in inches. If `path`, where the figure will be saved, makes it one for print, it
    gets the width for print and `height_in_print`. `is_narrow` asks for that size in any case.
    """
    check_format(path)
    if ax is not None:
        return styled(ax)
    is_vector = path is not None and _suffix_of(path) != ".png"
    size = (_PRINT_WIDTH, height_in_print) if is_vector or is_narrow else (width, height)
    figure = NotebookFigure(size, DPI, layout="constrained")
    return styled(figure.add_subplot(axes_class=NotebookAxes))


def styled(ax: Axes) -> Axes:
    """Give axes the look of all our plots, with pale lines at the left and the bottom only."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(RULE)
    ax.tick_params(colors=RULE, labelcolor=INK, labelsize=FONT_SIZE)
    return ax


def is_for_print(ax: Axes) -> bool:
    """Say whether `axes` made this figure narrow, for print. A user's own figure never is."""
    return isinstance(ax.figure, NotebookFigure) and ax.figure.get_figwidth() == _PRINT_WIDTH


def title(ax: Axes, text: str, pad: float = 10, width: int | None = None) -> None:
    """Set a title `pad` points above the axes or, in print, wrapped across the whole figure.

    Above the axes, it is wrapped only if a `width` is given, in characters.
    """
    line = label(text, _LONGEST_TITLE)
    if is_for_print(ax):
        lines = textwrap.fill(line, _PRINT_TITLE_LINE)
        ax.figure.suptitle(lines, x=0.01, ha="left", fontsize=10, fontweight="bold", color=INK)
    else:
        lines = textwrap.fill(line, width, break_on_hyphens=False) if width else line
        ax.set_title(lines, loc="left", fontsize=11, fontweight="bold", color=INK, pad=pad)


def legend(ax: Axes, **options: Any) -> None:
    """Add a legend at the right or, in print, below. `options` go to Matplotlib's `legend`."""
    if not is_for_print(ax):
        ax.legend(
            frameon=False, fontsize=FONT_SIZE, loc="upper left", bbox_to_anchor=(1, 1), **options
        )
        return
    drawn_handles, _ = ax.get_legend_handles_labels()
    handles = options.get("handles") or drawn_handles
    ax.figure.legend(
        frameon=False,
        fontsize=FONT_SIZE,
        loc="outside lower center",
        ncols=_legend_columns([str(handle.get_label()) for handle in handles]),
        handlelength=1.1,
        columnspacing=1.2,
        **options,
    )


def tick_dates(ax: Axes, most_ticks: int) -> None:
    """Label an x axis of dates, as briefly as their span allows."""
    locator = AutoDateLocator(minticks=2, maxticks=most_ticks)  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]


def name(ax: Axes, text: str) -> str:
    """Make a name short enough to label a row of these axes."""
    return label(text, _LONGEST_NAME_IN_PRINT if is_for_print(ax) else _LONGEST_NAME)


def label(text: str, length: int = _LONGEST_NAME) -> str:
    """Make a user's text fit to draw: on one line, and cut in the middle if over `length` long.

    Its dollar signs are escaped, since Matplotlib would take them to start a formula.
    """
    line = one_line(text)
    if len(line) > length:
        half = length // 2
        line = f"{line[:half]}…{line[-(half - 1) :]}"
    return line.replace("$", r"\$")


def check_format(path: PathLike | None) -> None:
    """Refuse a path whose ending names no format that a picture can be saved in."""
    if path is not None and _suffix_of(path) not in _METADATA_BY_SUFFIX:
        suffixes = listing(_METADATA_BY_SUFFIX, last="or")
        raise IrtError(f"{path}: a picture's name must end in {suffixes}.")


def finish(ax: Axes, path: PathLike | None, force: bool = False) -> Axes:
    """Save the figure if there is a path, and return its axes.

    The same figure always gives the same bytes. Without `force`, the only file that is replaced is
    a picture that irt saved and that nobody has edited since.
    """
    if is_for_print(ax):
        _wrap_x_label(ax)
    if path is None:
        return ax
    check_format(path)
    metadata = _METADATA_BY_SUFFIX[_suffix_of(path)]
    with (
        writing_file(path, Output("picture", force=force)) as scratch,
        mpl.rc_context(_SAVING_SETTINGS),
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        ax.figure.figure.savefig(scratch, dpi=DPI, metadata=metadata, facecolor="white")
    if any("missing from font" in str(warning.message) for warning in caught):
        notify(
            f"{Path(path).name}: the font lacks some letters in the names. The HTML report shows "
            "them all."
        )
    return ax


def _suffix_of(path: PathLike) -> str:
    return Path(path).suffix.lower()


def _png_for_notebook(figure: Figure) -> bytes:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=_NOTEBOOK_DPI)
    return png.getvalue()


def _legend_columns(texts: list[str]) -> int:
    """Count the columns of a legend in print: all its entries if they fit a line, or else fewer."""
    widths = [len(text) + _LEGEND_HANDLE for text in texts]
    fits_one_line = sum(widths) <= _PRINT_LEGEND_LINE
    n_columns = len(widths) if fits_one_line else _PRINT_LEGEND_LINE // max(widths)
    return max(n_columns, 1)


def _wrap_x_label(ax: Axes) -> None:
    """Wrap the label under the axes to their width in print, which named rows make narrower."""
    has_names = any(len(tick.get_text()) > _LONGEST_TICK_FIGURE for tick in ax.get_yticklabels())
    width = _PRINT_X_LABEL_LINE_BESIDE_NAMES if has_names else _PRINT_X_LABEL_LINE
    lines = [textwrap.fill(line, width) for line in ax.get_xlabel().splitlines()]
    ax.xaxis.label.set_text("\n".join(lines))
