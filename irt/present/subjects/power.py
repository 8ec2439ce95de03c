"""The power of a gate, and the items and trials that would give it more, as a table.

The gate is the check that fails a candidate whose results fall below a baseline's by more than a
limit. Its power is the probability that a true drop of a given size fails it. A design is a number
of items and of trials on each. Those that are `needed` reach a power of 80% with more items. The
last does so with the `same items`, if any number of trials can.
"""

from functools import partial

import pandas as pd

from irt.present.tables import Table, columns
from irt.present.tables.columns import WHOLE, Unit
from irt.stats.power import WANTED_POWER
from irt.subjects.planning import PowerPlan
from irt.text.phrases import count, listing, percent

# Trials help little if the design with the most needs over this share of the items that the design
# with one trial needs.
_LITTLE_HELP = 0.8


def power_frame(plan: PowerPlan) -> pd.DataFrame:
    """Return the fields that programs get: the design `now`, each that is `needed`, `same items`.

    A design is `assumed` if it has other than one trial, although no item has been run twice.
    """
    labels = ["now", *("needed" for _ in plan.needed), "same items"]
    frame = pd.DataFrame([plan.now, *plan.needed, plan.same_items], pd.Index(labels, name="plan"))
    frame["trials"] = frame["trials"].astype("Int64")
    frame["assumed"] = (frame["trials"].fillna(0) != 1).astype(bool) & (not plan.has_repeats)
    return frame


def power_table(plan: PowerPlan) -> Table:
    """Describe the designs for people."""
    shown = [
        columns.words("plan"),
        columns.figure("n_items", "items", WHOLE),
        columns.figure("trials", "trials", WHOLE),
        columns.figure("power", "power", Unit(partial(percent, places=0))),
    ]
    frame = power_frame(plan)
    listed = frame[~frame["assumed"]]  # The sentences say what is not known about more trials.
    if plan.same_items.trials in (None, plan.now.trials):  # That row would then add nothing.
        listed = listed.drop("same items", errors="ignore")
    if len({design.n_items for design in plan.needed}) == 1:
        listed = listed[~listed.index.duplicated()]  # One design then stands for all.
    sentences = [_meaning_of_power(plan), *_assumptions(plan), *_worth_of_trials(plan)]
    return Table("Power", frame, shown, [_answer(plan)], [" ".join(sentences)], listed)


def _answer(plan: PowerPlan) -> str:
    """Say how often the gate catches the drop now, and what it takes to reach 80%."""
    as_it_is = (
        f"With these {count(plan.now.n_items, 'item')}, the chance that the gate catches a drop of "
        f"{plan.scale.shown_gap(plan.drop)} is {percent(plan.now.power, 0)}."
    )
    if plan.now.power >= WANTED_POWER:
        return as_it_is

    n_trials = plan.now.trials or 1
    design = min(plan.needed, key=lambda needed: abs((needed.trials or 1) - n_trials))
    how_often = "once" if design.trials == 1 else f"{design.trials} times each"
    more_items = f"To reach 80%, you need about {count(design.n_items, 'item')} run {how_often}"
    if plan.same_items.trials is not None:
        return f"{as_it_is} {more_items}, or these items run {plan.same_items.trials:,} times each."
    if plan.has_repeats or plan.at_best.trials is None:
        most = plan.same_items.power if plan.has_repeats else plan.at_best.power
        return (
            f"{as_it_is} {more_items}. However often you repeat these items, it stays at or below "
            f"{percent(most, 0)}."
        )
    return (
        f"{as_it_is} {more_items}. Running these items {plan.at_best.trials:,} times each would "
        "do only if the subjects' passes and failures vary a lot from run to run."
    )


def _meaning_of_power(plan: PowerPlan) -> str:
    limit = plan.scale.shown_gap(plan.max_drop) if plan.max_drop else "zero"
    meaning = f"Power is how often a gate with a limit of {limit} catches that drop."
    if not plan.benchmarks:
        return meaning
    return (
        f"{meaning} A drop on one benchmark may fail the gate too, so the true power may be "
        "higher. Items are counted over all benchmarks, in today's proportions."
    )


def _assumptions(plan: PowerPlan) -> list[str]:
    sentences = [f"It is estimated from the results of {listing(plan.pair)}."]
    if plan.is_typical_pair:
        sentences.append(
            "They are typical neighbours in the ranking. For a top model, name two at the top."
        )
    return sentences


def _worth_of_trials(plan: PowerPlan) -> list[str]:
    """Say if more trials would help little. `needed` runs from one trial to the most."""
    if plan.now.power >= WANTED_POWER:
        return []
    if not plan.has_repeats:
        return ["To learn whether more trials would help, run some items twice."]
    if plan.same_items.trials is None:  # The answer has said so.
        return []
    once = plan.needed[0]
    most = plan.needed[-1]
    if most.n_items <= _LITTLE_HELP * once.n_items:
        return []
    saving = percent(1 - most.n_items / once.n_items, 0)
    return [
        f"More trials cannot help much: {most.trials} of them save {saving} of the items, since "
        "the two differ mostly in which items they can do. Add items."
    ]
