"""A selection of items in words: what it is, where it falls short, and how its trial went.

A selection is a subset of a benchmark's items, chosen to tell strong subjects apart. Its trial is a
test of the method: items are chosen again on half of the subjects, and used to rank the strongest
of the others, which are called unseen. A suspect is an item with a sign of a flaw.
"""

from irt.data import ResponseMatrix, cells_of
from irt.data.blocks import full_runs
from irt.data.contents import recorded
from irt.data.scales import Scale
from irt.forms.selections.selecting import Selection
from irt.forms.selections.trial import LEAST_SUBJECTS, Trial
from irt.present.tables import Table, columns
from irt.present.tables.columns import PERCENT, share_of
from irt.subjects.standings import standings, with_moves_recorded
from irt.text.phrases import count, listing

_MOST_NAMED = 12  # chosen items
_LEAST_GAP_IN_TAU = 0.03  # A smaller one is called neither better nor worse, unless it is sure.
_LEAST_BIAS = 0.01  # as a share of the scale; a smaller one is not worth a warning


def described_version(selection: Selection) -> ResponseMatrix:
    """Return the matrix of the chosen items.

    Its history says how they were chosen, and how that changed each subject's figure and rank.
    """
    source = selection.source
    version = recorded(selection.chosen_matrix(), "choose", _how_it_was_made(selection), source)
    return with_moves_recorded(source, version)


def _how_it_was_made(selection: Selection) -> str:
    """Give the words that follow "Chose" in the new version's history."""
    source = selection.source
    scale = source.benchmark.scale
    aims = selection.aims
    of_source = f" of {source.benchmark.name}" if source.benchmark.has_own_name else ""
    clauses = [
        f"from the {len(source.items):,} items{of_source} those that best tell strong subjects "
        "apart"
    ]
    if aims.target is not None:
        clauses.append(
            f"at {_top_mean(selection)} for the strongest quarter (the aim was "
            f"{scale.shown(aims.target)})"
        )
    if aims.balance:
        clauses.append(
            f"in {'unequal' if selection.is_uneven else 'equal'} shares by {aims.balance}"
        )
    if selection.n_required:
        clauses.append(f"with {selection.n_required:,} named to stay")
    if selection.n_barred:
        barred = count(selection.n_barred, "suspect or duplicate", "suspects or duplicates")
        clauses.append(f"passing over {barred}")
    return ", ".join(clauses)


def selection_summary(selection: Selection, version: ResponseMatrix) -> str:
    """Say how many items were chosen, and how hard they are. `version` is their matrix."""
    scale = selection.source.benchmark.scale
    is_all_observed = bool((selection.seen_by_top == 1).all())
    on_all = _observed_or_expected(scale.shown(selection.top_mean_before), is_all_observed)
    chosen = f"{selection.n_chosen:,} of {count(len(selection.source.items), 'item')}"
    if selection.n_chosen <= _MOST_NAMED:
        chosen += f": {listing(version.items.index, _MOST_NAMED)}"
    summary = (
        f"Selected {chosen}. The strongest quarter of the subjects gets {_top_mean(selection)} on "
        f"them, against {on_all} on all."
    )
    if selection.n_passed_over:
        unseen = count(selection.n_passed_over, "item")
        summary += f" That passes over {unseen} that none of the strongest quarter ran."
    if not selection.is_top_mean_observed:  # The subjects' own means are then on different items.
        return summary
    best = standings(version)["accuracy"][full_runs(cells_of(version))].max()
    return f"{summary} The best result on them is {scale.shown(best)}."


def _top_mean(selection: Selection) -> str:
    figure = selection.source.benchmark.scale.shown(selection.top_mean)
    return _observed_or_expected(figure, selection.is_top_mean_observed)


def _observed_or_expected(figure: str, is_observed: bool) -> str:
    return figure if is_observed else f"an expected {figure}"


def shortfalls(selection: Selection) -> list[str]:
    """Give a sentence for each way in which the selection is not what was asked for."""
    scale = selection.source.benchmark.scale
    aims = selection.aims
    sentences = []
    if selection.n_chosen != aims.n_items:
        sentences.append(
            f"It has {selection.n_chosen:,} items, not {aims.n_items:,}: groups stay whole and "
            "suspects stay out."
        )
    if aims.target is not None and selection.misses_target:
        sentences.append(
            f"The target of {scale.shown(aims.target)} is out of reach, since too few good items "
            f"are at that level. The nearest is {_top_mean(selection)}. A smaller selection may "
            "come nearer."
        )
    if aims.balance and selection.is_uneven:
        sentences.append(
            f"The values of {aims.balance} could not get equal shares, and have from "
            f"{selection.stratum_sizes.min():,} to {selection.stratum_sizes.max():,} items each. "
            "Some have too few sound items, or too many that must stay."
        )
    if selection.n_unseen:
        sentences.append(
            f"None of the strongest quarter of the subjects ran {selection.n_unseen:,} of its "
            "items, so nothing shows that those tell them apart."
        )
    if not selection.trial:
        sentences.append(
            f"With under {LEAST_SUBJECTS} distinct subjects, it could not be tried on unseen ones."
        )
    return sentences


def trial_findings(trial: Trial, scale: Scale) -> list[str]:
    """Say whether the selection ranks better than random items, and how biased it is.

    Tau is Kendall's, with the unseen subjects' order on all items. The bias is how much better the
    subjects that were used to choose the items do on them than unseen subjects that are as good.
    """
    return [_beside_random_items(trial), *_on_bias(trial, scale)]


def _beside_random_items(trial: Trial) -> str:
    selected = f"{trial.selected_tau:.2f}"
    random = f"{trial.random_tau:.2f}"
    if trial.surely_beats_random:
        compared = "better than"
    elif abs(trial.selected_tau - trial.random_tau) < _LEAST_GAP_IN_TAU:
        compared = "about as well as"
    elif trial.selected_tau < trial.random_tau:
        compared = "worse than"
    else:
        compared = "perhaps better than"
    return (
        f"The selection ranks new subjects {compared} random items do (Kendall's tau {selected}, "
        f"against {random})."
    )


def _on_bias(trial: Trial, scale: Scale) -> list[str]:
    if abs(trial.bias) < _LEAST_BIAS:
        return []
    direction = "worse" if trial.bias < 0 else "better"
    return [
        "Use the selection only for new subjects. In this test, the old ones scored "
        f"{scale.shown_gap(trial.bias)} {direction} on it than new ones that were just as strong."
    ]


def trial_table(trial: Trial, scale: Scale) -> Table:
    """Describe how each way of picking items did on unseen subjects."""
    shown = [
        columns.words("items"),
        columns.figure("tau", "Kendall's tau"),
        columns.figure("accuracy", scale.words.subject_mean, share_of(scale)),
        columns.figure("separated", "pairs separated", PERCENT),
    ]
    method = (
        f"To test that, items were chosen from the results of half of the subjects, "
        f"{trial.n_splits} times over. The table shows how those items ranked the strongest "
        f"{trial.n_tried} of the other {trial.n_unseen}. A tau of 1 means the same order as on all "
        "items."
    )
    if trial.has_gaps:
        method += " Two subjects are compared only on the items that both ran."
    return Table(
        "Trial",
        trial.by_way,
        shown,
        [_beside_random_items(trial)],
        [method, *_on_bias(trial, scale)],
    )
