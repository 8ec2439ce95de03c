"""All that is known of one item, for the terminal, the report, the review page and a model judge.

A view holds the item's text, what the audit found, and who answered what. An item's key is its
official answer. The voters of an answer or an outcome are the names of the subjects that gave it,
strongest first, with a name for each attempt.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irt.data.columns import GROUP, TIER, covariates_of
from irt.data.columns.answers import accepted_keys, is_accepted, normal_form
from irt.data.columns.choices import label_of, labelled_choices, without_choices
from irt.data.scales import Scale
from irt.data.scales.scale import GOOD
from irt.io.ids import codes_of
from irt.items.audit.case import Case
from irt.text.local_paths import WEB_ADDRESS


class Answer(NamedTuple):
    """One of an item's choices, or another answer that was given or is the key.

    Attributes:
        label: A choice's letter or number; "" for any other answer.
        text: The answer itself.
        is_key: Whether the item's key accepts it.
        voters: Who gave it.
        is_choice: Whether it is one of the item's choices.
    """

    label: str
    text: str
    is_key: bool
    voters: list[str]
    is_choice: bool = False

    @property
    def title(self) -> str:
        """The text, after the label if there is one."""
        return f"{self.label}. {self.text}" if self.label else self.text


class Outcome(NamedTuple):
    """One way in which attempts ended, where no answer was recorded or the responses are scores.

    Attributes:
        words: "passed", "failed", a score, or a status with its reason.
        passed: Whether it is a pass, or a score in the best third of the scale.
        voters: Whose attempts ended so.
    """

    words: str
    passed: bool
    voters: list[str]


class Particulars(NamedTuple):
    """One attempt that has a confidence or a transcript. What is not known is None or "".

    Attributes:
        voter: The subject's name, with the trial if it has several.
        words: Its answer, or else how it ended.
        confidence, key_probability: Its probabilities for its answer and for the key.
        url: The web address of its transcript.
    """

    voter: str
    words: str
    confidence: float | None
    key_probability: float | None
    url: str


@dataclass(frozen=True)
class ItemView:
    """One item, ready to be shown. Text that is not known is "".

    Attributes:
        id, key: The item's own.
        url: The web address of its source.
        text: Its text, without any choices at the end.
        tags: Its tier, group, split and covariates, under their names.
        answers: Its choices in their order, and then the other answers, commonest first.
        outcomes: How the attempts with no answer ended, commonest first. On scores, every attempt
            is counted here, and none under `answers`.
        particulars: The attempts that have a confidence or a transcript, strongest subject first.
        findings, reason, suggested_key, suspect_tests: What the audit found, before any reviewer's
            decision on the item.
        opinions: The fields of each opinion on it by a model judge, which is a language model that
            read it for flaws.
    """

    id: str
    text: str
    url: str
    tags: dict[str, str]
    key: str
    answers: list[Answer]
    outcomes: list[Outcome]
    particulars: list[Particulars]
    findings: list[str]
    reason: str
    suggested_key: str
    opinions: list[dict[Any, Any]]
    suspect_tests: list[str]

    @property
    def n_attempts(self) -> int:
        """The attempts of all subjects on the item."""
        n_answered = sum(len(answer.voters) for answer in self.answers)
        return n_answered + sum(len(outcome.voters) for outcome in self.outcomes)

    @property
    def tally(self) -> str:
        """The answers and outcomes on one line, commonest first, as in `C: 12; A (key): 2`.

        An answer that nobody gave is left out.
        """
        counts = []
        for answer in self.answers:
            mark = " (key)" if answer.is_key else ""
            counts.append((f"{answer.label or answer.text}{mark}", len(answer.voters)))
        counts += [(outcome.words, len(outcome.voters)) for outcome in self.outcomes]
        counts.sort(key=itemgetter(1), reverse=True)
        return "; ".join(f"{words}: {n:,}" for words, n in counts if n)


class _Attempt(NamedTuple):
    """One response to the item. What was not recorded is None."""

    voter: str
    response: float
    answer: str | None
    status: str | None
    reason: str | None
    trial: int
    confidence: object
    key_probability: object
    url: str | None


def view_of(
    case: Case, audited: "pd.Series[Any]", names: dict[str, str], opinions: pd.DataFrame
) -> ItemView:
    """Gather the view of one item.

    Args:
        case: The item's benchmark.
        audited: The item's row of the audit, whose name is the item's id.
        names: Each subject's name for display.
        opinions: The model judges' opinions on all items.
    """
    matrix = case.matrix
    item = str(audited.name)
    row = case.items_with_choices.loc[item].dropna()
    fields = {str(name): str(value) for name, value in row.items()}
    key = fields.get("key", "")
    choices = labelled_choices(fields.get("choices"), key)
    tag_names = (TIER, GROUP, "split", *covariates_of(matrix.items, matrix.benchmark.covariates))

    scale = matrix.benchmark.scale
    answered = []
    unanswered = []
    attempts = _attempts_on(item, case, names)
    for attempt in attempts:
        # On scores there is no one right answer, so attempts are told apart by their score.
        if attempt.answer is None or scale.has_scores:
            unanswered.append(attempt)
        else:
            answered.append((attempt.answer, attempt.voter))
    suggested_key = audited["suggested_key"]
    return ItemView(
        id=item,
        text=without_choices(fields.get("text", ""), choices),
        url=_if_on_the_web(fields.get("url")),
        tags={name: fields[name] for name in tag_names if name in fields},
        key=key,
        answers=_answers(answered, choices, key),
        outcomes=_outcomes(unanswered, scale),
        particulars=_particulars(attempts, scale, fields.get("url")),
        findings=list(audited["findings"]),
        reason=audited["reason"],
        suggested_key=suggested_key if isinstance(suggested_key, str) else "",
        opinions=opinions[opinions.index == item].to_dict("records"),
        suspect_tests=list(audited["suspect_tests"]),
    )


def counted_once(voters: list[str]) -> list[str]:
    """Name each subject once, with the number of its attempts if it has several."""
    return [f"{name} ×{n}" if n > 1 else name for name, n in Counter(voters).items()]


def _attempts_on(item: str, case: Case, names: dict[str, str]) -> list[_Attempt]:
    """Return the attempts on the item, strongest subject first."""
    responses = case.matrix.responses
    rows = responses[codes_of(responses["item"]) == case.matrix.items.index.get_loc(item)]
    rows = rows.iloc[np.argsort(-case.strength[codes_of(rows["subject"])], kind="stable")]
    fields = rows.reindex(columns=_Attempt._fields).astype(object)
    fields["voter"] = [names[subject] for subject in rows["subject"].tolist()]
    return [_Attempt(*row) for row in fields.where(fields.notna(), None).to_numpy().tolist()]


def _particulars(attempts: list[_Attempt], scale: Scale, source: str | None) -> list[Particulars]:
    """List the attempts with a confidence or a transcript, which is any `url` but `source`."""
    n_trials = Counter(attempt.voter for attempt in attempts)
    listed = []
    for attempt in attempts:
        url = "" if attempt.url == source else _if_on_the_web(attempt.url)
        confidence = _as_probability(attempt.confidence)
        if url or confidence is not None:
            trial = f", trial {attempt.trial}" if n_trials[attempt.voter] > 1 else ""
            ending, _ = _ending(attempt._replace(reason=None), scale)
            words = ending if scale.has_scores else attempt.answer or ending
            key_probability = _as_probability(attempt.key_probability)
            listed.append(
                Particulars(attempt.voter + trial, words, confidence, key_probability, url)
            )
    return listed


def _if_on_the_web(url: str | None) -> str:
    """Return a web address, and "" for any other kind, since that could run a script."""
    return url if url and re.match(WEB_ADDRESS, url) else ""


def _as_probability(value: object) -> float | None:
    return value if isinstance(value, float) and 0 <= value <= 1 else None


def _answers(votes: list[tuple[str, str]], choices: dict[str, str], key: str) -> list[Answer]:
    """Return every choice, then the other answers given, then the key if none of those is it.

    Each of `votes` is an answer and its voter.
    """
    # Spellings of one answer, such as 18 and 18.0, go together under the commonest.
    spellings: dict[str, str] = {}
    for answer, _ in Counter(answer for answer, _ in votes).most_common():
        spellings.setdefault(normal_form(answer), answer)
    voters = defaultdict(list)
    for answer, voter in votes:
        voters[label_of(answer, choices) or spellings[normal_form(answer)]].append(voter)

    key_labels = [label_of(accepted, choices) for accepted in accepted_keys(key)]
    answers = [
        Answer(label, text, label in key_labels, voters.get(label, []), is_choice=True)
        for label, text in choices.items()
    ]
    others = [
        Answer("", text, is_accepted(text, key), voters[text])
        for text in voters
        if text not in choices
    ]
    answers += sorted(others, key=_n_voters, reverse=True)
    if key and not any(answer.is_key for answer in answers):
        answers.append(Answer("", key, is_key=True, voters=[]))
    return answers


def _outcomes(attempts: list[_Attempt], scale: Scale) -> list[Outcome]:
    voters = defaultdict(list)
    for attempt in attempts:
        voters[_ending(attempt, scale)].append(attempt.voter)
    outcomes = [Outcome(words, passed, names) for (words, passed), names in voters.items()]
    return sorted(outcomes, key=_n_voters, reverse=True)


def _ending(attempt: _Attempt, scale: Scale) -> tuple[str, bool]:
    """Return the `words` and `passed` of one attempt's `Outcome`."""
    if scale.has_scores:
        is_good = bool(scale.levels(np.array(attempt.response)) == GOOD)
        return f"score {scale.shown(attempt.response, rough=True)}", is_good
    if attempt.response:
        return "passed", True
    status = attempt.status
    words = ": ".join(part for part in (status, attempt.reason) if part is not None)
    words = words.replace(f"{status}: {status}:", f"{status}:")  # A reason may repeat the status.
    return words or "failed", False


def _n_voters(answer_or_outcome: Answer | Outcome) -> int:
    return len(answer_or_outcome.voters)
