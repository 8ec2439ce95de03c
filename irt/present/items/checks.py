"""The checks of a benchmark as a whole, such as whether its tiers are in order, as sentences.

`noun` is what the benchmark calls a subject, such as "model" or "agent". A full run is a subject
that ran nearly all items.
"""

from typing import NamedTuple, assert_never

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.columns.naming import display_names
from irt.data.scales import Scale
from irt.items.audit import Audit
from irt.items.audit.block_cases import BlockCase
from irt.items.audit.case import ENOUGH_SUBJECTS
from irt.items.audit.checks.checklist import Check, check_benchmark
from irt.items.audit.checks.of_findings import Clustering, RankingShift
from irt.items.audit.checks.of_items import (
    Difficulty,
    Information,
    TestCoverage,
    TierOrder,
)
from irt.items.audit.checks.of_judges import JudgeRecord, check_judges
from irt.items.audit.checks.of_subjects import (
    AbnormalSubjects,
    FewSubjects,
    NearCopies,
    SureSubjects,
)
from irt.items.audit.confidence import MOST_ERROR_WHEN_SURE
from irt.items.health import Health
from irt.present.items.health import condition_in_words
from irt.present.items.similarity import which_are_copies
from irt.text.phrases import count, listing, percent, tier_name

_ADJECTIVE_OF_FINDING = {
    "disputed_key": "disputed",
    "weak_tests": "weakly tested",
    "surprising_failure": "surprisingly hard",
}


class _Row(NamedTuple):
    check: str
    ok: bool
    finding: str
    tested: bool


def checks_frame(audit: Audit, audited: pd.DataFrame, health: Health | None = None) -> pd.DataFrame:
    """Return a row for each check, indexed by its name: `ok`, `finding` and `tested`.

    `finding` is the sentence, and `tested` is false where the data did not allow the check.
    `audited` is the audit's table. With the matrix's `health`, there is a check of saturation too.
    Where there are several blocks of items, as a suite has, each one's name goes before the names
    and the findings of its checks. The last rows say how often each model judge, a language model
    that read the items for flaws, agreed with human reviewers.
    """
    rows: list[_Row] = []
    has_several = len(audit.blocks) > 1 or audit.matrix.benchmark.is_suite
    for block, judged in audit.blocks.items():
        key = f"{block}/" if has_several else ""
        opening = f"{_scope(judged)}: " if has_several else ""
        for name, check in check_benchmark(judged.case, audited).items():
            sentence = opening + finding(check, judged.case.matrix)
            if has_several and isinstance(check, Difficulty) and not check.ok:
                sentence = _simply_hard(check, judged.case.matrix.benchmark.subject_noun, block)
            rows.append(_Row(key + name, check.ok, sentence, check.tested))
        if health:
            vitals = health.vitals[block]
            sentence = condition_in_words(vitals, block if has_several else "The benchmark")
            is_tested = vitals.condition != "too few subjects"
            rows.append(_Row(f"{key}saturation", not vitals.is_saturated, sentence, is_tested))
    for record in check_judges(audit.opinions, audit.verdicts.is_flawed):
        rows.append(_Row(f"judge {record.judge}", record.ok, _judge(record), record.tested))
    return pd.DataFrame(rows, columns=_Row._fields).set_index("check")


def _scope(judged: BlockCase) -> str:
    """Name what a block's checks are of: the block, and any others that its subjects all ran."""
    if not judged.other_blocks:
        return judged.block.name
    subjects = count(judged.case.n_subjects, judged.case.matrix.benchmark.subject_noun)
    return f"{listing([judged.block.name, *judged.other_blocks])}, for {subjects}"


def on_hard_benchmarks(checks: pd.DataFrame) -> list[str]:
    """Return, from a `checks_frame`, the finding on each benchmark that is simply hard.

    That is one on which the strongest subjects would fail many items even if none were flawed.
    """
    difficulty = checks.filter(regex="(^|/)difficulty$", axis=0)
    return list(difficulty.loc[~difficulty["ok"], "finding"])


def finding(check: Check, matrix: ResponseMatrix) -> str:
    """Say what a check found on `matrix`, which is one benchmark."""
    facts = matrix.benchmark
    match check:
        case FewSubjects():
            return _few_subjects(check, facts.subject_noun)
        case SureSubjects():
            return _sure_subjects(check, facts.subject_noun)
        case Difficulty():
            return _difficulty(check, facts.subject_noun)
        case TestCoverage():
            return _test_coverage(check)
        case Information():
            return _information(check)
        case TierOrder():
            return _tier_order(check, facts.scale)
        case AbnormalSubjects():
            return _abnormal_subjects(check, matrix)
        case NearCopies():
            return _near_copies(check, matrix)
        case RankingShift():
            return _ranking_shift(check, matrix)
        case Clustering():
            return _clustering(check)
    assert_never(check)


def _few_subjects(check: FewSubjects, noun: str) -> str:
    if check.has_confidence:
        return (
            f"With only {count(check.n_subjects, noun)}, wrong keys are found by confidence. It "
            f"takes about {ENOUGH_SUBJECTS} {noun}s to find other flaws."
        )
    return (
        f"With only {count(check.n_subjects, noun)}, passes and failures alone cannot tell a "
        f"broken item from a hard one. That takes about {ENOUGH_SUBJECTS} {noun}s."
    )


def _sure_subjects(check: SureSubjects, noun: str) -> str:
    rule = f"at least {percent(1 - MOST_ERROR_WHEN_SURE, 0)} of the time when it is most confident"
    if not check.ok:
        return (
            f"No {noun} has shown that it is right {rule}, so confidence disputes no key. If "
            f"the values are rounded, give them in full. Otherwise try a stronger {noun}."
        )
    return (
        f"Confidence can dispute a key for {check.n_reliable:,} of "
        f"{count(check.n_subjects, noun)}. Each is right {rule}."
    )


def _difficulty(check: Difficulty, noun: str) -> str:
    if check.ok:
        return f"The benchmark is easy enough to audit. {_expected_failure(check, noun)}"
    return _simply_hard(check, noun, "This benchmark")


def _expected_failure(check: Difficulty, noun: str) -> str:
    share = check.unsolved_share
    about = f"about {percent(share, 0)}" if share >= 0.01 else "under 1%"
    return (
        f"Even with no flawed item, the strongest {noun}s would all fail {about} of the items that "
        "they ran."
    )


def _simply_hard(check: Difficulty, noun: str, name: str) -> str:
    is_at_hand = {
        "reference solutions": check.has_references,
        "the answers given": check.has_answers,
        "each test's result": check.has_test_results,
    }
    wanted = [evidence for evidence, at_hand in is_at_hand.items() if not at_hand]
    wanted += ["a model judge", "stronger subjects"]
    return (
        f"{name} is simply hard. {_expected_failure(check, noun)} So failure alone is no sign of a "
        f"flaw here. To find flaws, add {listing(wanted, last='or')}."
    )


def _test_coverage(check: TestCoverage) -> str:
    text = (
        f"{check.n_never_deciding:,} of the {count(check.n_tests, 'test')} in "
        f"{count(check.n_items, 'item')} were never the only test that an attempt failed."
    )
    thin = check.thinly_tested
    if thin:
        text += f" There are only 1 or 2 tests in {count(len(thin), 'item')}: {listing(thin, 3)}."
    return text


def _information(check: Information) -> str:
    if check.n_mixed == check.n_items:
        text = "Results differ on every item, so each helps to tell subjects apart."
    else:
        text = (
            f"Every subject gets the same result on {check.n_items - check.n_mixed:,} of the "
            f"{count(check.n_items, 'item')}, so those cannot tell subjects apart."
        )
    if not check.ok:
        text += " Leaving them out would make a run cheaper."
    if check.n_holding_half is not None:
        best_items = count(check.n_holding_half, "item")
        text += f" Half of the work of telling subjects apart is done by {best_items}."
    return text


def _tier_order(check: TierOrder, scale: Scale) -> str:
    figures = ", ".join(
        f"{scale.shown(rate, rough=True)} in {tier_name(tier)}"
        for tier, rate in check.mean_rates.items()
    )
    if check.is_inverted:
        return (
            f"The tiers are inverted: a harder one has better results ({figures}). Check the "
            "grader and the labels."
        )
    if not check.ok:
        return f"The tiers are out of order, though not clearly so ({figures})."
    return f"The tiers are in the right order: the {scale.words.item_mean} is {figures}."


def _abnormal_subjects(check: AbnormalSubjects, matrix: ResponseMatrix) -> str:
    words = matrix.benchmark.scale.words
    if check.ok:
        return f"No subject has an abnormal pattern of {words.responses}."
    names = display_names(matrix.subjects)
    abnormal = [names[subject] for subject in check.infits]
    verb = "has" if len(abnormal) == 1 else "have"
    return (
        f"{listing(abnormal, 3, length=120)} {verb} {words.misfit}. Leaked items or a faulty run "
        "can cause that."
    )


def _near_copies(check: NearCopies, matrix: ResponseMatrix) -> str:
    noun = matrix.benchmark.subject_noun
    if check.similarity is None:
        return "Near copies are not looked for in so large a matrix."
    if not check.tested:
        return f"There are too few items to tell whether {noun}s are near copies."
    if check.ok:
        return f"No {noun} is clearly a near copy of another."
    n_distinct = check.n_subjects - check.similarity.n_copies
    copies = which_are_copies(check.similarity, display_names(matrix.subjects), noun)
    return f"{copies} So the audit counts {n_distinct:,} distinct {noun}s of {check.n_subjects:,}."


def _ranking_shift(check: RankingShift, matrix: ResponseMatrix) -> str:
    """Say how the full runs' ranks change without the flagged items.

    Two kinds stay in: those whose responses are all the same, and the outgrown ones, which are
    flagged for no longer telling the strongest subjects apart.
    """
    noun = matrix.benchmark.subject_noun
    words = matrix.benchmark.scale.words
    if check.n_full_runs < 2:
        return (
            f"Too few {noun}s ran nearly all items to tell whether flagged ones sway the ranking."
        )
    if not check.n_dropped:
        aside = ", apart from the outgrown ones," if check.has_outgrown else ""
        return f"Every item with a finding{aside} {words.constant}, so none can change the ranking."

    without = f"Without the {count(check.n_dropped, 'item')} with a finding that could sway it"
    moves = check.places_moved
    if moves.empty:
        return f"{without}, the ranking has no item left."
    if not moves.any():
        return f"{without}, the ranking is the same."
    mover = str(moves.idxmax())
    return (
        f"{without}, the ranking changes for {count((moves > 0).sum(), noun)}. "
        f"{display_names(matrix.subjects)[mover]} moves most, from "
        f"{check.ranks['before'][mover]:.0f} to {check.ranks['after'][mover]:.0f}."
    )


def _clustering(check: Clustering) -> str:
    flagged = _ADJECTIVE_OF_FINDING.get(check.finding, check.finding)
    overall = f"{check.n_found:,} of {check.n_items:,} in all"
    if check.ok:
        return f"No {check.column} has clearly more than its share of {flagged} items ({overall})."
    clusters = [
        f"{cluster.n_found:,} of the {cluster.n_items:,} in {cluster.category}"
        for cluster in check.clusters
    ]
    return (
        f"{flagged.capitalize()} items cluster by {check.column}. They are {listing(clusters)}, "
        f"against {overall}."
    )


def _judge(record: JudgeRecord) -> str:
    doubts = (
        f"The model judge {record.judge} doubts {record.n_doubted:,} of the "
        f"{count(record.n_read, 'item')} that it read"
    )
    if not record.tested:
        return f"{doubts}, and no reviewer has decided on any of those yet."
    return (
        f"{doubts}, and agreed with {record.n_agreed:,} of {count(record.n_verdicts, 'verdict')}."
    )
