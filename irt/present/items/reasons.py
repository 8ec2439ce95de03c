"""The sentences that say why the audit flagged an item, one or two for each piece of evidence.

`noun` is what the benchmark calls a subject, such as "model" or "agent". A `Scale` knows how its
own results are spoken of: as passes, or as scores.
"""

from collections.abc import Sequence
from typing import assert_never

from irt.data import Benchmark
from irt.data.columns import ALL_SHOWN, DOING_NOTHING, ONE_OUTPUT
from irt.data.scales import Scale
from irt.items.audit.findings import SIGNS_OF_A_FLAW, Evidence, Finding
from irt.items.audit.rules.broken import Broken
from irt.items.audit.rules.disputed_by_confidence import SureFailure
from irt.items.audit.rules.disputed_key import DisputedKey
from irt.items.audit.rules.duplicate import Duplicate
from irt.items.audit.rules.failed_by_the_best import FailedByTheBest
from irt.items.audit.rules.faulty_test import FaultyTest
from irt.items.audit.rules.flaky import Flaky
from irt.items.audit.rules.inverted import Inverted
from irt.items.audit.rules.misgraded import Misgraded
from irt.items.audit.rules.mistiered import Mistiered
from irt.items.audit.rules.outgrown import Outgrown
from irt.items.audit.rules.several_outputs import SeveralOutputs
from irt.items.audit.rules.surprising_failure import SurprisingFailure
from irt.items.audit.rules.trivial import Trivial
from irt.items.audit.rules.unsolved import Unsolved
from irt.items.audit.rules.weak_tests import WeakTests
from irt.items.audit.tallies import Tally
from irt.text.phrases import capitalised, count, listing, percent, quoted, with_breaks_shown

# The clauses of these findings quote an item's answers, key or tests, which may be protected text.
QUOTING_FINDINGS = frozenset({"disputed_key", "faulty_test"})
_LONGEST_FACT = 400  # characters
_FEW_DISTINCT = 0.95  # Near copies are mentioned if they leave under this share of the subjects.
_WEAKNESSES = {
    ALL_SHOWN: "the statement shows all of its tests, so a program can pass by copying the outputs",
    ONE_OUTPUT: "all of its tests expect the same output, so always giving that passes",
    DOING_NOTHING: "doing nothing passes all of its tests",
}


def reason(findings: Sequence[Finding], facts: Benchmark) -> str:
    """Return a sentence or two on each of an item's findings, or "" if it has none.

    What another finding makes needless is left out.
    """
    needless = _needless_kinds(findings)
    pieces = [evidence for _, evidence in findings if type(evidence) not in needless]
    is_key_named = any(isinstance(piece, DisputedKey) and piece.key for piece in pieces)
    sentences = []
    for evidence in pieces:
        if isinstance(evidence, SureFailure):  # It opens with a name, which keeps its case.
            sentences.append(f"{_sure_failure(evidence, is_key_named)}.")
        else:
            clause = _clause(evidence, facts.subject_noun, facts.scale)
            sentences.append(f"{capitalised(clause)}.")
    return " ".join(sentences)


def _needless_kinds(findings: Sequence[Finding]) -> set[type[Evidence]]:
    needless: set[type[Evidence]] = set()
    for finding, evidence in findings:
        if _explains_no_passes(evidence):
            needless.add(Unsolved)
        if isinstance(evidence, Inverted):  # Its clause says how the strongest did.
            needless.add(SurprisingFailure)
        if finding in SIGNS_OF_A_FLAW:
            needless.add(Outgrown)
    return needless


def _explains_no_passes(evidence: Evidence) -> bool:
    """Say whether this evidence makes it needless to add that nobody passes.

    A faulty test does, and so do several right outputs, a surprising failure, a sure one, and a
    disputed key where all answers agree.
    """
    if isinstance(evidence, DisputedKey):
        return evidence.n_votes == evidence.n_answers
    return isinstance(evidence, FaultyTest | SeveralOutputs | SurprisingFailure | SureFailure)


def _clause(evidence: Evidence, noun: str, scale: Scale) -> str:
    match evidence:
        case Broken():
            return _broken(evidence)
        case Misgraded():
            return _misgraded(evidence, scale)
        case WeakTests():
            return _WEAKNESSES[evidence.weakness]
        case SeveralOutputs():
            return _several_outputs(evidence, noun)
        case FaultyTest():
            return _faulty_test(evidence)
        case Inverted():
            return _inverted(evidence, noun, scale)
        case DisputedKey():
            return _disputed_key(evidence, noun)
        case SureFailure():
            return _sure_failure(evidence, is_key_named=False)
        case SurprisingFailure():
            return _surprising_failure(evidence, noun, scale)
        case Unsolved():
            return _unsolved(evidence, noun, scale)
        case Flaky():
            return _flaky(evidence, noun)
        case Mistiered():
            return _mistiered(evidence, scale)
        case Duplicate():
            return _duplicate(evidence)
        case Trivial():
            return _trivial(evidence, noun, scale)
        case Outgrown():
            return _outgrown(evidence, noun, scale)
        case FailedByTheBest():
            return _failed_by_the_best(evidence, noun, scale)
    assert_never(evidence)


def _broken(evidence: Broken) -> str:
    return "every reference solution fails its tests" if evidence.has_tests else "it has no tests"


def _misgraded(evidence: Misgraded, scale: Scale) -> str:
    share = f"{evidence.n_overturned:,} of the {evidence.n_checked:,}"
    elsewhere = f"against {percent(evidence.rate_elsewhere, 0)} on other items"
    if not evidence.is_by_labels:
        return f"the extended tests fail {share} programs that pass the base tests, {elsewhere}"
    if scale.has_scores:
        verdicts = "good scores" if evidence.is_of_passes else "poor scores"
    else:
        verdicts = "passes" if evidence.is_of_passes else "failures"
    return f"labels overturn {share} {verdicts} that were checked, {elsewhere}"


def _several_outputs(evidence: SeveralOutputs, noun: str) -> str:
    """List the signs. Each of the first two needs two subjects, and the first hides the second."""
    signs = []
    fail = "of the stronger half fail with"
    if evidence.n_reordered > 1:
        signs.append(
            f"{count(evidence.n_reordered, noun)} {fail} the right output in another order"
        )
    elif evidence.n_alike > 1:
        signs.append(
            f"{count(evidence.n_alike, noun)} {fail} output that looks like another solution"
        )
    if evidence.is_allowed:
        signs.append("the statement allows a choice")
    if evidence.n_rejected:
        signs.append(f"{count(evidence.n_rejected, 'reference solution')} gave another output")
    why = capitalised(", and ".join(signs))
    return f"several outputs may be right, so it needs a checker. {why}"


def _faulty_test(evidence: FaultyTest) -> str:
    is_single = len(evidence.tests) == 1
    clause = (
        f"all {evidence.n_attempts:,} attempts that pass the other {evidence.n_other_tests:,} "
        f"tests fail {'test' if is_single else 'tests'} {listing(evidence.tests)}"
    )
    about_test = []
    if evidence.text:
        verb = "has the input" if evidence.expected else "reads"
        about_test.append(f"{verb} {_quoted_lines(evidence.text)}")
    if evidence.expected:
        about_test.append(f"expects {_quoted_lines(evidence.expected)}")
    if about_test:
        clause += f". Test {evidence.tests[0]} {listing(about_test, length=_LONGEST_FACT)}"
    if evidence.outputs:
        outputs = (f"{n:,} gave {_quoted_lines(output)}" for output, n in evidence.outputs)
        clause += f". On it, {listing(outputs, length=_LONGEST_FACT)}"
    return clause


def _quoted_lines(text: str) -> str:
    return quoted(with_breaks_shown(text))


def _inverted(evidence: Inverted, noun: str, scale: Scale) -> str:
    weakest = _outcome(evidence.weakest, f"weakest {noun}", scale)
    strongest = _outcome(evidence.strongest, f"strongest {noun}", scale)
    return f"weaker {noun}s do better: {weakest}, but {strongest}"


def _disputed_key(evidence: DisputedKey, noun: str) -> str:
    votes = f"{evidence.n_votes:,} of {evidence.n_answers:,} answers are {quoted(evidence.answer)}"
    if evidence.n_copies:
        votes += f" ({evidence.n_copies:,} from a near copy of another {noun})"
    if evidence.matches_key:
        return f"{votes}, which matches the key yet fails: check the grader"
    clause = f"{votes}, which fails"
    if evidence.key:
        clause = f"{votes}, while the key is {quoted(evidence.key)}"
    if evidence.category:
        clause += f", and many keys in {evidence.category} are disputed"
    return clause


def _sure_failure(evidence: SureFailure, is_key_named: bool) -> str:
    result = (
        f"answered {_as_answer(evidence.answer)}" if evidence.answer else "gave a failing answer"
    )
    clause = f"{evidence.subject} {result} with {percent(evidence.confidence)} confidence"
    if evidence.matches_key:
        return f"{clause}, which matches the key yet fails: check the grader"
    if evidence.key and not is_key_named:
        joint = ", but the" if evidence.answer else ". The"
        clause += f"{joint} key is {_as_answer(evidence.key)}"
    if evidence.key and evidence.key_probability is not None:
        clause += f". It gave the key {percent(evidence.key_probability)}"
    record = f"{evidence.n_right:,} of its {evidence.n_as_sure:,} surest answers"
    return f"{clause}. This model is right in {record}"


def _as_answer(text: str) -> str:
    """Quote an answer, unless it is a choice's letter."""
    return text if len(text) == 1 and text.isupper() else quoted(text)


def _surprising_failure(evidence: SurprisingFailure, noun: str, scale: Scale) -> str:
    strongest = _outcome(evidence.strongest, f"strongest {noun}", scale)
    where = f" in {evidence.category}" if evidence.category else ""
    expected = f"about {evidence.n_expected:,.0f}" if evidence.n_expected >= 0.5 else "none"
    return (
        f"{strongest}, which is a surprise. They do as badly on {count(evidence.n_seen, 'item')}"
        f"{where} in all, where {expected} would be normal for a benchmark this hard"
    )


def _unsolved(evidence: Unsolved, noun: str, scale: Scale) -> str:
    everyone = evidence.everyone
    if everyone.n_subjects == 1:
        clause = scale.outcome(
            f"the only {noun} that ran it", 1, everyone.passes, everyone.attempts
        )
    else:
        clause = _outcome(everyone, noun, scale)
    if evidence.in_easiest_tier:
        clause += ", though it is in the easiest tier"
    return clause


def _flaky(evidence: Flaky, noun: str) -> str:
    return (
        f"trials disagree for {evidence.n_mixed:,} of the {evidence.n_repeating:,} {noun}s that "
        f"repeated it, {evidence.excess:.1f} times as much as expected"
    )


def _mistiered(evidence: Mistiered, scale: Scale) -> str:
    figure = scale.words.item_mean.removeprefix("mean ")
    tier_rate = scale.shown(evidence.tier_rate, rough=True)
    rate = scale.shown(evidence.rate, rough=True)
    direction = "harder" if evidence.is_harder else "easier"
    return (
        f"its tier is {quoted(evidence.tier)}, where the mean {figure} is {tier_rate}. At {rate}, "
        f"it is {direction} than most items of the tier {quoted(evidence.other_tier)}"
    )


def _duplicate(evidence: Duplicate) -> str:
    more = f" and {evidence.n_more:,} more" if evidence.n_more else ""
    return f"it has the same text as {evidence.twin}{more}"


def _trivial(evidence: Trivial, noun: str, scale: Scale) -> str:
    everyone = _outcome(evidence.everyone, noun, scale)
    if evidence.everyone.passes == evidence.everyone.attempts:
        return everyone
    return f"{everyone}, and {_outcome(evidence.weakest, f'weakest {noun}', scale)}"


def _outgrown(evidence: Outgrown, noun: str, scale: Scale) -> str:
    strongest = _outcome(evidence.strongest, f"strongest {noun}", scale)
    return f"{strongest}, so it no longer tells them apart"


def _failed_by_the_best(evidence: FailedByTheBest, noun: str, scale: Scale) -> str:
    strongest = _outcome(evidence.strongest, f"strongest {noun}", scale)
    if not evidence.others.n_subjects:
        return strongest
    return f"{strongest}, and {_outcome(evidence.others, f'other {noun}', scale)}"


def _outcome(tally: Tally, who: str, scale: Scale) -> str:
    """Say how some subjects did, as in "3 of the 4 weakest models pass it". `who` is singular."""
    subjects = f"the {tally.n_subjects:,} {who}s" if tally.n_subjects > 1 else f"the {who}"
    if tally.is_partial:
        subjects += " that ran it"
    if tally.n_distinct < _FEW_DISTINCT * tally.n_subjects:
        subjects += f" ({tally.n_distinct:,} without near copies)"
    return scale.outcome(subjects, tally.n_subjects, tally.passes, tally.attempts)
