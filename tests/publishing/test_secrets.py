"""Nothing that is shared holds a credential, a person's address or protected text."""

from pathlib import Path

import pandas as pd
import pytest

import irt
from irt.text.secrets import without_credentials
from tests.support import refused, write

RANDOM = "Ab3d" * 10
SHARING = [
    "publish m lab/quiz --dry-run out/preview",
    "report m -o out/report.html",
    "report m --include-protected -o out/report.html",
    "gallery m -o out/site",
    "export m --to csv -o out/m.csv",
]


def everything_in(folder):
    files = [file for file in Path(folder).rglob("*") if file.is_file()]
    assert files
    return "".join(
        pd.read_parquet(file).to_csv()
        if file.suffix == ".parquet"
        else file.read_text(errors="ignore")
        for file in files
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Incorrect API key provided: sk-proj-{RANDOM}.", "Incorrect API key provided: ***."),
        (f"x-api-key sk-ant-api03-a_b-{RANDOM}", "x-api-key ***"),
        (
            "POST https://llm.example/v1?key=abc&alt=sse",
            "POST https://llm.example/v1?key=***&alt=sse",
        ),
        (f"AIza{RANDOM[:35]} is not valid", "*** is not valid"),
        (f"{{'Authorization': 'Bearer {RANDOM}'}}", "{'Authorization': 'Bearer ***'}"),
        (f"ran with --api-key {RANDOM} twice", "ran with --api-key *** twice"),
        (f"my key is {RANDOM}", "my key is ***"),
        ("https://git.example/x?private_token=abc", "https://git.example/x?private_token=***"),
        (f'"api_key": "{RANDOM}"', '"api_key": "***"'),
        (f"model=a,OPENAI_API_KEY={RANDOM},n=1", "model=a,OPENAI_API_KEY=***,n=1"),
        ("password: hunter2 was refused", "password: *** was refused"),
        ("api_key = abc123", "api_key = ***"),
        ("api_key: 9fa3b2c1", "api_key: ***"),
        ("password: required. Authorization: 401", "password: required. Authorization: 401"),
        ("https://me:hunter2@proxy.example/", "https://me:***@proxy.example/"),
    ],
)
def test_a_credential_is_masked_and_the_rest_stays(text, expected):
    assert without_credentials(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "xai-grok-4-0709-reasoning",
        "sk-learn-regression-model",
        "hf_llama3_8b_instruct",
        "max_tokens=1024",
        "http://localhost:8000/v1",
        "3f786850e387550fdab836ed7e6dc881de23001b",
    ],
)
def test_names_and_hashes_are_no_credentials(text):
    assert without_credentials(text) == text


@pytest.mark.parametrize("line", SHARING)
def test_no_key_is_shared_wherever_it_was_logged(cli, line):
    table = irt.simulate(6, 20).responses
    is_failure = table["response"] == 0
    table.loc[is_failure, "reason"] = f"AuthError: bad key sk-{RANDOM}"
    table.loc[is_failure, "error"] = f"a provider of its own kind refused {RANDOM}"
    table.loc[is_failure, "answer"] = f"GET https://llm.example/?key={RANDOM} failed"
    subjects = pd.DataFrame(
        {"settings": f"api_key={RANDOM}", "api_key": "Ab3dAb3d"}, table["subject"].unique()
    )
    irt.ResponseMatrix.from_long(table, subjects=subjects).save("m")
    cli(*line.split())
    shared = everything_in("out")
    assert "Ab3dAb3d" not in shared
    assert "AuthError: bad key ***" in shared


def test_a_key_reaches_neither_a_history_nor_a_gates_comment(cli):
    rows = [f"bot,q{k},0,AuthError: sk-{RANDOM},api_key={RANDOM}" for k in range(9)]
    rows += [f"old,q{k},1,,api_key={RANDOM}" for k in range(9)]
    write(Path("r.csv"), "\n".join(["model,item,correct,reason,settings", *rows]))
    cli("add", "history", "r.csv", "--date", "2026-01-01")
    comment = cli("compare", "r.csv", "old", "bot", "--format", "markdown").out
    assert "AuthError" in comment
    assert RANDOM not in comment + everything_in("history")


@pytest.mark.parametrize("line", [line for line in SHARING if "include" not in line][:3])
def test_reviewers_are_shared_by_number(cli, line):
    matrix = irt.simulate(6, 20)
    first, second = matrix.items.index[:2]
    rows = f"{first},drop,Ask r2@corp.example,r1@corp.example\n"
    rows += f"{second},drop,Unclear to Jane Roe,Jane Roe\n"
    irt.revise(matrix, write(Path("v.csv"), f"item,verdict,note,reviewer\n{rows}")).save("m")
    cli(*line.split())
    shared = everything_in("out")
    assert ("corp.example" in shared, "Jane" in shared) == (False, False)
    assert ("reviewer 2" in shared, "Unclear" in shared) == (True, True)
    assert "r1@corp.example" in set(irt.read("m").errata["reviewer"])


@pytest.fixture
def protected(cli):
    matrix = irt.simulate(10, 20)
    table = matrix.responses.assign(answer="secret")
    table.loc[table["response"] == 1, "answer"] = "hidden"
    items = pd.DataFrame(
        {"text": "secret " + matrix.items.index, "key": "hidden"}, matrix.items.index
    )
    irt.ResponseMatrix.from_long(table, items=items).with_facts(protected=True).save("m")


@pytest.mark.parametrize("command", ["audit", "sample"])
@pytest.mark.parametrize("form", ["table", "csv", "json", "markdown"])
def test_protected_text_goes_into_a_pipe_only_when_asked(cli, protected, command, form):
    assert "secret" not in cli(command, "m", "--format", form).out
    assert "secret" in cli(command, "m", "--format", form, "--include-protected").out


def test_a_report_says_how_to_get_the_protected_text(cli, protected):
    cli("report", "m", "-o", "public.html")
    cli("report", "m", "--include-protected", "-o", "own.html")
    public, own = Path("public.html").read_text(), Path("own.html").read_text()
    assert ("secret" in public, "this page leaves it out" in public) == (False, True)
    assert ("secret" in own, "Do not post this" in own) == (True, True)


def test_ids_sheets_and_named_columns_hold_no_secret_either(cli):
    table = irt.simulate(6, 20).responses.assign(answer=f"refused sk-{RANDOM}")
    table["subject"] = table["subject"].astype(str) + f",api_key={RANDOM}"
    columns = {"token": RANDOM, "reviewer": "Jane Roe", "log": r"C:\Users\jane roe\runs\a.json"}
    irt.ResponseMatrix.from_long(table, items=pd.DataFrame(columns, table["item"].unique())).save(
        "m"
    )
    cli("publish", "m", "lab/quiz", "--dry-run", "out/preview")
    assert "jane" not in everything_in("out").lower()
    cli("export", "m", "--to", "csv", "-o", "out/m.csv")
    assert RANDOM not in everything_in("out")
    assert set(irt.label_sheet(irt.read("m"), 2)["answer"]) == {"refused ***"}


@pytest.mark.parametrize("line", ["publish m lab/quiz --dry-run out/a", "report m -o out/a.html"])
def test_people_in_answers_and_in_their_own_columns_are_shared_by_number(cli, line):
    write(
        Path("r.csv"),
        "model,item,correct,answer,annotator\n"
        "a,q1,1,sales@task.example,Quintessa\n"
        "b,q1,0,ask pat@corp.example,Quintessa\n"
        "a,q2,0,see /home/zebulon/out.txt,Quillon\n"
        "b,q2,1,see C:\\Users\\zebulon\\out.txt,Quintessa\n",
    )
    write(Path("items.csv"), "item,text\nq1,Write to sales@task.example\nq2,Find the file\n")
    cli("build", "table", "r.csv", "--items", "items.csv", "-o", "m")
    cli(*line.split())
    shared = everything_in("out")
    assert not any(word in shared for word in ("corp.example", "zebulon", "Quintessa", "Quillon"))
    if line.startswith("publish"):
        responses = irt.read("out/a").responses
        assert set(responses["answer"]) == {
            "sales@task.example",
            "ask [person 1]",
            "see /home/[person 2]/out.txt",
            "see C:\\Users\\[person 2]\\out.txt",
        }
        assert set(responses["annotator"]) == {"annotator 1", "annotator 2"}


@pytest.mark.parametrize(
    ("typed", "shared"),
    [
        ("db password=Winter27! n=1", "db password=*** n=1"),
        ("serve --api-key token-abc --port 80", "serve --api-key *** --port 80"),
        ('{"api_key": "local"}', '{"api_key": "***"}'),
        ("HOME=/home/zebulon", "HOME=~"),
        ("in C:\\Users\\Zeb Ulon", "in ~"),
        ("logs of __home__zebulon__ck__final", "logs of …__final"),
        ("the password was wrong", "the password was wrong"),
    ],
)
def test_short_secrets_and_login_names_stay_out_of_a_dataset(tmp_path, typed, shared):
    rows = {"subject": ["a", "b"], "item": "q", "response": 1, "answer": "login(password=pw)"}
    subjects = pd.DataFrame({"setup": typed, "created_by": "Quintessa"}, ["a", "b"])
    matrix = irt.ResponseMatrix.from_long(pd.DataFrame(rows), subjects=subjects)
    irt.publish(matrix, "lab/quiz", dry_run=tmp_path / "out")
    published = irt.read(tmp_path / "out")
    assert published.subjects.loc["a", "setup"] == shared
    assert published.subjects.loc["a", "created_by"] == "created_by 1"
    assert set(published.responses["answer"]) == {"login(password=pw)"}


def test_a_protected_dataset_is_not_replaced_by_one_with_its_text(tmp_path):
    matrix = irt.simulate(3, 5)
    irt.publish(matrix.with_facts(protected=True), "lab/quiz", dry_run=tmp_path / "out")
    with refused("this version would publish it"):
        irt.publish(matrix, "lab/quiz", dry_run=tmp_path / "out")


@pytest.mark.parametrize(
    ("checkpoint", "shown"),
    [
        ("/home/alice/final", "final"),
        ("C:\\Users\\alice\\best", "best"),
        ("/home/alice/tuned/final", "tuned/final"),
        ("/Users/alice", "~"),
    ],
)
def test_a_checkpoint_in_a_home_folder_is_published_without_the_login_name(
    checkpoint, shown, tmp_path
):
    matrix = irt.simulate(4, 12).rename({"sim-0": checkpoint})
    irt.publish(matrix, "lab/quiz", dry_run=tmp_path / "preview")
    assert shown in irt.read(tmp_path / "preview").subjects.index
    assert "alice" not in everything_in(tmp_path / "preview")
