"""The words for each kind of evidence."""

from collections.abc import Iterable
from functools import partial
from typing import assert_never

from irt.data import Benchmark
from irt.data.scales import Scale
from irt.items.audit import findings as kinds
from irt.items.audit.findings import Finding, FlagDetail, Tally
from irt.text.phrases import count, listing, quoted, tier_name, with_breaks_shown


def reason(findings: Iterable[Finding], facts: Benchmark) -> str:
    """One sentence for all of an item's findings."""
    detail = [finding.detail for finding in findings]
    if any(
        isinstance(one, kinds.FaultyTests | kinds.SeveralOutputs)
        or (isinstance(one, kinds.Disputed) and one.votes == one.n_answers)
        for one in detail
    ):
        detail = [one for one in detail if not isinstance(one, kinds.Unsolved)]  # It says no more.
    text = "; ".join(_clause(one, facts.subject_noun, facts.scale) for one in detail)
    return text and f"{text[0].upper()}{text[1:]}."


def _clause(detail: FlagDetail, noun: str, scale: Scale) -> str:
    outcome = partial(_outcome, scale)
    match detail:
        case kinds.Broken(has_tests):
            return "every reference solution fails its tests" if has_tests else "it has no tests"
        case kinds.FaultyTests():
            return _faulty_tests(detail)
        case kinds.SeveralOutputs(n_alike, n_reordered, is_allowed, n_rejected):
            how = "its words in another order" if n_reordered > 1 else "its shape"
            n = n_reordered if n_reordered > 1 else n_alike
            signs = (
                f"{count(n, noun)} of the stronger half miss it but give {how}" * (n > 1),
                "the statement allows a choice" * is_allowed,
                f"{count(n_rejected, 'reference solution')} gave another output" * bool(n_rejected),
            )
            why = ", and ".join(filter(None, signs))
            return f"several outputs may be right, so it needs a checker: {why}"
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
        case kinds.Unsolved(everyone, in_easiest_tier, is_surprising):
            call = "it may be hard or broken" if is_surprising else "no surprise on this benchmark"
            though = ", though it is in the easiest tier" if in_easiest_tier else ""
            return f"{outcome(everyone, noun, only=True)}{though}: {call}"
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


def _faulty_tests(found: kinds.FaultyTests) -> str:
    tests = f"test{'s' * (len(found.tests) > 1)} {listing(found.tests)}"
    clause = (
        f"all {found.n_attempts:,} attempts that pass the other {found.n_other_tests:,} tests fail "
        + tests
    )
    given = (f"{quoted(with_breaks_shown(output))} ({n:,})" for output, n in found.outputs)
    verb = "has the input" if found.expected else "reads"
    known = [
        found.text and f"{verb} {quoted(with_breaks_shown(found.text))}",
        found.expected and f"expects {quoted(with_breaks_shown(found.expected))}",
        found.outputs and f"got {', '.join(given)}",
    ]
    which = "which" if len(found.tests) == 1 else "of which the first"
    return clause + f", {which} {listing(filter(None, known), length=400)}" * any(known)


def _outcome(scale: Scale, tally: Tally, who: str, only: bool = False) -> str:
    n = tally.n_subjects
    subjects = f"the {n:,} {who}s" if n > 1 else f"the {'only ' * only}{who}"
    subjects += " that ran it" * (tally.is_partial or (only and n == 1))
    if tally.n_distinct < n:
        subjects += f" ({tally.n_distinct:,} without near copies)"
    return scale.outcome(subjects, n, tally.passes, tally.attempts)
