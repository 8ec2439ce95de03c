"""A grading from end to end: its files, resuming, the sandbox's failures and clusters."""

import json
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest

import irt
from irt.grading import sandbox as sandbox_module
from irt.grading.journal import JOURNAL
from tests.support import DATA, IRT, cells, needs_data, noticed, refused, write, write_lines

TESTS = json.dumps({"inputs": ["1", "2"], "outputs": ["2", "4"]})
RIGHT, WRONG = "print(2 * int(input()))", "print(2)"


@pytest.fixture
def problems(tmp_path):
    rows = [
        {"input_output": TESTS, "solutions": json.dumps([WRONG, RIGHT])},
        {"input_output": TESTS, "solutions": json.dumps([WRONG])},
        {"input_output": TESTS, "solutions": ""},
        {"input_output": "", "solutions": json.dumps([RIGHT])},
    ]
    return write_lines(
        tmp_path / "problems.jsonl",
        [{"id": k, "question": f"Double {k}."} | row for k, row in enumerate(rows)],
    )


def slow_programs(tmp_path, n):
    return write(
        tmp_path / "m/all_codes.json",
        {"0": [f"time.sleep(0.15); {RIGHT}  # {k}" for k in range(n)]},
    )


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.usefixtures("sandbox")
def test_from_programs_to_a_matrix_with_reasons_split_and_settings(tmp_path, problems):
    write(tmp_path / "gen/m/all_codes.json", {"0": [f"```python\n{RIGHT}\n```", WRONG], "3": RIGHT})
    with noticed("1 problem with no tests: 3"):
        irt.grade(tmp_path / "gen", problems, tmp_path / "out", split="train")
    assert json.loads((tmp_path / "out/m/all_results.json").read_text()) == {
        "0": [[True, True], [True, False]]
    }
    matrix = irt.read_apps(tmp_path / "out")
    assert cells(matrix) == {("m", "train/0000"): 0.5}
    assert matrix.responses["reason"][1] == "test 2 of 2: expected '4', got '2'"
    irt.grade(tmp_path / "gen", problems, tmp_path / "loose", split="train", loose=True)
    with refused(r"graded differently \(loose\)"):
        irt.merge([matrix, irt.read_apps(tmp_path / "loose").rename({"m": "n"})])


@pytest.mark.usefixtures("sandbox")
def test_references_feed_the_audit(tmp_path, problems, cli):
    table = cli(
        "grade", "--reference-solutions", "--problems", problems, "-o", "refs", "--format", "json"
    ).table
    assert table["verdict"].tolist() == ["passes", "all fail", "no reference", "no tests"]
    write(tmp_path / "m/all_results.json", {k: [[False]] for k in range(4)})
    cli("build", "apps", "m", "-o", "matrix")
    audited = cli(
        "audit", "matrix", "--references", "refs", "--flag", "broken", "--format", "json"
    ).table
    assert audited["item"].tolist() == ["test/0001", "test/0003"]


@pytest.mark.usefixtures("sandbox")
def test_references_are_tried_until_one_passes_and_a_missing_module_is_no_evidence(tmp_path):
    solutions = [[WRONG, "1 / 0", RIGHT, WRONG], [WRONG, "import torch", WRONG], ["1 / 0", WRONG]]
    rows = [
        {"id": number, "question": "", "input_output": TESTS, "solutions": json.dumps(programs)}
        for number, programs in enumerate(solutions)
    ]
    table = irt.grade_references(write_lines(tmp_path / "test.jsonl", rows), tmp_path / "out")
    assert table["verdict"].tolist() == ["passes", "cannot run", "all fail"]
    assert table["n_references"].tolist() == [4, 3, 2]
    assert table["n_rejected"].tolist() == [1, 2, 1]
    assert "ZeroDivisionError" in table["reason"]["test/0002"]


@pytest.mark.usefixtures("sandbox")
def test_a_reference_that_only_prints_the_name_of_an_error_has_run(tmp_path):
    solutions = json.dumps(["print('ImportError')"])
    rows = [{"id": 0, "question": "", "input_output": TESTS, "solutions": solutions}]
    table = irt.grade_references(write_lines(tmp_path / "test.jsonl", rows), tmp_path / "out")
    assert table["verdict"].tolist() == ["all fail"]


@pytest.mark.usefixtures("sandbox")
def test_equal_programs_are_run_once_and_a_repeated_problem_counts_as_first_given(tmp_path):
    other_tests = json.dumps({"inputs": ["1"], "outputs": ["3"]})
    rows = [{"id": 0, "question": "", "input_output": tests} for tests in (TESTS, other_tests)]
    programs = write(tmp_path / "m/all_codes.json", {"0": [RIGHT, WRONG, RIGHT]})
    counts = irt.grade(programs, write_lines(tmp_path / "test.jsonl", rows), tmp_path / "out")
    assert counts.loc["m"].to_dict() == {"n_items": 1, "n_successes": 2, "n_responses": 3}
    assert (tmp_path / "out" / JOURNAL).read_text().count("\n") == 2


def test_a_folder_after_the_switch_for_references_is_refused(cli, problems):
    done = cli(
        "grade", "--reference-solutions", "refs", "--problems", problems, "-o", "out", status=2
    )
    assert "Give either GENERATIONS or --reference-solutions" in done.err


@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_process_and_resumes(tmp_path, problems, ending):
    programs = slow_programs(tmp_path, 14)
    journal = tmp_path / "out" / JOURNAL
    with subprocess.Popen(
        [IRT, "grade", programs, "--problems", problems, "-o", tmp_path / "out", "--workers", "2"],
        # A job started in the background would hand down that Ctrl-C is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_until(lambda: journal.exists() and journal.read_text().count("\n") > 2)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(ending)

    def is_gone(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(is_gone, children)))
    n_finished = journal.read_text().count("\n")
    assert n_finished < 14
    with noticed(f"Reused {n_finished} verdicts"):
        assert irt.grade(programs, problems, tmp_path / "out")["n_successes"].item() == 14


@pytest.mark.usefixtures("sandbox")
def test_a_changed_program_is_graded_again(tmp_path, problems):
    for code, n_passed in ((WRONG, 0), (RIGHT, 1)):
        programs = write(tmp_path / "m/all_codes.json", {"0": code})
        assert irt.grade(programs, problems, tmp_path / "out")["n_successes"].item() == n_passed


def test_results_of_other_problems_are_not_replaced(tmp_path, problems):
    write(tmp_path / "out/m/all_results.json", {"1": [[True]]})
    write(tmp_path / "out/m/grader.json", {"split": "test"})
    with refused("left alone"):
        irt.grade(write(tmp_path / "m/all_codes.json", {"0": RIGHT}), problems, tmp_path / "out")


def test_without_a_sandbox_it_refuses_unless_told(tmp_path, problems, monkeypatch):
    programs = write(tmp_path / "m/all_codes.json", {"0": RIGHT})
    monkeypatch.setenv("PATH", str(tmp_path))
    with refused("apt install bubblewrap.*unsafe="):
        irt.grade(programs, problems, tmp_path / "out")
    assert irt.grade(programs, problems, tmp_path / "out", unsafe=True)["n_successes"].item() == 1


@pytest.mark.usefixtures("sandbox")
def test_a_sandbox_that_breaks_midway_is_an_error_and_no_verdict(tmp_path, problems, monkeypatch):
    working = sandbox_module._command
    calls = iter(range(99))
    broken = [sys.executable, "-c", "raise SystemExit('no namespaces')"]
    monkeypatch.setattr(
        sandbox_module, "_command", lambda settings: broken if next(calls) else working(settings)
    )
    with refused(r"sandbox failed \(no namespaces\)"):
        irt.grade(slow_programs(tmp_path, 1), problems, tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.usefixtures("sandbox")
def test_a_cluster_finishes_when_a_worker_is_lost(tmp_path, problems):
    distributed = pytest.importorskip("distributed")

    journal = tmp_path / "out" / JOURNAL
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", processes=True
    ) as cluster:
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            cluster.scheduler_address,
            "--nthreads=1",
            "--no-nanny",
            "--no-dashboard",
            "--host=127.0.0.1",
        ]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        killer = threading.Thread(target=lambda: (wait_until(journal.exists), workers[0].kill()))
        try:
            cluster.wait_for_workers(2, timeout=60)
            killer.start()
            table = irt.grade(
                slow_programs(tmp_path, 12),
                problems,
                tmp_path / "out",
                scheduler=cluster.scheduler_address,
            )
            assert (table["n_successes"].item(), workers[0].poll()) == (12, -signal.SIGKILL)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


@needs_data
@pytest.mark.usefixtures("sandbox")
def test_verdicts_agree_with_the_official_harness(tmp_path):
    source = DATA / "apps/grading/APPS"
    recorded = {
        int(f.parent.name): json.loads(f.read_text())
        for f in source.glob("train/*/gen_solutions.json")
    }
    programs = write(
        tmp_path / "m/all_codes.json",
        {k: [run["code"] for run in runs] for k, runs in recorded.items()},
    )
    irt.grade(programs, source, tmp_path / "out", split="train", timeout=1)
    ours = irt.read_apps(tmp_path / "out").responses["response"].tolist()
    assert ours == [run["result"] is True for k in sorted(recorded) for run in recorded[k]]
