"""What a column's heading says about it. Files and frames are both read by these lists.

Headings are compared by their *keys*, which have no case, spaces or signs: `Task ID`, `task_id` and
`taskId` all have the key `taskid`. A *role* is what a column stands for in a table of results:

    subject     who answered: a model, an agent or a person
    item        the question or task
    response    the outcome
    score       partial credit, or the outcome if there is no response
    trial       which attempt this was, of a subject's several at an item
    successes   a count of passes, which is out of
    trials      a count of attempts or of tests

Each role has *usual* headings, and some have *vague* ones, which count only if no column has a
usual one.
"""

import re
from collections.abc import Iterable, Sequence


def plain(heading: str) -> str:
    """Return a heading as words in lower case: `Task ID`, `task_id` and `taskId` give `task id`."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", heading)
    return " ".join(re.findall(r"[^\W_]+", spaced)).lower()


def key_of(heading: str) -> str:
    """Return the form in which a heading is compared. Only its first 100 characters count."""
    return plain(heading[:100]).replace(" ", "")


def keys_of(headings: Iterable[str]) -> tuple[str, ...]:
    return tuple(key_of(heading) for heading in headings)


def _listed(headings: str) -> tuple[str, ...]:
    """Return the keys of headings that are written in lower case, with commas between them."""
    return tuple(headings.replace(" ", "").split(","))


# Roles. Each list is in order of preference, and the roles are sought in this order.

USUAL = {
    "subject": _listed(
        "subject, subject id, model, model id, model name, agent, agent id, agent name, "
        "system, system name, submission, participant, student, person, respondent, examinee"
    ),
    "item": _listed(
        "item, item id, task id, question id, problem id, instance id, sample id, example id, "
        "doc id, prompt id, test id, case id, qid"
    ),
    "response": _listed(
        "response, correct, is correct, passed, pass, success, is success, solved, is solved, "
        "resolved, outcome, result, verdict, pass fail, correctness, is right, is pass, is passed, "
        "is resolved"
    ),
    "score": _listed("score"),
    "trial": _listed(
        "trial, trial id, trial number, attempt, attempt number, repeat, repetition, rep"
    ),
    "successes": _listed(
        "successes, n successes, num successes, n correct, num correct, n passed, passes, "
        "num passed, tests passed, passed tests"
    ),
    "trials": _listed(
        "trials, n trials, num trials, attempts, n attempts, num attempts, n samples, "
        "num samples, n tests, num tests, total tests, tests total"
    ),
}
VAGUE = {
    "subject": _listed("llm, name, run, run name, run id, method"),
    "item": _listed(
        "task, task name, question, problem, instance, example, sample, test, prompt, id"
    ),
    "response": _listed("reward, acc, exact match, em, grade, value, status, accuracy, hit"),
    "trial": _listed("run, seed, epoch"),
    "trials": _listed("n, total"),
}

# An outcome under one of these may say only that the call to the model worked.
STATUSES = _listed("success, is success, status, result, outcome")
# An outcome under one of these says how good the answer was.
MEASURES = _listed("accuracy, acc, exact match, em, reward, grade, score")
FAILURE_COUNTS = _listed(
    "failed, fails, failures, n failed, num failed, tests failed, failed tests"
)

_KNOWN = frozenset().union(*USUAL.values(), *VAGUE.values())
_OUTCOMES = frozenset(USUAL["response"] + VAGUE["response"] + USUAL["successes"] + USUAL["score"])


def columns_headed(wanted: Iterable[str], keys: Sequence[str]) -> list[int]:
    """Return the positions of the `keys` that are wanted, in the order of `wanted`."""
    columns = []
    for wanted_key in wanted:
        if wanted_key in keys:
            columns += [column for column, key in enumerate(keys) if key == wanted_key]
    return columns


def usual_columns(role: str, keys: Sequence[str]) -> list[int]:
    """Return the positions of the keys that are usual for a role, the likeliest first."""
    return columns_headed(USUAL[role], keys)


def vague_columns(role: str, keys: Sequence[str]) -> list[int]:
    """Return the positions of the keys that are vague ones for a role, the likeliest first."""
    return columns_headed(VAGUE.get(role, ()), keys)


def likely_columns(role: str, keys: Sequence[str]) -> list[int]:
    """Return the usual columns for a role or, failing any, the vague ones.

    For the response, a column of scores is among the latter.
    """
    fallback = vague_columns(role, keys)
    if role == "response":
        fallback += usual_columns("score", keys)
    return usual_columns(role, keys) or fallback


def is_usual_for(heading: str, role: str) -> bool:
    return key_of(heading) in USUAL[role]


def has_role(heading: str, role: str) -> bool:
    """Tell whether a heading is a usual or a vague one for the role."""
    return key_of(heading) in USUAL[role] + VAGUE.get(role, ())


def is_known(heading: str) -> bool:
    """Tell whether a heading is a usual or a vague one for any role."""
    return key_of(heading) in _KNOWN


def count_known(headings: Iterable[str]) -> int:
    return sum(is_known(heading) for heading in headings)


def names_an_outcome(heading: str) -> bool:
    """Tell whether a heading is one for a response, a score or a count of successes."""
    return key_of(heading) in _OUTCOMES


# Columns that describe a subject, an item or a response

# The name under which a matrix stores a column, and the headings that stand for it.
_STORED_NAMES = {
    "text": _listed("text, question, question text, prompt, instruction"),
    "key": _listed("key, answer key, gold, gold answer, target, correct answer, ground truth"),
    "answer": _listed("answer, prediction, model answer, predicted"),
    "confidence": _listed("confidence, answer probability, answer prob, max prob"),
    "key_probability": _listed("key probability, key prob, gold probability, gold prob"),
    "transcript_url": _listed("transcript url, transcript link, trace url, trajectory url"),
    "passes_by_default": _listed("passes by default"),
    **{
        name: (name,)
        for name in _listed("tier, group, split, url, name, llm, scaffold, status, reason")
    },
}
# These hold an item's question too, but are stored under their own headings.
QUESTIONS = _listed("input, query, problem, problem statement, question content")
_WORDING = (
    _STORED_NAMES["text"]
    + _STORED_NAMES["key"]
    + _STORED_NAMES["answer"]
    + QUESTIONS
    + _listed("choices, options, new key")
)


def stored_names(header: Iterable[str]) -> list[str]:
    """Return the name under which each column is stored: irt's own if it has one, or its heading.

    Each of irt's names goes to one column: one that has it already, or else the one whose heading
    comes first in `_STORED_NAMES`. Beside a `prediction`, `answer` is the answer key, unless
    another column is headed like one.
    """
    stored = list(header)
    keys = list(keys_of(stored))
    if "answer" in keys and "prediction" in keys and not columns_headed(_STORED_NAMES["key"], keys):
        answer_column = keys.index("answer")
        stored[answer_column] = "key"
        keys[answer_column] = "key"
    for name, headings in _STORED_NAMES.items():
        columns = columns_headed(headings, keys)
        if columns and name not in stored:
            stored[columns[0]] = name
    return stored


def holds_wording(heading: str) -> bool:
    """Tell whether a column has the words of a task or of an answer."""
    return key_of(heading) in _WORDING


# Patterns, which are matched against a heading's `plain` form


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


_METRIC = re.compile(
    r"(\w+ )?(acc|accuracy|f1|em|exact match|bleu|chrf|rouge\w*|precision|recall|wer)( \w+)?"
)
_TOTAL = _any_of(r"(grand |sub ?)?totals?( \w+)?", r"(n|num) (correct|passed|solved|successes)")
_PERHAPS_TOTAL = re.compile(
    r"(sum|mean|average|avg|overall|all|accuracy|acc|score|rank|count|(pass|solve|success) rate)"
    r"( (score|accuracy|correct|result|models|items|tasks))?"
)
_DESCRIPTIVE = _any_of(
    # Of a model
    r"temperature|seed|cost|price|size|params?( \w+)?|parameters|year|date|version",
    r"open (source|weights?)|proprietary|multimodal",
    r"fine ?tuned|instruct(ion)? ?tuned|quanti[sz]ed",
    # Of an item
    r"label|difficulty|level|category|topic",
    r"answer|key|gold( \w+)?|target|ground truth",
    r"verified|flagged|contaminated|reviewed|checked",
    r"majority( vote)?|(any|all) (solved|correct|passed)",
    # Of either
    r"(is|has|uses|needs|requires) \w+( \w+)?",
)
_OF_A_RESPONSE = _any_of(
    r"(model |raw |generated )?(completion|output|generation|response|code|patch|reasoning|pred)s?"
    r"( text| as given)?",
    r"(\w+ )?(latency|cost|tokens|duration|runtime|time|error)( \w+)?",
    r"stdout|stderr",
)
_TESTS = re.compile(r"\b((unit ?)?test(case)?|check|assert(ion)?)s?\b")
_TRIALS = re.compile(r"\b(trial|attempt|sample|run|repeat|rollout|generation|epoch)s?\b")


def is_metric(heading: str) -> bool:
    """Tell whether a heading names a metric, as `f1` and `exact match` do."""
    return bool(_METRIC.fullmatch(plain(heading)))


def is_total(name: str) -> bool:
    """Tell whether a heading or an id surely names a total, as `Grand total` does."""
    return bool(_TOTAL.fullmatch(plain(name)))


def may_be_total(name: str) -> bool:
    """Tell whether a heading or an id may name a total. A real item might be called `sum`."""
    return is_total(name) or bool(_PERHAPS_TOTAL.fullmatch(plain(name)))


def is_mean(name: str) -> bool:
    """Tell whether a heading or an id starts with a word for a mean, as few real ids do."""
    first_word, _, _ = plain(name).partition(" ")
    return first_word in ("mean", "average", "avg", "overall")


def is_descriptive(heading: str) -> bool:
    """Tell whether a column of a wide table more likely describes its rows than holds results."""
    return bool(_DESCRIPTIVE.fullmatch(plain(heading)))


def describes_a_response(heading: str) -> bool:
    """Tell whether a column is more likely about one attempt than about its item."""
    return bool(_OF_A_RESPONSE.fullmatch(plain(heading)))


def speaks_of_tests(heading: str) -> bool:
    return bool(_TESTS.search(plain(heading)))


def speaks_of_trials(heading: str) -> bool:
    return bool(_TRIALS.search(plain(heading)))
