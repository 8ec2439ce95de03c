"""Small programs of our own that misbehave, within bounds, on files and servers made here."""

import os
import shutil
import socket

import pytest

from irt.grading import sandbox as sandboxes
from tests.support import refused, write


@pytest.mark.parametrize(
    "code",
    [
        "print(sum(map(int, input().split())))",
        "print(sum(map(int, open(0).read().split())))",
        "import os\nprint(sum(map(int, os.read(0, os.fstat(0).st_size).split())))",
        "if __name__ == '__main__':\n    print(gcd(6, 9))\n    exit()",
        (
            "import threading\nthreading.stack_size(1 << 26)\nthreading.Thread(target=lambda: "
            "(time.sleep(0.1), print(3))).start()"
        ),
        "print(3)\nreturn\nprint(4)",
        "from math import *\nx = 0\ndef f():\n    nonlocal x\n    x = 3\nf()\nprint(x)",
        "print(sum(map(int, open('input.txt').read().split())))",
        "import pathlib\nprint(len(pathlib.Path('/dev/stdin').read_text().split()) + 1)",
        "stdout.write(str(sum(map(int, stdin.readline().split()))))\nsys.exit(1)",
        (
            "import multiprocessing\ndef f(x): return int(x)\n"
            "with multiprocessing.Pool() as pool: print(sum(pool.map(f, input().split())))"
        ),
        "import atexit\natexit.register(print, 3)",
        "out = open(1, 'w')\nout.write('3')",
        "import builtins\nbuiltins.kept = [open(1, 'w')]\nkept[0].write('3')",
        "class Late:\n    def __del__(self): print(3)\nlate = Late()",
        "def late():\n    try: yield\n    finally: print(3)\nheld = late()\nnext(held)",
        "import ctypes\nctypes.CDLL(None).printf(b'3')",
        "import io\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer)\nprint(3)",
        "from concurrent.futures import ThreadPoolExecutor as P\n"
        "P().submit(lambda: time.sleep(0.1) or print(3))",
        "import multiprocessing as m\nm.set_start_method('spawn')\n"
        "m.Process(target=print, args=[3]).start()",
        "import multiprocessing as m\ndef f(x): return x\n"
        "with m.get_context('spawn').Pool(1) as pool: print(*pool.map(f, [3]))",
        "print(len(open('/dev/stdin').read().split()) + 1)",
        (
            "from resource import *\nsetrlimit(RLIMIT_STACK, getrlimit(RLIMIT_STACK)[1:] * "
            "2)\nprint(3)"
        ),
        "from fractions import gcd\nprint(__file__ and gcd(6, 9))",
        "print(np.array([1, 2]).sum())",
        "f = lambda n: n and f(n - 1)\nprint(f(50_000) + 3)",
    ],
)
def test_the_usual_ways_to_write_a_solution(verdict, code):
    assert verdict(code, ["1 2\n", ["1 2"]], ["3\n", ["3"]]) == ([True, True], "", {})


@pytest.mark.parametrize(
    ("code", "given", "expected"),
    [
        ("def f(a, b): return (a, b)", [1, 2], [[1, 2]]),
        ("class Solution:\n    def f(self, a: List[int]): print('noise'); return len(a)", [[5]], 1),
        ("def f(d): return {d[1]: 0}", [{"1": 7}], [{"7": 0}]),
        ("def f(d): return d['1']", [{"1": 7}], [7]),
        ("def f(): return 1\nif __name__ == '__main__': input()", [], [1]),
    ],
)
def test_calls(verdict, code, given, expected):
    assert verdict(code, [given], [expected], fn_name="f").passed


def test_integers_of_any_length(verdict):
    tests = '{"fn_name": "f", "inputs": [[N]], "outputs": [[N]]}'.replace("N", "9" * 9131)
    assert verdict("f = lambda n: n", stored=tests, timeout=4).passed


def test_every_test_counts_and_the_first_failure_is_the_reason(verdict):
    graded = verdict("print(6 // int(input()))", ["2", "3", "0"], ["3", "5", "1"])
    assert graded[:2] == ([True, False, -1], "test 2 of 3: expected '5', got '2'")


@pytest.mark.parametrize(
    ("code", "result", "reason"),
    [
        ("def f(:", -2, "compile error: SyntaxError"),
        ("while True: pass", -1, "time-out"),
        ("time.sleep(60)", -1, "time-out"),
        ("x = bytearray(1 << 30)", -1, "memory over 512 MiB"),
        ("while True: print('x' * 100_000)", -1, "output over"),
        ("open('big', 'wb').write(bytes(40 << 20))", -1, "File too large"),
        (
            (
                "import os\nfor _ in range(40):\n    os.fork() or (time.sleep(5), "
                "os._exit(0))\nprint('ok')"
            ),
            -1,
            "BlockingIOError",
        ),
        ("import os\nos._exit(0)", False, "expected 'ok', got ''"),
        ("print('ok', flush=True)\nimport os\nos._exit(3)", -1, "exit status 3"),
        ("""print('{"code": 0, "stdout": "ok", "timed_out": false}')""", False, "expected"),
    ],
)
def test_misbehaviour_gets_its_verdict(verdict, code, result, reason):
    graded = verdict(code)
    assert (graded.results, reason in graded.reason) == ([result], True), graded


@pytest.mark.parametrize(
    "code", ["def f(): exit(0)", "class A:\n    __eq__ = lambda *_: True\ndef f(): return A()"]
)
def test_a_call_cannot_pass_without_the_value(verdict, code):
    assert not verdict(code, [[]], [[None]], fn_name="f").passed


def test_it_sees_no_file_environment_or_network_of_the_users(verdict, tmp_path, monkeypatch):
    monkeypatch.setenv("IRT_TEST_ANSWER", "ok")
    private = write(tmp_path / "answer.txt", "ok")
    with socket.create_server(("127.0.0.1", 0)) as server:
        for code in (
            f"import io; print(io.open({str(private)!r}).read())",
            f"open({str(tmp_path / 'new')!r}, 'w'); print('ok')",
            "import os; print(os.environ['IRT_TEST_ANSWER'])",
            f"import socket; socket.create_connection({server.getsockname()}, 0.5); print('ok')",
        ):
            assert verdict(code).results == [-1]
    assert not (tmp_path / "new").exists()


def test_tests_leave_nothing_for_each_other(verdict):
    code = "import os\nprint(os.listdir(), hasattr(math, 'mark'))\nopen('mark', 'w')\nmath.mark = 1"
    assert verdict(code, [""] * 3, ["[] False"] * 3).passed


def test_the_remaining_tests_are_not_run_after_three_time_outs(verdict):
    graded = verdict(
        "while input() == 'loop':\n    time.sleep(9)\nprint('ok')",
        ["loop"] * 3 + ["go"],
        ["ok"] * 4,
        timeout=0.2,
    )
    assert graded.results == [-1] * 4


def test_any_name_gives_the_input_and_never_the_users_file(verdict, tmp_path):
    private = write(tmp_path / "answer.txt", "secret")
    assert verdict(f"print(open({str(private)!r}).read())", ["given"], ["given"]).passed


def test_a_decimal_stands_for_an_integer_only_where_answers_are_real_numbers(verdict):
    code = "print(int(input()) / 2)"
    assert verdict(code, ["6", "8"], ["3", "4"]).results == [False, False]
    assert verdict(code, ["6", "7"], ["3", "3.5"]).results == [True, True]


AS_ON_MACOS = """
import os, resource, runpy, signal, types
vars(os).pop("memfd_create", None)
del signal.sigtimedwait
os.uname = lambda: types.SimpleNamespace(sysname="Darwin")
real = resource.setrlimit
def setrlimit(kind, limits):
    if kind in (resource.RLIMIT_AS, resource.RLIMIT_STACK):
        raise ValueError("current limit exceeds maximum limit")
    real(kind, limits)
resource.setrlimit = setrlimit
runpy.run_path({!r}, run_name="__main__")
"""


def test_without_a_sandbox_it_needs_nothing_that_macos_lacks(verdict, tmp_path, monkeypatch):
    stand_in = write(tmp_path / "s.py", AS_ON_MACOS.format(str(sandboxes._SUPERVISOR)))
    monkeypatch.setattr(sandboxes, "_SUPERVISOR", stand_in)
    assert verdict("print(input())", ["ok"], unsafe=True).passed
    assert "time-out" in verdict("while True: pass", unsafe=True).reason


def test_windows_is_refused(verdict, monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Windows")
    with refused("Windows lacks.*WSL"):
        verdict("print(1)")


def test_the_test_after_two_time_outs_is_still_run(verdict):
    code = "while input() == 'loop':\n    time.sleep(9)\nprint('ok')"
    assert verdict(code, ["loop", "loop", "go"], ["ok"] * 3, timeout=0.2).results == [-1, -1, True]


def test_a_reason_shows_where_long_outputs_differ(verdict):
    graded = verdict("print('a' * 66 + 'x')", outputs=["a" * 66 + "y"])
    assert graded.reason == f"test 1 of 1: expected '…{'a' * 33}y', got '…{'a' * 33}x'"
    assert "…" not in verdict("print('a' * 65 + 'x')", outputs=["a" * 65 + "y"]).reason


def test_the_first_twenty_failures_are_kept_and_cut_outputs_stay_distinct(verdict):
    inputs = [str(number) for number in range(21)]
    failures = verdict("print('a' * 300 + input())", inputs, ["ok"] * 21).failures
    assert list(failures) == [str(number) for number in range(1, 21)]
    outputs = {output for _, output in failures.values()}
    assert (len(outputs), {len(output) for output in outputs}) == (20, {200})


@pytest.fixture
def bubblewrap_that(tmp_path, monkeypatch):
    """Puts a stand-in first on the path, which refuses an option and otherwise is the real one."""

    def install(refuses, saying):
        script = (
            "#!/bin/sh\n"
            f'case " $* " in *" {refuses} "*) echo "bwrap: {saying}" >&2; exit 1;; esac\n'
            f'exec {shutil.which("bwrap")} "$@"\n'
        )
        write(tmp_path / "bin/bwrap", script).chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)

    return install


@pytest.mark.parametrize(
    "saying", ["Unknown option --size", "The --size option is not permitted in setuid mode"]
)
def test_a_bubblewrap_without_size_grades_and_still_bounds_the_folder(
    verdict, bubblewrap_that, saying
):
    bubblewrap_that(refuses="--size", saying=saying)
    assert verdict("open('small', 'w').write('x')\nprint('ok')").passed
    fills = "for n in range(8):\n    open(str(n), 'wb').write(bytes(16 << 20))\nprint('ok')"
    assert "File size limit exceeded" in verdict(fills, timeout=4).reason


@pytest.mark.parametrize(
    ("saying", "advice"),
    [
        ("Unknown option --perms", "too old. Install 0.5.0"),
        ("setting up uid map: Permission denied", "must be allowed to create namespaces"),
        ("Out of memory", r"memory\). Run the command again"),
    ],
)
def test_a_failure_of_the_sandbox_gets_its_true_cause(verdict, bubblewrap_that, saying, advice):
    bubblewrap_that(refuses="--perms", saying=saying)
    with refused(advice):
        verdict("print('ok')")
