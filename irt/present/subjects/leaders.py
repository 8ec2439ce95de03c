"""The headlines that say who leads, on each block of items and on a suite as a whole.

A block is a set of items that the same subjects ran. A contest ranks the subjects that can be
compared on a block, or on a suite.
"""

from typing import NamedTuple

from irt.subjects.leaders import Contest, Contests
from irt.text.phrases import count, listing

_MOST_SENTENCES = 3  # The leaders of more blocks share one sentence.
_MOST_LISTED = 8


class Best(NamedTuple):
    """A contest's leaders in a few words, as on a gallery's card: `label`: `names`, `figure`."""

    label: str
    names: str
    figure: str


def who_leads(contests: Contests) -> list[str]:
    """Give a headline for each contest that tells who leads. The last also has any caveats."""
    by_block = [contest for contest in contests.telling if contest.name]
    headlines = [_lead(contests.overall, contests)] if contests.overall else []
    if len(by_block) > _MOST_SENTENCES:
        headlines.append(_on_many_blocks(by_block, contests))
    elif len(contests.blocks) == 1:
        headlines.append(_lead(by_block[0], contests))
    else:
        headlines += [_on_block(contest, contests) for contest in by_block]
    headlines[-1] = " ".join([headlines[-1], *_caveats(contests)])
    return headlines


def bests_of(contests: Contests) -> list[Best]:
    """Name the leaders of a suite as a whole, or else those of each block."""
    bests = []
    for contest in [contests.overall] if contests.overall else contests.telling:
        label = "Tied for best" if len(contest.leaders) > 1 else "Best"
        if contests.left_out and not contest.has_partial_leader:
            label += " full run"
        if contest.name and len(contests.blocks) > 1:
            label += f" on {contest.name}"
        bests.append(Best(label, _names(contest, contests), _figure_in_brief(contest)))
    return bests


def _on_block(contest: Contest, contests: Contests) -> str:
    size = f"{count(contest.n_items, 'item')}, {_contenders(contest)}"
    return f"On {contest.name} ({size}), {_lead(contest, contests)}"


def _on_many_blocks(by_block: list[Contest], contests: Contests) -> str:
    leads = [
        f"{_names(contest, contests)} on {contest.name} ({_figure_in_brief(contest)})"
        for contest in by_block
    ]
    noun = contests.ranking.matrix.benchmark.subject_noun
    return (
        f"The {noun}s ran different items. The best of those that ran each part: "
        f"{listing(leads, _MOST_LISTED, length=200)}."
    )


def _lead(contest: Contest, contests: Contests) -> str:
    """Say who is first, with what figure, and how sure that is."""
    scale = contest.facts.scale
    noun = contest.facts.subject_noun
    first = contest.rows.iloc[0]
    names = _names(contest, contests)
    figure = _figure(contest)
    interval = f"(95% interval {scale.shown_span(first['lower'], first['upper'])})"
    if len(contest.rows) == 1:
        return f"{names} {scale.words.verb} {figure} {interval}."

    if contest.is_by_ability:
        verb = "tie for first" if len(contest.leaders) > 1 else "leads"
        lead = f"{names} {verb} by ability, which allows for the different items that {noun}s ran"
    elif len(contest.leaders) > 1:
        lead = f"{names} tie for first at {figure}"
    else:
        lead = f"{names} leads at {figure} {interval}"
    if contest.n_maybe_first > len(contest.leaders):
        return f"{lead}, but any of {count(contest.n_maybe_first, noun)} may be first."
    if first["rank_worst"] == 1:
        return f"{lead}, clear of every other {noun}."
    return f"{lead}."


def _figure_in_brief(contest: Contest) -> str:
    """Write the leader's figure, unless the order follows ability and so its mean would mislead."""
    return "by ability" if contest.is_by_ability else _figure(contest)


def _figure(contest: Contest) -> str:
    """Write the first contender's figure, and say so if it is not of all items as observed."""
    first = contest.rows.iloc[0]
    figure = contest.facts.scale.shown(first["accuracy"])
    if first.get("predicted"):
        return f"{figure}, partly predicted"
    if contest.has_partial_leader:
        return f"{figure} on the {count(first['n_items'], 'item')} that it ran"
    return figure


def _names(contest: Contest, contests: Contests) -> str:
    return listing((contests.ranking.names[id_] for id_ in contest.leaders), 2)


def _contenders(contest: Contest) -> str:
    return count(len(contest.rows), contest.facts.subject_noun)


def _caveats(contests: Contests) -> list[str]:
    """Name the partial runs that were left out, and warn if earlier results chose the items."""
    ranking = contests.ranking
    facts = ranking.matrix.benchmark
    left_out = contests.left_out
    sentences = []
    if left_out:
        names = listing((ranking.names[id_] for id_ in left_out), 2)
        sentences.append(f"That leaves out {count(len(left_out), 'partial run')}: {names}.")
        if left_out[0] == ranking.frame.index[0]:
            items = count(ranking.frame["n_items"].iloc[0], "item")
            sentences.append(f"{ranking.names[left_out[0]]} heads the ranking, on only {items}.")
    if any(step.action == "choose" for step in facts.history):
        sentences.append(
            f"The items were chosen on earlier results, which biases the {facts.subject_noun}s "
            "that gave those and inflates the gaps between them."
        )
    return sentences
