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
    if len({design.n_items for design in plan.needed}) == 1:
        listed = listed[~listed.index.duplicated()]  # One design then stands for all.
    sentences = [_meaning_of_power(plan), *_assumptions(plan), *_worth_of_trials(plan)]
    return Table("Power", frame, shown, [_on_same_items(plan)], [" ".join(sentences)], listed)


def _on_same_items(plan: PowerPlan) -> str:
    """Say how many trials of the present items catch the drop, or that no number does."""
    items = f"With these {count(plan.now.n_items, 'item')}"
    goal = f"a drop of {plan.scale.shown_gap(plan.drop)} four times in five"
    trials = plan.same_items.trials
    if trials == 1:
        return f"{items}, one trial of each catches {goal}."
    if trials is not None:
        return f"{items}, {trials:,} trials of each catch {goal}."
    if plan.has_repeats or plan.at_best.trials is None:
        most = plan.same_items.power if plan.has_repeats else plan.at_best.power
        return (
            f"{items}, no number of trials catches {goal}. The power stops at "
            f"{percent(most, 0)}, so it takes more items."
        )
    return (
        f"{items}, it takes at least {plan.at_best.trials:,} trials of each to catch {goal}, and "
        "perhaps no number will do."
    )


def _meaning_of_power(plan: PowerPlan) -> str:
    loss = f"a true loss of {plan.scale.shown_gap(plan.drop)}"
    gate = f"a gate with a limit of {plan.max_drop:g}"
    if not plan.benchmarks:
        return f"Power is the probability that {loss} fails {gate} and no slices."
    return (
        f"Power is the probability that {loss} overall fails the overall row of {gate}. A "
        "benchmark's own row may fail it too, so this is a floor. Items are counted over all "
        "benchmarks, in today's proportions."
    )


def _assumptions(plan: PowerPlan) -> list[str]:
    sentences = [f"It rests on how much these disagree: {listing(plan.pair)}."]
    if plan.is_typical_pair:
        sentences.append(
            "They are typical neighbours in the ranking. For a top model, name two at the top."
        )
    if not plan.has_groups:
        sentences.append("Items are taken as independent; if some are related, give them a group.")
    return sentences


def _worth_of_trials(plan: PowerPlan) -> list[str]:
    """Say if more trials would help little. `needed` runs from one trial to the most."""
    if not plan.has_repeats:
        return ["No item was run twice. To learn what more trials would add, repeat some."]
    once = plan.needed[0]
    most = plan.needed[-1]
    if most.n_items <= _LITTLE_HELP * once.n_items:
        return []
    saving = percent(1 - most.n_items / once.n_items, 0)
    return [
        f"More trials cannot help much: {most.trials} of them save {saving} of the items, since "
        "the two differ mostly in which items they can do. Add items."
    ]
