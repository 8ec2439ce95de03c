"""The judge, against a stand-in for the chat completions API."""

import json
import subprocess
import threading
import time

import pytest

import irt
from tests.support import IRT, contents, noticed, refused, simulate, write
from tests.support.quizzes import quiz
from tests.support.reviews import UNDO, open_item, saved, type_in
from tests.support.servers import serve

pytest.importorskip("openai")

KEY = "sk-not-a-real-key"
OPINION = {"reason": "=South it is.", "kind": "wrong_key", "suggested_key": "B", "flawed": 0.9}
JSON = {"Content-Type": "application/json", "retry-after-ms": 1}


def reply(content, finish_reason="stop", refusal=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return (
        200,
        {"id": "c", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice]},
        JSON,
    )


def error(status, message="", code=None, **headers):
    return status, {"error": {"message": message, "type": "error", "code": code}}, JSON | headers


class StandIn:
    """Gives the replies in `script` first. "usual" stands for a good one."""

    def __init__(self):
        self.script = []
        self.requests = []
        self.pause = 0
        self.busy = set()
        self.most_busy = 0

    def __call__(self, method, path, headers, body):
        assert (method, path, headers["Authorization"]) == (
            "POST",
            "/v1/chat/completions",
            f"Bearer {KEY}",
        )
        self.requests.append(request := json.loads(body))
        self.busy.add(threading.get_ident())
        self.most_busy = max(self.most_busy, len(self.busy))
        time.sleep(self.pause)
        self.busy.remove(threading.get_ident())
        if self.script and (scripted := self.script.pop(0)) != "usual":
            return scripted
        return reply(json.dumps({"answer": "B"} if len(request["messages"]) == 2 else OPINION))


@pytest.fixture
def api(monkeypatch, tmp_path):
    stand_in = StandIn()
    server = serve(stand_in)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    stand_in.judge = lambda matrix=None, n=1, **options: irt.judge(
        matrix or quiz(), tmp_path / "o.csv", model="m", n=n, **options
    )
    yield stand_in
    server.shutdown()
    server.server_close()


def test_it_answers_blind_and_then_sees_the_key(api, tmp_path):
    assert api.judge().loc["q00", list(OPINION)].to_dict() == OPINION
    blind, informed = (
        json.loads(sent["messages"][-1]["content"].split("\n\n")[-1]) for sent in api.requests
    )
    assert set(blind) == {"question", "choices"}
    assert informed == {"key": "D", "attempts": 12, "commonest_answers": {"B": 12}}
    assert "'=South" in (tmp_path / "o.csv").read_text()
    page = irt.report(quiz(), tmp_path / "r.html", opinions=tmp_path / "o.csv").read_text()
    assert "Model-labelled by m: 90% likely flawed" in page


def test_calls_are_bounded_and_none_is_made_twice(api):
    api.pause = 0.1
    api.judge(n=7, workers=3)
    assert (len(api.requests), api.most_busy) == (14, 3)
    assert api.judge(n=8, dry_run=True)["calls"].sum() == 2
    assert api.judge(n=8)["flawed"].count() == 8
    assert len(api.requests) == 16


@pytest.fixture
def waits(monkeypatch):
    """The seconds of each sleep, none of which takes place."""
    seconds = []
    monkeypatch.setattr(time, "sleep", lambda wait: wait and seconds.append(wait))
    return seconds


def test_passing_faults_are_retried_after_the_servers_wait(api, waits):
    api.script = [error(429, **{"retry-after-ms": 700}), "usual", None, error(503)]
    assert api.judge()["flawed"].item() == 0.9
    assert waits[0] == 0.7
    assert len(api.requests) == 5


def test_an_answer_is_kept_when_the_second_call_fails(api):
    api.script = ["usual", *[error(500, "down")] * 5]
    with refused('500, "down".* the next run continues'):
        api.judge()
    api.requests.clear()
    assert api.judge()["flawed"].item() == 0.9
    assert len(api.requests) == 1


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (reply('{"reason": "It is', "length"), "cut off"),
        (reply(None, refusal="I cannot."), "refused"),
        (reply(json.dumps(OPINION | {"flawed": 90})), "malformed"),
        (reply(json.dumps(OPINION | {"kind": "odd"})), "malformed"),
    ],
)
def test_an_unusable_reply_is_a_blank_opinion(api, bad, cause):
    api.script = ["usual", bad]
    for _ in range(2):
        with noticed(f"blank for 1 item.*: 1 {cause}"):
            assert list(api.judge(n=2)["flawed"].isna()) == [True, False]
    assert len(api.requests) == 4


@pytest.mark.parametrize(
    ("bad", "advice"),
    [
        (error(401, f"Incorrect API key provided: {KEY}"), "Check the key in OPENAI_API_KEY"),
        (error(404, "No such model", "model_not_found"), "Check the model's name"),
        ((307, b"", {"Location": "/elsewhere"}), "and the address"),
    ],
)
def test_a_wrong_setting_stops_at_once(api, cli, tmp_path, bad, advice):
    api.script = [bad]
    quiz().save(tmp_path / "m")
    said = cli("judge", "m", "--model", "m", "-o", "o.csv", status=2).err
    assert advice in said
    assert len(api.requests) == 1
    assert KEY not in said + str(contents(tmp_path))


def test_a_server_without_schemas_is_asked_in_words(api):
    api.script = [
        error(400, "response_format is not supported"),
        reply('```json\n{"answer": 4}\n```'),
    ]
    assert api.judge()["answer"].item() == "4"
    assert ["response_format" in request for request in api.requests] == [True, False, False]


def test_a_dry_run_and_the_users_prompt(api, cli, tmp_path):
    quiz().save(tmp_path / "m")
    words = [
        "judge",
        "m",
        "--model",
        "m",
        "-n",
        3,
        "-o",
        "o.csv",
        "--prompt",
        write(tmp_path / "p.txt", "Be strict."),
    ]
    out = cli(*words, "--dry-run").out
    assert "Be strict." in out
    assert "makes 6 calls" in out
    assert not api.requests
    assert not (tmp_path / "o.csv").exists()
    assert "opinions on 3 of the 3 items" in cli(*words).out
    assert api.requests[0]["messages"][0]["content"].startswith("Be strict.")


def test_protected_text_is_sent_only_when_asked_even_to_this_machine(api):
    with refused("protected.*send_protected=True"):
        api.judge(quiz(protected=True))
    assert not api.requests
    assert api.judge(quiz(protected=True), send_protected=True)["flawed"].count() == 1


def test_a_judge_needs_text(api):
    with refused("has none"):
        api.judge(simulate(10, 20).matrix)


def test_a_model_that_never_answers_in_form_stops_the_run(api):
    api.script = [reply("Well, let me think.")] * 20
    with refused("first 8 replies were all unusable.*let me think"):
        api.judge(n=20, workers=1)
    assert len(api.requests) <= 9


def test_errors_in_the_forms_of_other_providers(api):
    limited = {"code": 429, "message": "Quota", "details": [{"retryDelay": "0.01s"}]}
    api.script = [(429, [{"error": limited}], JSON)] * 6 + [(200, {"error": {"code": 502}}, JSON)]
    assert api.judge()["flawed"].item() == 0.9
    api.script = [(400, [{"error": {"code": 400, "message": "API key not valid."}}], JSON)]
    with refused('answered 400, "API key not valid.". Check the key'):
        api.judge(n=2)
    api.script = [(200, {"error": {"code": 402, "message": "No credit"}}, JSON)]
    with refused("Add credit"):
        api.judge(n=2)


@pytest.mark.parametrize(
    "stopped", [error(403, "Your input was flagged"), error(400, "Filtered", "content_filter")]
)
def test_moderation_stops_one_item_only(api, stopped):
    api.script = [stopped]
    assert list(api.judge(n=3)["status"]) == ["refused", "judged", "judged"]


def test_json_is_found_amid_reasoning_and_a_nul_does_no_harm(api):
    opinion = json.dumps(OPINION | {"reason": "Bad\0key {x}."})
    api.script = [
        reply('<think>{"answer": "A"}</think>So: {"answer": "B"}. Done.'),
        reply([{"type": "text", "text": f"Here:\n```json\n{opinion}\n```\nBye"}]),
    ]
    assert list(api.judge().iloc[0][["answer", "reason"]]) == ["B", "Bad key {x}."]
    assert api.judge()["flawed"].item() == 0.9


def test_azures_query_stays_at_the_end(api):
    seen = []
    server = serve(
        lambda _, path, headers, body: seen.append((path, headers["api-key"])) or error(401)
    )
    with refused("Check the key"):
        api.judge(url=f"{server.url}/openai/deployments/d/chat/completions?api-version=2024-10-21")
    server.shutdown()
    server.server_close()
    assert seen == [("/openai/deployments/d/chat/completions?api-version=2024-10-21", KEY)]


def test_ctrl_c_ends_a_call_that_hangs(api, tmp_path):
    api.pause = 100
    quiz().save(tmp_path / "m")
    with subprocess.Popen(
        [IRT, "judge", "m", "--model", "m", "-o", "o.csv"], cwd=tmp_path
    ) as process:
        while not api.requests and process.poll() is None:
            time.sleep(0.05)
        process.terminate()  # which the command takes as Ctrl-C
        assert process.wait(50) == 130


def test_a_wait_that_only_the_body_gives_comes_before_any_retry(api, waits):
    body = {"error": {"message": "Please try again in 30s."}}
    api.script = [(429, body, {"Content-Type": "application/json"})]
    assert api.judge()["flawed"].item() == 0.9
    assert waits == [30]


@pytest.mark.parametrize(
    ("asked", "expected"), [("1m3.5s", [63.5] * 4), ("4500 milliseconds", [4.5] * 4), ("2m1s", [])]
)
def test_a_wait_in_the_body_is_heeded_four_times_and_up_to_two_minutes(api, waits, asked, expected):
    body = {"error": {"message": f"Please try again in {asked}."}}
    api.script = [(429, body, {"Content-Type": "application/json"})] * 9
    with refused("answered 429"):
        api.judge()
    assert waits == expected


def test_an_error_inside_a_success_is_retried_after_growing_pauses(api, waits):
    api.script = [(200, {"error": {"code": 503, "message": "down"}}, JSON)] * 9
    with refused('answered 503, "down"'):
        api.judge()
    assert waits == [0.5, 1, 2, 4]


def test_only_three_failed_items_in_a_row_end_the_run(api):
    failure = error(400, "too long")
    api.script = [failure, failure, "usual", "usual", failure, failure]
    with noticed("No reply came for 4 items"):
        assert api.judge(n=6, workers=1)["flawed"].count() == 2
    api.script = [failure] * 3
    with refused("too long.*the next run continues"):
        api.judge(n=6, workers=1)


def test_a_dry_run_counts_a_token_for_four_characters_that_would_be_sent(api):
    estimate = api.judge(dry_run=True)["tokens"].item()
    api.script = [reply('{"answer": "..."}')]
    api.judge()
    sent = [message["content"] for request in api.requests for message in request["messages"]]
    assert estimate == len("".join(sent)) // 4


def test_a_review_goes_on_while_the_judge_writes_and_shows_each_opinion(api, opened, tmp_path):
    matrix = quiz()
    matrix.save(tmp_path / "m")
    api.judge(n=1)
    page, review = opened(opinions=tmp_path / "o.csv")
    api.pause = 0.02
    words = [IRT, "judge", "m", "--model", "m", "-n", "30", "-o", "o.csv"]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.DEVNULL) as judging:
        n_verdicts = 0
        while judging.poll() is None:
            type_in(page, "1\n")
            assert page.inner_text("#status").startswith("Saved “keep”")
            n_verdicts += 1
            if n_verdicts > 3:  # This keeps the queue from running out.
                type_in(page, UNDO)
                n_verdicts -= 1
    assert judging.returncode == 0
    assert len(saved(review.path)) == n_verdicts
    for item in ("q28", "q29"):
        open_item(page, item)
        assert "m: 90% likely flawed (wrong key)" in page.inner_text(".opinions")
