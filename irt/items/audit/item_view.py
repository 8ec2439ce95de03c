"""All that is known of one item, for the terminal, the report, the review and a judge."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irt.data.columns import GROUP, TIER, covariates_of
from irt.data.columns.answers import accepted_keys, is_accepted, normal_form
from irt.data.columns.choices import label_of, labelled_choices, without_choices
from irt.data.scales import PASS_OR_FAIL
from irt.io.labels import codes_of
from irt.items.audit.case import Case


class Answer(NamedTuple):
    """A choice, or an answer that was given. `voters` has each attempt, strongest first."""

    label: str
    text: str
    is_key: bool
    voters: list[str]
    is_choice: bool = False

    @property
    def title(self) -> str:
        return f"{self.label}. {self.text}" if self.label else self.text


class Outcome(NamedTuple):
    """One way in which attempts ended: "passed", "failed", a score, or a status with its reason."""

    words: str
    passed: bool
    voters: list[str]


@dataclass(frozen=True)
class ItemView:
    id: str
    text: str
    url: str
    tags: dict[str, str]
    key: str
    answers: list[Answer]
    outcomes: list[Outcome]  # of the attempts with no answer
    flags: list[str]
    reason: str
    suggested_key: str
    opinions: list[dict[Any, Any]]
    suspect_tests: list[str]

    @property
    def n_attempts(self) -> int:
        return sum(len(a.voters) for a in self.answers) + sum(len(o.voters) for o in self.outcomes)

    @property
    def tally(self) -> str:
        """`C: 12; A (key): 2`, or how the attempts ended, commonest first."""
        counts = [
            *(
                (f"{one.label or one.text}{' (key)' * one.is_key}", len(one.voters))
                for one in self.answers
            ),
            *((one.words, len(one.voters)) for one in self.outcomes),
        ]
        return "; ".join(
            f"{words}: {n:,}" for words, n in sorted(counts, key=lambda pair: -pair[1]) if n
        )


def view_of(
    case: Case, audited: "pd.Series[Any]", names: dict[str, str], opinions: pd.DataFrame
) -> ItemView:
    """`audited` is the item's row of the audit."""
    matrix, item = case.matrix, str(audited.name)
    known = {str(name): str(value) for name, value in case.items.loc[item].dropna().items()}
    key = known.get("key", "")
    choices = labelled_choices(known.get("choices"), key)
    own = matrix.responses[codes_of(matrix.responses["item"]) == matrix.items.index.get_loc(item)]
    own = own.iloc[np.argsort(-case.strength[codes_of(own["subject"])], kind="stable")]
    attempts = own.reindex(columns=["subject", "response", "answer", "status", "reason"])
    by_answer, by_outcome = defaultdict(list), defaultdict(list)
    scale = matrix.benchmark.scale
    spelling: dict[str, str] = {}
    for answer, _ in Counter(a for a in attempts["answer"] if isinstance(a, str)).most_common():
        spelling.setdefault(normal_form(answer), answer)
    for subject, passed, answer, status, reason in attempts.itertuples(index=False):
        if scale != PASS_OR_FAIL:
            is_good = not scale.levels(np.array(passed))
            by_outcome[f"score {scale.shown(passed, rough=True)}", is_good].append(names[subject])
        elif isinstance(answer, str):
            same = label_of(answer, choices) or spelling[normal_form(answer)]
            by_answer[same].append(names[subject])
        else:
            how = ": ".join(part for part in (status, reason) if isinstance(part, str))
            how = how.replace(f"{status}: {status}:", f"{status}:")
            by_outcome["passed" if passed else how or "failed", bool(passed)].append(names[subject])
    keys = [label_of(one, choices) for one in accepted_keys(key)]
    answers = [
        Answer(label, text, label in keys, by_answer.pop(label, []), True)
        for label, text in choices.items()
    ]
    given = [Answer("", text, is_accepted(text, key), voters) for text, voters in by_answer.items()]
    if key and not any(answer.is_key for answer in (*answers, *given)):
        given.append(Answer("", key, True, []))
    tagged = (TIER, GROUP, "split", *covariates_of(matrix.items, matrix.benchmark.covariates))
    return ItemView(
        id=item,
        text=without_choices(known.get("text", ""), choices),
        url=known.get("url", ""),
        tags={name: known[name] for name in tagged if name in known},
        key=key,
        answers=answers + sorted(given, key=lambda answer: -len(answer.voters)),
        outcomes=sorted(
            (Outcome(*how, voters) for how, voters in by_outcome.items()),
            key=lambda one: -len(one.voters),
        ),
        flags=list(audited["findings"]),
        reason=audited["reason"],
        suggested_key=audited["suggested_key"] if isinstance(audited["suggested_key"], str) else "",
        opinions=opinions[opinions.index == item].to_dict("records"),
        suspect_tests=list(audited["suspect_tests"]),
    )


def counted_once(voters: list[str]) -> list[str]:
    """A subject with several such attempts is named once, with their number."""
    return [f"{name} ×{n}" if n > 1 else name for name, n in Counter(voters).items()]
