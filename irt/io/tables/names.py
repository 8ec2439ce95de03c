"""The names that people give the columns of a table of results."""

import re
from collections.abc import Sequence

# In order of preference. Those under WEAK count only where no other name of the role stands.
_SYNONYMS = {
    "subject": (
        "subject, subject id, model, model id, model name, agent, agent id, agent name, "
        "system, system name, submission, participant, student, person, respondent, examinee"
    ),
    "item": (
        "item, item id, task id, question id, problem id, instance id, sample id, example id, "
        "doc id, prompt id, test id, case id, qid"
    ),
    "response": (
        "response, correct, is correct, passed, pass, success, is success, solved, is solved, "
        "resolved, outcome, result, verdict, pass fail, correctness, is right, is pass, is passed, "
        "is resolved"
    ),
    "score": "score",
    "trial": "trial, trial id, trial number, attempt, attempt number, repeat, repetition, rep",
    "successes": (
        "successes, n successes, num successes, n correct, num correct, n passed, passes, "
        "num passed, tests passed, passed tests"
    ),
    "trials": (
        "trials, n trials, num trials, attempts, n attempts, num attempts, n samples, "
        "num samples, n tests, num tests, total tests, tests total"
    ),
}
_WEAK = {
    "subject": "llm, name, run, run name, run id, method",
    "item": "task, task name, question, problem, instance, example, sample, test, prompt, id",
    "response": "reward, acc, exact match, em, grade, value, status, accuracy, hit",
    "trial": "run, seed, epoch",
    "trials": "n, total",
}
_ATTRIBUTES = {
    "text": "text, question, question text, prompt, instruction",
    "key": "key, answer key, gold, gold answer, target, correct answer, ground truth",
    "answer": "answer, prediction, model answer, predicted",
    **{name: name for name in ("tier", "group", "split", "url", "name", "llm", "scaffold")},
    **{name: name for name in ("status", "reason")},
}
VAGUE = ("success", "issuccess", "status", "result", "outcome")  # Perhaps only the call worked.
MEASURES = ("accuracy", "acc", "exactmatch", "em", "reward", "grade", "score")
QUESTIONS = ("input", "query", "problem", "problemstatement", "questioncontent")
_METRIC = re.compile(
    r"(\w+ )?(acc|accuracy|f1|em|exact match|bleu|chrf|rouge\w*|precision|recall|wer)( \w+)?"
)
FAILURES = ("failed", "fails", "failures", "nfailed", "numfailed", "testsfailed", "failedtests")
_TOTAL = re.compile(r"(grand |sub ?)?totals?( \w+)?|(n|num) (correct|passed|solved|successes)")
_DESCRIPTIVE = re.compile(
    r"temperature|seed|cost|price|size|params?( \w+)?|parameters|year|date|label|difficulty|level|"
    r"category|topic|version|(is|has) (open|reasoning|verified)( \w+)?|open (source|weights?)|"
    r"(is|has|uses|needs|requires) \w+( \w+)?|gold( \w+)?|target|ground truth|fine ?tuned|"
    r"quantized|quantised|instruct(ion)? "
    r"?tuned|multimodal|verified|proprietary|flagged|contaminated|answer|key|"
    r"reviewed|checked|majority( vote)?|"
    r"(any|all) (solved|correct|passed)"
)
_OF_A_RESPONSE = re.compile(
    r"(model |raw |generated )?(completion|output|generation|response|code|patch|reasoning|pred)s?"
    r"( text| as given)?|(\w+ )?(latency|cost|tokens|duration|runtime|time|error)( "
    r"\w+)?|stdout|stderr"
)
_PERHAPS_TOTAL = re.compile(
    r"(sum|mean|average|avg|overall|all|accuracy|acc|score|rank|count|(pass|solve|success) rate)"
    r"( (score|accuracy|correct|result|models|items|tasks))?"
)
_IDS_SEARCHED = 200
_TESTS = re.compile(r"\b((unit ?)?test(case)?|check|assert(ion)?)s?\b")
_TRIALS = re.compile(r"\b(trial|attempt|sample|run|repeat|rollout|generation|epoch)s?\b")
_ITEM_ID = re.compile(
    r"\d[\d_.]*|.+/\d+|.+__.+-\d+|"
    r"(.*[\W_])?([qti]|id|item|task|problem|question|sample|test|case)[ _-]?\d+",
    re.IGNORECASE,
)
_MODEL_ID = re.compile(
    r"gpt|claude|llama|gemini|gemma|mi[sx]tral|qwen|deepseek|model|agent|\d ?b\b", re.IGNORECASE
)


def plain(name: str) -> str:
    """`Task ID`, `task_id` and `taskId` are all `task id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _table(lists: dict[str, str]) -> dict[str, list[str]]:
    return {role: names.replace(" ", "").split(",") for role, names in lists.items()}


SYNONYMS, WEAK, ATTRIBUTES = _table(_SYNONYMS), _table(_WEAK), _table(_ATTRIBUTES)
_KNOWN = {name for table in (SYNONYMS, WEAK) for names in table.values() for name in names}
_OUTCOMES = {*SYNONYMS["response"], *WEAK["response"], *SYNONYMS["successes"], "score"}


def key_of(name: str) -> str:
    return plain(name[:100]).replace(" ", "")


def is_known(name: str) -> bool:
    return key_of(name) in _KNOWN


def has_role(name: str, role: str, weak: bool = True) -> bool:
    return key_of(name) in SYNONYMS[role] + (WEAK.get(role, []) if weak else [])


def names_an_outcome(name: str) -> bool:
    return key_of(name) in _OUTCOMES


def is_metric(name: str) -> bool:
    return bool(_METRIC.fullmatch(plain(name)))


def is_total(name: str) -> bool:
    return bool(_TOTAL.fullmatch(plain(name)))


def may_be_total(name: str) -> bool:
    """Also true of names, such as `sum`, that a real item might have."""
    return is_total(name) or bool(_PERHAPS_TOTAL.fullmatch(plain(name)))


def is_mean(name: str) -> bool:
    """Among the names that `may_be_total`, those that an item is unlikely to have."""
    return plain(name).partition(" ")[0] in ("mean", "average", "avg", "overall")


def speaks_of_tests(name: str) -> bool:
    return bool(_TESTS.search(plain(name)))


def speaks_of_trials(name: str) -> bool:
    return bool(_TRIALS.search(plain(name)))


def look_like_items(ids: Sequence[str]) -> bool:
    """Whether most are numbered, as `q17` and `HumanEval/3` are."""
    some = ids[:_IDS_SEARCHED]
    return 2 * sum(bool(_ITEM_ID.fullmatch(id_[:200])) for id_ in some) > len(some)


def look_like_models(ids: Sequence[str]) -> bool:
    some = ids[:_IDS_SEARCHED]
    return 2 * sum(bool(_MODEL_ID.search(id_[:200])) for id_ in some) > len(some)


def is_descriptive(name: str) -> bool:
    """Whether a column of a wide table more likely describes its rows than holds results."""
    return bool(_DESCRIPTIVE.fullmatch(plain(name)))


def describes_a_response(name: str) -> bool:
    """Whether a column is more likely of one attempt than of its item."""
    return bool(_OF_A_RESPONSE.fullmatch(plain(name)))


def holds_content(name: str) -> bool:
    """Whether a column has the words of a task or of an answer."""
    wording = (*ATTRIBUTES["text"], *ATTRIBUTES["key"], *ATTRIBUTES["answer"], *QUESTIONS)
    return key_of(name) in (*wording, "choices", "options", "newkey")


def stored_names(header: list[str]) -> list[str]:
    """Headings under the names that irt knows, where they have one."""
    stored, keys = list(header), [key_of(name) for name in header]
    if {"answer", "prediction"} <= set(keys) and set(keys).isdisjoint(ATTRIBUTES["key"]):
        stored[keys.index("answer")], keys[keys.index("answer")] = "key", "key"
    for known, synonyms in ATTRIBUTES.items():
        matches = [keys.index(name) for name in synonyms if name in keys]
        if matches and known not in stored:
            stored[matches[0]] = known
    return stored
