"""The words for each kind of evidence."""

from collections.abc import Iterable
from functools import partial
from typing import assert_never

from irt.analysis.audit import findings as kinds
from irt.analysis.audit.findings import Finding, FlagDetail, Tally
from irt.matrix import Benchmark
from irt.matrix.scales import Scale
from irt.text.phrases import count, quoted, tier_name


def reason(findings: Iterable[Finding], facts: Benchmark) -> str:
    """One sentence for all of an item's findings."""
    detail = [finding.detail for finding in findings]
    if any(isinstance(one, kinds.Disputed) and one.votes == one.n_answers for one in detail):
        detail = [one for one in detail if not isinstance(one, kinds.Unsolved)]  # It says no more.
    text = "; ".join(_clause(one, facts.subject_noun, facts.scale) for one in detail)
    return text and f"{text[0].upper()}{text[1:]}."


def _clause(detail: FlagDetail, noun: str, scale: Scale) -> str:
    outcome = partial(_outcome, scale)
    match detail:
        case kinds.Broken(has_tests):
            return "every reference solution fails its tests" if has_tests else "it has no tests"
        case kinds.Inverted(weakest, strongest):
            return (
                f"weaker {noun}s do better: {outcome(weakest, f'weakest {noun}')}, but "
                f"{outcome(strongest, f'strongest {noun}')}"
            )
        case kinds.Disputed(answer, votes, n_answers, key, is_the_key, n_copies):
            cast = f"{votes:,} of {n_answers:,} answers are {quoted(answer)}"
            cast += f" ({count(n_copies, 'near copy', 'near copies')} among them)" * (n_copies > 0)
            if is_the_key:
                return f"{cast}, which matches the key yet fails: check the grader"
            return f"{cast}, " + (f"while the key is {quoted(key)}" if key else "which fails")
        case kinds.Unsolved(everyone, in_easiest_tier):
            though = ", though it is in the easiest tier" if in_easiest_tier else ""
            return f"{outcome(everyone, noun, only=True)}{though}: it may be hard or broken"
        case kinds.Flaky(n_mixed, n_repeating, excess):
            return (
                f"trials disagree for {n_mixed:,} of the {n_repeating:,} {noun}s that repeated it, "
                f"{excess:.1f} times as much as expected"
            )
        case kinds.Mistiered(tier, tier_rate, rate, other_tier, is_harder):
            return (
                f"it is in {tier_name(tier)}, where the mean "
                f"{scale.words.item_mean.removeprefix('mean ')} is "
                f"{scale.shown(tier_rate, rough=True)}, "
                f"but at {scale.shown(rate, rough=True)} it is "
                f"{'harder' if is_harder else 'easier'} than most "
                f"of {tier_name(other_tier)}"
            )
        case kinds.Duplicate(twin, n_more):
            return f"it has the same text as {twin}" + (f" and {n_more:,} more" if n_more else "")
        case kinds.Trivial(everyone, weakest):
            if everyone.passes == everyone.attempts:
                return outcome(everyone, noun)
            return f"{outcome(everyone, noun)}, and {outcome(weakest, f'weakest {noun}')}"
        case kinds.Outgrown(strongest):
            return f"{outcome(strongest, f'strongest {noun}')}, so it no longer tells them apart"
        case kinds.FailedByTheBest(strongest, others):
            rest = f", and {outcome(others, f'other {noun}')}" if others.n_subjects else ""
            return outcome(strongest, f"strongest {noun}") + rest
    assert_never(detail)


def _outcome(scale: Scale, tally: Tally, who: str, only: bool = False) -> str:
    n = tally.n_subjects
    subjects = f"the {n:,} {who}s" if n > 1 else f"the {'only ' * only}{who}"
    subjects += " that ran it" * (tally.is_partial or (only and n == 1))
    if tally.n_distinct < n:
        subjects += f" ({tally.n_distinct:,} without near copies)"
    return scale.outcome(subjects, n, tally.passes, tally.attempts)
