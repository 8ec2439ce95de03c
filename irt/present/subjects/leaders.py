"""The headlines that say who leads, on each block of items and on a suite as a whole.

A block is a set of items that the same subjects ran. A contest ranks the subjects that can be
compared on a block, or on a suite.
"""

from irt.subjects.leaders import Contest, Contests
from irt.subjects.metrics import metric_name, scale_of_metric
from irt.subjects.ranking import Ranking
from irt.text.phrases import count, listing

_MOST_SENTENCES = 3  # The leaders of more blocks share one sentence.
_MOST_LISTED = 8
_MOST_RIVALS_NAMED = 3


def who_leads(contests: Contests) -> list[str]:
    """Give a headline for each contest that tells who leads. The last also has any caveats."""
    *headlines, last = leaders_above_table(contests)
    return [*headlines, " ".join([last, *_caveats(contests)])]


def leaders_above_table(contests: Contests) -> list[str]:
    """Give the headlines without the caveats that a ranking's own table has."""
    by_block = [contest for contest in contests.telling if contest.name]
    headlines = [_lead(contests.overall, contests)] if contests.overall else []
    if len(by_block) > _MOST_SENTENCES:
        headlines.append(_on_many_blocks(by_block, contests))
    elif len(contests.blocks) == 1:
        headlines.append(_lead(by_block[0], contests))
    else:
        headlines += [_on_block(contest, contests) for contest in by_block]
    headlines[-1] = " ".join([headlines[-1], *_on_partial_runs(contests)])
    return headlines


def first_place(ranking: Ranking) -> list[str]:
    """Say who heads a ranking by any metric. Nothing is said of a lone subject, or of none."""
    ranked = ranking.frame.dropna(subset="rank")
    if len(ranked) < 2:
        return []
    facts = ranking.matrix.benchmark
    metric = metric_name(ranking.ordered_by, scale_of_metric(facts, ranking.ordered_by))
    leaders = ranked.index[ranked["rank"] == 1]
    names = listing((ranking.names[id_] for id_ in leaders), 2)
    lead = f"{names} {'leads' if len(leaders) == 1 else 'tie for first'} by {metric}"
    n_maybe_first = (ranked["rank_best"] == 1).sum()
    if n_maybe_first > len(leaders):
        lead += f", but any of {count(n_maybe_first, facts.subject_noun)} may be first"
    return [f"{lead}."]


def leaders_in_brief(contests: Contests) -> list[str]:
    """Say who leads a suite as a whole, or else each block, briefly enough for a gallery's card.

    No subject is named alone unless no other may be first.
    """
    sentences = []
    for contest in [contests.overall] if contests.overall else contests.telling:
        scope = ""
        if contest.name and len(contests.blocks) > 1:
            scope += f" on {contest.name}"
        if contests.left_out and not contest.has_partial_leader:
            scope += " among the full runs"
        sentences.append(_lead_in_brief(contest, contests, scope))
    if _items_were_chosen(contests):
        sentences.append("Results that were used to choose the items are biased.")
    return sentences


def _lead_in_brief(contest: Contest, contests: Contests, scope: str) -> str:
    if contest.n_maybe_first == 1:
        how = " by ability" if contest.is_by_ability else f", with {_figure(contest)}"
        return f"{_names(contest, contests)} leads{scope}{how}."
    rivals = f"any of {count(contest.n_maybe_first, contest.facts.subject_noun)}"
    if contest.n_maybe_first <= _MOST_RIVALS_NAMED:
        rivals = listing(_maybe_first(contest, contests), last="or")
    sentence = f"There is no clear leader{scope}: {rivals} may be first."
    if contest.is_by_ability:
        return sentence
    return f"{sentence} The best result is {_figure(contest)}."


def _on_block(contest: Contest, contests: Contests) -> str:
    items = count(contest.n_items, "item")
    return f"{_contenders(contest)} ran the {items} of {contest.name}. {_lead(contest, contests)}"


def _on_many_blocks(by_block: list[Contest], contests: Contests) -> str:
    leads = [
        f"{_names(contest, contests)} on {contest.name} ({_figure_in_brief(contest)})"
        for contest in by_block
    ]
    noun = contests.ranking.matrix.benchmark.subject_noun
    return (
        f"Different {noun}s ran different parts. The best results are those of "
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

    is_tie = len(contest.leaders) > 1
    if contest.is_by_ability:
        lead = f"{names} {'tie for first' if is_tie else 'leads'} by ability"
    elif is_tie:
        lead = f"{names} tie for first at {figure}"
    else:
        lead = f"{names} leads at {figure} {interval}"

    if contest.n_maybe_first == 2 and not is_tie:
        lead += f", but is not clearly ahead of {_maybe_first(contest, contests)[1]}"
    elif contest.n_maybe_first > len(contest.leaders):
        lead += f", but any of {count(contest.n_maybe_first, noun)} may be first"
    elif first["rank_worst"] == 1:
        lead += f", and is clearly ahead of every other {noun}"
    return f"{lead}."


def _maybe_first(contest: Contest, contests: Contests) -> list[str]:
    ids = contest.rows.index[contest.rows["rank_best"].eq(1).to_numpy(bool, na_value=False)]
    return [contests.ranking.names[id_] for id_ in ids]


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


def _on_partial_runs(contests: Contests) -> list[str]:
    """Name the partial runs that were left out."""
    ranking = contests.ranking
    left_out = contests.left_out
    sentences = []
    if left_out:
        names = listing((ranking.names[id_] for id_ in left_out), 2)
        sentences.append(f"That leaves out {count(len(left_out), 'partial run')}: {names}.")
        if left_out[0] == ranking.frame.index[0]:
            items = count(ranking.frame["n_items"].iloc[0], "item")
            sentences.append(f"{ranking.names[left_out[0]]} heads the ranking, on only {items}.")
    return sentences


def _caveats(contests: Contests) -> list[str]:
    """Explain a lead by ability, and warn if earlier results chose the items."""
    noun = contests.ranking.matrix.benchmark.subject_noun
    headlined = [contests.overall, *contests.telling] if contests.overall else contests.telling
    sentences = []
    if any(contest.is_by_ability for contest in headlined):
        sentences.append(f"Ability allows for the different items that the {noun}s ran.")
    if _items_were_chosen(contests):
        sentences.append(
            f"The items were chosen by the results of some {noun}s. Those results are therefore "
            "biased, and the gaps between them are too wide."
        )
    return sentences


def _items_were_chosen(contests: Contests) -> bool:
    return any(step.action == "choose" for step in contests.ranking.matrix.benchmark.history)
