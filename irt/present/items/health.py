"""A benchmark's health: the frame for programs, and the table and sentences for people.

A block is a set of items that the same subjects ran, and its leaders are the strongest of them.
"""

from typing import assert_never

import pandas as pd

from irt.data.blocks import BLOCK
from irt.data.columns.known import BENCHMARK
from irt.items.health import Health, Vitals
from irt.items.health.analysis import SAME_ORDER, Worth
from irt.items.health.vitals import LEAST_LEADERS, RELIABLE
from irt.present.tables import Column, Row, Table, columns
from irt.present.tables.columns import PERCENT, WHOLE, Unit, share_of
from irt.text.phrases import capitalised, count, listing, percent

_MOST_IN_HEADLINE = 6  # blocks, for each condition
# What a headline says of one block in each condition, and of several.
_STATES = {
    "at ceiling": ("is saturated", "are saturated"),
    "tied at top": ("is saturated", "are saturated"),
    "no clear leader": ("has no clear leader", "have no clear leader"),
    "too few subjects": ("has too few subjects to tell", "have too few subjects to tell"),
    "healthy": ("is not saturated", "are not saturated"),
}
_FAR_FROM_SOLVED = 0.75  # of what is solvable


def health_frame(health: Health) -> pd.DataFrame:
    """Return the fields that programs get, with a row for each block."""
    rows = {name: _fields(vitals) for name, vitals in health.vitals.items()}
    frame = pd.DataFrame.from_dict(rows, orient="index").rename_axis(_kind_of_row(health))
    worth = health.worth
    if worth is None:
        return frame
    return frame.assign(
        tau_without=worth.tau_without,
        cost=worth.cost,
        cost_share=worth.cost / worth.cost.sum(),
        could_go=worth.benchmark == worth.could_go,
    )


def health_table(health: Health) -> Table:
    """Describe the blocks for people, with the answer before the table and its terms after."""
    frame = health_frame(health)
    kind = _kind_of_row(health)

    def unit(row: Row) -> Unit:
        return share_of(health.vitals[row[kind]].contest.facts.scale)

    shown = [columns.words(kind)] if len(frame) > 1 else []
    shown += [
        columns.words("condition"),
        columns.figure("n_subjects", "subjects", WHOLE),
        columns.figure("n_items", "items", WHOLE),
        columns.figure("best", "best", unit),
        columns.figure("solvable", "solvable", PERCENT),
    ]
    if frame["floor"].notna().any():
        shown.append(columns.figure("floor", "floor", unit))
    shown += [
        columns.figure("reliability", "reliability"),
        Column("reliability_top", "among leaders", _reliability_of_leaders),
        columns.figure("tied_first", "may be first", WHOLE),
    ]
    if health.worth:
        shown.append(columns.figure("tau_without", "tau without"))
        shown.append(columns.figure("cost_share", "cost", PERCENT))
    return Table("Health", frame, shown, _findings(health), [" ".join(_terms(health))])


def health_headline(health: Health) -> str:
    """Say whether the benchmark is saturated or, of several blocks, which are."""
    if len(health.vitals) == 1:
        [vitals] = health.vitals.values()
        return condition_in_words(vitals, "The benchmark")
    blocks_by_state: dict[tuple[str, str], list[str]] = {state: [] for state in _STATES.values()}
    for name, vitals in health.vitals.items():
        blocks_by_state[_STATES[vitals.condition]].append(name)
    return " ".join(
        f"{listing(blocks, _MOST_IN_HEADLINE)} {of_one if len(blocks) == 1 else of_several}."
        for (of_one, of_several), blocks in blocks_by_state.items()
        if blocks
    )


def condition_in_words(vitals: Vitals, name: str) -> str:
    """Say whether the block of this `name` is saturated, and why."""
    noun = vitals.contest.facts.subject_noun
    room = _room(vitals)
    match vitals.condition:
        case "at ceiling" if vitals.is_near_top_of_scale:
            return f"{name} is saturated: {_best(vitals)}, which leaves little room to improve."
        case "at ceiling":
            return f"{name} is saturated: {room}. The other items may be too hard, or broken."
        case "tied at top":
            return (
                f"{name} is saturated: it no longer tells its leaders apart. {_ties(vitals)} "
                f"{_sentence(room)}{_if_not_too_easy(vitals)}"
            )
        case "no clear leader":
            return (
                f"{name} does not tell its leaders apart: any of "
                f"{count(vitals.contest.n_maybe_first, noun)} may be first. "
                f"{_sentence(room)}"
            )
        case "too few subjects":
            return (
                f"{name} has too few {noun}s to tell whether it is saturated, which takes "
                f"{LEAST_LEADERS}. {_sentence(_best(vitals))}"
            )
        case "healthy":
            return f"{name} is not saturated: {room}."
    assert_never(vitals.condition)


def _fields(vitals: Vitals) -> dict[str, object]:
    contest = vitals.contest
    return {
        "best": vitals.best,
        "solvable": vitals.solvable,
        "floor": vitals.floor,
        "reliability": vitals.reliability,
        "reliability_top": vitals.reliability_top,
        "tied_first": contest.n_maybe_first,
        "saturated": vitals.is_saturated,
        "condition": vitals.condition,
        "leader": contest.leaders[0],
        "n_subjects": len(contest.rows),
        "n_top": vitals.n_top,
        "n_items": contest.n_items,
        "ragged": contest.is_ragged,
        **contest.facts.scale.fields_in_own_units(score_best=vitals.best),
    }


def _kind_of_row(health: Health) -> str:
    blocks = health.contests.blocks
    return BENCHMARK if all(block.is_member.all() for block in blocks) else BLOCK


def _findings(health: Health) -> list[str]:
    """Give a sentence on each block or, for a suite, the headline and what could go."""
    if health.worth:
        return [health_headline(health), _what_could_go(health.worth)]
    if len(health.vitals) == 1:
        return [health_headline(health)]
    return [condition_in_words(vitals, name) for name, vitals in health.vitals.items()]


def _what_could_go(worth: Worth) -> str:
    if worth.tau_without.isna().all():
        return "Too few subjects ran the benchmarks to say whether one could be dropped."
    if worth.could_go is None:
        return (
            "No benchmark could be dropped. Each still tells the leaders apart, or else dropping "
            f"it would change the ranking, to a Kendall's tau under {SAME_ORDER}."
        )
    is_its = worth.benchmark == worth.could_go
    share = worth.cost[is_its].sum() / worth.cost.sum()
    return (
        f"{worth.could_go} could be dropped. The ranking is nearly the same without it (Kendall's "
        f"tau {worth.tau_without[is_its].iloc[0]:.2f}), and that would save {percent(share, 0)} "
        f"of a run's {worth.cost_column or 'attempts'}."
    )


def _best(vitals: Vitals) -> str:
    contest = vitals.contest
    scale = contest.facts.scale
    result = f"{scale.words.verb} {scale.shown(vitals.best)}"
    if not contest.has_partial_leader:
        return f"the best {contest.facts.subject_noun} {result}"
    items = count(contest.rows["n_items"].iloc[0], "item")
    return f"the strongest {contest.facts.subject_noun} {result} on the {items} that it ran"


def _room(vitals: Vitals) -> str:
    """Hold the best result against what is solvable, unless every item is."""
    if vitals.solvable == 1:
        return _best(vitals)
    items = count(vitals.contest.n_items, "item")
    solved = vitals.contest.facts.scale.words.solved_by_someone
    return f"{_best(vitals)}, and {percent(vitals.solvable)} of the {items} {solved}"


def _ties(vitals: Vitals) -> str:
    contest = vitals.contest
    ties = f"Any of {count(contest.n_maybe_first, contest.facts.subject_noun)} may be first"
    if not vitals.reliability_top < RELIABLE:  # It may be NaN.
        return f"{ties}."
    return (
        f"{ties}. Its reliability is {vitals.reliability:.2f} among all, but only "
        f"{vitals.reliability_top:.2f} among the best {vitals.n_top:,}."
    )


def _if_not_too_easy(vitals: Vitals) -> str:
    if vitals.best >= _FAR_FROM_SOLVED * vitals.solvable:
        return ""
    return " So it needs more items on which the leaders differ, and not harder ones."


def _sentence(clause: str) -> str:
    return f"{capitalised(clause)}."


def _reliability_of_leaders(row: Row) -> str:
    return f"{columns.DECIMAL.shown(row['reliability_top'])} ({row['n_top']:,})"


def _terms(health: Health) -> list[str]:
    solvable = "that anyone passes"
    if any(vitals.contest.facts.scale.has_scores for vitals in health.vitals.values()):
        solvable = "on which anyone gets more than the worst result"
    sentences = [
        f'"Solvable" is the share of the items {solvable}.',
        'Reliability is how well the items tell subjects apart, from 0 to 1. "Among leaders" is '
        "the same for the best few, whose number is in brackets.",
    ]
    if any(pd.notna(vitals.floor) for vitals in health.vitals.values()):
        sentences.append('The "floor" is what guessing or doing nothing gets.')
    if any(vitals.contest.is_ragged for vitals in health.vitals.values()):
        sentences.append(
            'The subjects ran different items. "Best" covers only those that the leader ran, while '
            '"solvable" covers all.'
        )
    left_out = health.contests.left_out
    if left_out:
        sentences.append(f"The figures leave out {count(len(left_out), 'partial run')}.")
    if health.worth:
        sentences.append(
            '"Tau without" is 1 if dropping the benchmark leaves the ranking the same. The cost is '
            f"its share of a run's {health.worth.cost_column or 'attempts'}."
        )
    return sentences
