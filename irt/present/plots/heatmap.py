"""Draws the heatmap of a matrix, for `irt.heatmap`.

A row is a subject and a column an item, and one unit of the axes is one row or column. The module
`pixels` gives their order and their colours. An item is constant if every attempt at it has the
best result, or every one the worst. Folding replaces those by a narrow band at each side.

A subject's figure is its overall result, and an item's rate is its mean. A suite is a matrix of
several benchmarks, and a tier is a level of difficulty with which the items are labelled.
"""

from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation, Transform, blended_transform_factory
from matplotlib.typing import ColorType

from irt.arrays import Array, Bools, Floats, Ints
from irt.data import ResponseMatrix, cells_of
from irt.data.columns import TIER
from irt.data.columns.naming import display_names
from irt.data.scales import Scale
from irt.data.suite import benchmark_codes, named_benchmarks
from irt.io.paths import PathLike
from irt.present import pixels
from irt.present.plots import figures
from irt.present.plots.figures import FONT_SIZE, INK, MUTED
from irt.subjects.slices import labels_in_order
from irt.text.phrases import count, shortened, tier_name

# The image has fewer pixels each way than the saved axes have, so that no column is lost.
_MOST_PIXELS = 1200
_SMALL_FONT_SIZE = 7.5

# These lengths are in inches. The margins hold the title, the labels and the legend.
_WIDTH = 12.0
_MARGINS = 1.6
_MARGINS_IN_PRINT = 2.3
_LEAST_HEIGHT_OF_ROWS = 0.9
_ROOMY_ROW = 0.26
_TIGHT_ROW = 0.15
_ROOM_PER_SAMPLED_NAME = 0.19
_TIER_STRIP_GAP = 0.05
_TIER_STRIP_HEIGHT = 0.16
_LEGEND_DROP = 0.52

_MOST_ROOMY_ROWS = 30
_MOST_RULED_ROWS = 40
_MOST_NAMED_ROWS = 90  # Of more subjects, only an evenly spaced sample is named.
_N_SAMPLED_NAMES = 40
_MOST_NAMED_COLUMNS = 6
_N_RATES_MARKED = 7
_N_RATES_MARKED_IN_PRINT = 4

_BAND_WIDTH = 0.025  # As a share of the columns' width.
_BAND_GAP = 0.2  # As a share of a band's width.
_BAND_HALO = 2.5  # In points. It keeps a band's words legible over its pale rows.
_NARROWEST_NAMED_BENCHMARK = 1 / 25  # As a share of the columns.
_PALEST_TIER = 0.25  # On the ramp of greens, whose start is too near white.
# An inner tick of the colour bar lies within this share of the bar's length from its middle, so as
# not to crowd the ticks at its ends.
_REACH_OF_INNER_TICKS = 0.42


@dataclass(frozen=True)
class _Picture:
    """The cells that a heatmap shows, in their order.

    Attributes:
        subjects: For each row, its subject's place in the matrix.
        accuracy: For each row, its subject's figure, as a share of the scale.
        items: For each column, its item's place in the matrix. Folded items have no column.
        rates: For each column, its item's mean, as a share of the scale.
        image: The colours of the pixels, which may be fewer than the cells.
    """

    subjects: Ints
    accuracy: Floats
    items: Ints
    rates: Floats
    image: Array

    @property
    def is_by_ability(self) -> bool:
        """Whether some row has a better figure than the one above, as a ranking by ability may."""
        return bool((np.diff(self.accuracy) > 1e-9).any())

    @property
    def is_averaged(self) -> bool:
        """Whether a pixel may stand for several cells."""
        return max(len(self.subjects), len(self.items)) > _MOST_PIXELS


def draw_heatmap(
    matrix: ResponseMatrix, ax: Axes | None, path: PathLike | None, fold: bool
) -> Axes:
    """Draw the heatmap on `ax`, or on a new figure that suits `path`, and return the axes.

    Nothing is saved. With `fold`, the constant items are folded, unless there are no others.
    """
    cells = cells_of(matrix)
    n_subjects, n_items = cells.shape
    is_varied = ~pixels.is_constant(cells)
    is_folded = fold and is_varied.any()
    picture = _picture_of(matrix, is_varied if is_folded else np.ones(n_items, bool))
    named_rows = _rows_to_name(n_subjects, ax)

    ax = _axes_for(ax, path, n_subjects, len(named_rows))
    _draw_cells(ax, picture)
    if is_folded:
        _draw_bands(ax, matrix, picture)
    _name_rows(ax, matrix, picture, named_rows)
    if named_benchmarks(matrix.benchmark):
        # Each benchmark has its own rates and tiers, so a suite shows only where each one lies.
        _mark_benchmarks(ax, matrix, picture)
        tier_swatches = []
    else:
        _mark_rates(ax, matrix, picture)
        tier_swatches = _draw_tiers(ax, matrix, picture)
    figures.title(ax, _title(matrix, picture, len(named_rows)), pad=24 if tier_swatches else 10)
    _draw_key(ax, matrix.benchmark.scale, cells.repeated, tier_swatches)
    return ax


def _picture_of(matrix: ResponseMatrix, is_shown: Bools) -> _Picture:
    """Sort the matrix, and colour the cells of the items that are shown."""
    cells = cells_of(matrix)
    accuracy, subject_order, item_order = pixels.arranged(matrix)
    shown_items = item_order[is_shown[item_order]]
    shown_cells = cells
    if not is_shown.all():
        shown_cells = cells.restricted(np.ones(len(subject_order), bool), is_shown)
    place_among_shown = np.cumsum(is_shown) - 1
    image = pixels.image(
        shown_cells,
        matrix.benchmark.scale,
        subject_order,
        place_among_shown[shown_items],
        height=_MOST_PIXELS,
        width=_MOST_PIXELS,
    )
    return _Picture(
        subjects=subject_order,
        accuracy=accuracy[subject_order],
        items=shown_items,
        rates=cells.solve_rate[shown_items],
        image=image,
    )


def _rows_to_name(n_rows: int, users_ax: Axes | None) -> Ints:
    """Choose the rows that get a name. A user's own axes get only as many as fit in them."""
    n_names = n_rows if n_rows <= _MOST_NAMED_ROWS else _N_SAMPLED_NAMES
    if users_ax is not None:
        height = users_ax.bbox.height / users_ax.figure.dpi
        n_names = min(n_names, max(int(height / _ROOM_PER_SAMPLED_NAME), 2))
    return _evenly_spaced(n_rows, n_names)


def _evenly_spaced(n_places: int, n_wanted: int) -> Ints:
    """Pick at most `n_wanted` of the places from 0, among them the first and the last."""
    return np.unique(np.linspace(0, n_places - 1, n_wanted).round().astype(int))


def _axes_for(ax: Axes | None, path: PathLike | None, n_rows: int, n_names: int) -> Axes:
    """Return the axes to draw on. A new figure is as tall as the rows' names need."""
    if n_rows <= _MOST_ROOMY_ROWS:
        room_per_name = _ROOMY_ROW
    elif n_rows <= _MOST_NAMED_ROWS:
        room_per_name = _TIGHT_ROW
    else:
        room_per_name = _ROOM_PER_SAMPLED_NAME
    height = max(n_names * room_per_name, _LEAST_HEIGHT_OF_ROWS) + _MARGINS
    height_in_print = n_names * _TIGHT_ROW + _MARGINS_IN_PRINT
    return figures.axes(ax, _WIDTH, height, path, height_in_print)


def _draw_bands(ax: Axes, matrix: ResponseMatrix, picture: _Picture) -> None:
    """Draw a band at the left for the items at the best, and one at the right for the worst."""
    n_columns = len(picture.items)
    width = _BAND_WIDTH * n_columns
    gap = _BAND_GAP * width
    rates = cells_of(matrix).solve_rate
    left_limit = 0.0
    right_limit = float(n_columns)
    if (rates == 1).any():
        left_limit = -gap - width
        _draw_band(ax, matrix, picture, share=1, span=(left_limit, -gap))
    if (rates == 0).any():
        right_limit = n_columns + gap + width
        _draw_band(ax, matrix, picture, share=0, span=(n_columns + gap, right_limit))
    ax.set_xlim(left_limit, right_limit)


def _draw_band(
    ax: Axes, matrix: ResponseMatrix, picture: _Picture, share: int, span: tuple[float, float]
) -> None:
    """Draw the items whose mean is `share` as one column, paler where a row ran fewer of them."""
    scale = matrix.benchmark.scale
    cells = cells_of(matrix)
    is_folded = cells.solve_rate == share
    n_folded = int(is_folded.sum())
    n_rows = len(picture.subjects)
    folded = cells.restricted(np.ones(n_rows, bool), is_folded)
    image = pixels.image(folded, scale, picture.subjects, np.arange(n_folded), _MOST_PIXELS, 1)
    ax.imshow(image, extent=(*span, n_rows, 0), aspect="auto", interpolation="none")
    ax.text(
        sum(span) / 2,
        n_rows / 2,
        f"{n_folded:,} {scale.words.best if share else scale.words.worst}",
        rotation=90,
        ha="center",
        va="center",
        fontsize=FONT_SIZE,
        color="white" if share else INK,
        path_effects=[withStroke(linewidth=_BAND_HALO, foreground=_colour(share, scale))],
    )


def _draw_cells(ax: Axes, picture: _Picture) -> None:
    n_rows = len(picture.subjects)
    n_columns = len(picture.items)
    ax.imshow(picture.image, extent=(0, n_columns, n_rows, 0), aspect="auto", interpolation="none")
    ax.spines[:].set(visible=True, color=MUTED, linewidth=0.5)
    if n_rows <= _MOST_RULED_ROWS:
        ax.hlines(range(1, n_rows), 0, n_columns, "white", linewidth=0.6)


def _name_rows(ax: Axes, matrix: ResponseMatrix, picture: _Picture, named_rows: Ints) -> None:
    """Label rows with their subjects' names and figures. If only some are, ticks point to them."""
    names = display_names(matrix.subjects)
    labels = []
    for row in named_rows:
        subject = matrix.subjects.index[picture.subjects[row]]
        figure = matrix.benchmark.scale.shown(picture.accuracy[row])
        labels.append(f"{figures.name(ax, names[subject])}  {figure}")
    n_rows = len(picture.subjects)
    font_size = FONT_SIZE if n_rows <= _MOST_ROOMY_ROWS else _SMALL_FONT_SIZE
    ax.set_yticks(named_rows + 0.5, labels, fontsize=font_size)
    ax.tick_params(axis="y", length=0 if len(named_rows) == n_rows else 3, color=MUTED)


def _mark_rates(ax: Axes, matrix: ResponseMatrix, picture: _Picture) -> None:
    """Label a few columns with their items' rates or, of up to six, each with its id as well."""
    scale = matrix.benchmark.scale
    n_columns = len(picture.items)
    if n_columns <= _MOST_NAMED_COLUMNS:
        ids = matrix.items.index[picture.items]
        labels = [
            f"{figures.label(item, 24)}\n{scale.shown(rate, rough=True)}"
            for item, rate in zip(ids, picture.rates, strict=True)
        ]
        ax.set_xticks(np.arange(n_columns) + 0.5, labels, fontsize=_SMALL_FONT_SIZE)
    else:
        n_marked = _N_RATES_MARKED_IN_PRINT if figures.is_for_print(ax) else _N_RATES_MARKED
        columns = _evenly_spaced(n_columns, n_marked)
        labels = [scale.shown(rate, rough=True) for rate in picture.rates[columns]]
        ax.set_xticks(columns + 0.5, labels)

    order = "from easiest to hardest"
    if picture.is_by_ability:
        # Where subjects ran different items, an item's rate may not tell how hard it is.
        order = "from the best results to the worst"
    _label_columns(ax, picture, f"Items {order}, marked by {scale.words.item_mean}")


def _mark_benchmarks(ax: Axes, matrix: ResponseMatrix, picture: _Picture) -> None:
    """Part a suite's benchmarks by lines, and name those that are wide enough."""
    names = np.array([figures.label(name, 16) for name in named_benchmarks(matrix.benchmark)])
    benchmark_of_column = benchmark_codes(matrix.items, matrix.benchmark)[picture.items]
    widths = np.bincount(benchmark_of_column, minlength=len(names))
    ends = np.cumsum(widths)
    ax.vlines(ends[:-1], 0, len(picture.subjects), INK, linewidth=0.8)

    is_named = widths / widths.sum() > _NARROWEST_NAMED_BENCHMARK
    middles = ends - widths / 2
    rotation = 90 if figures.is_for_print(ax) else 0
    ax.set_xticks(middles[is_named], names[is_named], rotation=rotation)
    n_unnamed = (~is_named).sum()
    unnamed = f" ({n_unnamed} too narrow to name)" if n_unnamed else ""
    _label_columns(ax, picture, f"Benchmarks{unnamed}, each from easiest to hardest")


def _label_columns(ax: Axes, picture: _Picture, description: str) -> None:
    if picture.is_averaged:
        description += "; neighbouring cells are averaged"
    ax.set_xlabel(description, color=MUTED, fontsize=FONT_SIZE)


def _draw_tiers(ax: Axes, matrix: ResponseMatrix, picture: _Picture) -> list[Patch]:
    """Draw a strip above the columns, darker for harder tiers, and return its legend's swatches.

    There is no strip, and no swatch, unless there are from one to ten tiers.
    """
    tiers = labels_in_order(matrix, TIER)
    if not 0 < len(tiers) <= pixels.MOST_COLOURED_TIERS:
        return []
    colours = colormaps["Greens"](np.linspace(_PALEST_TIER, 1, len(tiers)))[:, :3]

    left_limit, right_limit = ax.get_xlim()
    full_width = right_limit - left_limit  # This takes in the bands, which the strip does not.
    start = -left_limit / full_width
    width = len(picture.items) / full_width
    box = (start, _TIER_STRIP_GAP, width, _TIER_STRIP_HEIGHT)
    strip = ax.inset_axes(box, transform=_inches_above(ax, edge=1))
    strip.imshow(_tier_image(matrix, picture, tiers, colours), aspect="auto", interpolation="none")
    strip.set(xticks=[], frame_on=False)
    strip.set_yticks([0], [TIER], fontsize=FONT_SIZE, color=MUTED)
    strip.tick_params(length=0)
    return [
        Patch(color=colour, label=figures.label(tier_name(tier), 16))
        for tier, colour in zip(tiers, colours, strict=True)
    ]


def _tier_image(
    matrix: ResponseMatrix, picture: _Picture, tiers: list[str], colours: Floats
) -> Floats:
    """Return one row of pixels, each in the mean colour of the tiers of its columns."""
    palette = np.vstack([colours, pixels.UNOBSERVED])  # The last is for an item with no tier.
    place_of_tier = {tier: place for place, tier in enumerate(tiers)}
    colour_of_item = matrix.items[TIER].map(place_of_tier).fillna(len(tiers)).to_numpy(int)
    _, n_pixels, _ = picture.image.shape
    pixel_of_column = pixels.bins_of(np.arange(len(picture.items)), n_pixels)
    counts = np.zeros((n_pixels, len(palette)))
    np.add.at(counts, (pixel_of_column, colour_of_item[picture.items]), 1)
    mean_colours: Floats = counts @ palette / counts.sum(axis=1, keepdims=True)
    return mean_colours[np.newaxis].clip(0, 1)


def _title(matrix: ResponseMatrix, picture: _Picture, n_named: int) -> str:
    n_subjects, n_items = matrix.shape
    subjects = count(n_subjects, "subject")
    if n_named < n_subjects:
        subjects += f" ({n_named} names shown)"
    if picture.is_by_ability:
        subjects += ", by ability,"
    return f"{shortened(matrix.benchmark.title, 60)}: {subjects} × {count(n_items, 'item')}"


def _draw_key(ax: Axes, scale: Scale, has_trials: bool, tier_swatches: list[Patch]) -> None:
    """Explain the colours: by a swatch for each outcome that has a name, or else by a bar.

    The middling outcome has a swatch only if there are repeated trials.
    """
    swatches = []
    if scale.swatches:
        worst, middling, best = scale.swatches
        swatches.append(_swatch(best, _colour(1.0, scale)))
        if has_trials:
            swatches.append(_swatch(middling, _colour(0.5, scale)))
        swatches.append(_swatch(worst, _colour(0.0, scale)))
    else:
        _draw_colour_bar(ax, scale)
    swatches.append(_swatch("unobserved", "white"))
    swatches += tier_swatches

    if figures.is_for_print(ax):
        figures.legend(ax, handles=swatches)
        return
    ax.legend(
        handles=swatches,
        loc="upper center",
        bbox_to_anchor=(0.5, -_LEGEND_DROP),
        bbox_transform=_inches_above(ax, edge=0),
        ncols=7,
        frameon=False,
        fontsize=FONT_SIZE,
        handlelength=1.1,
        columnspacing=1.3,
    )


def _draw_colour_bar(ax: Axes, scale: Scale) -> None:
    """Draw the ramp of scores at the right, with ticks at its ends and at round scores between."""
    ramp = ListedColormap(pixels.shade(np.linspace(0, 1, 256), scale))
    bar = ax.figure.colorbar(ScalarMappable(cmap=ramp), cax=ax.inset_axes((1.012, 0, 0.012, 1)))
    locator = MaxNLocator(5, steps=[1, 2, 2.5, 5, 10])
    round_scores = np.array(locator.tick_values(scale.min_score, scale.max_score))
    is_inner = np.abs(scale.shares(round_scores) - 0.5) < _REACH_OF_INNER_TICKS
    scores = np.array([scale.min_score, *round_scores[is_inner], scale.max_score])
    labels = [scale.tick(score) for score in scores]
    bar.set_ticks(list(scale.shares(scores)), labels=labels, fontsize=FONT_SIZE)
    heading = "score (lower is better)" if scale.lower_is_better else "score"
    bar.set_label(heading, fontsize=FONT_SIZE)


def _colour(share: float, scale: Scale) -> ColorType:
    red, green, blue = pixels.shade(share, scale)
    return red, green, blue


def _swatch(name: str, colour: ColorType) -> Patch:
    return Patch(facecolor=colour, edgecolor=MUTED, linewidth=0.5, label=name)


def _inches_above(ax: Axes, edge: float) -> Transform:
    """Measure across in shares of the axes, and up in inches from their bottom (0) or top (1)."""
    upward = ax.figure.dpi_scale_trans + ScaledTranslation(0, edge, ax.transAxes)  # type: ignore[arg-type]
    return blended_transform_factory(ax.transAxes, upward)
