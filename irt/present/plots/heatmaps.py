"""The sorted heatmap."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation, Transform, blended_transform_factory

from irt.arrays import Bools, Ints
from irt.data import Cells, ResponseMatrix, cells_of
from irt.data.columns import TIER
from irt.data.columns.naming import display_names
from irt.data.scales import Scale
from irt.data.suite import benchmark_codes
from irt.interface import public
from irt.io.storage import PathLike
from irt.present import pixels
from irt.present.plots import figures
from irt.subjects.slices import labels_in_order
from irt.text.phrases import count, shortened, tier_name

_WIDTH = 12.0  # inches
_PIXELS = (1200, 1200)  # at most; fewer than the axes have, so that no column is lost
_MOST_NAMED = 90
_MOST_TIERS = 10
_MOST_LABELLED = 6
_BAND = 0.025  # of the width


@public
def heatmap(
    matrix: ResponseMatrix,
    path: PathLike | None = None,
    *,
    ax: Axes | None = None,
    fold: bool = False,
    force: bool = False,
) -> Axes:
    """Draw the matrix, with the strongest subjects and easiest items at the top left.

    With `path`, save it as PNG, SVG or PDF. `fold` puts the items that all or none pass into
    narrow bands.

    >>> ax = irt.heatmap(irt.simulate(10, 40), "matrix.png")
    """
    cells, scale = cells_of(matrix), matrix.benchmark.scale
    n_subjects, n_items = cells.shape
    means, subjects, items = pixels.arranged(matrix)
    named = (
        np.arange(n_subjects)
        if n_subjects <= _MOST_NAMED
        else np.linspace(0, n_subjects - 1, 40).round().astype(int)
    )
    row_height = 0.26 if n_subjects <= 30 else 0.15 if n_subjects <= _MOST_NAMED else 0.19
    height = max(len(named) * row_height, 0.9)
    ax = figures.axes(ax, _WIDTH, height + 1.6, path, height_in_print=2.3 + 0.15 * len(named))
    is_varied = ~np.isin(cells.solve_rate, (0, 1))
    if fold and is_varied.any():
        _draw_bands(ax, cells, scale, int(is_varied.sum()))
        cells = cells.restricted(np.ones(n_subjects, bool), is_varied)
        items = (np.cumsum(is_varied) - 1)[items[is_varied[items]]]
    else:
        is_varied[:] = True
    picture = pixels.image(cells, scale, subjects, items, *_PIXELS)
    ax.imshow(picture, extent=(0, len(items), n_subjects, 0), aspect="auto", interpolation="none")
    ax.spines[:].set(visible=True, color=figures.MUTED, linewidth=0.5)
    if n_subjects <= 40:
        ax.hlines(range(1, n_subjects), 0, len(items), "white", linewidth=0.6)
    accuracy = map(scale.shown, means[subjects[named]])
    names = (
        f"{figures.name(ax, name)}  {a}"
        for name, a in zip(
            matrix.subjects.index.map(display_names(matrix.subjects))[subjects[named]],
            accuracy,
            strict=True,
        )
    )
    ax.set_yticks(named + 0.5, list(names), fontsize=9 if n_subjects <= 30 else 7.5)
    ax.tick_params(axis="y", length=0 if len(named) == n_subjects else 3, color=figures.MUTED)
    ticks = np.unique(
        np.linspace(
            0, len(items) - 1, 4 if figures.is_for_print(ax) and len(items) > _MOST_LABELLED else 7
        )
        .round()
        .astype(int)
    )
    ax.set_xticks(
        ticks + 0.5,
        [scale.shown(rate, rough=True) for rate in cells.solve_rate[items[ticks]]],
    )
    is_by_ability = bool((np.diff(means[subjects]) > 1e-9).any())
    order = "from the best results to the worst" if is_by_ability else "from easiest to hardest"
    averaged = "; neighbouring cells are averaged" if picture.shape[:2] != cells.shape else ""
    ax.set_xlabel(
        f"Items {order}, marked by {scale.words.item_mean}{averaged}",
        color=figures.MUTED,
        fontsize=9,
    )
    tiers = []
    if matrix.benchmark.is_suite:
        _mark_benchmarks(ax, matrix, is_varied, averaged)
    else:
        tiers = _draw_tiers(ax, matrix, is_varied, items, picture.shape[1])
        if len(items) <= _MOST_LABELLED:
            ids = [figures.label(item, 24) for item in matrix.items.index[is_varied][items]]
            rates = (scale.shown(rate, rough=True) for rate in cells.solve_rate[items])
            ax.set_xticks(ticks + 0.5, list(map("{}\n{}".format, ids, rates)), fontsize=7.5)
    some = f" ({len(named)} named)" if len(named) < n_subjects else ""
    some += ", by ability," * is_by_ability
    heading = (
        f"{shortened(matrix.benchmark.title, 60)}: {count(n_subjects, 'subject')}{some} × "
        f"{count(n_items, 'item')}"
    )
    figures.title(ax, heading, pad=24 if tiers else 10)
    _draw_legend(ax, scale, cells.repeated, tiers)
    return figures.finish(ax, path, force)


def _draw_bands(ax: Axes, cells: Cells, scale: Scale, n_varied: int) -> None:
    width, limits = _BAND * n_varied, [0.0, float(n_varied)]
    words = scale.words.best, scale.words.worst
    for side, start in enumerate((-1.2 * width, n_varied + 0.2 * width)):
        if n := int((cells.solve_rate == 1 - side).sum()):
            colour = tuple(pixels.shade(1.0 - side, scale))
            ax.axvspan(start, start + width, color=colour, linewidth=0)
            ax.text(
                start + width / 2,
                cells.shape[0] / 2,
                f"{n:,} {words[side]}",
                rotation=90,
                ha="center",
                va="center",
                fontsize=9,
                color=figures.INK if side else "white",
            )
            limits[side] = start + side * width
    ax.set_xlim(limits[0], limits[1])


def _mark_benchmarks(ax: Axes, matrix: ResponseMatrix, is_shown: Bools, averaged: str) -> None:
    sizes = np.bincount(benchmark_codes(matrix.items, matrix.benchmark), is_shown)
    ends, is_wide = np.cumsum(sizes), sizes > sizes.sum() / 25
    names = np.array([figures.label(part.name, 16) for part in matrix.benchmark.parts])
    ax.vlines(ends[:-1], 0, len(matrix.subjects), figures.INK, linewidth=0.8)
    ax.set_xticks(
        (ends - sizes / 2)[is_wide], names[is_wide], rotation=90 * figures.is_for_print(ax)
    )
    unnamed = f" ({(~is_wide).sum()} too narrow to name)" * (not is_wide.all())
    label = f"Benchmarks{unnamed}, each from easiest to hardest{averaged}"
    ax.set_xlabel(label, color=figures.MUTED, fontsize=9)


def _draw_tiers(
    ax: Axes, matrix: ResponseMatrix, is_shown: Bools, items: Ints, width: int
) -> list[Patch]:
    tiers = labels_in_order(matrix, TIER)
    if not 0 < len(tiers) <= _MOST_TIERS:
        return []
    colours = colormaps["Greens"](np.linspace(0.25, 1, len(tiers)))[:, :3]
    codes = (
        matrix.items[TIER]
        .map(dict(zip(tiers, range(len(tiers)), strict=True)))
        .fillna(len(tiers))
        .to_numpy(int)[is_shown]
    )
    shares = np.zeros((width, len(tiers) + 1))
    np.add.at(shares, (pixels.bins_of(items, width), codes), 1)
    left, right = ax.get_xlim()
    box = (-left / (right - left), 0.05, len(items) / (right - left), 0.16)
    strip = ax.inset_axes(box, transform=_inches_from(ax, 1))
    mixed = shares @ np.vstack([colours, pixels.UNOBSERVED]) / shares.sum(axis=1, keepdims=True)
    strip.imshow(mixed[None].clip(0, 1), aspect="auto", interpolation="none")
    strip.set(xticks=[], frame_on=False)
    strip.set_yticks([0], [TIER], fontsize=9, color=figures.MUTED)
    strip.tick_params(length=0)
    return [
        Patch(color=colour, label=figures.label(tier_name(tier), 16))
        for tier, colour in zip(tiers, colours, strict=True)
    ]


def _inches_from(ax: Axes, edge: float) -> Transform:
    """Across in shares of the axes, and up in inches from their bottom (0) or top (1)."""
    upward = ax.figure.dpi_scale_trans + ScaledTranslation(0, edge, ax.transAxes)  # type: ignore[arg-type]
    return blended_transform_factory(ax.transAxes, upward)


def _draw_legend(ax: Axes, scale: Scale, has_trials: bool, tiers: list[Patch]) -> None:
    named = zip(scale.swatches[::-1], (1, 0.5, 0), strict=False)
    shades = {
        name: pixels.shade(share, scale) for name, share in named if has_trials or share != 0.5
    }
    if not shades:
        ramp = ListedColormap(pixels.shade(np.linspace(0, 1, 256), scale))
        bar = ax.figure.colorbar(ScalarMappable(cmap=ramp), cax=ax.inset_axes((1.012, 0, 0.012, 1)))
        locator = MaxNLocator(5, steps=[1, 2, 2.5, 5, 10])
        ticks = np.array(locator.tick_values(scale.min_score, scale.max_score))
        inner = ticks[np.abs(scale.shares(ticks) - 0.5) < 0.42]
        ticks = np.array([scale.min_score, *inner, scale.max_score])
        bar.set_ticks(list(scale.shares(ticks)), labels=list(map(scale.tick, ticks)), fontsize=9)
        bar.set_label("score" + " (lower is better)" * scale.lower_is_better, fontsize=9)
    handles = [
        Patch(facecolor=(red, green, blue), edgecolor=figures.MUTED, linewidth=0.5, label=name)
        for name, (red, green, blue) in (shades | {"unobserved": pixels.UNOBSERVED}).items()
    ]
    if figures.is_for_print(ax):
        figures.legend(ax, handles=handles + tiers)
        return
    ax.legend(
        handles=handles + tiers,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.52),
        bbox_transform=_inches_from(ax, 0),
        ncols=7,
        frameon=False,
        fontsize=9,
        handlelength=1.1,
        columnspacing=1.3,
    )
